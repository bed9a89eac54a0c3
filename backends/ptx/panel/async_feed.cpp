// Feeds a panel kernel by cp.async. A producer takes one piece of a box's width, and copies it from
// each of the 8 rows. What lies past n, or past B's last row, is not copied: the first only reaches
// sums that are not stored, and the second is never read.
#include "ptx/async_copy.hpp"
#include "ptx/panel/feed.hpp"

namespace kiln::ptx::panel {
namespace {

class AsyncFeed final : public Feed {
 public:
  AsyncFeed(const matmul::Product& product, int warps, int columns)
      : product_(product), warps_(warps), columns_(columns) {}

  int threads() const override { return warps_ * warp_size; }

  void fill(Builder& k, const matmul::Frame& frame, const Ring& ring, const Value& producer,
            const Slab& slab) const override {
    const int piece_bytes = columns_ * product_.element_bytes();
    const int pieces = slab.strips * strip_bytes / piece_bytes;
    const Pointer stage = ring.data();

    k.repeat(producer, slab.box_count * pieces, threads(), [&](const Value& item) {
      const Value box = item / pieces;
      const Value piece = item % pieces;
      const auto [term, first_row] = slab.source_of(k, box);
      const Value column = slab.first_column + piece * columns_;
      const Value rows_left = select(column < frame.n(), rows_of(k, term) - first_row, 0);

      const matmul::Rows b = frame.b_of_term(term);
      const matmul::Rows from{b[first_row] + column, b.ld};
      const Value byte = piece * piece_bytes;
      const Pointer to = stage.advanced(byte / strip_bytes, slab.strip_stride)
                             .advanced(box, std::int64_t{slab.boxes->rows} * strip_bytes);
      for (int row = 0; row < slab.boxes->rows; ++row) {
        const Value swizzled = (byte % strip_bytes) ^ (16 * row);
        k.when(rows_left > row,
               [&] { copy_async(k, to + row * strip_bytes + swizzled, from[row], piece_bytes); });
      }
    });
    if (slab.script)
      copy_block_async(k, ring.script(), *slab.script, slab.script_bytes, producer, threads());
    k.native("cp.async.mbarrier.arrive.noinc.shared.b64 [{0}]", {}, {ring.full_barrier()});
  }

  void finish(Builder& k) const override { async_loader().wait(k); }

 private:
  Value rows_of(Builder& k, const Value& term) const {
    Value rows = k.constant(Scalar::u32, product_.term_columns[0]);
    for (int t = 1; t < product_.terms(); ++t)
      rows = select(equal(term, t), product_.term_columns[t], rows);
    return rows;
  }

  const matmul::Product& product_;
  int warps_;
  int columns_;
};

}  // namespace

std::unique_ptr<Feed> async_feed(const matmul::Product& product, int warps, int columns) {
  return std::make_unique<AsyncFeed>(product, warps, columns);
}

}  // namespace kiln::ptx::panel
