#include "matrix_files/text_file.hpp"

#include <algorithm>
#include <utility>

#include "fail.hpp"
#include "io/input.hpp"
#include "matrix_files/numbers.hpp"

namespace kiln::cli {
namespace {

/// Whether the mark that starts `rest` could belong to a spreadsheet's cell, such as `#NUM!` in any
/// language, `####` or `50 %`. It can if only numbers and such cells follow.
bool could_be_cell(std::string_view before, std::string_view rest) {
  const auto is_cell = [](std::string_view word) {
    const bool is_error = matches("#[A-Z\x80-\xff]?*", word) && !matches("*[a-z]*", word);
    return is_real(word) || is_error || (word.size() > 3 && !matches("*[!#]*", word));
  };
  if (!std::ranges::all_of(words_of(rest), is_cell)) return false;
  if (rest[0] == '%') return matches("*[0-9] ", before);
  const bool is_rule = trimmed(before).empty() && !matches("*[!# ]*", rest);
  return rest[0] == '#' && !is_rule;
}

/// A comment begins with `#`, `%`, `!` or `//` at the start of a word.
std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c > '/' || (i > 0 && !is_blank(line[i - 1]))) continue;
    if (c == '#' || c == '%' || c == '!' || line.substr(i).starts_with("//"))
      return could_be_cell(line.substr(0, i), line.substr(i)) ? line : line.substr(0, i);
  }
  return line;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view marks) {
  const auto divides = [&](char c) { return is_blank(c) || marks.find(c) < marks.size(); };
  std::vector<std::string_view> words;
  const char* next = text.begin();
  while ((next = std::find_if_not(next, text.end(), divides)) != text.end()) {
    next = words.emplace_back(next, std::find_if(next, text.end(), divides)).end();
  }
  return words;
}

TextFile::TextFile(std::string name, std::string_view text) : name_(std::move(name)), rest_(text) {}

bool TextFile::next_whole_line() {
  if (rest_.empty()) return false;
  line_ = {rest_.begin(),
           std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; })};
  rest_.remove_prefix(line_.size());
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++line_number_;
  return true;
}

bool TextFile::next_line() {
  while (next_whole_line()) {
    line_ = without_comment(line_);
    if (!trimmed(line_).empty()) return true;
  }
  return false;
}

std::string TextFile::quoted() const { return excerpt(trimmed(line_)); }

void TextFile::fail(std::string_view cause) const {
  reject("{}:{}: {}", name_, std::max<std::int64_t>(line_number_, 1), cause);
}

}  // namespace kiln::cli
