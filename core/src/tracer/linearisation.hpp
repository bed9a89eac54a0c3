// A function recorded again, with what both of its derivatives need to know of it.
#pragma once

#include <optional>
#include <vector>

#include "tracer/replay.hpp"
#include "tracer/slopes.hpp"

namespace kiln::element {

/// A tangent or a cotangent. One that is known to be zero has no Change, and so costs nothing.
struct Change {
  Field field;
  /// The sign waits for a sum, which takes it at no cost.
  bool is_negated = false;
  /// Of a cotangent: the function ignores some points, such as those of a branch that it does not
  /// take. It is 0 there, and must stay so even if a factor is NaN.
  bool has_gaps = false;

  Field value() const { return is_negated ? -field : field; }

  Change scaled(const std::optional<Factor>& factor) const;
  Change through(const Slope& slope) const;
};

Change operator+(const Change& x, const Change& y);

/// Gives the field whose points are these entries of one argument.
using Entries = std::function<Field(std::span<const std::int32_t>)>;

class Linearisation {
 public:
  /// Declares the function's arguments. `is_varied` has a flag for each, and `is_wanted` one for
  /// each result.
  Linearisation(const Graph& graph, std::string_view kind, const std::vector<bool>& is_varied,
                const std::vector<bool>& is_wanted);

  /// Whether a node has a tangent.
  bool varies(int node) const { return varies_[node]; }
  /// Of a point-wise node that varies. It has only the slopes of operands that do.
  Rule rule(int node) const;

  /// Declares the next argument. If the seed is none, there is none, and the result is empty.
  Entries declare_seed(Seed seed, std::string_view role, const Port& port);
  int declare_result(std::string_view role, const Port& port);

  Tracer& tracer() { return tracer_; }
  Replay& replay() { return replay_; }

 private:
  Entries declare(const Port& port);
  std::string new_name(std::string_view role, const Port& port);
  void find_what_varies(const std::vector<bool>& is_varied, const std::vector<bool>& is_wanted);
  void record_values();

  const Graph& graph_;
  Tracer tracer_;
  Replay replay_;
  std::vector<std::string> names_;
  int arguments_ = 0;
  std::vector<bool> varies_;
  std::vector<bool> are_squares_;
  std::vector<Field> values_;
};

}  // namespace kiln::element
