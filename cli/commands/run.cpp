#include <variant>

#include "commands/commands.hpp"

namespace kiln::cli {

Exit execute(const Compute& command) {
  Output output(command.output);
  const Answer answer = command.computation(command.placement);
  output.save(std::visit([](const auto& matrix) { return format_matrix(matrix); }, answer));
  return Exit::done;
}

}  // namespace kiln::cli
