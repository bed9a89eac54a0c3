// The meaning and the accuracy of the builder's operations, as docs/builder.md states them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "conformance/built.hpp"

namespace kiln::test {
namespace {

using builder::Builder;
using builder::Pointer;
using builder::Scalar;
using builder::Value;
using V = const Value&;

template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
constexpr Scalar scalar_for =
    std::is_floating_point_v<T> ? (sizeof(T) == 4 ? Scalar::f32 : Scalar::f64)
    : std::is_signed_v<T>       ? (sizeof(T) == 4 ? Scalar::i32 : Scalar::i64)
                                : (sizeof(T) == 4 ? Scalar::u32 : Scalar::u64);

/// The host's result is exact: a long double holds any 64-bit integer.
template <class T>
struct Function {
  std::string name;
  std::function<Value(const Value&, const Value&)> device;
  std::function<long double(T, T)> host;
  double ulps = 0;  ///< 0 for the nearest number, to the sign of a zero.
  bool takes_vectors = true;
};

/// Every pair of special numbers, and then random pairs.
template <class T>
std::array<std::vector<T>, 2> pairs(const std::vector<T>& special,
                                    const std::function<T()>& random) {
  std::array<std::vector<T>, 2> both;
  for (const T a : special) {
    both[0].insert(both[0].end(), special.size(), a);
    both[1].insert(both[1].end(), special.begin(), special.end());
  }
  for (std::vector<T>& list : both) {
    while (list.size() < 1 << 15) list.push_back(random());
  }
  return both;
}

template <class T>
std::array<std::vector<T>, 2> real_pairs() {
  const T top = std::log(Limits<T>::max());
  std::vector<T> special{Limits<T>::quiet_NaN()};
  for (const T x :
       {T{0}, T{1}, T{0.5}, T{2.5}, T{0x1p31}, T{0x1p32}, T{0x1p63}, T{0x1p64}, top, top + 1,
        Limits<T>::denorm_min(), Limits<T>::min(), Limits<T>::max(), Limits<T>::infinity()}) {
    special.insert(special.end(), {x, -x, std::nextafter(x, T{0})});
  }
  std::mt19937_64 engine(1);
  return pairs<T>(special, [&]() -> T {
    const double unit = std::uniform_real_distribution(-1.0, 1.0)(engine);
    const double choices[] = {4 * unit, 1 + unit / 2, 1.2 * top * unit, std::exp(1.2 * top * unit)};
    return static_cast<T>(choices[engine() % 4]);
  });
}

template <class T>
std::array<std::vector<T>, 2> integer_pairs() {
  std::mt19937_64 engine(1);
  return pairs<T>({0, 1, 2, 31, 32, 64, T(-1), T(-7), Limits<T>::min(), Limits<T>::max()}, [&] {
    const auto bits = static_cast<T>(engine());
    return bits >> engine() % (8 * sizeof(T));
  });
}

/// In units of the last place of the exact result. An overflow counts as the next power of two.
template <class T>
double error_in_ulps(T actual, long double exact) {
  const auto nearest = static_cast<T>(exact);
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(exact)) return std::isnan(actual) ? 0 : INFINITY;
    if (actual == nearest) return std::signbit(actual) == std::signbit(nearest) ? 0 : INFINITY;
    if (std::isnan(actual) || std::isinf(exact)) return INFINITY;
    const long double overflow = std::ldexp(1.0L, Limits<T>::max_exponent);
    const auto held = std::clamp<long double>(actual, -overflow, overflow);
    const int exponent = std::max(std::ilogb(exact), Limits<T>::min_exponent - 1);
    return std::ldexp(std::abs(held - exact), Limits<T>::digits - 1 - exponent);
  }
  return actual == nearest ? 0 : INFINITY;
}

template <class T>
std::vector<Function<T>> real_functions(bool is_opencl) {
  using L = long double;
  const bool loose = is_opencl && sizeof(T) == 4;
  // Either zero may come of min and max, and adding 0 makes it positive.
  const auto or_nan = [](T a, T b, T result) { return std::isunordered(a, b) ? NAN : result + 0; };
  return {
      {"+", [](V a, V b) { return a + b; }, [](T a, T b) { return a + b; }},
      {"-", [](V a, V b) { return a - b; }, [](T a, T b) { return a - b; }},
      {"a * b + a", [](V a, V b) { return a * b + a; },
       [](T a, T b) {
         const volatile T product = a * b;
         return product + a;
       }},
      {"fma", [](V a, V b) { return fma(a, b, a); }, [](T a, T b) { return std::fma(a, b, a); }},
      {"/", [](V a, V b) { return a / b; }, [=](T a, T b) { return loose ? L{a} / b : a / b; },
       loose ? 2.5 : 0},
      {"fast_divide", [](V a, V b) { return fast_divide(a, min(abs(b) + 1, 1e30)); },
       [](T a, T b) { return L{a} / std::fmin(std::abs(b) + 1, T(1e30)); }, 2.5},
      {"negate", [](V a, V) { return -a; }, [](T a, T) { return -a; }},
      {"abs", [](V a, V) { return abs(a); }, [](T a, T) { return std::abs(a); }},
      {"min", [](V a, V b) { return min(a, b) + 0; }, [](T a, T b) { return std::fmin(a, b) + 0; }},
      {"max", [](V a, V b) { return max(a, b) + 0; }, [](T a, T b) { return std::fmax(a, b) + 0; }},
      {"min_nan", [](V a, V b) { return min_nan(a, b) + 0; },
       [=](T a, T b) { return or_nan(a, b, std::min(a, b)); }},
      {"max_nan", [](V a, V b) { return max_nan(a, b) + 0; },
       [=](T a, T b) { return or_nan(a, b, std::max(a, b)); }},
      {"sqrt", [](V a, V) { return sqrt(a); },
       [=](T a, T) { return loose ? std::sqrt(L{a}) : std::sqrt(a); }, loose ? 3.0 : 0},
      {"rsqrt", [](V a, V) { return rsqrt(a); }, [](T a, T) { return 1 / std::sqrt(L{a}); }, 2},
      {"exp", [](V a, V) { return exp(a); }, [](T a, T) { return std::exp(L{a}); }, 1.5},
      {"log", [](V a, V) { return log(a); }, [](T a, T) { return std::log(L{a}); }, 2},
      {"to f32", [](V a, V) { return a.to(Scalar::f32).to(scalar_for<T>); },
       [](T a, T) { return static_cast<float>(a); }},
      {"select", [](V a, V b) { return select(is_nan(a), 3, b); },
       [](T a, T b) { return std::isnan(a) ? 3 : b; }},
  };
}

/// Each comparison gives one bit.
template <class T>
Function<T> comparisons() {
  const auto device = [](const Value& a, const Value& b) {
    Value sum = 0;
    for (const Value& bit : {a<b, a <= b, a> b, a >= b, equal(a, b), not_equal(a, b), !(a < b),
                             select(a < 1, b < 1, a < b), equal(a < 1, b < 1), (a < 1) | false,
                             a.to(Scalar::boolean)}) {
      sum = fma(sum, 2, bit.to(scalar_for<T>));
    }
    return sum;
  };
  const auto host = [](T a, T b) {
    int sum = 0;
    for (const bool bit : {(a < b), a <= b, (a > b), a >= b, a == b, a != b, !(a < b),
                           a < 1 ? b < 1 : a < b, (a < 1) == (b < 1), a < 1, a != 0}) {
      sum = 2 * sum + (bit ? 1 : 0);
    }
    return sum;
  };
  return {"comparisons", device, host};
}

template <class T, class Integer>
Function<T> truncation() {
  return {"to an integer of " + std::to_string(Limits<Integer>::digits) + " digits",
          [](V a, V) { return (a.to(scalar_for<Integer>) ^ 1).to(scalar_for<T>); },
          [](T a, T) {
            const long double held =
                std::clamp<long double>(a, Limits<Integer>::min(), Limits<Integer>::max());
            return (std::isnan(a) ? 0 : static_cast<Integer>(held)) ^ 1;
          }};
}

template <class T>
std::vector<Function<T>> integer_functions() {
  using U = std::make_unsigned_t<T>;
  constexpr int width = 8 * sizeof(T);
  // Neither 0 nor -1, by which a division can trap.
  const auto divisor = [](const auto& b) { return (b & ~3) | 2; };
  return {
      {"+", [](V a, V b) { return a + b; }, [](U a, U b) { return T(a + b); }},
      {"-", [](V a, V b) { return a - b; }, [](U a, U b) { return T(a - b); }},
      {"*", [](V a, V b) { return a * b; }, [](U a, U b) { return T(a * b); }},
      {"fma", [](V a, V b) { return fma(a, b, Limits<T>::max()); },
       [](U a, U b) { return T(a * b + Limits<T>::max()); }},
      {"/", [=](V a, V b) { return a / divisor(b); }, [=](T a, T b) { return a / divisor(b); }},
      {"%", [=](V a, V b) { return a % divisor(b); }, [=](T a, T b) { return a % divisor(b); }},
      {"negate", [](V a, V) { return -a; }, [](U a, U) { return T(-a); }},
      {"abs", [](V a, V) { return abs(a); }, [](T a, T) { return a > 0 ? a : T(-U(a)); }},
      {"min", [](V a, V b) { return min(a, b); }, [](T a, T b) { return std::min(a, b); }},
      {"max", [](V a, V) { return max(a, Limits<T>::min() + 5); },
       [](T a, T) { return std::max<T>(a, Limits<T>::min() + 5); }},
      {"bits", [](V a, V b) { return ~a ^ b ^ Limits<T>::min(); },
       [](T a, T b) { return ~a ^ b ^ Limits<T>::min(); }},
      {"by constants", [](V a, V) { return (a << 3) >> (width - 5); },
       [](T a, T) { return (a << 3) >> (width - 5); }},
      {"<<", [](V a, V b) { return a << b; }, [](T a, U b) { return a << b % width; }, 0, false},
      {">>", [](V a, V b) { return a >> b; }, [](T a, U b) { return a >> b % width; }, 0, false},
      {"through i32", [](V a, V) { return a.to(Scalar::i32).to(Scalar::u64).to(scalar_for<T>); },
       [](T a, T) { return T(std::int32_t(a)); }},
      {"through u32", [](V a, V) { return a.to(Scalar::u32).to(Scalar::i64).to(scalar_for<T>); },
       [](T a, T) { return T(std::uint32_t(a)); }},
      {"to f32", [](V a, V) { return a.to(Scalar::f32).bits_as(Scalar::u32).to(scalar_for<T>); },
       [](T a, T) { return T(std::bit_cast<std::uint32_t>(static_cast<float>(a))); }},
      {"overflow", [](V a, V) { return (a + 1 > a).to(scalar_for<T>); },
       [](T a, T) { return a < Limits<T>::max(); }},
      comparisons<T>(),
  };
}

class Arithmetic : public Built {
 protected:
  /// One kernel computes each function, on scalars and again on vectors.
  template <class T>
  void expect_right(const std::vector<Function<T>>& functions,
                    const std::array<std::vector<T>, 2>& inputs) {
    constexpr int lanes = 16 / sizeof(T);
    const std::size_t n = inputs[0].size();
    Builder k("functions", threads(64));
    const Value i = global_index(k);
    const Pointer a = k.pointer_parameter("a", scalar_for<T>);
    const Pointer b = k.pointer_parameter("b", scalar_for<T>);
    const Pointer out = k.pointer_parameter("out", scalar_for<T>);
    for (std::size_t row = 0; const Function<T>& f : functions) {
      (out + i + n * row++).store(f.device((a + i).load(), (b + i).load()));
      const Pointer vectors = out + n * row++;
      if (!f.takes_vectors) continue;
      k.when(equal(i % lanes, 0),
             [&] { (vectors + i).store(f.device((a + i).load(lanes), (b + i).load(lanes))); });
    }
    const auto results =
        run<T>(k, n, 2 * n * functions.size(), upload(inputs[0]), upload(inputs[1]));

    for (std::size_t row = 0; row < 2 * functions.size(); ++row) {
      const Function<T>& f = functions[row / 2];
      if (row % 2 == 1 && !f.takes_vectors) continue;
      std::pair<double, std::size_t> worst;
      for (std::size_t j = 0; j < n; ++j) {
        worst = std::max(
            worst, {error_in_ulps(results[row * n + j], f.host(inputs[0][j], inputs[1][j])), j});
      }
      const auto [ulps, j] = worst;
      if (f.ulps > 0) RecordProperty(f.name, std::to_string(ulps));
      EXPECT_LE(ulps, f.ulps) << f.name << (row % 2 == 1 ? " on vectors" : "") << " of "
                              << inputs[0][j] << " and " << inputs[1][j] << " gave "
                              << results[row * n + j];
    }
  }

  template <class T>
  void expect_right_reals() {
    auto functions = real_functions<T>(device().info().backend == "opencl");
    functions.insert(
        functions.end(),
        {comparisons<T>(), truncation<T, std::int32_t>(), truncation<T, std::uint32_t>(),
         truncation<T, std::int64_t>(), truncation<T, std::uint64_t>()});
    expect_right(functions, real_pairs<T>());
  }

  template <class T>
  void expect_right_integers() {
    expect_right(integer_functions<T>(), integer_pairs<T>());
  }
};

TEST_F(Arithmetic, F32) { expect_right_reals<float>(); }

TEST_F(Arithmetic, F64) {
  if (!device().info().has_f64) GTEST_SKIP() << "the device has no f64";
  expect_right_reals<double>();
}

TEST_F(Arithmetic, I32) { expect_right_integers<std::int32_t>(); }
TEST_F(Arithmetic, U32) { expect_right_integers<std::uint32_t>(); }
TEST_F(Arithmetic, I64) { expect_right_integers<std::int64_t>(); }
TEST_F(Arithmetic, U64) { expect_right_integers<std::uint64_t>(); }

}  // namespace
}  // namespace kiln::test
