#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "commands/commands.hpp"
#include "harness/devices.hpp"
#include "io/messages.hpp"
#include "kiln/error.hpp"
#include "matrix_files/matrix_market.hpp"

namespace kiln::cli {
namespace {

[[noreturn]] void refuse(const std::string& cause) { throw Error(Status::invalid_argument, cause); }

/// Reads a B or a C. `columns` is empty for the first B, which sets it.
template <Element T>
HostMatrix<T> read_operand(const std::string& file, std::string_view role, std::int64_t rows,
                           std::optional<std::int64_t> columns) {
  HostMatrix<double> matrix = read_matrix(file);
  if (matrix.rows != rows || matrix.columns != columns.value_or(matrix.columns)) {
    refuse(fmt::format("{} is {} x {}, but {} must be {} x {}", file, matrix.rows, matrix.columns,
                       role, rows, columns.value_or(matrix.columns)));
  }
  if constexpr (std::same_as<T, double>) {
    return matrix;
  } else {
    HostMatrix<T> narrow{matrix.rows, matrix.columns};
    narrow.values.reserve(matrix.values.size());
    for (const double value : matrix.values) {
      if (std::isinf(narrow.values.emplace_back(static_cast<T>(value))) && std::isfinite(value)) {
        refuse(fmt::format("{}: {} is outside the range of f32; use --dtype f64", file, value));
      }
    }
    return narrow;
  }
}

template <Element T>
HostMatrix<T> multiply(const RunMatmul& command, const Matmul& matmul) {
  const std::int64_t m = matmul.a.front().rows();
  std::optional<std::int64_t> columns;
  std::vector<HostMatrix<T>> host_b;
  for (std::size_t term = 0; term < matmul.a.size(); ++term) {
    const Operator& a = matmul.a[term];
    const std::string role =
        fmt::format("the B of {} ({} x {})", command.files[2 * term], m, a.columns());
    host_b.push_back(read_operand<T>(command.files[2 * term + 1], role, a.columns(), columns));
    columns = host_b.back().columns;
  }
  const std::int64_t n = host_b.front().columns;
  std::optional<HostMatrix<T>> host_c;
  if (!command.c.empty()) host_c = read_operand<T>(command.c, "C", m, n);

  const Device device = open_device(command.backend, matmul.dtype);
  PlanOptions options = command.plan;
  options.columns = std::max<std::int64_t>(n, 1);
  const MatmulPlan plan = device.plan(matmul, options);

  const Stream stream = device.create_stream();
  std::vector<Matrix> b;
  for (const HostMatrix<T>& host : host_b) {
    b.push_back(device.allocate(matmul.dtype, host.rows, n));
    stream.upload<T>(b.back(), host.values);
  }
  const Matrix c = device.allocate(matmul.dtype, m, n);
  if (host_c) stream.upload<T>(c, host_c->values);

  const Launch launch = plan.bind(b, c);
  stream.launch(launch);
  return {m, n, stream.download<T>(c)};
}

}  // namespace

Exit execute(const RunMatmul& command) {
  if (command.files.size() % 2 != 0) {
    refuse(fmt::format("{} has no B; give the files in pairs, as A B [A2 B2 ...]",
                       command.files.back()));
  }
  if (command.c.empty() && command.product.beta.value_or(0) != 0) {
    refuse("--beta is not 0, so --c must give the C that it scales");
  }
  if (!command.c.empty() && !command.product.beta) {
    say("beta is 0, so the values of --c have no effect; give --beta 1 to add them");
  }
  Output output(command.output);

  CaseOptions sum{.given = command.product, .sum = true};
  for (std::size_t i = 0; i < command.files.size(); i += 2) {
    sum.given.operators.push_back(command.files[i]);
  }
  const Matmul matmul = load_cases(sum).front().matmul;

  output.save(matmul.dtype == DType::f64 ? format_matrix(multiply<double>(command, matmul))
                                         : format_matrix(multiply<float>(command, matmul)));
  return Exit::done;
}

}  // namespace kiln::cli
