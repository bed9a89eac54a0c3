#include "ops/element/compiler/tables.hpp"

#include <optional>

#include "numeric.hpp"

namespace kiln::element::compiler {
namespace {

constexpr std::size_t table_alignment = 16;

/// Adds `index / unit % base * step`.
struct Digit {
  int unit;
  int base;
  int step;
};

/// The digits of an index from which each entry follows, as a strided array's offsets do.
std::optional<std::vector<Digit>> digits_of(const Indices& table) {
  constexpr std::size_t most_digits = 4;
  const int size = static_cast<int>(table.size());
  std::vector<Digit> digits;
  for (int unit = 1; unit < size; unit *= digits.back().base) {
    if (digits.size() == most_digits) return std::nullopt;
    Digit digit{unit, 2, table[unit] - table[0]};
    const auto follows = [&](int index, int first) {
      return table[index] == table[first] + (index - first) / unit * digit.step;
    };
    while (digit.base * unit < size && follows(digit.base * unit, 0)) ++digit.base;
    for (int index = 0; index < size; index += unit) {
      if (!follows(index, index - index % (digit.base * unit))) return std::nullopt;
    }
    digits.push_back(digit);
  }
  return digits;
}

}  // namespace

Tables::Tables(Builder& builder)
    : k_(builder),
      start_(builder.pointer_parameter("tables", Scalar::u32)),
      bytes_(table_alignment) {}

Pointer Tables::add(Bytes table, Scalar scalar) {
  const auto [known, is_new] = offsets_.emplace(std::move(table), std::ssize(bytes_));
  if (is_new) {
    bytes_.insert(bytes_.end(), known->first.begin(), known->first.end());
    bytes_.resize(round_up(bytes_.size(), table_alignment));
  }
  return start_.as(scalar) + known->second / ir::size_of(scalar);
}

Pointer Tables::reals(std::span<const double> values, Scalar scalar) {
  if (scalar == Scalar::f64) return add(bytes_of(values), scalar);
  return add(bytes_of<float>(std::vector<float>(values.begin(), values.end())), scalar);
}

Pointer Tables::integers(const Indices& values) {
  return add(bytes_of<std::int32_t>(values), Scalar::u32);
}

Value Tables::look_up(const Indices& table, const Value& index) {
  const std::optional<std::vector<Digit>> digits = digits_of(table);
  if (!digits) return (integers(table) + index).load(1, Cache::constant);
  Value sum = k_.constant(Scalar::u32, table[0]);
  for (const auto& [unit, base, step] : *digits) {
    const bool is_highest = unit * base >= std::ssize(table);
    const Value term = (is_highest ? index / unit : index / unit % base) * std::abs(step);
    sum = step < 0 ? sum - term : sum + term;
  }
  return sum;
}

}  // namespace kiln::element::compiler
