// Moves rows between a batch of matrices and vectors that have a lane for each matrix.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ops/cholesky/frame.hpp"

namespace kiln::cpu {

/// A block's matrices of one operand. Lanes past the end of the batch repeat its last matrix.
class LaneBatch {
 public:
  using Value = codegen::Value;
  using Pointer = codegen::Pointer;

  /// Vectors in shared memory, `pitch` values apart.
  struct Run {
    Pointer first;
    int pitch;
  };

  LaneBatch(codegen::Builder& builder, cholesky::Batch& batch, const std::string& name, int lanes);

  /// Both take `count` entries of a row, from `column` on, and touch no others.
  void load(const Run& to, const Value& row, const Value& column, const Value& count) const;
  void store(const Run& from, const Value& row, const Value& column, const Value& count) const;

  /// Asks for a share of the next block's lower triangles, as large as this row's share of the
  /// work. The shares follow each other in memory, which serves long runs far faster than single
  /// lines.
  void prefetch_next(const Value& row, int order) const;

 private:
  using Step = std::function<void(const std::vector<Pointer>& entries, const Pointer& vectors)>;

  /// Takes squares of as many entries as there are lanes, or single entries if there are fewer.
  void go_along(const Run& run, const Value& row, const Value& column, const Value& count,
                const Step& square, const Step& single) const;

  codegen::Builder* k_;
  int lanes_;
  cholesky::Batch::Operand operand_;
  std::vector<Pointer> matrices_;
};

}  // namespace kiln::cpu
