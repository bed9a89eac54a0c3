#pragma once

#include <string_view>

namespace kiln::cli {

/// A comment begins with `#`, `%`, `!` or `//` at the start of a word. Spreadsheets begin some
/// cells so too: a line with one is left whole, to be refused rather than lose its values.
std::string_view without_comment(std::string_view line);

}  // namespace kiln::cli
