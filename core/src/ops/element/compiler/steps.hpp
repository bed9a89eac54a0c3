// A graph, cut into the steps that a schedule places.
//
// Most nodes belong to one step, which computes them once. The others float: scalars, constants,
// gathers and values of one point are so cheap that each step works them out for itself, as it does
// what the halves of a map share.
#pragma once

#include "ops/element/compiler/options.hpp"
#include "ops/element/task.hpp"

namespace kiln::element::compiler {

/// A pass as a matrix along the middle axis of (outer, columns, inner).
struct Pass {
  const Constant& matrix;
  int outer;
  int inner;
  int operand;
};

struct Step {
  enum class Kind {
    load,     ///< An input.
    product,  ///< A pass.
    map,      ///< Point-wise nodes that belong together, or a floating node that memory must hold.
    store,
  };

  Kind kind;
  int points;
  Indices nodes{};  ///< Those that it computes.
  int store = -1;
  /// A product can have its matrix in the code, or go to matrix cores. If it can do neither, each
  /// thread has a row, and loops over a table of its entries.
  bool fits_code = false;
  bool suits_cores = false;
  /// A map that only adds up products is best done with them, since it leaves fewer fields.
  bool is_sum_of_products = false;

  Indices reads{};  ///< Other steps' nodes that it takes point by point or line by line.
  Indices picks{};  ///< Those that it takes at any point, so that they must be in memory.
  /// For a store in place, the inputs whose entries it overwrites. Each is loaded in an earlier
  /// stage, or by the same thread.
  Indices overwrites{};
  /// Steps that it waits for only to save memory. The second half of a map lets the products of the
  /// first run, and a product waits until the others of its sum have their operands.
  Indices follows{};
  int operations = 0;  ///< For each point, with those of the floating nodes that it needs.
  int uniforms = 0;    ///< How many floating values of one point it needs.

  /// If so, as with a matrix for each element, it finishes one result before it starts the next.
  bool has_many_uniforms() const { return uniforms > 24; }
  /// A step that needs nothing runs only once another is waiting for it.
  bool is_source() const {
    return reads.empty() && picks.empty() &&
           (kind == Kind::load || (kind == Kind::map && nodes.size() == 1));
  }
  bool is_global() const { return kind == Kind::load || kind == Kind::store; }
  bool needs_table() const { return kind == Kind::product && !fits_code && !suits_cores; }
};

class Steps {
 public:
  Steps(const Task& task, const Options& options, bool has_cores);

  const Task& task() const { return *task_; }
  const Node& node(int number) const { return task_->graph.nodes[number]; }
  Pass pass(int node) const;

  /// Each comes after all that it needs.
  const Step& operator[](int step) const { return steps_[step]; }
  int size() const { return static_cast<int>(steps_.size()); }
  /// Negative for a node that floats.
  int owner(int node) const { return owners_[node]; }

  /// The place of a load's or a store's array among the task's.
  int array_of(const Step& step) const;
  /// The last node of the sum that a node is only a term of, or else the node itself.
  int sum_of(int node) const { return sums_[node]; }
  /// Whether a product on matrix cores is best computed by holding its result and taking its
  /// operand piece by piece, and not the other way round.
  bool holds_result(int node) const;

  /// Splits steps, which ascend, into strands that share no field, and no formula for single
  /// values.
  std::vector<Indices> strands_of(const Indices& steps) const;

 private:
  void find_needs(Step& step) const;
  void order_halves(int second);
  void order_terms();
  void find_overwritten(Step& store) const;

  const Task* task_;
  std::vector<Step> steps_;
  Indices owners_;
  Indices sums_;
  Indices formulas_;
};

}  // namespace kiln::element::compiler
