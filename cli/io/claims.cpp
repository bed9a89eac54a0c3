#include "io/claims.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <optional>
#include <utility>

#include "fail.hpp"

namespace kiln::cli {
namespace {

using FileId = std::pair<dev_t, ino_t>;
using Claims = std::map<FileId, std::filesystem::path>;

Claims claimed_inputs, claimed_outputs;

std::optional<FileId> id_of(const std::filesystem::path& path) {
  struct stat facts{};
  const int failed = path == "-" ? fstat(STDIN_FILENO, &facts) : stat(path.c_str(), &facts);
  if (failed != 0 || !S_ISREG(facts.st_mode)) return {};
  return FileId(facts.st_dev, facts.st_ino);
}

void claim(Claims& claims, const std::filesystem::path& path) {
  const std::optional<FileId> id = id_of(path);
  if (!id) return;
  claims.emplace(*id, path);
  if (!claimed_inputs.contains(*id) || !claimed_outputs.contains(*id)) return;
  reject("the output {} would replace the input {}; give the output another name",
         claimed_outputs[*id].string(), claimed_inputs[*id].string());
}

}  // namespace

void claim_input(const std::filesystem::path& path) { claim(claimed_inputs, path); }

void claim_output(const std::filesystem::path& path) { claim(claimed_outputs, path); }

void allow_reading(const std::filesystem::path& output) {
  if (const std::optional<FileId> id = id_of(output)) claimed_outputs.erase(*id);
}

}  // namespace kiln::cli
