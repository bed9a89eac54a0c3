// Semicolons within a line are separators. Commas are too, unless blanks separate the values and
// each comma is part of one, or the lines are single numbers that a decimal comma explains better.

#include "matrix_files/cells.hpp"

#include <algorithm>

#include "matrix_files/numbers.hpp"

namespace kiln::cli {
namespace {

/// MATLAB ends a row with a semicolon, whatever separates its values.
std::string_view without_row_end(std::string_view line) {
  while (!line.empty() && (line.back() == ';' || is_blank(line.back()))) line.remove_suffix(1);
  return line;
}

/// Whether a line such as 1,05 or -0,5 makes no sense as a pair of numbers.
bool is_surely_decimal(std::string_view line, bool indented) {
  const std::string_view fraction = line.substr(line.find(',') + 1);
  const std::string_view digits(fraction.begin(), std::ranges::find_if_not(fraction, is_digit));
  const std::string_view exponent = fraction.substr(digits.size());
  if (line.starts_with("-0,") || line.starts_with("-,")) return true;
  if (digits.size() < 2) return false;
  // No program writes 50E+00. Fortran indents its numbers, and gives them 7 digits or more.
  return digits[0] == '0' || exponent.size() >= std::string_view("E+00").size() ||
         digits.size() >= (indented ? 7 : 16);
}

struct Clues {
  bool semicolon = false;
  bool blank = false;
  bool comma = false;
  bool loose_comma = false;  ///< One with no digit on one of its sides.

  bool all_pairs = true;      ///< Every line could be one number with a decimal comma, or none.
  bool only_decimal = false;  ///< One of them makes no sense as a pair.

  /// Every word is a number with a decimal comma, as in Fortran's `1,500  ,125`.
  bool all_fractions = true;
  bool all_indented = true;

  void add(std::string_view line, bool indented) {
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
    all_indented = all_indented && indented;
    if (all_pairs) add_pair(line, indented);
    if (all_fractions) add_fractions(line);
  }

  void add_pair(std::string_view line, bool indented) {
    const std::size_t mark = line.find(',');
    all_pairs = mark == line.rfind(',') && line.find('.') == std::string_view::npos;
    if (mark != std::string_view::npos && is_surely_decimal(line, indented)) only_decimal = true;
  }

  void add_fractions(std::string_view line) {
    std::vector<std::string_view> words;
    split_words(line, words);
    all_fractions = std::ranges::all_of(words, [](std::string_view word) {
      return word.find(',') < word.size() - 1 && is_real(word);
    });
  }
};

}  // namespace

void split_cells(std::string_view line, char separator, std::vector<TextCell>& cells) {
  cells.clear();
  line = without_row_end(line);
  const auto divides = [=](char c) { return c == separator || is_blank(c); };
  const bool may_repeat = line.find('*') != std::string_view::npos;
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
    if (const Repeat repeat = may_repeat ? repeat_in(text) : Repeat{};
        repeat.count > 0 && std::ssize(cells) + repeat.count <= Repeat::max_line_length) {
      text = repeat.value;
      for (std::int64_t i = 1; i < repeat.count; ++i) cells.push_back({text, slot++});
    }
    if (!text.empty()) cells.push_back({text, slot});
    next = end;
  }
}

bool next_cells(TextFile& file, char separator, std::vector<TextCell>& cells) {
  do {
    if (!file.next_line()) return false;
    split_cells(file.line(), separator, cells);
  } while (cells.empty());
  return true;
}

TextLayout survey_layout(TextFile file) {
  TextLayout layout;
  Clues clues;
  do {
    const std::string_view line = trimmed(without_row_end(file.line()));
    if (line.find_first_not_of(", \t") == std::string_view::npos) continue;
    clues.add(line, file.line().starts_with(' '));
    ++layout.lines;
  } while (file.next_line());

  if (clues.semicolon) {
    layout.separator = ';';
  } else if (clues.loose_comma) {
    // Alone at the start of a line, ",500" is what a spreadsheet saves of its second column.
    const bool decimal = clues.blank || clues.all_indented || clues.only_decimal;
    if (!clues.all_fractions || !decimal) layout.separator = ',';
  } else if (clues.comma && !clues.blank && !(clues.all_pairs && clues.only_decimal)) {
    layout.separator = ',';
    layout.commas_are_in_doubt = clues.all_pairs;
  }
  return layout;
}

}  // namespace kiln::cli
