// Both families load straight from global memory, and differ in how they lay threads over rows.
//
// `reduce-rows` gives a row to a team, which is as wide as the expected row needs: from one thread,
// with many rows in a warp, up to the block. Where a row has fewer vectors than the team should
// have in flight, it takes several rows at once. `reduce-split` gives each row to many blocks.
#include "ops/reduce/families.hpp"

#include <algorithm>
#include <optional>

#include "fail.hpp"
#include "ops/grid.hpp"
#include "ops/parameters.hpp"
#include "ops/reduce/passes.hpp"

namespace kiln::reduce {
namespace {

/// Narrows the team to the row, and spreads its loads over as many rows as it then takes.
void fit_to_rows(Tiling& t, std::int64_t columns, std::optional<int> lanes) {
  // A team narrower than this would read less than a run of 512 bytes of a long row.
  constexpr std::int64_t warp = 32;
  const std::int64_t vectors = std::max<std::int64_t>(columns / t.vector, 1);
  const std::int64_t fitting = std::max(vectors / t.loads, std::min(vectors, warp));
  t.lanes = lanes.value_or(static_cast<int>(std::min<std::int64_t>(fitting, t.threads)));
  if (t.lanes > t.threads) {
    reject_parameter("lanes", t.lanes, fmt::format("cannot exceed the {} threads", t.threads));
  }
  const auto along = static_cast<int>(std::clamp<std::int64_t>(vectors / t.lanes, 1, t.loads));
  t.rows = t.loads / along;
  t.loads = along;
}

/// On a CPU, a vector is a register of results, or as much of one as the expected row surely fills.
void fill_registers(Tiling& t, const Formula& formula, const Target& target) {
  const int lanes = target.max_vector_bytes / static_cast<int>(size_of(formula.result_dtype()));
  t.vector = static_cast<int>(std::clamp<std::int64_t>(formula.expected.columns / 2, 1, lanes));
  t.keeps_lanes = true;
}

class Direct final : public PassGenerator {
 public:
  explicit Direct(bool splits) : splits_(splits) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Formula formula = formula_of(problem);
    ParameterReader reader(parameters);
    const int threads = reader.power_of_two("threads", fitting_threads(target, 256), 1024);
    const bool aligned = reader.flag("aligned", true);
    Tiling tiling{.threads = threads,
                  .lanes = threads,
                  .loads = reader.power_of_two("loads", usual_loads(formula, aligned), 32),
                  .vector = aligned ? 16 / static_cast<int>(size_of(formula.dtype)) : 1};
    if (aligned && target.vector_registers > 0) fill_registers(tiling, formula, target);
    if (splits_) {
      tiling.turns = reader.get("turns", aligned ? 1 : 2, 1, Tiling::max_turns);
    } else {
      const bool given = parameters.contains("lanes");
      const int lanes = reader.power_of_two("lanes", 1, 1024);
      if (lanes > target.max_threads)
        refuse("a team has {} threads, but a block has at most {}", lanes, target.max_threads);
      fit_to_rows(tiling, formula.expected.columns, given ? std::optional(lanes) : std::nullopt);
    }
    const Cache cache = reader.flag("streaming", false) ? Cache::streaming : Cache::read_only;
    const int residents = reader.get("residents", 0, 0, 32);
    reader.finish();

    Frame frame(splits_ ? "kiln_reduce_split" : "kiln_reduce_rows", formula, target, tiling);
    reduce_directly(frame, cache);
    Candidate candidate = make_candidate(frame, target);
    if (splits_) candidate.layout["joins_rows"] = 1;
    if (residents > 0) limit_residents(candidate, target, residents);
    return candidate;
  }

 private:
  bool splits_;
};

}  // namespace

std::unique_ptr<Generator> by_rows() { return std::make_unique<Direct>(false); }
std::unique_ptr<Generator> by_parts() { return std::make_unique<Direct>(true); }

}  // namespace kiln::reduce
