#include "conformance/draw.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

namespace kiln::test {
namespace {

using Choices = std::map<std::string, std::vector<int>>;

Choices operator+(Choices a, const Choices& b) {
  a.insert(b.begin(), b.end());
  return a;
}

const std::map<std::string, Choices>& choices_by_family() {
  static const auto table = [] {
    const std::vector flag{0, 1};
    const Choices unrolled{{"columns", {1, 2, 4}}, {"lanes", {1, 24, 32, 64}},
                           {"early_b", {0, 1, 5}}, {"early_c", {0, 1, 3}},
                           {"near", flag},         {"prefetch_mb", flag}};
    const Choices stream = unrolled + Choices{{"rows", {1, 2, 7}}};
    const Choices split_rows =
        unrolled + Choices{{"parts", {2, 3, 7}}, {"staged", flag}, {"stream_b", flag}};
    const Choices looped{{"columns", {1, 2, 4}}, {"lanes", {1, 24, 64}}, {"vectors", {1, 2, 3}},
                         {"teams", {1, 3, 4}},   {"rows", {1, 2, 4}},    {"slab", {0, 1, 7, 16}},
                         {"unroll", {1, 2}}};
    const Choices panel{{"warps", {1, 3, 4, 8}}, {"width", {1, 2, 4}}, {"panels", {1, 2, 3}},
                        {"stages", {2, 3, 5}},   {"streamed", flag},   {"value_bytes", {2, 4, 8}},
                        {"unroll", {1, 2, 8}},   {"residents", {1, 2}}};
    const Choices reduce{{"threads", {32, 64, 512}}, {"loads", {1, 2, 4}}, {"streaming", flag}};
    return std::map<std::string, Choices>{
        {"stream-c", stream},
        {"stream-b", stream},
        {"split-rows", split_rows},
        {"split-rows-async", split_rows},
        {"split-k", unrolled + Choices{{"parts", {2, 3, 7}}, {"batch", {1, 3}}}},
        {"looped", looped},
        {"looped-async", looped},
        {"panel-async", panel + Choices{{"aligned", flag}, {"producers", {1, 2, 4}}}},
        {"panel-tma", panel},
        {"panel-direct",
         {{"warps", {1, 3, 4}}, {"panels", {1, 2, 3}}, {"early", {1, 3}}, {"prefetch_mb", flag}}},
        {"reduce-rows", reduce + Choices{{"aligned", flag}, {"lanes", {1, 4, 32}}}},
        {"reduce-split", reduce + Choices{{"aligned", flag}, {"turns", {1, 3, 64}}}},
        {"reduce-tma", reduce + Choices{{"turns", {1, 3, 64}}, {"stages", {1, 3}}}},
        {"cholesky-serial", {{"threads", {1, 24}}}},
        {"cholesky-tiled",
         {{"threads", {8, 32, 128}},
          {"width", {2, 4, 8, 16}},
          {"rows", {1, 2, 4}},
          {"columns", {1, 2, 8}},
          {"depth", {1, 4, 32}},
          {"prefetch", flag}}}};
  }();
  return table;
}

}  // namespace

Draw::Draw(unsigned seed, unsigned index) {
  std::seed_seq both{seed, index};
  random_.seed(both);
}

int Draw::below(std::size_t bound) { return static_cast<int>(random_() % bound); }

bool Draw::chance(double probability) { return std::bernoulli_distribution(probability)(random_); }

double Draw::real() { return std::uniform_real_distribution(-2.0, 2.0)(random_); }

int Draw::size(int most) {
  const double exponent = std::uniform_real_distribution(0.0, 1.0)(random_);
  return std::min(static_cast<int>(std::pow(most + 1, exponent)), most);
}

/// Generators look for structure, so it has some: bands, blocks, empty rows and repeated values.
Operator Draw::matrix(int rows, int columns) {
  const double density = one_of({0.03, 0.2, 0.6, 1.0, 1.0});
  const int band = chance(0.3) ? size(columns) : columns;
  const int period = chance(0.3) ? size(8) : 1;
  const double empty_rows = one_of({0.0, 0.0, 0.3});
  std::vector<double> repeated(chance(0.4) ? size(20) : 0);
  for (double& value : repeated) value = one_of({1.0, -1.0, 0.5, real(), real()});

  std::vector<Operator::Entry> entries;
  for (int i = 0; i < rows; ++i) {
    if (chance(empty_rows)) continue;
    for (int j = 0; j < columns; ++j) {
      const bool allowed = std::abs(j - i * columns / rows) <= band && (i - j) % period == 0;
      if (!allowed || !chance(density)) continue;
      entries.push_back({i, j, repeated.empty() ? real() : repeated[below(repeated.size())]});
    }
  }
  return {rows, columns, std::move(entries)};
}

Matmul Draw::product(int most) {
  // Or nearly all would be tiny.
  const auto side = [&] { return chance(0.3) ? size(most) : 1 + below(most); };
  Matmul matmul{.dtype = one_of({DType::f64, DType::f32}),
                .alpha = one_of({1.0, -1.0, real(), 1e-7 * real(), 1e7 * real()}),
                .beta = one_of({0.0, 0.0, 1.0, -1.0, real()})};
  const int rows = side();
  const int terms = one_of({1, 1, 1, 2, 3, int{Matmul::max_terms}});
  for (int term = 0; term < terms; ++term)
    matmul.a.push_back(matrix(rows, std::max(side() / terms, 1)));
  return matmul;
}

Placement Draw::placement(std::int64_t n, bool aligned) {
  const std::int64_t step = aligned ? 16 : one_of({1, 1, 2, 4});
  return {.n = n, .ld = ((n + step - 1) / step + below(4)) * step, .shift = below(3) * step};
}

std::optional<std::string> Draw::variant(const std::string& family) {
  const auto found = choices_by_family().find(family);
  if (found == choices_by_family().end()) return std::nullopt;
  std::string parameters;
  for (const auto& [name, values] : found->second) {
    if (chance(0.4)) continue;
    parameters +=
        (parameters.empty() ? "" : ",") + name + "=" + std::to_string(values[below(values.size())]);
  }
  return family + ":" + (parameters.empty() ? "default" : parameters);
}

}  // namespace kiln::test
