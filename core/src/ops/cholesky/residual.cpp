#include "ops/cholesky/residual.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace kiln::cholesky {
namespace {

long double factor_residual(int n, std::span<const double> a, std::span<const double> l) {
  long double residual = 0;
  long double norm = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      const long double given = a[i * n + j];
      long double rest = given;
      const double* left = &l[i * n];
      const double* right = &l[j * n];
      for (int c = 0; c <= j; ++c) rest -= static_cast<long double>(left[c]) * right[c];
      const int copies = i == j ? 1 : 2;
      residual += copies * rest * rest;
      norm += copies * given * given;
    }
  }
  return std::sqrt(residual / norm);
}

/// `||b - M*x|| / (||L||^p * ||x||)` for one column, where M has p factors of L or L^T.
long double solve_residual(const Task& task, const HostOperands& operands, int column) {
  const int n = task.order;
  const auto norm_of = [](const std::vector<long double>& v) {
    return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0L));
  };
  std::vector<long double> v(n);
  for (int i = 0; i < n; ++i) v[i] = operands.x[i * task.right_hand_sides + column];
  long double scale = norm_of(v);

  const auto multiply = [&](bool transposed) {
    std::vector<long double> product(n);
    long double squares = 0;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) {
        const long double entry = operands.l[i * n + j];
        product[transposed ? j : i] += entry * v[transposed ? i : j];
        squares += entry * entry;
      }
    }
    v = std::move(product);
    scale *= std::sqrt(squares);
  };
  if (task.solves_upper()) multiply(true);
  if (task.solves_lower()) multiply(false);
  for (int i = 0; i < n; ++i) v[i] -= operands.b[i * task.right_hand_sides + column];
  return norm_of(v) / scale;
}

}  // namespace

double worst_error(const Task& task, const HostOperands& operands) {
  const double eps = task.dtype == DType::f32 ? std::numeric_limits<float>::epsilon()
                                              : std::numeric_limits<double>::epsilon();
  double worst = 0;
  const auto note = [&](long double residual) {
    const auto error = static_cast<double>(residual / (4 * task.order * eps));
    worst = std::isnan(error) ? std::numeric_limits<double>::infinity() : std::max(worst, error);
  };
  if (task.factors()) note(factor_residual(task.order, operands.a, operands.l));
  // The last column, and enough others to meet every thread that has one.
  constexpr int most_columns = 32;
  const int step = task.right_hand_sides / most_columns | 1;
  for (int column = task.right_hand_sides - 1; column >= 0; column -= step)
    note(solve_residual(task, operands, column));
  return worst;
}

}  // namespace kiln::cholesky
