// The derivative of each point-wise operation, as data. Forward mode evaluates a rule and reverse
// mode its transpose, so the two always agree.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kiln/element.hpp"
#include "ops/element/graph.hpp"

namespace kiln::element {

struct Factor {
  enum class Range {
    finite,
    usual,  ///< Finite wherever the operation's value is.
    steep,  ///< It may be infinite where the value is not, as for a square root at 0.
  };

  Field field;
  Range range = Range::usual;
};

/// Lets a term through where a condition is true, or where it is false.
struct Gate {
  Field condition;
  bool opens_if;
};

/// How an operation's value moves with one operand.
struct Slope {
  int operand;  ///< Its place among the operation's.
  std::optional<Factor> factor{};
  bool is_negated = false;
  std::optional<Gate> gate{};
};

/// The tangent is `common` times the sum of each slope times its operand's tangent.
struct Rule {
  std::vector<Slope> slopes;
  std::optional<Factor> common{};
};

/// False for an operand in which the operation is constant between its jumps.
bool has_slope(Op op, int operand);

/// For an operation that has a slope, and whose value is `z`.
Rule rule_for(Op op, std::span<const Field> operands, const Field& z);

}  // namespace kiln::element
