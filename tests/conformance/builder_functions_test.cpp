// The accuracy of the builder's mathematical functions, as kiln/builder/functions.hpp states it.
#include <cmath>
#include <numbers>

#include "codegen/builder.hpp"
#include "conformance/accuracy.hpp"

namespace kiln::test {
namespace {

/// Its compiler may fuse a product with a sum.
using Fusing = codegen::Builder;

// One name, for the builder's function and for the host's in long double. Vectors take long to
// compile, and most functions reach their lanes in the same way, so only a few are tried on them.
#define KILN_UNARY(f, ulps, takes_vectors)                                             \
  Function<T> {                                                                        \
    #f, [](V a, V) { return f(a); }, [](long double a, T) { return std::f(a); }, ulps, \
        takes_vectors                                                                  \
  }
#define KILN_BINARY(f, ulps, takes_vectors)                                            \
  Function<T> {                                                                        \
    #f, [](V a, V b) { return f(a, b); },                                              \
        [](long double a, long double b) { return std::f(a, b); }, ulps, takes_vectors \
  }

/// On x86, glibc's `powl(-inf, -2^63)` is infinite, where C and its `pow` give 0.
template <class T>
Function<T> power() {
  const auto exact = [](T a, T b) -> long double {
    return std::isinf(a) ? std::pow(a, b) : std::pow(static_cast<long double>(a), b);
  };
  return {"pow", [](V a, V b) { return pow(a, b); }, exact, 1.5, false};
}

template <class T>
std::vector<Function<T>> c_functions() {
  return {
      KILN_UNARY(floor, 0, true),
      KILN_UNARY(ceil, 0, false),
      KILN_UNARY(trunc, 0, false),
      KILN_UNARY(rint, 0, false),
      KILN_BINARY(copysign, 0, true),
      KILN_BINARY(fmod, 0, true),
      KILN_UNARY(cbrt, 1, false),
      KILN_BINARY(hypot, 1.5, false),
      power<T>(),
      KILN_UNARY(exp2, 1.5, true),
      KILN_UNARY(expm1, 1.5, false),
      KILN_UNARY(log2, 2, false),
      KILN_UNARY(log10, 2, false),
      KILN_UNARY(log1p, 2, false),
      KILN_UNARY(sin, 2, true),
      KILN_UNARY(cos, 2, false),
      KILN_UNARY(tan, 4, false),
      KILN_UNARY(asin, 3, false),
      KILN_UNARY(acos, 2, false),
      KILN_UNARY(atan, 2, false),
      KILN_BINARY(atan2, 2, false),
      KILN_UNARY(sinh, 3, false),
      KILN_UNARY(cosh, 2, false),
      KILN_UNARY(tanh, 3, false),
      KILN_UNARY(asinh, 3, false),
      KILN_UNARY(acosh, 3, false),
      KILN_UNARY(atanh, 3, false),
      {"signbit", [](V a, V) { return signbit(a).to(scalar_for<T>); },
       [](T a, T) { return std::signbit(a); }, 0, false},
  };
}

template <class T>
std::vector<Function<T>> with_host_numbers() {
  using L = long double;
  std::vector<Function<T>> functions{
      {"pow(2, x)", [](V a, V) { return pow(2, a); }, [](L a, T) { return std::pow(2, a); }, 1.5,
       false},
      {"pow(x, 2.5)", [](V a, V) { return pow(a, 2.5); }, [](L a, T) { return std::pow(a, 2.5L); },
       1.5, false},
      {"copysign(3, x)", [](V a, V) { return copysign(3, a); },
       [](T a, T) { return std::copysign(3, a); }},
  };
  for (const int n : {-15, -2, -1, 0, 1, 2, 3, 4, 5, 16}) {
    functions.push_back({"pow(x, " + std::to_string(n) + ")", [=](V a, V) { return pow(a, n); },
                         [=](L a, T) { return std::pow(a, n); }, n >= 0 && n <= 1 ? 0 : 2.0,
                         n == 0});
  }
  return functions;
}

/// Where the functions change their methods, and the numbers of each format that are nearest to a
/// multiple of pi/2.
template <class T>
std::array<std::vector<T>, 2> hard_pairs() {
  const T all_whole = 1 / Limits<T>::epsilon();
  return real_pairs<T>({2, 3, 1.5, std::numbers::pi_v<T>, std::numbers::pi_v<T> / 2, 0x1p17, 0x1p40,
                        all_whole, 2 * all_whole, 4 * all_whole, T(1e22),
                        std::log(Limits<T>::max()) + T(0.69),
                        T(sizeof(T) == 4 ? 0x1.f37c8ap95 : 0x1.6ac5b262ca1ffp849)});
}

/// Their powers cover the format's range. With a base near 1, they need every bit of a logarithm.
template <class T>
std::array<std::vector<T>, 2> bases_and_exponents() {
  auto both = real_pairs<T>();
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<T> log_of_power(std::log(Limits<T>::denorm_min()),
                                                 std::log(Limits<T>::max()));
  std::ranges::transform(both[0], both[1].begin(),
                         [&](T base) { return log_of_power(engine) / std::log(std::abs(base)); });
  return both;
}

/// Whole bases from -100 to 100, each with every exponent whose power the format holds.
template <class T>
std::array<std::vector<T>, 2> whole_powers() {
  std::array<std::vector<T>, 2> both;
  for (int base = -100; base <= 100; ++base) {
    for (int n = 0; n < 64 && std::pow(std::abs(base), n) < 2 / Limits<T>::epsilon(); ++n) {
      both[0].push_back(static_cast<T>(base));
      both[1].push_back(static_cast<T>(n));
    }
  }
  for (std::vector<T>& list : both) list.resize(4096, 1);
  return both;
}

class Functions : public Accuracy {
 protected:
  template <class T, class Author>
  void expect_within_bounds() {
    expect_right<T, Author>(c_functions<T>(), hard_pairs<T>());
  }

  template <class T>
  void expect_right_powers() {
    using L = long double;
    expect_right(with_host_numbers<T>(), hard_pairs<T>());
    expect_right<T, Fusing>({power<T>()}, bases_and_exponents<T>());
    expect_right<T>(
        {KILN_BINARY(pow, 0, false),
         {"cbrt of a cube", [](V a, V) { return cbrt(a * a * a); }, [](T a, T) { return a; }, 0,
          false},
         {"log2 of exp2", [](V a, V) { return log2(exp2(a)); }, [](T a, T) { return a; }, 0, false},
         {"log10 of a power", [](V, V b) { return log10(pow(10, min(b, 10))); },
          [](T, L b) { return std::fmin(b, 10); }, 0, false}},
        whole_powers<T>());
  }
};

class FunctionsInF64 : public Functions {
 protected:
  void SetUp() override {
    Functions::SetUp();
    if (!IsSkipped() && !device().info().has_f64) GTEST_SKIP() << "the device has no f64";
  }
};

TEST_F(Functions, AreWithinTheirBounds) { expect_within_bounds<float, Builder>(); }
TEST_F(Functions, AreWithinTheirBoundsIfProductsAreFused) { expect_within_bounds<float, Fusing>(); }
TEST_F(Functions, GiveRightPowers) { expect_right_powers<float>(); }

TEST_F(FunctionsInF64, AreWithinTheirBounds) { expect_within_bounds<double, Builder>(); }
TEST_F(FunctionsInF64, AreWithinTheirBoundsIfProductsAreFused) {
  expect_within_bounds<double, Fusing>();
}
TEST_F(FunctionsInF64, GiveRightPowers) { expect_right_powers<double>(); }

#undef KILN_UNARY
#undef KILN_BINARY

}  // namespace
}  // namespace kiln::test
