// The functions of fields, over the tracer's own calls.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "fail.hpp"
#include "kiln/element.hpp"
#include "numeric.hpp"
#include "tracer/graph_builder.hpp"

namespace kiln::element {
namespace {

/// A thread does one point of a field, so a reduction is a tree. Each level costs an exchange
/// between threads, and each thread then combines at most this many values.
constexpr int reduction_radix = 8;

/// `padding` is a field of one point that leaves the result as it is.
Field reduce_points(std::string_view name, Field field, const Field& padding) {
  Tracer tracer = Tracer::of(field);
  while (field.points() > 1) {
    const int count = field.points();
    const int left = ceil_div(count, reduction_radix);
    std::vector<Field> terms;
    for (int first = 0; first < count; first += left) {
      Indices index = index_run(first, left);
      for (std::int32_t& place : index) place = std::min(place, count);
      terms.push_back(tracer.gather(std::array{field, padding}, index));
    }
    for (std::size_t k = 0; k + 1 < terms.size(); k += 2)
      terms.push_back(tracer.pointwise(name, std::span(terms).subspan(k, 2)));
    field = terms.back();
  }
  return field;
}

}  // namespace

Field operator*(const Kron& matrix, const Field& field) {
  Tracer tracer = Tracer::of(field);
  Indices factors;
  for (const Operator& factor : matrix.factors()) {
    Indices row_starts(factor.rows() + 1);
    Indices columns;
    std::vector<double> values;
    for (const auto& [row, column, value] : factor.entries()) {
      ++row_starts[row + 1];
      columns.push_back(column);
      values.push_back(value);
    }
    std::partial_sum(row_starts.begin(), row_starts.end(), row_starts.begin());
    factors.push_back(tracer.matrix(factor.columns(), row_starts, columns, values));
  }
  return tracer.apply(factors, field);
}

Field gather(const Field& field, const Indices& index) {
  return Tracer::of(field).gather({&field, 1}, index);
}

Field slice(const Field& field, std::int32_t start, std::int32_t stop, std::int32_t step) {
  const std::int64_t length = step < 0 ? std::int64_t{start} - stop : std::int64_t{stop} - start;
  if (step == 0 || length <= 0 || start < 0 || start >= field.points() || stop < -1 ||
      stop > field.points()) {
    reject("the slice from {} to {} in steps of {} is empty, or leaves the field's {} points",
           start, stop, step, field.points());
  }
  const auto count = static_cast<int>(ceil_div(length, std::abs(std::int64_t{step})));
  return gather(field, index_run(start, count, step));
}

Field concatenate(const std::vector<Field>& parts) {
  std::int64_t count = 0;
  for (const Field& part : parts) count += part.points();
  check_count(count, limits::points, "points of a concatenation");
  return Tracer::of(parts[0]).gather(parts, index_run(0, static_cast<int>(count)));
}

Field sum(const Field& field) {
  return reduce_points("add", field, Tracer::of(field).constant(-0.0));
}
Field max(const Field& field) {
  return reduce_points("maximum", field, Tracer::of(field).constant(-HUGE_VAL));
}
Field min(const Field& field) {
  return reduce_points("minimum", field, Tracer::of(field).constant(HUGE_VAL));
}

Field pointwise(std::string_view name, const std::vector<Operand>& operands) {
  const auto traced = std::ranges::find_if(operands, [](auto& x) { return x.field.has_value(); });
  if (traced == operands.end()) reject("{} needs a field among its operands", quote(name));
  Tracer tracer = Tracer::of(*traced->field);
  std::vector<Field> values;
  values.reserve(operands.size());
  for (const Operand& x : operands)
    values.push_back(x.field ? *x.field : tracer.constant(x.number));
  return tracer.pointwise(name, values);
}

}  // namespace kiln::element
