#include "cpu/kernels/packing.hpp"

#include <algorithm>
#include <limits>

#include "numeric.hpp"

namespace kiln::cpu {
namespace {

/// Eight sums in flight keep two FMA units busy, so a wider strip gains nothing.
constexpr int most_vectors = 8;
/// Memory streams no better in longer runs, and a narrow tile stays in the first cache.
constexpr int best_run_bytes = 256;

/// For one vector of columns, on a core that starts two FMAs and two loads in a cycle.
double cycles_of(const std::vector<matmul::Group>& groups, int rows, int vectors) {
  constexpr double fma_latency = 4;
  constexpr double step_overhead = 20;
  const double loads = vectors + rows + 1;
  const double each_entry = std::max({rows * vectors / 2.0, fma_latency, loads / 2}) + loads / 8;
  double cycles = 0;
  for (const matmul::Group& group : groups)
    cycles += step_overhead + each_entry * static_cast<double>(group.columns.size());
  return cycles / vectors;
}

template <class T>
Bytes weights_of(const matmul::Product& product, const Packing& packing) {
  std::vector<T> weights;
  for (const matmul::Group& group : packing.groups) {
    for (const int column : group.columns) {
      for (const int row : group.rows) weights.push_back(static_cast<T>(product.at(row, column)));
      weights.resize(round_up<std::size_t>(weights.size(), packing.rows));
    }
  }
  return bytes_of<T>(weights);
}

}  // namespace

Packing::Packing(const matmul::Product& product, const Target& target, const Parameters& parameters)
    : lanes(target.max_vector_bytes / product.element_bytes()), used_rows(product.used_columns()) {
  ParameterReader reader(parameters);
  const std::optional<int> given_rows = reader.find("rows", 1, 32);
  const std::optional<int> given_vectors = reader.find("vectors", 1, most_vectors);
  const int run_bytes = reader.get("run", best_run_bytes, 1, 1 << 16);
  const int ahead_bytes = reader.get("ahead", 4096, 0, 1 << 20);
  streaming = reader.get("streaming", 1, 0, 2);
  reader.finish();

  choose_registers(product, target, given_rows, given_vectors);
  // Two packed tiles take up to half of the core's cache.
  const int strip_bytes = vectors * target.max_vector_bytes;
  const std::int64_t fitting = target.core_cache_bytes / 4 / std::max(slots(), 1) / strip_bytes;
  strips =
      static_cast<int>(std::clamp<std::int64_t>(fitting, 1, std::max(run_bytes / strip_bytes, 1)));
  rows_ahead = ceil_div(ahead_bytes, strips * strip_bytes);
  groups_ahead = ceil_div(rows_ahead, rows);
  if (product.beta != 0) streaming = 0;  // C is in the cache already.
}

/// More rows share each load of B, but must all multiply every row that any of them uses.
void Packing::choose_registers(const matmul::Product& product, const Target& target,
                               std::optional<int> given_rows, std::optional<int> given_vectors) {
  const int fitting = target.max_shared_bytes / 2 / std::max(slots(), 1) / target.max_vector_bytes;
  const int most_rows = std::min(product.rows(), target.vector_registers / 3 - 2);
  const int widest = std::min(most_vectors, best_run_bytes / target.max_vector_bytes);
  // Beside the sums, registers hold a strip of B and a weight. GCC spills unless it has some spare.
  const int registers = target.vector_registers * 15 / 16 - 1;
  constexpr double hopeless = 1.3;  // Rows that share so little are not worth clustering again.
  double best = std::numeric_limits<double>::infinity();
  for (int count = given_rows.value_or(1); count <= given_rows.value_or(most_rows); ++count) {
    const int room = std::min(registers / (count + 1), fitting);
    if (given_vectors > room && count > given_rows.value_or(1)) break;
    const int width = given_vectors.value_or(std::clamp(room, 1, widest));
    std::vector<matmul::Group> tried = matmul::cluster(product, count);
    const double cycles = cycles_of(tried, count, width);
    if (cycles > hopeless * best) break;
    if (cycles < best) {
      best = cycles;
      rows = count;
      vectors = width;
      groups = std::move(tried);
    }
  }
  for (matmul::Group& group : groups) std::ranges::sort(group.columns);
}

std::vector<Bytes> Packing::tables(const matmul::Product& product) const {
  std::vector<std::int32_t> places;
  std::vector<std::int32_t> starts{0};
  for (const matmul::Group& group : groups) {
    for (const int column : group.columns) {
      const auto slot = std::ranges::lower_bound(used_rows, column) - used_rows.begin();
      places.push_back(static_cast<std::int32_t>(slot * strip_columns()));
    }
    starts.push_back(static_cast<std::int32_t>(places.size()));
  }

  std::vector<std::int32_t> records;
  const auto count = static_cast<int>(groups.size());
  for (int i = 0; i < count + groups_ahead; ++i) {
    const std::vector<int>& own = groups[i % count].rows;
    records.insert(records.end(), {starts[i % count], starts[i % count + 1],
                                   static_cast<std::int32_t>(own.size()), i / count});
    for (int r = 0; r < rows; ++r) records.push_back(own[r % own.size()]);
  }

  std::vector<std::int32_t> sources;
  for (int i = 0; slots() > 0 && i < slots() + rows_ahead; ++i) {
    const auto [term, row] = product.source_of(used_rows[i % slots()]);
    sources.insert(sources.end(), {term, row, i / slots()});
  }
  return {bytes_of<std::int32_t>(records), bytes_of<std::int32_t>(places),
          product.dtype == DType::f64 ? weights_of<double>(product, *this)
                                      : weights_of<float>(product, *this),
          bytes_of<std::int32_t>(sources)};
}

}  // namespace kiln::cpu
