#pragma once

#include <functional>

#include "commands/commands.hpp"

namespace kiln::cli {

using Action = std::function<Exit()>;

/// What a command line asks to have done. Bad usage is thrown as `Status::invalid_argument`.
Action parse_arguments(int argc, const char* const* argv);

}  // namespace kiln::cli
