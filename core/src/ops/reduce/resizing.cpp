#include "ops/reduce/resizing.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "ops/reduce/formula.hpp"
#include "ops/reduce/problem.hpp"

namespace kiln::reduce {
namespace {

/// Fewer make too few blocks to matter beside a launch, whatever the kernel.
constexpr std::int64_t least_elements = 4096;
/// `reduce-strided` has the same rectangle for any more.
constexpr std::int64_t many_terms = 4096;
constexpr std::int64_t many_results = 512;

/// Neighbouring size classes cost at most twice the time.
bool are_near(std::int64_t a, std::int64_t b) {
  return size_class(std::max(a, b)) <= 2 * size_class(std::min(a, b));
}

bool are_near(std::int64_t a, std::int64_t b, std::int64_t many) {
  return are_near(std::min(a, many), std::min(b, many));
}

}  // namespace

std::optional<Sizes> resized(const Reduce& planned, bool splits_rows, const Axes& input,
                             bool is_dense) {
  const auto product = [](auto first, auto last) {
    return std::reduce(first, last, std::int64_t{1}, std::multiplies());
  };
  if (product(input.begin(), input.end()) < least_elements) return std::nullopt;

  const ReduceLayout layout = planned.layout.value_or(ReduceLayout());
  Sizes actual{};
  bool suits = false;
  if (layout.is_strided) {
    actual.rows = product(input.begin(), input.begin() + layout.kept_axes);
    actual.columns = product(input.begin() + layout.kept_axes, input.end());
    suits = are_near(planned.columns, actual.columns, many_terms) &&
            (!layout.kept_is_fastest || are_near(planned.rows, actual.rows, many_results));
  } else {
    actual.columns = input[0];
    actual.rows = input[1];
    const bool is_one_row = planned.all && is_dense;
    const bool is_long = bytes_of_row({.dtype = planned.dtype, .columns = actual.columns}) >=
                         Expectation::long_row_bytes;
    suits = are_near(planned.columns, actual.columns) || (splits_rows && (is_one_row || is_long));
  }
  if (suits) return std::nullopt;
  return Sizes{size_class(actual.rows), size_class(actual.columns)};
}

}  // namespace kiln::reduce
