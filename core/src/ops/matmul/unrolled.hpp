// What the unrolled families share. They hold A as immediates, so a zero costs nothing and a
// non-zero costs one FMA. The work on a tile of columns is cut into `parts`, each for a team of
// `lanes` threads, and a thread owns `columns` neighbouring columns.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ops/matmul/cluster.hpp"
#include "ops/matmul/frame.hpp"

namespace kiln::matmul {

struct UnrolledShape {
  /// Whether a tile's teams are neighbouring blocks, or make up one block.
  enum class Teams { apart, together };

  Teams teams;
  int parts = 1;
  int lanes;
  int columns;
  int early_b;    ///< How many rows of B are loaded ahead of their use.
  int early_c;    ///< And of C. At 0, C is loaded just before it is stored.
  int residents;  ///< The most blocks on a multiprocessor; 0 for no limit.
  int fit;        ///< Blocks that must fit a multiprocessor; 0 for any.
  bool near_rows;
  int prefetch_mb;

  int ahead = 0;  ///< If not 0, each access prefetches so many bytes further along its row.
  bool streams_c = false;

  UnrolledShape(ParameterReader& reader, Teams teams);
  int threads() const { return teams == Teams::together ? parts * lanes : lanes; }
  int passes() const { return teams == Teams::together ? 1 : parts; }
  int tile_columns() const { return lanes * columns; }
};

/// For a family whose threads each read and write their own columns in global memory.
void refuse_transposed(const Product& product, const Target& target);

/// Loads rows in a known order, each once, a fixed distance ahead of their use.
class Lookahead {
 public:
  using Load = std::function<Value(int row)>;

  Lookahead(const std::vector<int>& order, int distance, Load load);

  /// Makes sure that `row`, and the `distance` rows after it, have been loaded.
  Value operator()(int row);

 private:
  const std::vector<int>& order_;
  std::size_t distance_;
  Load load_;
  std::unordered_map<int, std::size_t> position_;
  std::vector<Value> loaded_;
};

class UnrolledKernel {
 public:
  /// Refuses an operator too large to unroll.
  UnrolledKernel(std::string name, const Product& product, const Target& target,
                 const UnrolledShape& shape);

  Builder& builder() { return builder_; }
  /// The arrays from the thread's own column on, and from their first.
  const Frame& frame() const { return frame_; }
  const Frame& whole() const { return whole_; }

  /// Whether the thread's columns are within n. The others read the last columns of B in their
  /// place, so that they can keep to the barriers, and must not touch C.
  const Value& active() const { return active_; }
  /// Emits `body(part)` in a branch that only that team takes.
  void for_each_part(const std::function<void(int part)>& body);
  /// Shared memory for `rows` rows of the tile, at the thread's own columns.
  Pointer shared_rows(int rows);

  /// From here on, the thread's column of C is this one in shared memory.
  void keep_c_at(const Pointer& column) { staged_c_ = column; }

  Value zero();
  Value load_b(int column) const;
  Value load_c(int row) const;
  void store_c(int row, const Value& value) const;

  /// Computes a group's rows one after another, keeping B in registers between its uses.
  void stream_c(const Group& group, const Lookahead::Load& load_b);
  /// Takes the rows of B one after another, keeping a sum in registers until it is complete.
  void stream_b(const Group& group, const Lookahead::Load& load_b);

  /// For a kernel whose widest access has so many values, if that is more than its columns.
  Candidate candidate(int widest = 1) const;

 private:
  Pointer prefetching(const Pointer& at) const;
  Pointer c(int row) const { return staged_c_ ? *staged_c_ + row : frame_.c()[row]; }

  const Product& product_;
  const Target& target_;
  UnrolledShape shape_;
  Builder builder_;
  Frame whole_;
  Frame frame_;
  std::optional<Pointer> staged_c_;
  Value part_;
  Value offset_;  // Of the thread's columns in the tile.
  Value active_;
};

}  // namespace kiln::matmul
