// Feeds a panel kernel by TMA, through a ring. One thread runs ahead of the consumers: it tells a
// stage's `full` barrier how many bytes to expect, and starts a copy for each box and strip. The
// engine swizzles, and fills what lies outside B with zeros. After a barrier for the ring's set-up
// and one for the schedule, only the ring's mbarriers hold a warp up.
//
// A strip of a transposed B is one box, with the padding in it. Where a slab is flat, or its
// columns are too long for a box, plain copies need no map.
#include "ptx/tma_panel.hpp"

#include <array>

#include "fail.hpp"
#include "numeric.hpp"
#include "nvidia/stream.hpp"
#include "ops/matmul/panel/generator.hpp"
#include "ptx/bulk_copy.hpp"
#include "ptx/ring.hpp"

namespace kiln::ptx {
namespace {

namespace panel = matmul::panel;

constexpr int strip_bytes = 128;  // What the engine's widest swizzle spans.
constexpr int longest_box_side = 256;

bool needs_map(std::int64_t pitch, bool is_flat) { return !is_flat && pitch <= longest_box_side; }

class TmaFeed final : public panel::Feed {
 public:
  bool is_aligned() const override { return true; }

  void amend(panel::Wishes& wishes, const matmul::Product& product) const override {
    if (product.layout.batch_axes > 1) refuse("TMA takes at most one batch axis");
    if (product.layout.b == matmul::Kind::interleaved) return;
    if (product.layout.b != matmul::Kind::packed || product.terms() > 1)
      refuse("TMA takes matrices, or one packed B");
    wishes.needs_whole_tiles = !panel::has_whole_units(product);
  }

  /// Tall boxes need fewer copies, but round the rows up, which wastes shared memory.
  panel::Boxes cover(const matmul::Product& product) const override {
    panel::Boxes least = panel::cover_with_boxes(product, 8);
    if (product.layout.b == matmul::Kind::packed) return least;
    for (const int rows : {32, 16}) {
      panel::Boxes boxes = panel::cover_with_boxes(product, rows);
      if (boxes.count * rows <= 1.04 * least.count * least.rows && boxes.count >= 8) return boxes;
    }
    return least;
  }

  Pointer start(const panel::Cargo& cargo) override {
    cargo_ = &cargo;
    Builder& k = cargo.k;
    const bool has_maps = needs_map(cargo.layout.pitch, cargo.layout.is_flat);
    for (int term = 0; has_maps && term < cargo.product.terms(); ++term)
      maps_.push_back(k.blob_parameter("map" + std::to_string(term), sizeof(CUtensorMap)));
    ring_.emplace(k, cargo.layout.tiling.stages, cargo.layout.slab_bytes(),
                  cargo.schedule.script_bytes);
    const auto resident_bytes = static_cast<int>(cargo.schedule.resident.size());
    const Pointer resident(k.named("schedule", k.shared(Scalar::u8, resident_bytes).address()));

    const Value thread = k.thread_index();
    const int consumers = cargo.layout.consumers();
    k.when(equal(thread, 0), [&] { ring_->initialise(consumers); });
    k.barrier();
    k.stage("The producer.");
    k.when(equal(thread, consumers), [&] { produce(cargo); });
    k.return_if(thread >= consumers);

    k.stage("Load the schedule.");
    tiles::load_block(k, resident, cargo.resident, resident_bytes, thread, consumers);
    k.commit_copies();
    k.wait_for_copies(0);
    synchronize();
    k.await_predecessor();
    return resident;
  }

  Value consumes() const override { return true; }
  void synchronize() override {
    cargo_->k.native("bar.sync 1, {0}", {}, {cargo_->layout.consumers()});
  }
  void wait() override { ring_->wait_until_full(); }
  Value tile() const override { return ring_->ticket().load(); }
  Pointer data() const override { return ring_->data(); }
  Pointer script() const override { return ring_->script(); }

  void release() override {
    ring_->release();
    ring_->advance();
  }

 private:
  void produce(const panel::Cargo& cargo) {
    Builder& k = cargo.k;
    k.await_predecessor();
    policy_ = eviction_policy(k, cargo.hint);
    const Variable next = k.variable("tile", k.block_index());
    k.loop([&] {
      const Value tile = next.get();
      k.break_if(tile >= cargo.tiles);
      k.repeat(0, cargo.layout.tiling.turns(), 1, [&](const Value& turn) {
        ring_->wait_until_empty();
        ring_->ticket().store(tile);
        fill(cargo, cargo.slab(tile, turn));
        ring_->advance();
      });
      const Value drawn = k.native("atom.global.inc.u32 {0}, [{1}], {2}", {{Scalar::u32}},
                                   {cargo.counter.address(), cargo.tiles - 1})[0];
      next.set(drawn + k.block_count());
    });
    ring_->wait_until_empty();
    ring_->ticket().store(cargo.tiles);
    k.native("mbarrier.arrive.shared.b64 _, [{0}]", {}, {ring_->full_barrier()});
  }

  void fill(const panel::Cargo& cargo, const panel::Slab& slab) const {
    if (maps_.empty()) return copy_columns(cargo, slab);
    if (cargo.layout.pitch > 0) return copy_strips(cargo, slab);
    copy_boxes(cargo, slab);
  }

  /// Announces the stage's bytes of B, and starts to copy its script.
  void open_stage(const panel::Cargo& cargo, const panel::Slab& slab, const Value& bytes) const {
    const int script_bytes = cargo.schedule.script_bytes;
    expect_bytes(cargo.k, ring_->full_barrier(), bytes + script_bytes);
    if (!slab.script) return;
    cargo.k.native(
        "cp.async.bulk." + bulk_destination(cargo.target) +
            ".global.mbarrier::complete_tx::bytes [{0}], [{1}], {2}, [{3}]",
        {},
        {ring_->script().address(), slab.script->address(), script_bytes, ring_->full_barrier()});
  }

  void copy_run(const panel::Cargo& cargo, const Pointer& to, const Pointer& from,
                const Value& bytes) const {
    cargo.k.native("cp.async.bulk." + bulk_destination(cargo.target) +
                       ".global.mbarrier::complete_tx::bytes.L2::cache_hint "
                       "[{0}], [{1}], {2}, [{3}], {4}",
                   {}, {to.address(), from.address(), bytes, ring_->full_barrier(), policy_});
  }

  /// The box starts at `inner` along the axis whose values lie side by side. In a batch, that
  /// counts through all the matrices.
  void copy_box(const panel::Cargo& cargo, const Pointer& to, const Value& map, const Value& inner,
                const Value& outer) const {
    const std::string how = bulk_destination(cargo.target) +
                            ".global.tile.mbarrier::complete_tx::bytes.L2::cache_hint [{0}], ";
    const Value barrier = ring_->full_barrier();
    if (cargo.product.layout.batch_axes == 0) {
      cargo.k.native("cp.async.bulk.tensor.2d." + how + "[{1}, {{{2}, {3}}}], [{4}], {5}", {},
                     {to.address(), map, inner, outer, barrier, policy_});
      return;
    }
    const Value& each = cargo.frame.matrix_columns();
    cargo.k.native("cp.async.bulk.tensor.3d." + how + "[{1}, {{{2}, {3}, {4}}}], [{5}], {6}", {},
                   {to.address(), map, inner % each, outer, inner / each, barrier, policy_});
  }

  static Value first_column(const panel::Cargo& cargo, const panel::Slab& slab, int strip) {
    return slab.first_column + strip * strip_bytes / cargo.product.element_bytes();
  }

  void copy_boxes(const panel::Cargo& cargo, const panel::Slab& slab) const {
    const int strips = cargo.layout.tiling.width();
    const int box_bytes = slab.boxes->rows * strip_bytes;
    const Pointer stage = ring_->data();
    open_stage(cargo, slab, slab.box_count * (box_bytes * strips));
    cargo.k.repeat(0, slab.box_count, 1, [&](const Value& box) {
      const auto [term, row] = slab.source_of(cargo.k, box);
      Value map = maps_[0];
      for (int t = 1; t < std::ssize(maps_); ++t) map = select(equal(term, t), maps_[t], map);
      for (int strip = 0; strip < strips; ++strip) {
        copy_box(cargo, stage.advanced(box, box_bytes) + strip * cargo.layout.strip_stride(), map,
                 first_column(cargo, slab, strip), row);
      }
    });
  }

  void copy_strips(const panel::Cargo& cargo, const panel::Slab& slab) const {
    open_stage(cargo, slab, cargo.k.constant(Scalar::u32, cargo.layout.slab_bytes()));
    for (int strip = 0; strip < cargo.layout.tiling.width(); ++strip) {
      copy_box(cargo, ring_->data() + strip * cargo.layout.strip_stride(), maps_[0],
               slab.first_box * slab.boxes->rows, first_column(cargo, slab, strip));
    }
  }

  void copy_columns(const panel::Cargo& cargo, const panel::Slab& slab) const {
    const int size = cargo.product.element_bytes();
    const Value first_row = slab.first_box * slab.boxes->rows;
    const Value bytes =
        min(slab.box_count * slab.boxes->rows, cargo.product.columns() - first_row) * size;
    const Pointer from = cargo.frame.b_term(0).of({slab.first_column}, first_row);
    const Pointer to = ring_->data();
    open_stage(cargo, slab, bytes * slab.columns);
    if (cargo.layout.is_flat) return copy_run(cargo, to, from, bytes * slab.columns);
    cargo.k.repeat(0, slab.columns, 1, [&](const Value& column) {
      copy_run(cargo, to.advanced(column, std::int64_t{cargo.layout.pitch} * size),
               from.advanced(column, cargo.product.columns()), bytes);
    });
  }

  const panel::Cargo* cargo_ = nullptr;
  std::vector<Value> maps_;
  std::optional<Ring> ring_;
  Value policy_ = 0;  // The producer's, for B.
};

/// One for each B, if the kernel has them.
std::vector<Argument> tensor_maps(const Parameters& layout, std::span<const Array> b) {
  const std::int64_t pitch = layout.at("pitch");
  if (!needs_map(pitch, layout.at("flat") == 1)) return {};
  const std::int64_t element_bytes = layout.at("element_bytes");
  const auto type =
      element_bytes == 8 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT64 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  const auto strip_columns = static_cast<cuuint32_t>(strip_bytes / element_bytes);
  std::array<cuuint32_t, 3> box{strip_columns, static_cast<cuuint32_t>(layout.at("box_rows")), 1};
  if (pitch > 0) box = {static_cast<cuuint32_t>(pitch), strip_columns};
  const std::array<cuuint32_t, 3> every_element{1, 1, 1};

  std::vector<Argument> maps;
  for (const Array& array : b) {
    // The map's axes, from the one whose values lie side by side.
    const std::size_t rank = array.shape.size();
    std::array<std::size_t, 3> axes{0, rank - 1, 1};
    if (pitch > 0) std::swap(axes[0], axes[1]);
    std::array<cuuint64_t, 3> size{};
    std::array<cuuint64_t, 3> stride{};
    for (std::size_t i = 0; i < rank; ++i) {
      size.at(i) = array.shape[axes.at(i)];
      // An axis of one place may have any stride, but a map's must be aligned and below 2^40.
      stride.at(i) = size.at(i) > 1 ? array.strides[axes.at(i)] * element_bytes
                                    : round_up(size[0] * element_bytes, strip_bytes);
    }
    CUtensorMap map{};
    nvidia::check(nvidia::driver().cuTensorMapEncodeTiled(
                      &map, type, rank,
                      static_cast<char*>(array.memory.handle) + array.memory.offset, size.data(),
                      &stride[1], box.data(), every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                      pitch > 0 ? CU_TENSOR_MAP_SWIZZLE_NONE : CU_TENSOR_MAP_SWIZZLE_128B,
                      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                  "describe B to the TMA engine");
    maps.push_back(Argument::of(map));
  }
  return maps;
}

}  // namespace

std::unique_ptr<Generator> tma_panel() {
  return needing_tma(
      panel::generator([](ParameterReader&) { return std::make_unique<TmaFeed>(); }, tensor_maps));
}

}  // namespace kiln::ptx
