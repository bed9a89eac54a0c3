#include "ops/cholesky/shelf.hpp"

#include <algorithm>

#include "numeric.hpp"

namespace kiln::cholesky {
namespace {

/// A row of squares is a row-major matrix, with its rows in the order of their ranks. Their padding
/// spreads a subgroup's threads over all banks.
class WholeShelf final : public Shelf {
 public:
  WholeShelf(Builder& builder, const Squares& squares, Scalar real, int count, Value lane)
      : Shelf(builder, squares, {1, squares.depth()}, {0, count}),
        first_(builder.shared(real, start(count))),
        lane_(std::move(lane)) {}

  Pointer entry(const Value& i, int row, const Value& column) const override {
    return first_ + column + (start(i) + pitch(i) * q_.rank_of_row(row));
  }

 private:
  template <class Number>
  Number start(const Number& i) const {
    return i * ((i + 1) * (q_.side() * q_.side() / 2) + q_.side() * q_.depth());
  }
  Value pitch(const Value& i) const { return i * q_.side() + (q_.side() + q_.depth()); }

  Pointer own(const Value& i, const Value& j) const override {
    const Value row = start(i) + pitch(i) * q_.rank_of_lane(lane_) + q_.column(lane_, 0);
    return (first_ + row).advanced(j, q_.side());
  }
  Value step(const Value& /*i*/, int /*first*/) const override { return q_.side(); }

  Pointer first_;
  Value lane_;
};

/// At most the lower left quarter of the matrix is needed at once, and that is what this holds. The
/// two triangles beside it lie transposed in the same places: the upper one in the columns that are
/// not yet made, and the lower one in the rows that are no longer needed.
class FoldedShelf final : public Shelf {
 public:
  FoldedShelf(Builder& builder, const Squares& squares, Scalar real, int half, int piece,
              Value lane)
      : Shelf(builder, squares, {piece, piece * squares.lanes()}, {0, half, 2 * half}),
        half_(half),
        size_(squares.side() * squares.side()),
        first_(builder.shared(real, half * half * size_)),
        lane_(std::move(lane)) {}

  Pointer entry(const Value& i, int row, const Value& column) const override {
    const Value v = column % q_.side() / q_.depth();
    const Value top = q_.holder(k_.constant(Scalar::u32, 0), column);
    return at(i, column / q_.side()) +
           (top * pieces_.size + v / pieces_.size * pieces_.stride + v % pieces_.size) +
           q_.holder(row, 0) * pieces_.size;
  }

 private:
  Pointer at(const Value& i, const Value& j) const {
    const Value row = select(i < half_, i, i - half_);
    const Value column = select(j < half_, j, j - half_);
    const Value is_quarter = (i >= half_) & (j < half_);
    return first_.advanced(select(is_quarter, row * half_ + column, column * half_ + row), size_);
  }

  Pointer own(const Value& i, const Value& j) const override {
    return at(i, j).advanced(lane_, pieces_.size);
  }
  Value step(const Value& i, int first) const override {
    return first > 0 ? half_ * size_ : select(i < half_, half_ * size_, size_, Scalar::u32);
  }

  int half_;
  int size_;  ///< Of a square.
  Pointer first_;
  Value lane_;
};

}  // namespace

std::unique_ptr<Shelf> Shelf::whole(Builder& builder, const Squares& squares, Scalar real,
                                    int count, const Value& lane) {
  return std::make_unique<WholeShelf>(builder, squares, real, count, lane);
}

std::unique_ptr<Shelf> Shelf::folded(Builder& builder, const Squares& squares, Scalar real,
                                     int count, const Value& lane) {
  const int piece = std::min(squares.values(), 16 / ir::size_of(real));
  return std::make_unique<FoldedShelf>(builder, squares, real, ceil_div(count, 2), piece, lane);
}

tiles::Tile Shelf::load(const Pointer& first) const {
  tiles::Tile values;
  for (int piece = 0; piece * pieces_.size < q_.values(); ++piece) {
    const Value loaded = (first + piece * pieces_.stride).load(pieces_.size);
    for (int n = 0; n < pieces_.size; ++n) values.push_back(loaded.lane(n).to(Scalar::f64));
  }
  return values;
}

void Shelf::store(const Value& i, const Value& j, const tiles::Tile& values) const {
  const Pointer first = own(i, j);
  for (int piece = 0; piece * pieces_.size < q_.values(); ++piece) {
    const Value packed = pack(std::span(values).subspan(piece * pieces_.size, pieces_.size));
    (first + piece * pieces_.stride).store(packed.to(first.element()));
  }
}

void Shelf::walk(const tiles::Tile& rows, const Value& end,
                 const std::function<void(const std::vector<tiles::Tile>&)>& body) const {
  for (std::size_t run = 0; run + 1 < runs_.size(); ++run) {
    const int first = runs_[run];
    k_.when(first < end, [&] {
      const codegen::FieldArray places(static_cast<int>(rows.size()), [&](int n) {
        return own(rows[n], k_.constant(Scalar::u32, first)).address();
      });
      const auto next = [&] {
        std::vector<tiles::Tile> column;
        for (int n = 0; n < places.size(); ++n) {
          const Pointer place(places[n]);
          column.push_back(load(place));
          places[n].set((place + step(rows[n], first)).address());
        }
        return column;
      };
      // Two columns at a time hide some of the loads' latency.
      const Value count = min(end, runs_[run + 1]) - first;
      k_.when(equal(count % 2, 1), [&] { body(next()); });
      k_.repeat(0, count / 2, 1, [&](const Value&) {
        for (const std::vector<tiles::Tile>& column : {next(), next()}) body(column);
      });
    });
  }
}

}  // namespace kiln::cholesky
