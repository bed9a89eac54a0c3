#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "matrix_files/text_file.hpp"

namespace kiln::cli {

/// Whether `RealReader` takes a word for a number.
bool is_real(std::string_view word);
/// Whether it is only digits, and perhaps a sign.
bool is_whole(std::string_view word);
/// A word's value if it is a positive 32-bit integer, and otherwise 0.
std::int64_t count_in(std::string_view word);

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
  const TextFile& file_;
  bool finite_;
  std::string_view with_point_, with_comma_;  ///< The first number with each mark.
  std::optional<TextFile> doubt_;             ///< The first comma's line, until one is decimal.
};

}  // namespace kiln::cli
