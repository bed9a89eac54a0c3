// Split rows: each team of a block computes one cluster of rows for the block's columns.
//
// A row of B that only one team uses goes straight to that team's registers. With `staged`, the
// teams first share the loading of the other rows into shared memory, and one barrier separates
// that from their use. Without it, they rely on the L1 cache.
#include <algorithm>
#include <map>

#include "numeric.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/unrolled.hpp"

namespace kiln::matmul {
namespace {

/// The columns that several groups use, numbered.
std::map<int, int> common_columns(const Product& product, const std::vector<Group>& groups) {
  std::vector<int> users(product.columns());
  std::map<int, int> slots;
  for (const Group& group : groups) {
    for (const int column : group.columns) {
      if (++users[column] == 2) slots.emplace(column, slots.size());
    }
  }
  return slots;
}

class SplitRows final : public TiledGenerator {
 public:
  explicit SplitRows(Route route) : route_(route) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    ParameterReader reader(parameters);
    UnrolledShape shape(reader, UnrolledShape::Teams::together);
    shape.parts = reader.get("parts", 4, 2, 32);
    const bool staged = reader.flag("staged", true);
    const auto order =
        reader.flag("stream_b", false) ? &UnrolledKernel::stream_b : &UnrolledKernel::stream_c;
    reader.finish();

    const Product product = to_product(problem);
    refuse_transposed(product, target);
    const std::vector<Group> groups = cluster(product, ceil_div(product.rows(), shape.parts));
    shape.parts = static_cast<int>(groups.size());
    const auto slots = staged ? common_columns(product, groups) : std::map<int, int>{};

    const Target routed = with_route(target, route_);
    UnrolledKernel kernel("kiln_split_rows", product, routed, shape);
    std::map<int, Pointer> in_shared;
    if (!slots.empty()) in_shared = stage(kernel, shape, slots);

    kernel.builder().when(kernel.active(), [&] {
      kernel.for_each_part([&](int part) {
        (kernel.*order)(groups[part], [&](int column) {
          const auto found = in_shared.find(column);
          return found != in_shared.end() ? found->second.load(shape.columns)
                                          : kernel.load_b(column);
        });
      });
    });
    return kernel.candidate();
  }

 private:
  /// Brings rows of B into their slots of shared memory, and returns where each now is.
  static std::map<int, Pointer> stage(UnrolledKernel& kernel, const UnrolledShape& shape,
                                      const std::map<int, int>& slots) {
    const Pointer tile = kernel.shared_rows(static_cast<int>(slots.size()));
    std::map<int, Pointer> places;
    for (const auto& [column, slot] : slots) {
      places.emplace(column, tile + slot * shape.tile_columns());
    }
    Builder& k = kernel.builder();
    k.stage("Load the rows of B that several teams use into shared memory.");
    kernel.for_each_part([&](int part) {
      for (const auto& [column, slot] : slots) {
        if (slot % shape.parts == part)
          k.copy_async(places.at(column), kernel.frame().b(column), shape.columns);
      }
    });
    k.finish_copies();
    return places;
  }

  Route route_;
};

}  // namespace

std::unique_ptr<Generator> split_rows(Route route) { return std::make_unique<SplitRows>(route); }

}  // namespace kiln::matmul
