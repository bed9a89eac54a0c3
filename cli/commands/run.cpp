#include <variant>

#include "commands/commands.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::cli {

Exit execute(const Compute& command) {
  Output output(command.output);
  const Answer answer = command.computation(command.placement);
  output.save(std::visit([&](const auto& matrix) { return format_matrix(matrix, command.output); },
                         answer));
  return Exit::done;
}

}  // namespace kiln::cli
