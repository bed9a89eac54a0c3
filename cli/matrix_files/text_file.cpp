#include "matrix_files/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <memory>
#include <system_error>

#include "kiln/error.hpp"

namespace kiln::cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void cannot_read(const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(Status::invalid_argument, fmt::format("cannot read {}: {}", path.string(), cause));
}

/// Windows PowerShell redirects output as UTF-16. Only comments have a use for more than ASCII.
std::string ascii_of_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const char high = bytes[big_endian ? i : i + 1];
    const char low = bytes[big_endian ? i + 1 : i];
    text += high == 0 ? low : '?';
  }
  return text;
}

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

/// `from_chars` on a whole word, which may have a leading plus.
template <class T>
std::errc parse(std::string_view word, T& value) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return end == word.end() ? error : std::errc::invalid_argument;
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) cannot_read(path);
  std::string text;
  std::array<char, 65536> block;
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), size);
  }
  if (std::ferror(file.get())) cannot_read(path);

  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    return ascii_of_utf16(std::string_view(text).substr(2), text[0] == '\xfe');
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const unsigned char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? fmt::format("{:c}", c) : fmt::format("\\x{:02x}", c);
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

TextFile::TextFile(const std::filesystem::path& path)
    : name_(path.string()), text_(read_text(path)), rest_(text_) {}

std::string_view TextFile::take_line() {
  const std::string_view line(
      rest_.begin(), std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }));
  rest_.remove_prefix(line.size());
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++line_;
  return line;
}

bool TextFile::next_line(std::string_view comment_marks) {
  words_.clear();
  while (words_.empty() && !rest_.empty()) {
    const std::string_view line = take_line();
    const char* const end = std::ranges::find_first_of(line, comment_marks);
    const char* next = line.begin();
    while ((next = std::find_if_not(next, end, is_blank)) != end) {
      next = words_.emplace_back(next, std::find_if(next, end, is_blank)).end();
    }
  }
  return !words_.empty();
}

double TextFile::real(std::string_view word) const {
  if (double value = 0; parse(word, value) == std::errc()) return value;

  // The rare forms: Fortran's 1.0D+00, and magnitudes that a double does not reach.
  std::string respelt(word);
  std::ranges::replace_if(respelt, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  double value = 0;
  const std::errc error = parse(respelt, value);
  if (error == std::errc()) return value;
  if (error == std::errc::invalid_argument) {
    const bool has_comma = word.find(',') != std::string_view::npos;
    fail(fmt::format("{} is not a number{}", excerpt(word),
                     has_comma ? "; use a decimal point, and spaces between numbers" : ""));
  }
  if (long double wide = 0; parse(respelt, wide) == std::errc() && std::abs(wide) < 1) {
    return static_cast<double>(wide);
  }
  fail(fmt::format("{} is outside the range of f64", excerpt(word)));
}

std::int64_t TextFile::integer(std::string_view word, std::string_view what, std::int64_t least,
                               std::int64_t most) const {
  std::int64_t value = 0;
  if (parse(word, value) != std::errc() || value < least || value > most) {
    fail(fmt::format("{} is {}, but must be a whole number from {} to {}", what, excerpt(word),
                     least, most));
  }
  return value;
}

void TextFile::fail(std::string_view cause) const {
  throw Error(Status::invalid_argument,
              fmt::format("{}:{}: {}", name_, std::max<std::int64_t>(line_, 1), cause));
}

}  // namespace kiln::cli
