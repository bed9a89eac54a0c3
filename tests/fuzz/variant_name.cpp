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
  if (!portable_families().contains(variant->family)) return false;

  const auto kernels = unless_refused([&] {
    if (variant->family.starts_with("reduce")) return generate(Reduce{}, options);
    if (variant->family.starts_with("cholesky"))
      return generate(Cholesky{.order = 5, .step = Cholesky::Step::factor_solve}, options);
    const Operator a(3, 4, {{0, 0, 2}, {0, 3, -1}, {2, 1, 0.5}, {2, 3, 1}});
    return generate(Matmul{.a = {a}, .beta = 1}, options);
  });
  if (!kernels) return false;
  require(kernels->size() == 1);
  require(kernels->front().source.empty() != kernels->front().refusal.empty());
  return kernels->front().refusal.empty();
}
