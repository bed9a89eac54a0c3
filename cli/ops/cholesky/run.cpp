#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "fail.hpp"
#include "harness/devices.hpp"
#include "io/messages.hpp"
#include "ops/cholesky/cholesky.hpp"
#include "ops/operands.hpp"

namespace kiln::cli::cholesky {
namespace {

/// Reads A, and puts zeros above its diagonal. They stay there when L takes A's place.
HostMatrix<double> read_lower_triangle(const std::string& file) {
  HostMatrix<double> a = read_matrix(file, {.least = 1, .most = Cholesky::max_order});
  const std::int64_t order = a.rows;
  if (a.columns != order) {
    reject("{} is {} x {}, but A must be square", file, order, a.columns);
  }
  // A matrix that is stored by its upper triangle would silently pass for a diagonal one.
  bool is_symmetric = true;
  for (std::int64_t i = 0; i < order; ++i) {
    for (std::int64_t j = i + 1; j < order; ++j) {
      const double upper = std::exchange(a.values[i * order + j], 0);
      const double lower = a.values[j * order + i];
      const double scale = std::sqrt(a.values[i * order + i] * a.values[j * order + j]);
      if (upper != 0 && upper != lower && !(std::abs(upper - lower) <= 1e-5 * scale)) {
        is_symmetric = false;
      }
    }
  }
  if (!is_symmetric) say(file + " is not symmetric; only its lower triangle is read");
  return a;
}

HostMatrix<double> read_right_hand_sides(const std::string& file, const std::string& a_file,
                                         std::int64_t order) {
  const std::string role = fmt::format("the B of {0} ({1} x {1})", a_file, order);
  HostMatrix<double> b = read_operand(file, role, order, std::nullopt);
  if (b.columns > Cholesky::max_right_hand_sides) {
    reject("{} has {} columns, and the limit is {}", file, b.columns,
           Cholesky::max_right_hand_sides);
  }
  return b;
}

template <Element T>
HostMatrix<T> factor_and_solve(const RunOptions& options, const Placement& placement) {
  const HostMatrix<T> host_a = narrow<T>(read_lower_triangle(options.a), options.a);
  const std::int64_t order = host_a.rows;
  HostMatrix<T> host_b{order, 0};
  if (options.b)
    host_b = narrow<T>(read_right_hand_sides(*options.b, options.a, order), *options.b);
  const bool solves = host_b.columns > 0;

  Cholesky problem{
      .order = order, .dtype = options.dtype, .min_pivot = options.min_pivot, .batch = 1};
  if (solves) {
    problem.step = Cholesky::Step::factor_solve;
    problem.right_hand_sides = host_b.columns;
  }
  const Device device = open_device(placement.backend, options.dtype);
  const CholeskyPlan plan = device.plan(problem, placement.plan);

  const Stream stream = device.create_stream();
  const MatrixBatch a(upload(device, stream, host_a), 1, order);
  const MatrixBatch b(upload(device, stream, host_b), 1, order);
  const Matrix status = device.allocate(DType::i32, 1, 1);
  const Launch launch = solves ? plan.bind(a, a, b, b, status) : plan.bind(a, a, status);
  stream.launch(launch);

  if (const std::int32_t pivot = stream.download<std::int32_t>(status).front(); pivot != 0) {
    fail(Status::failed, "{} is not positive definite in {}: pivot {} of {} is not positive",
         options.a, name_of(options.dtype), pivot, order);
  }
  const Matrix answer = (options.b ? b : a).at(0);
  return {order, answer.columns(), stream.download<T>(answer)};
}

}  // namespace

Answer compute(const RunOptions& options, const Placement& placement) {
  if (options.dtype == DType::f64) return factor_and_solve<double>(options, placement);
  return factor_and_solve<float>(options, placement);
}

}  // namespace kiln::cli::cholesky
