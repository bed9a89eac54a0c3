#pragma once

// How the lines of plain text divide into values.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "matrix_files/text_file.hpp"

namespace kiln::cli {

struct TextCell {
  std::string_view text;  ///< Without its quotes.
  std::size_t slot;       ///< The separators before it.
};

/// Replaces `cells` with those of a line that are not empty. Blanks also divide them, and a
/// value with a repeat count gives that many.
void split_cells(std::string_view line, char separator, std::vector<TextCell>& cells);

/// Moves to the next line that has cells, and splits it. False at the end of the file.
bool next_cells(TextFile& file, char separator, std::vector<TextCell>& cells);

/// What a look at all the lines of values tells.
struct TextLayout {
  char separator = '\t';  ///< Or a comma or a semicolon.
  std::int64_t lines = 0;
  /// Every line is like `1,5`, which could be two columns, or one with decimal commas.
  bool commas_are_in_doubt = false;
};

/// `file` is at the first line of values.
TextLayout survey_layout(TextFile file);

}  // namespace kiln::cli
