// The matrices that go to matrix cores, in squares of 8 x 8.
#pragma once

#include <map>

#include "ops/element/compiler/cores.hpp"
#include "ops/element/graph.hpp"

namespace kiln::element::compiler {

class Weights {
 public:
  /// A matrix whose transpose is already there takes no more room.
  void add(const Graph& graph, int matrix, const Core& core);

  const std::vector<double>& values() const { return values_; }
  int bytes() const { return static_cast<int>(values_.size() * sizeof(double)); }

  /// Of the weight that a thread supplies for a slot of the operand. Its rows are those of the tile
  /// `part + tile`.
  tiles::Index index_of(int matrix, const tiles::Value& part, int tile, int slot,
                        const tiles::Value& thread, const Core& core) const;

 private:
  struct Entry {
    int first;
    int row_stride;  ///< From one square to the next.
    int column_stride;
    bool is_transposed;
  };

  std::map<int, Entry> entries_;
  std::vector<double> values_;
};

}  // namespace kiln::element::compiler
