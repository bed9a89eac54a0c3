#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "commands/commands.hpp"
#include "io/input.hpp"
#include "io/messages.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::cli {

Exit execute(const Compute& command) {
  const std::vector<std::string>& names = command.outputs;
  std::vector<Output> outputs;
  outputs.reserve(names.size());
  for (const std::string& name : names)
    outputs.emplace_back(name,
                         extension_of(name) == ".npy" ? Contents::npy : Contents::market_array);

  Placement placement = command.placement;
  placement.outputs = outputs.size();
  const std::vector<Answer> answers = command.computation(placement);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto format = [&](const auto& matrix) { return format_matrix(matrix, names[i]); };
    outputs[i].write(std::visit(format, answers[i]));
  }
  Output::commit(outputs);

  for (const std::string& name : names) {
    const std::string extension = extension_of(name);
    if (extension == ".csv" || extension == ".tsv" || extension == ".txt")
      say(name + " is in Matrix Market format: a value a line, column by column");
  }
  return Exit::done;
}

}  // namespace kiln::cli
