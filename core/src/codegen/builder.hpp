// The kernel builder as kiln's own generators use it: the public one, and what reaches below it.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "codegen/ir.hpp"
#include "kiln/builder/builder.hpp"
#include "kiln/builder/functions.hpp"
#include "kiln/builder/team.hpp"
#include "kiln/builder/variable.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::codegen {

using builder::Cache;
using builder::FieldArray;
using builder::Pointer;
using builder::Scalar;
using builder::scalar_of;
using builder::Space;
using builder::Team;
using builder::Value;
using builder::Variable;

/// It trades some of a user's guarantees for speed. What a kernel writes through one pointer
/// parameter, it reaches through no other; a compiler may fuse a product with a sum; signed
/// overflow and casts out of range are undefined; and nothing checks who reaches a barrier.
class Builder : public builder::Builder {
 public:
  Builder(std::string name, int threads);
  /// Goes on from what is already recorded.
  explicit Builder(ir::Kernel kernel);

  const ir::Kernel& kernel() const;
  /// Lets pointer parameters overlap, at some cost in speed.
  void let_pointers_alias();
  /// Keeps compilers from unrolling the kernel's own loops, which they never do in PTX.
  void keep_loops_rolled();

  /// The address of a struct that is passed by value. PTX only.
  Value blob_parameter(std::string name, int bytes);
  Pointer shared(Scalar element, int count, int alignment = 16);

  /// In a dependent launch: waits until the work ahead in the stream is complete and visible, and
  /// lets the next dependent launch start.
  void await_predecessor();
  /// Lets it start before that wait. It then waits in turn, and holds its resources meanwhile.
  void admit_successor();

  /// Starts a stage, with a comment in the printed source. The text is kiln's own, never a user's.
  void stage(std::string text);
  /// Gives a value a role, such as "tile", after which the printed source names it.
  Value named(std::string role, const Value& value);
  Variable variable(std::string role, const Value& initial);

  /// `a * b + c` on a matrix core, given the thread's values of each. Its whole subgroup takes
  /// part.
  std::vector<Value> mma(const MatrixCore& core, std::span<const Value> a, std::span<const Value> b,
                         std::span<const Value> c);

  /// A vector like `a` and `b`, of these of their lanes. Those of `b` count on from those of `a`.
  Value permute(const Value& a, const Value& b, std::span<const int> lanes);

  /// Starts to copy 4, 8 or 16 bytes from global to shared memory. A thread's copies form groups,
  /// for which it waits in order; other threads see the data after a further barrier. A target with
  /// no such copies loads and stores.
  void copy_async(const Pointer& to, const Pointer& from, int lanes);
  void commit_copies();
  /// Until at most the latest `groups` are still on their way.
  void wait_for_copies(int groups);
  /// Lets the whole block see all that its threads have started to copy.
  void finish_copies();
  /// Asks the cache for an element in global memory.
  void prefetch(const Pointer& at);

  /// An instruction in the target's own language, in which {0}, {1}, ... stand for the results and
  /// then the operands. A vector stands for its lanes, as a list in braces.
  std::vector<Value> native(std::string text, std::initializer_list<ir::Type> results,
                            std::initializer_list<Value> operands);
};

}  // namespace kiln::codegen
