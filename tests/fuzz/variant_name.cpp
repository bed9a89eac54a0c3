// Any text is refused, or is a variant whose own name reads back as the same variant. Its family
// then generates a kernel or says why not, whatever the parameters.
#include "fuzz/target.hpp"
#include "kiln/generate.hpp"
#include "ops/portable.hpp"
#include "tuning/variant.hpp"

bool kiln::fuzz::variant_name(const std::string& bytes) {
  const auto variant = unless_refused([&] { return parse_variant(bytes); });
  if (!variant) return false;
  const GenerateOptions options{.backend = "recorder", .variant = name_of(*variant)};
  require(parse_variant(options.variant) == *variant);
  const auto is_for = [&](const std::string& operation) {
    return portable_families().at(operation).contains(variant->family);
  };
  if (!is_for("matmul") && !is_for("reduce") && !is_for("cholesky")) return false;

  const auto kernels = unless_refused([&] {
    if (is_for("reduce")) return generate(Reduce{}, options);
    if (is_for("cholesky"))
      return generate(Cholesky{.order = 5, .step = Cholesky::Step::factor_solve}, options);
    const Operator a(3, 4, {{0, 0, 2}, {0, 3, -1}, {2, 1, 0.5}, {2, 3, 1}});
    return generate(Matmul{.a = {a}, .beta = 1}, options);
  });
  if (!kernels) return false;
  require(kernels->size() == 1);
  require(kernels->front().source.empty() != kernels->front().refusal.empty());
  return kernels->front().refusal.empty();
}
