#include "kiln/operator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fail.hpp"

namespace kiln {
namespace {

void check_shape(std::int64_t rows, std::int64_t columns) {
  if (rows < 1 || columns < 1 || rows > Operator::max_size || columns > Operator::max_size) {
    reject("the operator is {0} x {1}, but must be from 1 x 1 to {2} x {2}", rows, columns,
           Operator::max_size);
  }
}

template <class T>
std::vector<Operator::Entry> nonzeros(std::int64_t rows, std::int64_t columns, const T* values,
                                      std::int64_t ld) {
  check_shape(rows, columns);
  if (values == nullptr) reject("the operator's values are null");
  if (ld < columns)
    reject("the operator's leading dimension {} is below its {} columns", ld, columns);
  std::vector<Operator::Entry> entries;
  for (std::int32_t i = 0; i < rows; ++i) {
    for (std::int32_t j = 0; j < columns; ++j) {
      if (values[i * ld + j] != 0) entries.push_back({i, j, values[i * ld + j]});
    }
  }
  return entries;
}

}  // namespace

Operator::Operator(std::int64_t rows, std::int64_t columns, std::vector<Entry> entries)
    : rows_(rows), columns_(columns) {
  check_shape(rows, columns);
  const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
  if (!std::ranges::is_sorted(entries, {}, place)) std::ranges::stable_sort(entries, {}, place);

  for (const Entry& entry : entries) {
    if (entry.row < 0 || entry.row >= rows || entry.column < 0 || entry.column >= columns) {
      reject("entry ({}, {}), counted from 0, lies outside the {} x {} operator", entry.row,
             entry.column, rows, columns);
    }
    if (entries_.empty() || place(entries_.back()) != place(entry)) {
      entries_.push_back(entry);
    } else {
      entries_.back().value += entry.value;
    }
    if (!std::isfinite(entries_.back().value)) {
      reject("entry ({}, {}) of the operator, counted from 0, is {}, but must be finite", entry.row,
             entry.column, entries_.back().value);
    }
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.value == 0; });
}

Operator::Operator(std::int64_t rows, std::int64_t columns, const double* values, std::int64_t ld)
    : Operator(rows, columns, nonzeros(rows, columns, values, ld)) {}

Operator::Operator(std::int64_t rows, std::int64_t columns, const float* values, std::int64_t ld)
    : Operator(rows, columns, nonzeros(rows, columns, values, ld)) {}

}  // namespace kiln
