#pragma once

#include <memory>

#include "ops/element/task.hpp"

namespace kiln::element {

/// The family that takes any task. docs/elements.md lists its parameters.
std::unique_ptr<Generator> generator();

/// What a config's conditions can ask about a task.
Parameters features(const Task& task);

}  // namespace kiln::element
