// A random graph on a few shapes of element, which grows by one operation at a time.
#include <algorithm>
#include <numeric>
#include <random>

#include "elements/functions.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class RandomFunction {
 public:
  explicit RandomFunction(unsigned seed) : random_(seed), tracer_("random") {}

  element::Function trace() {
    Shape shape(1 + below(3));
    for (int& length : shape) length = shape.size() == 1 ? 1 + below(40) : 2 + below(4);
    if (shape.size() == 2 && below(2) == 0) shape[below(2)] = 12 + below(6);
    const int components = 1 + below(3);
    const element::Array u = tracer_.array("u", {components, points_of(shape)});
    for (int c = 0; c < components; ++c) pool_.push_back({u[c], shape});
    pool_.push_back({tracer_.array("w", {points_of(shape)}), shape});
    pool_.push_back({tracer_.array("h", {1}), {1}});
    pool_.push_back({tracer_.scalar("s"), {1}});

    for (int count = 4 + below(12); count > 0; --count) pool_.push_back(next());
    tracer_.result("last", pool_.back().field);
    const Entry other = any();
    if (below(2) == 0) tracer_.result("pair", {other.field, like(other) * other.field});
    return tracer_.finish();
  }

 private:
  using Shape = std::vector<int>;
  struct Entry {
    element::Field field;
    Shape shape;
  };

  static int points_of(const Shape& shape) {
    return std::reduce(shape.begin(), shape.end(), 1, std::multiplies());
  }
  int below(std::size_t end) { return static_cast<int>(random_() % end); }

  /// Mostly a recent one, so that few are left unused.
  Entry any() { return pool_[pool_.size() - 1 - below(1 + below(pool_.size()))]; }

  element::Field like(const Entry& entry) {
    for (int tries = 0; tries < 8; ++tries) {
      const element::Field field = pool_[below(pool_.size())].field;
      if (field.points() == entry.field.points() || field.points() == 1) return field;
    }
    std::vector<double> values(entry.field.points());
    for (double& value : values) value = 0.25 * below(9) - 1;
    return tracer_.constant(values);
  }

  Entry product(Entry x) {
    const int axis = below(x.shape.size());
    std::vector<Kron> factors;
    for (int i = 0; i < std::ssize(x.shape); ++i) {
      const int columns = x.shape[i];
      if (i == axis || below(3) == 0) {
        x.shape[i] = std::max(columns + below(4) - 1 + (below(8) == 0 ? 9 : 0), 1);
        factors.emplace_back(
            random_operator(x.shape[i], columns, below(4) == 0 ? 0.4 : 1, 1 + below(3)));
      } else {
        std::vector<Operator::Entry> ones(columns);
        for (int k = 0; k < columns; ++k) ones[k] = {k, k, 1};
        factors.emplace_back(Operator(columns, columns, ones));
      }
    }
    return {Kron(factors) * x.field, x.shape};
  }

  Entry shuffled(const Entry& x) {
    const element::Field both = element::concatenate({x.field, any().field});
    std::vector<std::int32_t> index(x.field.points());
    for (std::int32_t& point : index) point = below(both.points());
    return {gather(both, index), x.shape};
  }

  /// A matrix times a stack, whose result is taken apart again.
  Entry through_stacks(const Entry& x, const element::Field& y) {
    const int points = x.field.points();
    const element::Field stack = element::concatenate({x.field, x.field * y});
    const element::Field all = Kron(random_operator(2 * points, 2 * points, 1)) * stack - 2 * stack;
    return {slice(all, 0, points) * slice(all, points, 2 * points), x.shape};
  }

  Entry next() {
    const Entry x = any();
    const element::Field y = like(x);
    const element::Field z = like(x);
    switch (below(13)) {
      case 0:
        return {x.field * y + z, x.shape};
      case 1:
        return {x.field / (2 + y * y), x.shape};
      case 2:
        return {where(y < z, x.field, max(y, x.field)), x.shape};
      case 3:
        return {sqrt(1 + abs(x.field)) - y, x.shape};
      case 4:
        return {x.field - (below(2) == 0 ? sum(y) : max(y)), x.shape};
      case 5:
        return shuffled(x);
      case 7:
        return x.field.points() > 30 ? x : through_stacks(x, y);
      case 6: {
        const Operator a = random_operator(x.field.points(), x.field.points(), 0.5);
        return x.field.points() > 50 ? x
                                     : Entry{a * x.field + transpose(a) * (x.field * y), x.shape};
      }
      default:
        return x.field.points() > 300 ? Entry{x.field + y, x.shape} : product(x);
    }
  }

  std::mt19937 random_;
  element::Tracer tracer_;
  std::vector<Entry> pool_;
};

}  // namespace

element::Function random_function(unsigned seed) { return RandomFunction(seed).trace(); }

}  // namespace kiln::test
