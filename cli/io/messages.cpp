#include "io/messages.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "kiln/error.hpp"

namespace kiln::cli {
namespace {

bool has_terminal() {
  const char* const kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    if (const auto byte = static_cast<unsigned char>(c); byte < ' ' || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

void say(std::string_view message) {
  std::string text = "kiln: ";
  while (!message.empty()) {
    const std::string_view line = message.substr(0, message.find('\n'));
    text += printable(line) + '\n';
    message.remove_prefix(std::min(line.size() + 1, message.size()));
  }
  std::fputs(text.c_str(), stderr);
}

void show_progress(std::string_view text) {
  static const bool enabled = has_terminal();
  if (!enabled) return;
  // Erase the line, and write with wrapping off so that the next erasure gets all of it.
  std::fputs(fmt::format("\r\033[K\033[?7l{}\033[?7h", printable(text)).c_str(), stderr);
}

}  // namespace kiln::cli
