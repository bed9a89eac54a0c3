#include "matrix_files/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <system_error>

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
  std::ranges::replace(text, ',', '.');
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

/// Such as 1+2i and (1+2j).
bool looks_complex(std::string_view word) {
  if (word.ends_with(')')) word.remove_suffix(1);
  if (word.size() < 2) return false;
  return is_digit(word[word.size() - 2]) && (word.back() == 'i' || word.back() == 'j');
}

bool could_group_thousands(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  const std::size_t comma = word.find(',');
  return comma >= 1 && comma <= 3 && word[0] != '0' && comma + 4 == word.size() &&
         std::ranges::all_of(word.substr(comma + 1), is_digit);
}

}  // namespace

bool is_real(std::string_view word) {
  double value = 0;
  return parse_real(word, value) != std::errc::invalid_argument;
}

std::int64_t count_in(std::string_view word) {
  std::int32_t count = 0;
  return parse_word(word, count) == std::errc() ? std::max(count, 0) : 0;
}

Repeat repeat_in(std::string_view word) {
  const std::size_t star = word.find('*');
  if (star == std::string_view::npos || !is_real(word.substr(star + 1))) return {};
  return {count_in(word.substr(0, star)), word.substr(star + 1)};
}

std::int64_t read_whole(const TextFile& file, std::string_view word, std::string_view what,
                        std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  bool is_whole = parse_word(word, value) == std::errc();
  // Programs that save a table of indices and values often give all its columns one format.
  if (double real = 0; !is_whole && parse_word(word, real) == std::errc()) {
    is_whole = std::abs(real) < 0x1p53 && real == std::trunc(real);
    if (is_whole) value = static_cast<std::int64_t>(real);
  }
  if (!is_whole || value < least || value > most) {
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
  if (error != std::errc()) {
    if (looks_complex(word)) file_.fail(excerpt(word) + " is complex, but must be real");
    if (repeat_in(word).count > 0) {
      file_.fail(fmt::format(
          "{} has a repeat count, which is read only in plain text, and up to {} values a line",
          excerpt(word), Repeat::max_line_length));
    }
    file_.fail(excerpt(word) + " is not a real number");
  }
  if (finite_ && !std::isfinite(value)) {
    file_.fail(fmt::format("an operator's entries must be finite, but this one is {}", value));
  }
  note_marks(word);
  return value;
}

void RealReader::note_marks(std::string_view word) {
  if (word.find(',') != std::string_view::npos) {
    if (!comma_line_) {
      comma_line_ = file_;
      with_comma_ = word;
    }
    commas_are_clear_ = commas_are_clear_ || !could_group_thousands(word);
  } else if (with_point_.empty() && word.find('.') != std::string_view::npos) {
    with_point_ = word;
  }
  if (comma_line_ && !with_point_.empty()) {
    file_.fail(fmt::format(
        "{} has a point and {} has a comma; use one decimal mark, and do not group thousands",
        excerpt(with_point_), excerpt(with_comma_)));
  }
}

void RealReader::require_clear_commas() const {
  if (!comma_line_ || commas_are_clear_) return;
  comma_line_->fail(fmt::format(
      "the comma in {} could be a decimal mark or group thousands; use a point, or no comma",
      excerpt(with_comma_)));
}

}  // namespace kiln::cli
