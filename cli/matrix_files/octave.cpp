#include "matrix_files/octave.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "io/input.hpp"
#include "io/messages.hpp"

namespace kiln::cli {
namespace {

/// Moves to the type of a variable, which follows its name. False if values come first.
bool find_variable(TextFile& file) {
  bool named = false;
  while (file.next_whole_line() && (file.line().empty() || file.line().starts_with('#'))) {
    if (named && file.line().starts_with("# type: ")) return true;
    named = file.line().starts_with("# name: ");
  }
  return false;
}

/// The other types list indices, a diagonal, a range's ends or columns.
bool is_saved_by_rows(std::string_view type) {
  constexpr std::array types{"matrix", "float matrix", "bool matrix", "bool"};
  if (type.starts_with("global ")) type.remove_prefix(type.find(' ') + 1);
  return std::ranges::count(types, type) > 0 ||
         (type.ends_with("scalar") && type.find("complex") == std::string_view::npos);
}

}  // namespace

void check_octave_header(TextFile file, std::int64_t rows, std::int64_t columns) {
  if (!find_variable(file)) return;
  std::string mismatch;  // A second variable would explain it.
  do {
    const std::string_view line = file.line();
    const std::string_view key = line.substr(0, line.find(':') + 1);
    const std::string_view value = trimmed(line.substr(key.size()));
    if (key == "# name:") file.fail("a second variable starts here; save one matrix to a file");
    if (key == "# ndims:" || (key == "# type:" && !is_saved_by_rows(value))) {
      file.fail(
          fmt::format("after {}, Octave lists no rows of reals; use save -ascii -double on "
                      "a full, real matrix",
                      excerpt(line)));
    }
    if (key != "# rows:" && key != "# columns:") continue;
    const std::int64_t found = key == "# rows:" ? rows : columns;
    if (value != std::to_string(found)) {
      mismatch =
          file.locate(fmt::format("the header says {}, but the file has {}", excerpt(line), found));
    }
  } while (file.next_whole_line());
  if (!mismatch.empty()) refuse(mismatch);
}

}  // namespace kiln::cli
