// Seeded random problems, placements and variants, for the property tests.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <string>

#include "support/guarded_product.hpp"

namespace kiln::test {

/// One problem's source of randomness, so that a failure can be repeated from its two numbers.
class Draw {
 public:
  Draw(unsigned seed, unsigned index);

  bool chance(double probability);
  /// Spread evenly on a log scale, since the edge cases are among the small ones.
  int size(int most);
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// With sides of up to `most`.
  Matmul product(int most);
  /// Of an operand with `n` columns. If `aligned`, its rows start at multiples of 16 elements.
  Placement placement(std::int64_t n, bool aligned);
  /// Parameters such as a user's own config could give. Empty for a family that is not kiln's.
  std::optional<std::string> variant(const std::string& family);

 private:
  int below(std::size_t bound);
  double real();
  Operator matrix(int rows, int columns);

  std::mt19937 random_;
};

}  // namespace kiln::test
