#include "matrix_files/comments.hpp"

#include <algorithm>
#include <vector>

#include "matrix_files/numbers.hpp"
#include "matrix_files/text_file.hpp"

namespace kiln::cli {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool ends_cell(char c) { return is_one_of(c, "\t;,"); }

/// Such as #DIV/0!, #NV and #WERT!. Each language has its own, so any byte past ASCII may be a
/// capital.
bool is_in_capitals(std::string_view word) {
  const auto capital = [](unsigned char c) { return (c >= 'A' && c <= 'Z') || c > 0x7f; };
  const auto fits = [&](char c) { return capital(c) || is_one_of(c, "/0_!?"); };
  return word.size() > 2 && capital(word[1]) && std::ranges::all_of(word.substr(1), fits);
}

/// Whether the `#` that starts `text` stands for a formula's error, or a number too wide to show.
bool is_error_cell(std::string_view before, std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t;,"));
  const bool capitals = is_in_capitals(word);
  const bool hashes = word.size() > 3 && word.find_first_not_of('#') == std::string_view::npos;
  if (!capitals && !hashes) return false;
  if (word == "#NV" || word.find_first_of("/!?") != std::string_view::npos) return true;

  // It could as well be a banner or a heading, so its neighbours decide.
  const std::string_view after = text.substr(word.size());
  const std::vector<std::string_view> words = words_of(after);
  if (words.empty()) return before.ends_with('\t') && !trimmed(before).empty();
  if (ends_cell(after[0])) return words[0].starts_with('#') || is_real(words[0]);
  return hashes && std::ranges::all_of(words, is_real);
}

/// Whether a `%` is a unit, as in `50 %;20 %`.
bool is_percent_sign(std::string_view before, std::string_view after) {
  if (!before.ends_with(' ') || before.size() < 2 || !is_digit(before.end()[-2])) return false;
  const std::vector<std::string_view> words = words_of(after);
  return std::ranges::all_of(words, is_real) &&
         (after.empty() || ends_cell(after[0]) || (!words.empty() && after.ends_with('%')));
}

}  // namespace

std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c > '/' || (i > 0 && !is_blank(line[i - 1]))) continue;
    const std::string_view before = line.substr(0, i), text = line.substr(i);
    if (c == '#') return is_error_cell(before, text) ? line : before;
    if (c == '%') return is_percent_sign(before, trimmed(text).substr(1)) ? line : before;
    if (c == '!' || text.starts_with("//")) return before;
  }
  return line;
}

}  // namespace kiln::cli
