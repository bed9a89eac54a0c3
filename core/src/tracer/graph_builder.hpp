// The checks and limits between users and the simplifier. The tracers and the reader of saved
// functions all record through it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/element/simplify.hpp"

namespace kiln::element {

/// Refuses a count that lies outside 1 to `most`. `what` names the things counted.
void check_count(std::int64_t count, std::int64_t most, std::string_view what);
/// Refuses an index that lies outside 0 to `count - 1`.
void check_index(std::int64_t index, std::int64_t count, std::string_view what);

/// Nodes are trusted to be its own. All else is checked.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::string name);

  const std::vector<Port>& arguments() const { return arguments_; }
  int points(int node) const { return simplifier_.points(node); }

  int declare_argument(Port port);
  int declare_result(Port port);

  /// Refuses a matrix that is too large, before its entries are collected.
  static void check_matrix(std::int64_t rows, std::int64_t columns, std::int64_t nonzeros);
  static void check_row(const Constant& matrix, int row);
  /// Its row starts are sound, and it holds no zero.
  int matrix(Constant matrix);

  int input(int argument, std::span<const std::int32_t> entries);
  int scalar(int argument);
  int constant(std::span<const double> values);
  int gather(std::span<const std::int32_t> operands, std::span<const std::int32_t> index);
  int apply(std::span<const std::int32_t> matrices, int operand);
  int pointwise(std::string_view name, Indices operands);
  void store(int result, int node, std::span<const std::int32_t> entries);

  Graph finish();

 private:
  void check_port(const Port& port) const;
  void check_totals();
  /// Passes on the number of a new node or matrix, unless it takes the function past a limit.
  int counted(int number);

  std::string name_;
  std::vector<Port> arguments_;
  std::vector<Port> results_;
  std::vector<std::vector<bool>> stored_;  ///< For each entry of each result.
  Simplifier simplifier_;

  std::size_t counted_nodes_ = 0;
  std::size_t counted_matrices_ = 0;
  std::int64_t total_points_ = 0;
  std::int64_t total_nonzeros_ = 0;
  std::int64_t multiply_adds_ = 0;
};

}  // namespace kiln::element
