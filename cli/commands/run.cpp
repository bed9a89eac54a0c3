#include <filesystem>
#include <string>
#include <variant>

#include "commands/commands.hpp"
#include "io/input.hpp"
#include "io/messages.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::cli {

Exit execute(const Compute& command) {
  const std::filesystem::path name = command.output;
  const std::string extension = lower_case(name.extension().string());
  Output output(name, extension == ".npy" ? Contents::npy : Contents::market_array);
  const Answer answer = command.computation(command.placement);
  output.save(std::visit([&](const auto& matrix) { return format_matrix(matrix, command.output); },
                         answer));
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt") {
    say(name.string() + " is in Matrix Market format: a value a line, column by column");
  }
  return Exit::done;
}

}  // namespace kiln::cli
