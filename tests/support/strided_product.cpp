#include "support/strided_product.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "support/guarded_product.hpp"

namespace kiln::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double untouched = -12345;

/// An array in the middle of a buffer, with the host's copy of all that buffer.
class HostedArray {
 public:
  HostedArray(const Device& device, DType dtype, std::vector<std::int64_t> shape, std::int64_t rows,
              const Strides& how, double filler)
      : shape_(std::move(shape)) {
    constexpr std::int64_t margin = 256;
    shape_.push_back(rows);
    strides_.resize(shape_.size());
    std::int64_t span = std::abs(how.step);
    origin_ = margin + how.shift;
    for (const int axis : how.order) {
      strides_[axis] = how.step < 0 ? -span : span;
      if (how.step < 0) origin_ += span * (shape_[axis] - 1);
      span = span * shape_[axis] + how.gap;
    }
    values.assign(span + 2 * margin + how.shift, filler);
    storage_ = device.allocate(dtype, 1, std::ssize(values));
  }

  const Matrix& storage() const { return storage_.value(); }
  View view() const { return {storage().buffer(), storage().dtype(), shape_, strides_, origin_}; }

  std::int64_t place_of(std::int64_t row, std::int64_t column) const {
    std::int64_t place = origin_ + row * strides_.back();
    for (std::size_t axis = 0; axis + 1 < shape_.size(); column /= shape_[axis++])
      place += column % shape_[axis] * strides_[axis];
    return place;
  }

  std::vector<double> values;

 private:
  std::vector<std::int64_t> shape_;
  std::vector<std::int64_t> strides_;
  std::int64_t origin_;
  std::optional<Matrix> storage_;
};

Operator multiplied_out(const Kron& product) {
  std::vector<Operator::Entry> entries{{0, 0, 1}};
  for (const Operator& factor : product.factors()) {
    const auto rows = static_cast<std::int32_t>(factor.rows());
    const auto columns = static_cast<std::int32_t>(factor.columns());
    for (const Operator::Entry& outer : std::exchange(entries, {})) {
      for (const auto& [row, column, value] : factor.entries())
        entries.push_back(
            {outer.row * rows + row, outer.column * columns + column, outer.value * value});
    }
  }
  return {product.rows(), product.columns(), std::move(entries)};
}

}  // namespace

testing::AssertionResult is_right_in(const StridedCase& strided, const Device& device,
                                     Matmul matmul, const std::string& variant) {
  std::vector<Operator> terms = matmul.a;
  for (const Kron& product : matmul.krons) terms.push_back(multiplied_out(product));
  const std::int64_t n = std::reduce(strided.columns.begin(), strided.columns.end(),
                                     std::int64_t{1}, std::multiplies());
  std::mt19937 random(7);
  const auto draw = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
  const Stream stream = device.create_stream();

  HostedArray c(device, matmul.dtype, strided.columns, terms[0].rows(), strided.c, untouched);
  std::vector<long double> expected(c.values.begin(), c.values.end());
  std::vector<long double> sizes(expected.size());
  std::vector<int> roundings(expected.size());
  for (std::int64_t i = 0; i < terms[0].rows() * n; ++i) {
    const std::int64_t place = c.place_of(i / n, i % n);
    c.values[place] = matmul.beta == 0 ? not_a_number : draw();
    expected[place] = matmul.beta == 0 ? 0 : matmul.beta * c.values[place];
    sizes[place] = std::abs(expected[place]);
    roundings[place] = 3;
  }
  std::vector<View> b;
  for (const Operator& a : terms) {
    HostedArray term(device, matmul.dtype, strided.columns, a.columns(), strided.b, not_a_number);
    for (const auto& [row, column, value] : a.entries()) {
      for (std::int64_t j = 0; j < n && matmul.alpha != 0; ++j) {
        double& x = term.values[term.place_of(column, j)];
        if (std::isnan(x)) x = draw();
        const long double product = static_cast<long double>(matmul.alpha) * value * x;
        const std::int64_t place = c.place_of(row, j);
        expected[place] += product;
        sizes[place] += std::abs(product);
        ++roundings[place];
      }
    }
    write(stream, term.storage(), term.values);
    b.push_back(term.view());
  }

  std::vector scalars{matmul.alpha, matmul.beta};
  scalars.resize(static_cast<std::size_t>(matmul.scalars));
  const std::size_t alignment = matmul.expect(b, c.view());
  const MatmulPlan plan = device.plan(matmul, {.alignment = alignment, .variant = variant});
  const Launch launch = plan.bind(b, c.view(), scalars);
  const double epsilon = matmul.dtype == DType::f32 ? std::numeric_limits<float>::epsilon()
                                                    : std::numeric_limits<double>::epsilon();
  for (int run = 0; run < 2; ++run) {  // The first must leave any counter of tiles at 0.
    write(stream, c.storage(), c.values);
    stream.launch(launch);
    const std::vector<double> found = read(stream, c.storage());
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (std::abs(found[i] - expected[i]) <= roundings[i] * epsilon * sizes[i]) continue;
      return testing::AssertionFailure()
             << "value " << i << " of C's buffer is " << found[i] << ", not "
             << static_cast<double>(expected[i]) << " (" << plan.explain().variant << ", "
             << name_of(matmul.dtype) << ", " << name_of(matmul.layout.b) << " to "
             << name_of(matmul.layout.c) << ", n = " << n << ", run " << run << ")";
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace kiln::test
