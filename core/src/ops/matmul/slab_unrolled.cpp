// Slab, unrolled: for arrays of (elements, nodes), where a column's entries lie side by side.
//
// A thread that read its own column would touch another line than each of its neighbours. But a
// tile of columns is one run of memory, so the whole block copies it to shared memory, and with it
// the old C. After a barrier each team computes a cluster of rows, a column for each thread, into
// the slab of C. After another the block stores that. Blocks are small, so that some load while
// others compute. An operand that lies otherwise is used where it is.
#include <algorithm>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/unrolled.hpp"
#include "tiles/slab.hpp"

namespace kiln::matmul {
namespace {

/// Threads read down a slab, so an odd pitch has no bank conflicts. Wide copies need a pitch of
/// whole accesses, unless there is no padding at all, and then it is an odd number of them.
tiles::Slab slab_to_read_down(int columns, int rows, int lanes) {
  const bool is_whole = rows % lanes == 0;
  return {columns, rows, is_whole ? (rows / lanes | 1) * lanes : rows, lanes};
}

class SlabUnrolledKernel {
 public:
  SlabUnrolledKernel(const Product& product, const Target& target, const UnrolledShape& shape,
                     int lanes)
      : product_(product),
        shape_(shape),
        lanes_(lanes),
        kernel_("kiln_slab_unrolled", product, target, shape),
        k_(kernel_.builder()),
        first_(k_.named("first", k_.block_index() * shape.lanes)),
        count_(k_.named("count", min(kernel_.whole().n() - first_, shape.lanes))) {}

  Candidate build(const std::vector<Group>& groups, bool streams_b) {
    const Frame& frame = kernel_.whole();
    k_.stage("Load the tile's slabs.");
    std::vector<Pointer> b;
    for (int term = 0; term < product_.terms() && is_transposed(product_.layout.b); ++term) {
      const Staged staged = stage(product_.layout.b, product_.term_columns[term]);
      staged.slab.load(k_, staged.start, frame.b_term(term), first_, count_);
      b.push_back(staged.mine);
    }
    std::optional<Staged> c;
    if (is_transposed(product_.layout.c)) {
      c = stage(product_.layout.c, product_.rows());
      k_.when(frame.needs_c(), [&] { c->slab.load(k_, c->start, frame.c(), first_, count_); });
      kernel_.keep_c_at(c->mine);
    }
    k_.finish_copies();

    const auto order = streams_b ? &UnrolledKernel::stream_b : &UnrolledKernel::stream_c;
    const auto load_b = [&](int column) {
      const auto [term, row] = product_.source_of(column);
      return b.empty() ? kernel_.load_b(column) : (b[term] + row).load();
    };
    k_.when(kernel_.active(), [&] {
      kernel_.for_each_part([&](int part) { (kernel_.*order)(groups[part], load_b); });
    });
    if (c) {
      k_.stage("Store the slab of C.");
      k_.barrier();
      c->slab.store(k_, c->start, frame.c(), first_, count_);
    }
    return kernel_.candidate(lanes_);
  }

 private:
  struct Staged {
    tiles::Slab slab;
    Pointer start;
    Pointer mine;  ///< The thread's column.
  };

  Staged stage(Kind kind, int rows) {
    const tiles::Slab slab =
        slab_to_read_down(shape_.lanes, rows, kind == Kind::packed ? lanes_ : 1);
    const Pointer start = k_.shared(scalar_of(product_.dtype), slab.size());
    return {slab, start, start.advanced(k_.thread_index() % shape_.lanes, slab.pitch)};
  }

  const Product& product_;
  UnrolledShape shape_;
  int lanes_;  // Of a copy.
  UnrolledKernel kernel_;
  Builder& k_;
  Value first_;
  Value count_;
};

class SlabUnrolled final : public TiledGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Product product = to_product(problem);
    ParameterReader reader(parameters);
    UnrolledShape shape(reader, UnrolledShape::Teams::together);
    const int tile_bytes = 1024 * reader.get("tile_kb", 24, 1, 256);
    const int threads = reader.get("threads", 128, 1, 1024);
    const int lanes = read_copy_lanes(reader, product);
    const bool streams_b = reader.flag("stream_b", false);

    constexpr int warp = 32;
    const int warps = tile_bytes / product.element_bytes() / (product.rows() + product.columns());
    shape.lanes = reader.get("lanes", std::clamp(warps / warp, 1, 8) * warp, 1, 1024);
    shape.early_b = reader.get("early_b", 8, 0, 4096);
    shape.early_c = reader.get("early_c", 4, 0, 4096);
    reader.finish();
    if (product.transposed() == 0) refuse("it is for columns whose entries lie side by side");
    if (shape.lanes % lanes != 0)
      refuse("a tile of {} columns does not end on a copy of {} values", shape.lanes, lanes);

    const std::vector<Group> groups =
        cluster(product, ceil_div(product.rows(), std::max(threads / shape.lanes, 1)));
    shape.parts = static_cast<int>(groups.size());
    return SlabUnrolledKernel(product, target, shape, lanes).build(groups, streams_b);
  }
};

}  // namespace

std::unique_ptr<Generator> slab_unrolled() { return std::make_unique<SlabUnrolled>(); }

}  // namespace kiln::matmul
