#pragma once

#include <string>
#include <string_view>

namespace kiln::cli {

/// `text` with its control characters escaped, so that a file's name cannot drive the terminal.
std::string printable(std::string_view text);

/// Prints "kiln: <message>" on standard error.
void say(std::string_view message);

/// Rewrites a status line on standard error if that is a terminal. Empty text erases the line.
void show_progress(std::string_view text);

}  // namespace kiln::cli
