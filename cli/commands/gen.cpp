#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>
#include <span>
#include <system_error>
#include <utility>
#include <variant>

#include "commands/commands.hpp"
#include "io/messages.hpp"
#include "json/descriptions.hpp"
#include "kiln/error.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// Files that appear in a folder together or not at all. So does the folder, if it is new.
class FileSet {
 public:
  explicit FileSet(const fs::path& folder) : folder_(folder) {
    std::error_code error;
    for (fs::path path = folder; !path.empty() && !fs::exists(path, error);
         path = path.parent_path()) {
      new_folders_.push_back(path);
    }
    fs::create_directories(folder, error);
    if (error) {
      throw Error(Status::invalid_argument,
                  fmt::format("cannot create the folder {}: {}", folder.string(), error.message()));
    }
  }
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;

  ~FileSet() {
    files_.clear();
    std::error_code not_empty;
    for (const fs::path& path : new_folders_) fs::remove(path, not_empty);
  }

  /// Returns `name`.
  std::string add(const std::string& name, std::string_view contents) {
    if (!names_.insert(name).second) {
      throw Error(Status::invalid_argument,
                  fmt::format("two kernels would be saved as {}; generate cases that share a "
                              "name into separate folders",
                              (folder_ / name).string()));
    }
    files_.emplace_back(folder_ / name, contents);
    return name;
  }

  std::string add(const std::string& name, std::span<const std::byte> bytes) {
    return add(name, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  void commit() {
    for (StagedFile& file : files_) file.commit();
  }

 private:
  fs::path folder_;
  std::vector<fs::path> new_folders_;  ///< Innermost first.
  std::set<std::string> names_;
  std::list<StagedFile> files_;
};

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
std::string add_kernel(FileSet& set, const Case& item, const GenerateOptions& options,
                       const GeneratedKernel& kernel) {
  const std::string stem = fmt::format("{}.{}", item.facts.name, file_name_of(kernel.variant));
  KernelFiles files{set.add(fmt::format("{}.{}", stem, kernel.extension), kernel.source)};
  for (const std::vector<std::byte>& table : kernel.tables) {
    files.tables.push_back(set.add(fmt::format("{}.table{}", stem, files.tables.size()), table));
  }
  if (!kernel.binary.empty()) files.binary = set.add(stem + ".bin", kernel.binary);
  set.add(stem + ".json", launch_json(item, options, kernel, files));
  return files.source;
}

}  // namespace

Exit execute(const Generate& command) {
  if (is_standard_output(command.folder)) refuse("gen writes several files: give -o a folder");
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
      const fs::path source = add_kernel(set, item, command.options, kernel);
      listing += printable((command.folder / source).string()) + '\n';
    }
    if (!suited)
      throw Error(Status::unsupported, fmt::format("no candidate suits {}", item.facts.name));
  }
  set.commit();
  Output().save(listing);
  return Exit::done;
}

}  // namespace kiln::cli
