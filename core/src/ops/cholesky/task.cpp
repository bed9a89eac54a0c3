#include "ops/cholesky/task.hpp"

#include "ops/record.hpp"

namespace kiln::cholesky {

std::int64_t Task::bytes_per_matrix() const {
  const std::int64_t triangle = order * (order + 1) / 2;
  const std::int64_t elements = (factors() ? 2 : 1) * triangle + 2 * order * right_hand_sides;
  return elements * element_bytes() + (factors() ? 4 : 0);
}

Problem to_problem(const Task& task) { return {"cholesky", wire::encode(task)}; }

Task to_task(const Problem& problem) { return record_of<Task>(problem, "cholesky"); }

Parameters features(const Task& task, std::int64_t batch) {
  return {
      {"element_bytes", task.element_bytes()},
      {"alignment", task.element_bytes()},
      {"order", task.order},
      {"factors", task.factors() ? 1 : 0},
      {"right_hand_sides", task.right_hand_sides},
      {"ragged", task.ragged ? 1 : 0},
      {"batch", batch},
  };
}

}  // namespace kiln::cholesky
