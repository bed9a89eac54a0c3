// A reduction fed by TMA. A block takes one part of a row, which passes in chunks through a ring in
// shared memory, so a row of any length fits. One thread of a producer warp starts a bulk copy of
// each chunk as soon as a stage is empty. The consumers wait for a stage to be full and reduce it
// in one turn. Neighbouring threads read neighbouring 16 bytes, which is free of bank conflicts.
//
// A bulk copy moves whole multiples of 16 bytes. The frame reads what is left from global memory.
#include "ptx/tma_reduction.hpp"

#include "fail.hpp"
#include "ops/grid.hpp"
#include "ops/parameters.hpp"
#include "ops/reduce/passes.hpp"
#include "ptx/bulk_copy.hpp"
#include "ptx/ring.hpp"

namespace kiln::ptx {
namespace {

void reduce_through_ring(reduce::Frame& frame, const Target& target, int stages, Cache hint) {
  Builder& k = frame.builder();
  const std::vector<Pointer>& inputs = frame.part().front();
  const int count = frame.formula().inputs;
  const auto element_bytes = static_cast<int>(size_of(frame.formula().dtype));
  const int consumers = frame.tiling().threads;
  const int chunk = frame.tiling().turn_columns();

  Ring ring(k, stages, count * chunk * element_bytes, /*script_bytes=*/0);
  const auto staged = [&](int input) {
    return ring.data().as(inputs[0].element()) + input * chunk;
  };
  const auto for_each_chunk = [&](const auto& body) {
    const Value end = frame.vector_columns();
    k.repeat(0, end, chunk, [&](const Value& first) {
      body(first, min(end - first, chunk));
      ring.advance();
    });
  };

  const Value thread = k.thread_index();
  k.when(equal(thread, consumers), [&] { ring.initialise(consumers); });
  k.barrier();
  k.await_predecessor();

  k.stage("The producer.");
  k.when(equal(thread, consumers), [&] {
    const Value policy = eviction_policy(k, hint);
    for_each_chunk([&](const Value& first, const Value& columns) {
      const Value bytes = columns * element_bytes;
      ring.wait_until_empty();
      expect_bytes(k, ring.full_barrier(), bytes * count);
      for (int input = 0; input < count; ++input) {
        k.native("cp.async.bulk." + bulk_destination(target) +
                     ".global.mbarrier::complete_tx::bytes.L2::cache_hint "
                     "[{0}], [{1}], {2}, [{3}], {4}",
                 {},
                 {staged(input).address(), (inputs[input] + first).address(), bytes,
                  ring.full_barrier(), policy});
      }
    });
  });
  k.stage("Reduce each chunk as it arrives.");
  k.when(thread < consumers, [&] {
    for_each_chunk([&](const Value& /*first*/, const Value& columns) {
      reduce::Frame::Sources copy(1);
      for (int input = 0; input < count; ++input) copy[0].push_back(staged(input));
      ring.wait_until_full();
      frame.add(copy, columns, Cache::normal);
      ring.release();
    });
  });
  frame.finish();
}

class TmaReduction final : public reduce::PassGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const reduce::Formula formula = reduce::formula_of(problem);
    ParameterReader reader(parameters);
    const int threads = reader.power_of_two("threads", 128, 512);
    const reduce::Tiling tiling{
        .threads = threads,
        .lanes = threads,
        .loads = reader.power_of_two("loads", reduce::usual_loads(formula, true), 16),
        .vector = 16 / static_cast<int>(size_of(formula.dtype)),
        .turns = reader.get("turns", 2, 1, reduce::Tiling::max_turns),
        .helpers = target.subgroup_width};
    const int stages = reader.get("stages", 2, 1, 16);
    const Cache hint = reader.flag("streaming", false) ? Cache::streaming : Cache::normal;
    const int residents = reader.get("residents", 0, 0, 32);
    reader.finish();
    if (threads < target.subgroup_width) {
      reject_parameter("threads", threads,
                       fmt::format("must be at least {}", target.subgroup_width));
    }
    if (!formula.expected.long_rows) {
      refuse("it is for rows of {} bytes or more, and these are shorter",
             reduce::Expectation::long_row_bytes);
    }

    reduce::Frame frame("kiln_reduce_tma", formula, target, tiling);
    reduce_through_ring(frame, target, stages, hint);
    Candidate candidate = reduce::make_candidate(frame, target);
    candidate.layout["joins_rows"] = 1;
    if (residents > 0) limit_residents(candidate, target, residents);
    return candidate;
  }
};

}  // namespace

std::unique_ptr<Generator> tma_reduction() { return needing_tma(std::make_unique<TmaReduction>()); }

}  // namespace kiln::ptx
