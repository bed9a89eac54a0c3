// What every Cholesky kernel has in common: its parameters, its pivots and its launch.
#pragma once

#include <optional>
#include <string>

#include "codegen/builder.hpp"
#include "ops/cholesky/task.hpp"
#include "tiles/lattice.hpp"

namespace kiln::cholesky {

using codegen::Builder;
using codegen::Pointer;
using codegen::Scalar;
using codegen::Value;
using codegen::Variable;

/// A row-major matrix in global memory.
struct View {
  Pointer first;
  Value ld;

  Pointer row(const Value& index) const { return first + index.to(Scalar::u64) * ld; }
};

/// Declares the parameters that `BatchedGenerator` fills, and finds a matrix by its place in the
/// batch. A kernel declares a task's operands in their order.
class Batch {
 public:
  struct Operand {
    Pointer origin;
    Value ld;
    tiles::Tile strides;  ///< Along the batch axes.
  };

  Batch(Builder& builder, const Task& task);

  const Value& count() const { return count_; }
  Operand declare(const std::string& name);
  /// An i32 for each matrix.
  Operand declare_codes(const std::string& name);
  Pointer at(const Operand& operand, const Value& index) const;

 private:
  Builder* k_;
  Task task_;
  Value count_;
  tiles::Lattice axes_;
};

/// One matrix's operands.
class Frame {
 public:
  /// A block has `matrices` of them, and this thread works on the one at `place`.
  Frame(Builder& builder, const Task& task, int matrices, const Value& place);

  /// False past the end of the batch, where nothing may be accessed.
  const Value& exists() const { return exists_; }
  const View& a() const { return a_.value(); }
  const View& l() const { return l_; }
  const View& b() const { return b_.value(); }
  const View& x() const { return x_.value(); }
  /// The matrix's own, as u32. It is 0 where that is out of range.
  const Value& order() const { return order_; }
  /// Stores the matrix's status, if the step has one: `info`, or -1 for an order out of range.
  void report(const Value& info) const;

 private:
  View declare(const std::string& name);

  Value index_;
  Batch batch_;
  Value exists_;
  std::optional<View> a_;
  View l_;
  std::optional<View> b_;
  std::optional<View> x_;
  std::optional<Pointer> status_;
  Value order_;
  std::optional<Value> is_in_range_;
};

/// The pivot, or the task's least if that is more. A NaN stays one.
Value clamped(const Task& task, const Value& pivot);

/// Follows a matrix's pivots, in order, to find the first that fails.
class Pivots {
 public:
  Pivots(Builder& builder, const Task& task);

  Value clamped(const Value& pivot) const { return cholesky::clamped(task_, pivot); }
  /// Whether none has failed. After one that does, no other may be noted.
  Value sound() const { return equal(status_, 0); }
  /// Notes the pivot of `column`, and returns it clamped.
  Value next(const Value& column, const Value& pivot);
  /// LAPACK's `info`.
  Value status() const { return status_; }

 private:
  Task task_;
  Variable status_;
};

/// A family whose blocks each take a fixed number of matrices.
class BatchedGenerator : public Generator {
 public:
  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const final;

 protected:
  static Candidate candidate(const Builder& builder, const Task& task, const Target& target,
                             int block_matrices);
};

}  // namespace kiln::cholesky
