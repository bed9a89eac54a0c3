// Feeds a panel kernel by TMA. One thread tells the `full` barrier how many bytes to expect, and
// starts a copy for each box and strip. The engine swizzles, and fills what lies outside B with
// zeros.
#include <array>

#include "fail.hpp"
#include "nvidia/stream.hpp"
#include "ptx/bulk_copy.hpp"
#include "ptx/panel/feed.hpp"

namespace kiln::ptx::panel {
namespace {

class TmaFeed final : public Feed {
 public:
  TmaFeed(const matmul::Product& product, Cache hint) : product_(product), hint_(hint) {}

  int threads() const override { return 1; }

  void declare(Builder& k) override {
    for (int term = 0; term < product_.terms(); ++term) {
      maps_.push_back(k.blob_parameter(fmt::format("map{}", term), sizeof(CUtensorMap)));
    }
  }

  void publish_barriers(Builder& k) const override { publish_to_copy_engine(k); }

  void fill(Builder& k, const matmul::Frame& /*frame*/, const Ring& ring, const Value& /*producer*/,
            const Slab& slab) const override {
    const int box_bytes = slab.boxes->rows * strip_bytes;
    const Value barrier = ring.full_barrier();
    const Pointer stage = ring.data();
    expect_bytes(k, barrier, slab.box_count * (box_bytes * slab.strips) + slab.script_bytes);
    if (slab.script) {
      k.native(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [{0}], [{1}], {2}, "
          "[{3}]",
          {}, {ring.script().address(), slab.script->address(), slab.script_bytes, barrier});
    }
    const Value policy = eviction_policy(k, hint_);

    k.repeat(0, slab.box_count, 1, [&](const Value& box) {
      const auto [term, row] = slab.source_of(k, box);
      Value map = maps_[0];
      for (int t = 1; t < product_.terms(); ++t) map = select(equal(term, t), maps_[t], map);

      const Pointer to = stage.advanced(box, box_bytes);
      for (int strip = 0; strip < slab.strips; ++strip) {
        const Value column = slab.first_column + strip * strip_bytes / product_.element_bytes();
        k.native(
            "cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes.L2::"
            "cache_hint "
            "[{0}], [{1}, {{{2}, {3}}}], [{4}], {5}",
            {}, {(to + strip * slab.strip_stride).address(), map, column, row, barrier, policy});
      }
    });
  }

 private:
  const matmul::Product& product_;
  Cache hint_;
  std::vector<Value> maps_;
};

}  // namespace

std::unique_ptr<Feed> tma_feed(const matmul::Product& product, Cache hint) {
  return std::make_unique<TmaFeed>(product, hint);
}

std::vector<Argument> tensor_maps(std::span<const Array> b, int element_bytes, int box_rows) {
  const auto type =
      element_bytes == 8 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT64 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  const std::array box{static_cast<cuuint32_t>(strip_bytes / element_bytes),
                       static_cast<cuuint32_t>(box_rows)};
  const std::array<cuuint32_t, 2> every_element{1, 1};

  std::vector<Argument> maps;
  for (const Array& array : b) {
    const std::array size{static_cast<cuuint64_t>(array.columns),
                          static_cast<cuuint64_t>(array.rows)};
    // A stride must be below 2^40, which only an array of one row can exceed, and it needs none.
    const cuuint64_t stride = (array.rows > 1 ? array.ld : array.columns) * element_bytes;
    CUtensorMap map{};
    nvidia::check(nvidia::driver().cuTensorMapEncodeTiled(
                      &map, type, 2, static_cast<char*>(array.memory.handle) + array.memory.offset,
                      size.data(), &stride, box.data(), every_element.data(),
                      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                  "describe B to the TMA engine");
    maps.push_back(Argument::of(map));
  }
  return maps;
}

}  // namespace kiln::ptx::panel
