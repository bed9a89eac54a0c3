#include "ops/portable.hpp"

namespace kiln {

const std::map<std::string, Families>& portable_families() {
  // Never destroyed: a plan may be bound during exit.
  static const auto* const families = [] {
    auto* all = new std::map<std::string, Families>;
    all->emplace("cholesky", cholesky::families());
    all->emplace("element", element::families());
    all->emplace("matmul", matmul::families());
    all->emplace("reduce", reduce::families());
    return all;
  }();
  return *families;
}

}  // namespace kiln
