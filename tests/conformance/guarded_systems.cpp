#include "conformance/guarded_systems.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <set>

#include "conformance/lapack.hpp"
#include "support/guarded_product.hpp"

namespace kiln::test {
namespace {

using Step = Cholesky::Step;

constexpr std::int64_t margin = 64;
constexpr int untouched = -77;
enum OperandIndex { of_a, of_l, of_b, of_x };

bool factors(Step step) { return step == Step::factor || step == Step::factor_solve; }

void round_all(std::vector<double>& values, DType dtype) {
  if (dtype == DType::f64) return;
  for (double& value : values) value = static_cast<float>(value);
}

/// `A = H * A * H`, for the reflection H along a random direction.
void reflect(int n, std::vector<double>& a, std::mt19937& random) {
  std::vector<double> v(n);
  for (double& entry : v) entry = std::normal_distribution()(random);
  const double length = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
  for (double& entry : v) entry /= length;
  std::vector<double> av(n);
  for (int i = 0; i < n; ++i) av[i] = std::inner_product(v.begin(), v.end(), &a[i * n], 0.0);
  const double vav = std::inner_product(v.begin(), v.end(), av.begin(), 0.0);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j)
      a[i * n + j] += 4 * vav * v[i] * v[j] - 2 * (v[i] * av[j] + av[i] * v[j]);
  }
}

/// `||A - L*L^T|| / ||A||` over the first columns, in the Frobenius norm. Rows of A that are not
/// finite are left out.
double relative_residual(std::int64_t n, std::int64_t columns, const double* a, const double* l) {
  long double residual = 0;
  long double norm = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    if (!std::all_of(a + i * n, a + i * n + i + 1, [](double x) { return std::isfinite(x); }))
      continue;
    for (std::int64_t j = 0; j <= i && j < columns; ++j) {
      long double product = 0;
      for (std::int64_t k = 0; k <= j; ++k) product += 1.0L * l[i * n + k] * l[j * n + k];
      residual += (i == j ? 1 : 2) * std::pow(a[i * n + j] - product, 2);
      norm += (i == j ? 1 : 2) * std::pow(1.0L * a[i * n + j], 2);
    }
  }
  return residual == 0 ? 0 : static_cast<double>(std::sqrt(residual / norm));
}

double relative_distance(const std::vector<double>& x, const std::vector<double>& expected) {
  double distance = 0;
  double norm = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    distance = std::hypot(distance, x[i] - expected[i]);
    norm = std::hypot(norm, expected[i]);
  }
  return distance == 0 ? 0 : distance / norm;
}

std::int64_t start_in(const Matrix& storage, const MatrixBatch& batch) {
  return static_cast<std::int64_t>((batch.buffer().offset() - storage.buffer().offset()) /
                                   size_of(batch.dtype()));
}

}  // namespace

LinearSystem LinearSystem::random(const Cholesky& cholesky, double condition, unsigned seed) {
  const auto n = static_cast<int>(cholesky.order);
  std::mt19937 random(seed);
  std::vector<double> eigenvalues(n);
  for (int i = 0; i < n; ++i)
    eigenvalues[i] = std::pow(condition, -(i + (n == 1 ? 0.5 : 0)) / std::max(n - 1, 1));
  std::ranges::shuffle(eigenvalues, random);

  LinearSystem system{std::vector<double>(n * n),
                      std::vector<double>(n * cholesky.right_hand_sides), condition};
  for (int i = 0; i < n; ++i) system.a[i * n + i] = eigenvalues[i];
  for (int turn = 0; turn < 6; ++turn) reflect(n, system.a, random);
  for (double& value : system.b) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  round_all(system.a, cholesky.dtype);
  round_all(system.b, cholesky.dtype);
  return system;
}

LinearSystem LinearSystem::of_order(const Cholesky& cholesky, int order, double condition) {
  const std::int64_t n = cholesky.order;
  LinearSystem system{std::vector<double>(n * n),
                      std::vector<double>(n * cholesky.right_hand_sides), condition,
                      order < 0 || order > n ? -1 : 0, order};
  if (system.status != 0 || order == 0) return system;
  Cholesky own = cholesky;
  own.order = order;
  const LinearSystem dense = random(own, condition, order);
  for (int i = 0; i < order; ++i) std::copy_n(&dense.a[i * order], order, &system.a[i * n]);
  std::ranges::copy(dense.b, system.b.begin());
  return system;
}

std::vector<LinearSystem> failing_systems(const Cholesky& cholesky) {
  const auto n = static_cast<int>(cholesky.order);
  const LinearSystem sound = LinearSystem::random(cholesky, 10, 4);
  std::vector<LinearSystem> systems{sound};
  const auto add = [&](int row, int column, double value) -> LinearSystem& {
    systems.insert(systems.end(), 2, sound);
    systems.back().a[row * n + column] = value;
    systems.back().status = row + 1;
    return systems.back();
  };
  const auto lapacks_status = [&](std::vector<double> a) { return lapack::factor(n, a); };
  for (const int row : std::set{0, n / 2, n - 1}) {
    EXPECT_EQ(lapacks_status(add(row, row, -1).a), row + 1);
    LinearSystem& singular = add(row, row, 0);
    std::fill_n(singular.a.begin() + row * n, row, 0);
    EXPECT_EQ(lapacks_status(singular.a), row + 1);
    // The reference LAPACK reports NaN so, though not every build of it does.
    add(row, row, std::nan(""));
    add(row, 0, std::nan(""));
    if (row > 0) add(row, row - 1, HUGE_VAL);
  }
  return systems;
}

std::vector<LinearSystem> ragged_systems(const Cholesky& cholesky) {
  const auto n = static_cast<int>(cholesky.order);
  std::vector<LinearSystem> systems;
  for (const int order : {n / 2, n, n + 1, 0, 1, -1, n - 1, INT_MAX, n / 4 + 1, INT_MIN})
    systems.push_back(LinearSystem::of_order(cholesky, order, 1e3));
  return systems;
}

std::int64_t GuardedSystems::rows_of(std::int64_t matrix) const {
  const LinearSystem& system = systems_[matrix % systems_.size()];
  return system.status < 0 ? 0 : system.order.value_or(cholesky_.order);
}

void GuardedSystems::for_each_element(const Operand& operand, const auto& visit) const {
  const MatrixBatch& batch = operand.batch;
  for (std::int64_t m = 0; m < count_; ++m) {
    for (std::int64_t i = 0; i < rows_of(m); ++i) {
      const std::int64_t row =
          start_in(operand.storage, batch) + m * batch.stride() + i * batch.ld();
      for (std::int64_t j = 0; j < (operand.triangular ? i + 1 : batch.columns()); ++j)
        visit(m, i * batch.columns() + j, row + j);
    }
  }
}

GuardedSystems::GuardedSystems(const Device& device, const Cholesky& cholesky,
                               std::vector<LinearSystem> systems, std::int64_t count,
                               Packing packing)
    : cholesky_(cholesky),
      systems_(std::move(systems)),
      count_(count),
      in_place_(packing == Packing::in_place),
      stream_(device.create_stream()),
      status_storage_(device.allocate(DType::i32, 1, count + 2 * margin)),
      orders_(device.allocate(DType::i32, 1, count)) {
  const auto n = static_cast<int>(cholesky.order);
  const Step step = cholesky.step;
  std::vector<Values> a;
  std::vector<Values> l;
  std::vector<Values> b;
  for (const LinearSystem& system : systems_) {
    a.push_back(system.a);
    b.push_back(system.b);
    Values& factor = l.emplace_back(system.a);
    for (std::int64_t i = rows_of(std::ssize(l) - 1); i < n; ++i) factor[i * n + i] = 1;
    lapack::factor(n, factor);
    if (!factors(step)) round_all(factor, cholesky.dtype);
    Values& x = solutions_.emplace_back(system.b);
    if (step != Step::solve_upper) lapack::solve(n, factor, false, x);
    if (step != Step::solve_lower) lapack::solve(n, factor, true, x);
  }
  if (factors(step)) l.clear();

  operands_.push_back(make_operand(device, true, a, packing));
  operands_.push_back(in_place_ && factors(step) ? operands_[of_a]
                                                 : make_operand(device, true, l, packing));
  operands_.push_back(make_operand(device, false, b, packing));
  operands_.push_back(in_place_ ? operands_[of_b] : make_operand(device, false, {}, packing));
}

GuardedSystems::Operand GuardedSystems::make_operand(const Device& device, bool triangular,
                                                     const std::vector<Values>& contents,
                                                     Packing packing) const {
  const std::int64_t rows = cholesky_.order;
  const std::int64_t columns = triangular ? rows : cholesky_.right_hand_sides;
  // No two operands have the same gaps.
  const std::int64_t gap = packing == Packing::dense ? 0 : 1 + std::ssize(operands_);
  const bool interleaved = packing == Packing::side_by_side;
  const std::int64_t ld = (interleaved ? count_ : 1) * (columns + gap);
  const std::int64_t stride = interleaved ? columns + gap : rows * ld + gap;
  const std::int64_t size = interleaved ? rows * ld : count_ * stride;

  const Matrix storage = device.allocate(cholesky_.dtype, 1, size + gap + 2 * margin);
  const MatrixBatch batch(storage.slice_columns(margin + gap, size).buffer(), cholesky_.dtype,
                          count_, rows, columns, ld, stride);
  Operand operand{storage, batch, triangular,
                  Values(storage.columns(), contents.empty() ? untouched : std::nan(""))};
  if (!contents.empty()) {
    for_each_element(operand, [&](std::int64_t m, std::int64_t packed, std::int64_t at) {
      operand.initial[at] = contents[m % contents.size()][packed];
    });
  }
  return operand;
}

Launch GuardedSystems::bind(const CholeskyPlan& plan) const {
  const auto batch = [&](OperandIndex index) { return operands_[index].batch; };
  const auto with = [&](const auto&... matrices) {
    const Matrix status = status_storage_.slice_columns(margin, count_);
    if (cholesky_.ragged) return plan.bind(matrices..., status, orders_);
    if constexpr (sizeof...(matrices) == 3) {
      return plan.bind(matrices...);
    } else {
      return plan.bind(matrices..., status);
    }
  };
  if (cholesky_.step == Step::factor) return with(batch(of_a), batch(of_l));
  if (!factors(cholesky_.step)) return with(batch(of_l), batch(of_b), batch(of_x));
  return with(batch(of_a), batch(of_l), batch(of_b), batch(of_x));
}

Launch GuardedSystems::rebind(const Launch& launch) const {
  const Matrix status = status_storage_.slice_columns(margin, count_);
  std::vector<KernelArgument> arguments;
  const int end = cholesky_.step == Step::factor ? of_b : of_x + 1;
  for (int i = factors(cholesky_.step) ? of_a : of_l; i < end; ++i)
    arguments.emplace_back(operands_[i].batch);
  if (factors(cholesky_.step)) arguments.emplace_back(status);
  return launch.rebind(arguments);
}

void GuardedSystems::reset() const {
  for (const Operand& operand : operands_) write(stream_, operand.storage, operand.initial);
  stream_.upload<std::int32_t>(status_storage_, std::vector(status_storage_.columns(), untouched));
  std::vector<std::int32_t> orders(count_);
  for (std::int64_t m = 0; m < count_; ++m)
    orders[m] = systems_[m % systems_.size()].order.value_or(0);
  stream_.upload<std::int32_t>(orders_, orders);
}

std::vector<GuardedSystems::Values> GuardedSystems::collect(const Operand& operand, bool written,
                                                            std::string& fault) const {
  Values now = read(stream_, operand.storage);
  const MatrixBatch& batch = operand.batch;
  std::vector<Values> matrices(count_, Values(batch.rows() * batch.columns()));
  for_each_element(operand, [&](std::int64_t m, std::int64_t packed, std::int64_t at) {
    matrices[m][packed] = now[at];
    if (written) now[at] = operand.initial[at];
  });
  const auto same = [](double a, double b) { return a == b || (a != a && b != b); };
  if (!std::ranges::equal(now, operand.initial, same)) fault = "it wrote where it must not";
  return matrices;
}

std::string GuardedSystems::judge(std::size_t system, const Values& l, const Values& x) const {
  const double eps = cholesky_.dtype == DType::f32 ? std::numeric_limits<float>::epsilon()
                                                   : std::numeric_limits<double>::epsilon();
  const int status = systems_[system].status;
  if (factors(cholesky_.step)) {
    const std::int64_t columns = status == 0 ? cholesky_.order : status - 1;
    const double error =
        relative_residual(cholesky_.order, columns, systems_[system].a.data(), l.data());
    if (!(error <= 4 * cholesky_.order * eps))
      return "L's residual is " + std::to_string(error / eps) + " eps";
  }
  if (cholesky_.step != Step::factor && status == 0) {
    const double error = relative_distance(x, solutions_[system]);
    if (!(error <= 4 * systems_[system].condition * eps))
      return "X is " + std::to_string(error / eps) + " eps from LAPACK's";
  }
  return {};
}

testing::AssertionResult GuardedSystems::holds_result() const {
  const bool writes_l = factors(cholesky_.step);
  std::string fault;
  const auto l = collect(operands_[of_l], writes_l, fault);
  const auto x = collect(operands_[of_x], cholesky_.step != Step::factor, fault);
  if (!in_place_) {
    collect(operands_[of_a], false, fault);
    collect(operands_[of_b], false, fault);
  }
  if (!fault.empty()) return testing::AssertionFailure() << fault;

  const auto status = stream_.download<std::int32_t>(status_storage_);
  for (std::int64_t m = -margin; m < count_ + margin; ++m) {
    const bool inside = m >= 0 && m < count_;
    const std::int64_t first = inside ? m % std::ssize(systems_) : 0;
    const int expected =
        inside && (writes_l || cholesky_.ragged) ? systems_[first].status : untouched;
    if (status[margin + m] != expected) {
      fault = "its status is " + std::to_string(status[margin + m]) + ", not " +
              std::to_string(expected);
    } else if (inside && m == first) {
      fault = judge(first, l[m], x[m]);
    } else if (inside && systems_[first].status == 0 && (l[m] != l[first] || x[m] != x[first])) {
      fault = "it has other bits than its twin";
    }
    if (!fault.empty()) return testing::AssertionFailure() << "matrix " << m << ": " << fault;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult GuardedSystems::check(const CholeskyPlan& plan) const {
  reset();
  stream_.launch(bind(plan));
  const MatrixBatch& l = operands_[of_l].batch;
  return holds_result() << " (" << plan.explain().variant << ", " << name_of(cholesky_.step) << ", "
                        << name_of(cholesky_.dtype) << ", order " << cholesky_.order << ", "
                        << cholesky_.right_hand_sides << " right-hand sides, ld = " << l.ld()
                        << ", stride = " << l.stride() << (in_place_ ? ", in place)" : ")");
}

}  // namespace kiln::test
