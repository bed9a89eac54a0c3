// The transpose of a gather: a sum of fields, each of whose points goes to some target.
#pragma once

#include <map>
#include <vector>

#include "tracer/linearisation.hpp"

namespace kiln::element {

class Scatter {
 public:
  bool empty() const { return terms_.empty(); }
  /// Point p of the change goes to `targets[p]`.
  void add(Indices targets, const Change& change);

  /// The sums, as the points of one field. It is not empty.
  Change collect(int points) const;
  /// The sums, as all the entries of a result.
  void store(Tracer& tracer, int result, int entries) const;

 private:
  std::map<Indices, Change> terms_;
};

}  // namespace kiln::element
