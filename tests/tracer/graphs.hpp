// Looks into traced functions, and runs them on the host.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <random>

#include "kiln/element.hpp"
#include "ops/element/reference.hpp"
#include "runtime/state.hpp"
#include "support/environment.hpp"
#include "support/operators.hpp"

namespace kiln::element {

using Reals = std::vector<double>;
using Indices = std::vector<std::int32_t>;
using test::from_rows;
using testing::ElementsAre;

inline Graph traced_graph(const Function& function) { return *detail::Access::state(function); }

/// The function whose only result is this field. It ends the use of the field's tracer.
inline Graph traced_graph(const Field& field) {
  Tracer tracer = Tracer::of(field);
  tracer.result("result", field);
  return traced_graph(tracer.finish());
}

inline Reals values_of(const Field& field, const std::vector<Reals>& arguments) {
  return evaluate(traced_graph(field), arguments, DType::f64)[0].values;
}

inline std::ptrdiff_t count_of(const Graph& graph, Op op) {
  return std::ranges::count(graph.nodes, op, &Node::op);
}

/// An argument of a new tracer.
inline Field new_field(int points) { return Tracer("f").array("u", {points}); }

inline Reals random_reals(std::size_t count, std::mt19937& random) {
  Reals values(count);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  return values;
}

inline testing::AssertionResult rejects(const std::string& part,
                                        const std::function<void()>& action) {
  return test::fails(Status::invalid_argument, part, action);
}

}  // namespace kiln::element
