// Semicolons within a line are separators. Commas are too, unless blanks separate the values and
// each comma is inside one, or the lines are single numbers that only a decimal comma explains.

#include "matrix_files/cells.hpp"

#include <algorithm>

namespace kiln::cli {
namespace {

/// MATLAB ends a row with a semicolon, whatever separates its values.
std::string_view without_row_end(std::string_view line) {
  while (!line.empty() && (line.back() == ';' || is_blank(line.back()))) line.remove_suffix(1);
  return line;
}

struct Clues {
  bool semicolon = false;
  bool blank = false;
  bool comma = false;
  bool loose_comma = false;  ///< One with no digit on one of its sides.

  bool all_pairs = true;      ///< Every line could be one number with a decimal comma, or none.
  bool only_decimal = false;  ///< One of them, such as 1,05 or -0,5, makes no sense as a pair.

  void add(std::string_view line) {
    bool quoted = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const char c = line[i];
      if (c == '"') quoted = !quoted;
      if (quoted) continue;
      semicolon = semicolon || c == ';';
      blank = blank || is_blank(c);
      if (c != ',') continue;
      comma = true;
      const bool inside =
          i > 0 && is_digit(line[i - 1]) && i + 1 < line.size() && is_digit(line[i + 1]);
      loose_comma = loose_comma || !inside;
    }
    if (all_pairs) add_pair(line);
  }

  void add_pair(std::string_view line) {
    const std::size_t mark = line.find(',');
    all_pairs = mark == line.rfind(',') && line.find('.') == std::string_view::npos;
    if (mark == std::string_view::npos) return;
    const std::string_view fraction = line.substr(mark + 1);
    const bool leading_zero = fraction.size() > 1 && fraction[0] == '0' && is_digit(fraction[1]);
    only_decimal = only_decimal || leading_zero || line.starts_with("-0,");
  }
};

}  // namespace

void split_cells(std::string_view line, char separator, std::vector<TextCell>& cells) {
  cells.clear();
  line = without_row_end(line);
  const auto divides = [=](char c) { return c == separator || is_blank(c); };
  std::size_t slot = 0;
  for (const char* next = line.begin(); next != line.end();) {
    if (divides(*next)) {
      if (*next++ == separator) ++slot;
      continue;
    }
    const char* const quote_end = *next == '"' ? std::find(next + 1, line.end(), '"') : next;
    const char* const end = std::find_if(quote_end, line.end(), divides);
    std::string_view text(next, end);
    if (*next == '"' && end - quote_end == 1) text = trimmed({next + 1, quote_end});
    if (!text.empty()) cells.push_back({text, slot});
    next = end;
  }
}

TextLayout survey_layout(TextFile file) {
  TextLayout layout;
  Clues clues;
  do {
    const std::string_view line = trimmed(without_row_end(file.line()));
    if (line.find_first_not_of(", \t") == std::string_view::npos) continue;
    clues.add(line);
    ++layout.lines;
  } while (file.next_line());

  if (clues.semicolon) {
    layout.separator = ';';
  } else if (clues.loose_comma) {
    layout.separator = ',';
  } else if (clues.comma && !clues.blank && !(clues.all_pairs && clues.only_decimal)) {
    layout.separator = ',';
    layout.could_be_one_column = clues.all_pairs;
  }
  return layout;
}

}  // namespace kiln::cli
