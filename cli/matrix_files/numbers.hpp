#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "matrix_files/text_file.hpp"

namespace kiln::cli {

/// Whether `RealReader` takes a word for a number.
bool is_real(std::string_view word);

/// A word's value if it is a positive 32-bit integer, and otherwise 0.
std::int64_t count_in(std::string_view word);

/// Fortran's list-directed output shortens 0.0 0.0 0.0 to 3*0.0.
struct Repeat {
  /// Bounds the memory that a short line can ask for.
  static constexpr std::int64_t max_line_length = 65'536;

  std::int64_t count;  ///< 0 if the word is no such thing.
  std::string_view value;
};
Repeat repeat_in(std::string_view word);

/// `what` names the number in the message if it is not from `least` to `most`.
std::int64_t read_whole(const TextFile& file, std::string_view word, std::string_view what,
                        std::int64_t least, std::int64_t most);

/// Reads the real numbers of one file, as C, Fortran and spreadsheets write them, and alike in
/// every locale. They may have decimal points or decimal commas, but not both: then one of the two
/// would be grouping thousands.
class RealReader {
 public:
  /// A fault is blamed on the line that `file` is then at.
  RealReader(const TextFile& file, bool finite) : file_(file), finite_(finite) {}

  double read(std::string_view word);

  /// At the end: refuses a file in which every comma could be grouping thousands, as in 1,250.
  void require_clear_commas() const;

 private:
  void note_marks(std::string_view word);

  const TextFile& file_;
  bool finite_;
  // The first numbers with each mark.
  std::string_view with_point_;
  std::string_view with_comma_;
  std::optional<TextFile> comma_line_;
  bool commas_are_clear_ = false;
};

}  // namespace kiln::cli
