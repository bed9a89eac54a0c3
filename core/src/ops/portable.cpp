#include "ops/portable.hpp"

#include "ops/matmul/families.hpp"

namespace kiln {

const Families& portable_families() {
  // Never destroyed: a plan may be bound during exit.
  static const Families* const families = [] {
    auto* all = new Families;
    all->emplace("stream-c", matmul::stream_c());
    all->emplace("stream-b", matmul::stream_b());
    all->emplace("split-rows", matmul::split_rows(matmul::register_loader()));
    all->emplace("split-k", matmul::split_k());
    all->emplace("looped", matmul::looped(matmul::register_loader()));
    return all;
  }();
  return *families;
}

}  // namespace kiln
