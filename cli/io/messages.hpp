#pragma once

#include <string>
#include <string_view>

#include "kiln/error.hpp"

namespace kiln::cli {

/// `text` with its control characters escaped, so that a file's name cannot drive the terminal.
std::string printable(std::string_view text);

/// Prints "kiln: <message>" on standard error.
void say(std::string_view message);

/// Ends the command for bad usage or input.
[[noreturn]] void refuse(const std::string& cause);

/// Runs `action`, and starts the message of any fault with `culprit`, such as a file's name.
auto blaming(const std::string& culprit, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.status(), culprit + ": " + error.what());
  }
}

/// Rewrites a status line on standard error if that is a terminal. Empty text erases the line.
void show_progress(std::string_view text);

}  // namespace kiln::cli
