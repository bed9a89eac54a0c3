// The meaning and the accuracy of the builder's operations, as kiln/builder/value.hpp states them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "conformance/accuracy.hpp"

namespace kiln::test {
namespace {

template <class T>
std::array<std::vector<T>, 2> integer_pairs() {
  std::mt19937_64 engine(1);
  return pairs<T>({0, 1, 2, 31, 32, 64, T(-1), T(-7), Limits<T>::min(), Limits<T>::max()}, [&] {
    const auto bits = static_cast<T>(engine());
    return bits >> engine() % (8 * sizeof(T));
  });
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
      // The reciprocal of 7 must be rounded down, and those of 10 and 641 up.
      {"/ constants", [](V a, V) { return a / 7 ^ a / 10 ^ a / 641 ^ a / 64 ^ a / 2147483647; },
       [](T a, T) { return a / 7 ^ a / 10 ^ a / 641 ^ a / 64 ^ a / 2147483647; }},
      {"% constants", [](V a, V) { return a % 7 ^ a % 10 ^ a % 64; },
       [](T a, T) { return a % 7 ^ a % 10 ^ a % 64; }},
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

class Arithmetic : public Accuracy {
 protected:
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
