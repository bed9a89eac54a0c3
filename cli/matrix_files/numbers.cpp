#include "matrix_files/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <tuple>

#include "io/input.hpp"

namespace kiln::cli {
namespace {

/// `from_chars` on a whole word, which may have a leading plus.
template <class T>
std::errc parse_word(std::string_view word, T& value) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return end == word.end() ? error : std::errc::invalid_argument;
}

/// C's spelling of a decimal comma, a typographic minus, and Fortran's 1.0D+00 and 1.0-100.
std::string respelt(std::string_view word) {
  constexpr std::string_view minus = "\xe2\x88\x92";
  std::string text = lower_case(word);
  if (text.starts_with(minus)) text.replace(0, minus.size(), "-");
  if (!text.ends_with(',')) std::ranges::replace(text, ',', '.');
  std::ranges::replace_if(text, [](char c) { return c == 'd' || c == 'q'; }, 'e');
  const std::size_t sign = text.find_last_of("+-");
  if (sign != std::string::npos && text.find('.') < sign && is_digit(text[sign - 1]) &&
      sign + 4 == text.size()) {
    text.insert(sign, "e");
  }
  return text;
}

std::errc parse_real(std::string_view word, double& value) {
  if (parse_word(word, value) == std::errc()) return {};
  const std::string text = respelt(word);
  const std::errc error = parse_word(text, value);
  if (error != std::errc::result_out_of_range) return error;
  long double wide = 0;
  if (parse_word(text, wide) != std::errc() || std::abs(wide) >= 1) return error;
  value = static_cast<double>(wide);  // It underflows.
  return {};
}

bool could_group_thousands(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  return word.size() <= 7 && matches("[1-9]*,[0-9][0-9][0-9]", word);
}

}  // namespace

bool is_real(std::string_view word) {
  double value = 0;
  return parse_real(word, value) != std::errc::invalid_argument;
}

bool is_whole(std::string_view word) {
  std::int64_t value = 0;
  return parse_word(word, value) == std::errc();
}

std::int64_t count_in(std::string_view word) {
  std::int32_t count = 0;
  return parse_word(word, count) == std::errc() ? std::max(count, 0) : 0;
}

std::int64_t read_whole(const TextFile& file, std::string_view word, std::string_view what,
                        std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  bool is_exact = parse_word(word, value) == std::errc();
  // Programs that save a table of indices and values often give all its columns one format.
  if (double real = 0; !is_exact && parse_word(word, real) == std::errc()) {
    is_exact = std::abs(real) < 0x1p53 && real == std::trunc(real);
    if (is_exact) value = static_cast<std::int64_t>(real);
  }
  if (!is_exact || value < least || value > most) {
    file.fail(fmt::format("{} is {}, but must be a whole number from {} to {}", what, excerpt(word),
                          least, most));
  }
  return value;
}

double RealReader::read(std::string_view word) {
  double value = 0;
  const std::errc error = parse_real(word, value);
  if (error == std::errc::result_out_of_range) {
    file_.fail(excerpt(word) + " is outside the range of f64");
  }
  if (error != std::errc()) file_.fail(excerpt(word) + " is not a real number");
  if (finite_ && !std::isfinite(value)) {
    file_.fail(fmt::format("an operator's entries must be finite, but this one is {}", value));
  }
  if (with_point_.empty() && word.find('.') != std::string_view::npos) with_point_ = word;
  if (word.find(',') != std::string_view::npos) {
    if (with_comma_.empty()) std::tie(with_comma_, doubt_) = std::pair(word, file_);
    if (doubt_ && !could_group_thousands(word)) doubt_.reset();
  }
  if (with_comma_.empty() || with_point_.empty()) return value;
  file_.fail(fmt::format("{} has a point and {} has a comma; use one, and do not group thousands",
                         excerpt(with_point_), excerpt(with_comma_)));
}

void RealReader::require_clear_commas() const {
  if (!doubt_) return;
  doubt_->fail("the comma in " + excerpt(with_comma_) +
               " could be a decimal mark or group thousands; use a point, or no comma");
}

}  // namespace kiln::cli
