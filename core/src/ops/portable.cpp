#include "ops/portable.hpp"

#include "ops/cholesky/families.hpp"
#include "ops/matmul/families.hpp"
#include "ops/reduce/families.hpp"

namespace kiln {

const Families& portable_families() {
  // Never destroyed: a plan may be bound during exit.
  static const Families* const families = [] {
    auto* all = new Families;
    all->emplace("cholesky-tiled", cholesky::tiled());
    all->emplace("cholesky-serial", cholesky::serial());
    all->emplace("stream-c", matmul::stream_c());
    all->emplace("stream-b", matmul::stream_b());
    all->emplace("split-rows", matmul::split_rows(matmul::Route::registers));
    all->emplace("split-rows-async", matmul::split_rows(matmul::Route::async));
    all->emplace("split-k", matmul::split_k());
    all->emplace("looped", matmul::looped(matmul::Route::registers));
    all->emplace("looped-async", matmul::looped(matmul::Route::async));
    all->emplace("panel-async", matmul::panel_async());
    all->emplace("reduce-rows", reduce::by_rows());
    all->emplace("reduce-split", reduce::by_parts());
    return all;
  }();
  return *families;
}

}  // namespace kiln
