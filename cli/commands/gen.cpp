#include <fmt/format.h>

#include <variant>

#include "commands/commands.hpp"
#include "fail.hpp"
#include "io/file_set.hpp"
#include "io/messages.hpp"
#include "json/descriptions.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// "stream-c:columns=2,lanes=128" becomes "stream-c.columns-2.lanes-128", which any file
/// system, shell and Makefile takes as it is.
std::string file_name_of(std::string variant) {
  for (char& c : variant) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (c == ':' || c == ',') {
      c = '.';
    } else if (!plain && c != '_') {
      c = '-';
    }
  }
  return variant;
}

/// Returns the name of the source file.
std::string add_kernel(FileSet& set, const Case& item, const Generate& command,
                       const GeneratedKernel& kernel) {
  const std::string stem = fmt::format("{}.{}", item.facts.name, file_name_of(kernel.variant));
  // Source and binaries bear no mark of kiln's, but the launch data beside them does.
  const fs::path folder = command.folder, launch_data = folder / (stem + ".json");
  require_replaceable(launch_data, Contents::launch_data);
  const auto add = [&](const std::string& ending, const auto& contents) {
    const std::string name = stem + ending;
    if (is_vacant(launch_data) && !is_vacant(folder / name)) {
      reject(
          "will not replace {}, which has no launch data beside it to show that gen "
          "wrote it; give -o another folder, or remove that file",
          (folder / name).string());
    }
    return set.add(name, contents);
  };
  KernelFiles files{add('.' + kernel.extension, kernel.source)};
  for (const std::vector<std::byte>& table : kernel.tables) {
    files.tables.push_back(add(fmt::format(".table{}", files.tables.size()), table));
  }
  if (!kernel.binary.empty()) files.binary = add(".bin", kernel.binary);
  add(".json", launch_data_json(item, command.options, kernel, files));
  return files.source;
}

}  // namespace

Exit execute(const Generate& command) {
  if (is_standard_output(command.folder)) reject("gen writes several files: give -o a folder");
  const Workload workload = command.cases();
  FileSet set(command.folder);
  std::string listing;
  for (const Case& item : workload.cases) {
    const auto kernels_of = [&](const auto& problem) { return generate(problem, command.options); };
    bool suited = false;
    for (const GeneratedKernel& kernel : std::visit(kernels_of, item.problem)) {
      if (!kernel.refusal.empty()) {
        say(fmt::format("{}: skipped {}: {}", item.facts.name, kernel.variant, kernel.refusal));
        continue;
      }
      suited = true;
      const fs::path source = add_kernel(set, item, command, kernel);
      listing += printable((command.folder / source).string()) + '\n';
    }
    if (!suited) fail(Status::unsupported, "no candidate suits {}", item.facts.name);
  }
  set.commit();
  Output().save(listing);
  return Exit::done;
}

}  // namespace kiln::cli
