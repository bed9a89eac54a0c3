#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// The text of a file or a pipe, without its byte-order mark.
std::string read_text(const std::filesystem::path& path);

/// A piece of a file as a message shows it: quoted, cut short, and with odd bytes escaped.
std::string excerpt(std::string_view text);

/// Walks a text file a line at a time, splits lines at white space, and knows where it is when
/// something is wrong. Lines end in LF, CRLF or CR. Numbers are read alike in every locale.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  /// Moves to the next line that has a word outside a comment. False at the end of the file.
  bool next_line(std::string_view comment_marks);

  std::span<const std::string_view> words() const { return words_; }
  std::size_t bytes_left() const { return rest_.size(); }

  double real(std::string_view word) const;
  /// `what` names the number in the message if it is not from `least` to `most`.
  std::int64_t integer(std::string_view word, std::string_view what, std::int64_t least,
                       std::int64_t most) const;

  /// Throws an error about the current line.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string_view take_line();

  std::string name_;
  std::string text_;
  std::string_view rest_;
  std::vector<std::string_view> words_;
  std::int64_t line_ = 0;
};

}  // namespace kiln::cli
