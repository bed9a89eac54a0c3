// Holds a device's results for functions of two values against the host's, in ulp.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "conformance/built.hpp"

namespace kiln::test {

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
std::array<std::vector<T>, 2> real_pairs(std::vector<T> edges = {}) {
  const T top = std::log(Limits<T>::max());
  std::vector<T> special{Limits<T>::quiet_NaN()};
  edges.insert(edges.end(), {0, 1, 0.5, 2.5, 0x1p31, 0x1p32, 0x1p63, 0x1p64, top, top + 1,
                             Limits<T>::denorm_min(), Limits<T>::min(), Limits<T>::max(),
                             Limits<T>::infinity()});
  for (const T x : edges) {
    special.insert(special.end(), {x, -x, std::nextafter(x, T{0})});
  }
  std::mt19937_64 engine(1);
  return pairs<T>(special, [&]() -> T {
    const double unit = std::uniform_real_distribution(-1.0, 1.0)(engine);
    const double choices[] = {4 * unit, 1 + unit / 2, 1.2 * top * unit, std::exp(1.2 * top * unit)};
    return static_cast<T>(choices[engine() % 4]);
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

class Accuracy : public Built {
 protected:
  /// One kernel computes each function, on scalars and again on vectors.
  template <class T, class Author = Builder>
  void expect_right(const std::vector<Function<T>>& functions,
                    const std::array<std::vector<T>, 2>& inputs) {
    constexpr int lanes = 16 / sizeof(T);
    const std::size_t n = inputs[0].size();
    Author k("functions", threads(64));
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
};

}  // namespace kiln::test
