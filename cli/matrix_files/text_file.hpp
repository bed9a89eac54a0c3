#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// The last is the end-of-file mark of DOS.
constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\x1a';
}
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text);

/// The words between blanks and `marks`. The default suits text whose layout is unknown.
std::vector<std::string_view> words_of(std::string_view text, std::string_view marks = ",;\"%=");

/// A place in a file's text, which moves a line at a time and knows where it is when something is
/// wrong. Lines end in LF, CRLF or CR. A copy can look ahead, or remember a line.
class TextFile {
 public:
  /// `text` must outlive it.
  TextFile(std::string name, std::string_view text);

  /// Moves to the very next line, whatever it holds. False at the end of the file.
  bool next_whole_line();
  /// Moves to the next line that has more than blanks and a comment, and drops the comment.
  bool next_line();

  std::string_view line() const { return line_; }
  std::int64_t line_number() const { return line_number_; }
  std::size_t bytes_left() const { return rest_.size(); }
  const std::string& name() const { return name_; }

  /// The line, as a message shows it.
  std::string quoted() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string name_;
  std::string_view line_;
  std::string_view rest_;
  std::int64_t line_number_ = 0;
};

}  // namespace kiln::cli
