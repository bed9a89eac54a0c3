#include "runtime/environment.hpp"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <sstream>
#include "numeric.hpp"

namespace kiln {
namespace {

void say(std::string_view message) {
  const std::string line = "kiln: " + std::string(message) + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::filesystem::path> search_path(const char* name) {
  std::vector<std::filesystem::path> folders;
  std::istringstream items(environment(name));
  for (std::string item; std::getline(items, item, ':');) {
    if (!item.empty()) folders.push_back(std::filesystem::absolute(item));
  }
  return folders;
}

std::optional<int> parse_count(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : number_in<int>(text);
}

void log(std::string_view message) {
  const std::string setting = environment("KILN_LOG");
  if (!setting.empty() && setting != "0") say(message);
}

void warn(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (said.insert(message).second) say("warning: " + message);
}

}  // namespace kiln
