// Where a matrix's squares wait in shared memory. The one at (i, j) is in row i and column j of
// them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "ops/cholesky/frame.hpp"
#include "ops/cholesky/squares.hpp"

namespace kiln::cholesky {

class Shelf {
 public:
  /// Has a place for each square of the lower triangle of `count` x `count`.
  static std::unique_ptr<Shelf> whole(Builder& builder, const Squares& squares, Scalar real,
                                      int count, const Value& lane);
  /// Half as large. It holds those below the diagonal, each from the end of panel j until the
  /// middle of panel i.
  static std::unique_ptr<Shelf> folded(Builder& builder, const Squares& squares, Scalar real,
                                       int count, const Value& lane);
  virtual ~Shelf() = default;

  /// A thread's values of a square.
  tiles::Tile load(const Value& i, const Value& j) const { return load(own(i, j)); }
  void store(const Value& i, const Value& j, const tiles::Tile& values) const;

  /// Calls `body` for each column before `end`, with its squares in `rows`.
  void walk(const tiles::Tile& rows, const Value& end,
            const std::function<void(const std::vector<tiles::Tile>&)>& body) const;

  /// An entry of the row of squares `i`, by its row in them and its column in the matrix.
  virtual Pointer entry(const Value& i, int row, const Value& column) const = 0;

 protected:
  /// A thread's values of a square lie in pieces.
  struct Pieces {
    int size;
    int stride;
  };

  Shelf(Builder& builder, const Squares& squares, Pieces pieces, std::vector<int> runs)
      : k_(builder), q_(squares), pieces_(pieces), runs_(std::move(runs)) {}

  /// Where a thread's first value of a square lies.
  virtual Pointer own(const Value& i, const Value& j) const = 0;
  /// From one square of row `i` to the next, in the run that starts at column `first`.
  virtual Value step(const Value& i, int first) const = 0;

  Builder& k_;
  const Squares& q_;
  Pieces pieces_;

 private:
  tiles::Tile load(const Pointer& first) const;

  std::vector<int> runs_;  ///< The bounds of the runs of columns whose squares are evenly spaced.
};

}  // namespace kiln::cholesky
