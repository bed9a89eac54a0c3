// sin, cos and tan. With |x| = n * pi/2 + r, each is made of the series of sin(r) and cos(r). An x
// can lie within 2^-61 of a multiple of pi/2, so r needs many more digits of pi than a format has.
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "codegen/elementary/series.hpp"
#include "codegen/elementary/toolkit.hpp"
#include "kiln/builder/variable.hpp"

namespace kiln::builder {
namespace elementary {
namespace {

/// 1 / (2 pi) in base 2^64, from its whole part on: the digits of floor(2^1216 / (2 pi)).
constexpr std::array<std::uint64_t, 20> turns_per_radian{
    0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410,
    0x7f9458eaf7aef158, 0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf,
    0xba208d7d4baed121, 0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e,
    0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b,
    0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea};

/// The angle right_angles * pi/2 + r. Only the low two bits of `right_angles`, a u32, count.
struct Angle {
  Value right_angles;
  Value r;
};

/// The high word of the product of two u64.
Value high_product(const Value& a, const Value& b) {
  constexpr std::uint32_t half = 0xffffffff;
  const Value first = fma(a >> 32, b & half, ((a & half) * (b & half)) >> 32);
  const Value second = fma(a & half, b >> 32, first & half);
  return fma(a >> 32, b >> 32, (first >> 32) + (second >> 32));
}

/// The 192 bits of `turns_per_radian` from bit `position` on, which is at most `last`. They come
/// through a barrel shifter, since an indexed table would need memory.
std::array<Value, 3> window_at(const Value& position, unsigned last) {
  std::vector<Value> words(turns_per_radian.begin(), turns_per_radian.begin() + last / 64 + 4);
  for (unsigned step = std::bit_floor(last / 64); step > 0; step /= 2) {
    const Value moves = not_equal(position & (64 * step), 0);
    for (unsigned i = 0; i < step + 3 && i + step < words.size(); ++i) {
      words[i] = select(moves, words[i + step], words[i], Scalar::u64);
    }
  }
  // A shift's count is taken modulo 64.
  const auto word = [&](int i) {
    return (words[i] << position) | (words[i + 1] >> 1 >> ~position);
  };
  return {word(0), word(1), word(2)};
}

/// Payne and Hanek's method. For a = m * 2^e with a whole m, the first e bits of 1 / (2 pi) give
/// only whole turns. The product of m with the next bits is the fraction of a turn.
Angle reduce_huge(const Value& a, const Format& format) {
  const int shift = format.fraction_bits;
  const std::uint64_t leading_bit = std::uint64_t{1} << shift;
  const Value bits = a.bits_as(format.bits);
  const Value m = ((bits & (leading_bit - 1)) | leading_bit).to(Scalar::u64);
  const Value position = (bits >> shift).to(Scalar::u32) - (format.bias + shift - 64);
  const auto [first, second, third] = window_at(position, format.bias - shift + 64);

  const Value carried = high_product(m, third);
  const Value low = fma(m, second, carried);
  const Value high = fma(m, first, high_product(m, second)) + (low < carried).to(Scalar::u64);
  const Value right_angles = (high + (std::uint64_t{1} << 61)) >> 62;

  // What is left over, in units of 2^-62 right angles.
  const Value left = (high - (right_angles << 62)).to(Scalar::i64);
  const Value most = left.to(format.real);
  const Value rest =
      fma(low.to(format.real), 0x1p-64, (left - most.to(Scalar::i64)).to(format.real));
  const Constant step = format.split(half_pi);
  const Value r = fma(most, step.high, fma(rest, step.high, most * step.low)) * 0x1p-62;
  return {right_angles.to(Scalar::u32), r};
}

/// For `a` from 0 up. Below the limit, pi/2 in three parts is enough, as Cody and Waite had it, and
/// |r| passes pi/4 by less than 1%.
Angle reduce_angle(const Value& a, const Format& format) {
  const Constant step = format.split(half_pi);
  const Value rounded = fma(a, 2 * std::numbers::inv_pi, format.rounder());
  const Value n = rounded - format.rounder();
  Variable right_angles(rounded.bits_as(format.bits).to(Scalar::u32));
  Variable r(fma(n, -step.lowest, fma(n, -step.low, fma(n, -step.high, a))));
  when((a > format.pick(0x1p17, 0x1p40)) & (a < INFINITY), [&] {
    const Angle exact = reduce_huge(a, format);
    right_angles = exact.right_angles;
    r = exact.r;
  });
  return {right_angles, r};
}

struct SineAndCosine {
  Value sine;
  Value cosine;
};

/// Of |x|.
SineAndCosine sine_and_cosine(const Value& x, const Format& format) {
  const auto [right_angles, r] = reduce_angle(abs(x), format);
  const Value r2 = r * r;
  const auto series = [&](int first_power) {
    constexpr double most_r2 = 0.63;
    return economized(r2, most_r2, format.pick(4, 7), [=](int i) {
      return alternating(i + 1) * inverse_factorial(2 * i + first_power);
    });
  };
  const Value sine = fma(r * r2, series(3), r);
  const Value cosine = fma(r2, series(2), 1);

  const Value is_odd = not_equal(right_angles & 1, 0);
  const Value is_opposite = not_equal(right_angles & 2, 0);
  const auto turned = [&](const Value& v) { return select(is_opposite, -v, v); };
  return {turned(select(is_odd, cosine, sine)), turned(select(is_odd, -sine, cosine))};
}

/// An odd function of `x`, from its value at |x|.
Value extend_oddly(const Value& value, const Value& x) { return select(signbit(x), -value, value); }

Value scalar_sin(const Value& x, const Format& format) {
  return extend_oddly(sine_and_cosine(x, format).sine, x);
}
Value scalar_cos(const Value& x, const Format& format) { return sine_and_cosine(x, format).cosine; }
Value scalar_tan(const Value& x, const Format& format) {
  const auto [sine, cosine] = sine_and_cosine(x, format);
  return extend_oddly(quotient(sine, cosine, format), x);
}

}  // namespace
}  // namespace elementary

using namespace elementary;

Value sin(const Value& x) { return by_lane("sin", x, scalar_sin); }
Value cos(const Value& x) { return by_lane("cos", x, scalar_cos); }
Value tan(const Value& x) { return by_lane("tan", x, scalar_tan); }

}  // namespace kiln::builder
