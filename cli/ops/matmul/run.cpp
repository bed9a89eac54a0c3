#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "fail.hpp"
#include "harness/devices.hpp"
#include "io/messages.hpp"
#include "ops/matmul/matmul.hpp"
#include "ops/operands.hpp"

namespace kiln::cli::matmul {
namespace {

template <Element T>
HostMatrix<T> multiply(Matmul& product, const RunOptions& options, const Placement& placement) {
  const std::int64_t m = product.a.front().rows();
  std::optional<std::int64_t> columns;  // The first B sets them.
  std::vector<HostMatrix<T>> host_b;
  for (std::size_t term = 0; term < product.a.size(); ++term) {
    const std::int64_t k = product.a[term].columns();
    const std::string role = fmt::format("the B of {} ({} x {})", options.files[2 * term], m, k);
    const std::string& file = options.files[2 * term + 1];
    host_b.push_back(narrow<T>(read_operand(file, role, k, columns), file));
    columns = host_b.back().columns;
  }
  const std::int64_t n = host_b.front().columns;
  std::optional<HostMatrix<T>> host_c;
  if (!options.c.empty()) host_c = narrow<T>(read_operand(options.c, "C", m, n), options.c);

  const Device device = open_device(placement.backend, product.dtype);
  product.columns = std::max<std::int64_t>(n, 1);
  const MatmulPlan plan = device.plan(product, placement.plan);

  const Stream stream = device.create_stream();
  std::vector<Matrix> b;
  b.reserve(host_b.size());
  for (const HostMatrix<T>& host : host_b) b.push_back(upload(device, stream, host));
  const Matrix c = host_c ? upload(device, stream, *host_c) : device.allocate(product.dtype, m, n);

  const Launch launch = plan.bind(b, c);
  stream.launch(launch);
  return {m, n, stream.download<T>(c)};
}

}  // namespace

Answer compute(const RunOptions& options, const Placement& placement) {
  if (options.files.size() % 2 != 0) {
    reject("{} has no B; give the files in pairs, as A B [A2 B2 ...]", options.files.back());
  }
  if (options.c.empty() && options.product.beta.value_or(0) != 0) {
    reject("--beta is not 0, so --c must give the C that it scales");
  }
  if (!options.c.empty() && !options.product.beta) {
    say("beta is 0, so the values of --c have no effect; give --beta 1 to add them");
  }

  Spec spec = options.product;
  for (std::size_t i = 0; i < options.files.size(); i += 2) {
    spec.operators.push_back(options.files[i]);
  }
  Matmul product = load_product(spec);
  if (product.dtype == DType::f64) return multiply<double>(product, options, placement);
  return multiply<float>(product, options, placement);
}

}  // namespace kiln::cli::matmul
