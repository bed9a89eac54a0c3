#include "arguments/kinds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include "numeric.hpp"

namespace kiln::cli {
namespace {

/// Numbers are read here because CLI11 also takes "", "nan" and octal.
template <class T, class Test>
Kind<T> number_kind(std::string label, std::string expected, Test test) {
  return {std::move(label), std::move(expected), [test](const std::string& text) {
            const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
            const std::optional<T> value = number_in<T>(text.substr(has_plus ? 1 : 0));
            return value && test(*value) ? value : std::nullopt;
          }};
}

}  // namespace

Kind<std::string> any_text(std::string label) {
  return {std::move(label), "a name", [](const std::string& text) {
            return text.empty() ? std::nullopt : std::optional(text);
          }};
}

Kind<std::int64_t> whole_number(std::int64_t least, std::int64_t most) {
  return number_kind<std::int64_t>("N", fmt::format("a whole number from {} to {}", least, most),
                                   [=](std::int64_t n) { return n >= least && n <= most; });
}

Kind<std::int64_t> power_of_two() {
  return number_kind<std::int64_t>("N", "a power of two", [](std::int64_t n) {
    return n > 0 && std::has_single_bit(static_cast<std::uint64_t>(n));
  });
}

Kind<double> finite_number() {
  return number_kind<double>("X", "a finite number", [](double x) { return std::isfinite(x); });
}

Kind<double> positive_number() {
  return number_kind<double>("X", "a positive number",
                             [](double x) { return std::isfinite(x) && x > 0; });
}

Kind<double> number_from_zero() {
  return number_kind<double>("X", "a number from 0",
                             [](double x) { return std::isfinite(x) && x >= 0; });
}

Kind<std::size_t> name_among(std::vector<std::string> names) {
  std::string label = fmt::format("{}", fmt::join(names, "|"));
  std::string expected = fmt::format("one of {}", fmt::join(names, ", "));
  return {std::move(label), std::move(expected),
          [names = std::move(names)](const std::string& text) -> std::optional<std::size_t> {
            const auto found = std::ranges::find(names, text);
            if (found == names.end()) return std::nullopt;
            return found - names.begin();
          }};
}

Kind<DType> dtype_among(std::initializer_list<DType> choices) {
  return one_of(choices, [](DType dtype) { return name_of(dtype); });
}

}  // namespace kiln::cli
