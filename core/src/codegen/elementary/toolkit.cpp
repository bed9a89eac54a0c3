#include "codegen/elementary/toolkit.hpp"

#include <vector>

#include "codegen/recording.hpp"
#include "fail.hpp"
#include "kiln/builder/variable.hpp"

namespace kiln::builder::elementary {
namespace {

using detail::Recording;

Value pack_each(int count, const std::function<Value(int)>& lane) {
  std::vector<Value> lanes;
  lanes.reserve(count);
  for (int i = 0; i < count; ++i) lanes.push_back(lane(i));
  return pack(lanes);
}

}  // namespace

Constant Format::split(const Constant& number) const {
  if (real == Scalar::f64) return number;
  const double high = static_cast<float>(number.high);
  const double low = number.high - high;
  return {high, low, low - static_cast<float>(low) + number.low};
}

const Format& format_of(const Value& x, std::string_view function) {
  static constexpr Format binary32{Scalar::f32, Scalar::u32, Scalar::i32, 23, 127};
  static constexpr Format binary64{Scalar::f64, Scalar::u64, Scalar::i64, 52, 1023};
  Recording::of({x}, function);
  if (x.type().is_pointer() || !ir::is_float(x.type().scalar)) {
    reject("{} takes f32 or f64, not {}", function, detail::describe(x.type()));
  }
  return x.type().scalar == Scalar::f32 ? binary32 : binary64;
}

Value by_lane(std::string_view function, const Value& x, const Unary& scalar) {
  const Format& format = format_of(x, function);
  return pack_each(x.lanes(), [&](int i) { return scalar(x.lane(i), format); });
}

Value by_lane(std::string_view function, const Value& x, const Value& y, const Binary& scalar) {
  const Value& widest = Recording::is_host_number(x) || y.lanes() > x.lanes() ? y : x;
  const Format& format = format_of(widest, function);
  Recording& recording = Recording::of({widest}, function);
  const auto lane_of = [&](const Value& value, int i) {
    const ir::Operand operand = recording.use(value, widest.type());
    if (operand.is_literal()) return recording.emit(ir::Op::move, {format.real}, {operand});
    return value.lanes() > 1 ? value.lane(i) : value;
  };
  return pack_each(widest.lanes(),
                   [&](int i) { return scalar(lane_of(x, i), lane_of(y, i), format); });
}

Value constant_like(const Value& x, double number) {
  Recording& recording = Recording::of({x}, "a constant");
  return recording.emit(ir::Op::move, x.type(), {recording.use(number, x.type())});
}

void when(const Value& condition, const std::function<void()>& body) {
  Recording& recording = Recording::of({condition}, "a branch");
  recording.nest({.op = ir::Op::begin_if, .operands = {recording.use_condition(condition)}}, body);
}

void repeat_while(const Value& condition, const std::function<Value()>& body_and_next_condition) {
  Recording& recording = Recording::of({condition}, "a loop");
  const Variable goes_on(condition);
  recording.nest({ir::Op::begin_loop}, [&] {
    recording.leave(ir::Op::break_if, !goes_on.get());
    goes_on.set(body_and_next_condition());
  });
}

Value nearest_integer(const Value& x, double factor, const Format& format) {
  return fma(x, factor, format.rounder()) - format.rounder();
}

Value power_of_two(const Value& n, const Format& format) {
  const Value biased = (n + (format.rounder() + format.bias)).bits_as(format.bits);
  return (biased << format.fraction_bits).bits_as(format.real);
}

Value normalizer(const Value& x, const Format& format) {
  const Value held = min(max(x, format.least_normal()), 1 / format.least_normal());
  const Value biased = held.bits_as(format.bits) >> format.fraction_bits;
  return ((2 * format.bias - biased) << format.fraction_bits).bits_as(format.real);
}

Value quotient(const Value& a, const Value& b, const Format& format) {
  if (format.real == Scalar::f64) return a / b;
  const Value inverse = fast_divide(1, b);
  const Value estimate = a * inverse;
  return fma(fma(-estimate, b, a), inverse, estimate);
}

Value root(const Value& x, const Format& format) {
  if (format.real == Scalar::f64) return sqrt(x);
  const Value inverse = rsqrt(x);
  const Value estimate = x * inverse;
  return select(equal(x, 0), x, fma(fma(-estimate, estimate, x), 0.5 * inverse, estimate));
}

}  // namespace kiln::builder::elementary
