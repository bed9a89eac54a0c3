#include "matrix_files/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/messages.hpp"
#include "matrix_files/comments.hpp"

namespace kiln::cli {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

void split_words(std::string_view text, std::vector<std::string_view>& words,
                 bool (*divides)(char)) {
  words.clear();
  const char* next = text.begin();
  while ((next = std::find_if_not(next, text.end(), divides)) != text.end()) {
    next = words.emplace_back(next, std::find_if(next, text.end(), divides)).end();
  }
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  split_words(text, words,
              [](char c) { return is_blank(c) || c == ',' || c == ';' || c == '"' || c == '%'; });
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

std::string TextFile::locate(std::string_view text) const {
  return fmt::format("{}:{}: {}", name_, std::max<std::int64_t>(line_number_, 1), text);
}

void TextFile::fail(std::string_view cause) const { refuse(locate(cause)); }

}  // namespace kiln::cli
