#pragma once

#include "codegen/builder.hpp"

namespace kiln::ptx {

using codegen::Builder;
using codegen::Cache;
using codegen::Pointer;
using codegen::Scalar;
using codegen::Value;
using codegen::Variable;

/// Stages of shared memory that one producer has TMA fill, and that consumers drain, in order. Each
/// has two mbarriers: `full` completes when its data has landed, and `empty` when every consumer
/// has read it. Every thread keeps its own place in the ring.
class Ring {
 public:
  Ring(Builder& builder, int stages, int data_bytes, int script_bytes);

  /// For one thread to do, before a barrier.
  void initialise(int consumers);

  /// The current stage, 1,024-byte aligned as the swizzle needs.
  Pointer data() const;
  Pointer script() const;
  /// A word that travels with the current stage.
  Pointer ticket() const;
  Value full_barrier() const;

  void wait_until_empty();
  void wait_until_full();
  /// Each thread arrives for itself: racecheck cannot follow one lane that speaks for its warp.
  void release();
  void advance();

 private:
  void order_with_copy_engine();
  void wait(const Pointer& barriers, const Value& parity);

  Builder& k_;
  int stages_;
  int data_bytes_;
  int script_bytes_;
  Pointer data_, scripts_, full_, empty_, tickets_;
  Variable stage_;
  Variable phase_;
};

}  // namespace kiln::ptx
