// `reduce-strided` takes inputs that are no rows of a matrix. It counts the results through the
// kept axes, and each one's terms through the reduced axes.
//
// A block's threads stand in a rectangle, across some results and along a part of their terms.
// Neighbouring threads go the way that memory does. Each thread combines its terms in turns, and
// those along one result then combine through shared memory. If a result has several parts, their
// values go to the workspace as (parts, results), which a second kernel of the same design reduces.
#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "codegen/print.hpp"
#include "numeric.hpp"
#include "ops/grid.hpp"
#include "ops/parameters.hpp"
#include "ops/reduce/families.hpp"
#include "ops/reduce/passes.hpp"
#include "tiles/lattice.hpp"

namespace kiln::reduce {
namespace {

using codegen::Scalar;

/// All but `turns` are powers of two.
struct Rectangle {
  int threads;
  int loads;  ///< For each result, by a thread in a turn.
  int turns;  ///< In a part.
  int held;   ///< Neighbouring results that one thread has.
  int along = 1;

  int across() const { return threads / along; }
  int block_results() const { return across() * held; }
  int part_terms() const { return along * loads * turns; }
};

/// Gives the way that memory goes enough threads for a long run, and the other way the rest.
Rectangle fitted(Rectangle r, const Formula& formula) {
  constexpr std::int64_t run = 64;
  const std::int64_t results = formula.expected.results;
  const std::int64_t terms = formula.expected.columns;
  std::int64_t along = std::max(terms / r.loads, std::min(terms, run / 2));
  if (formula.layout.kept_is_fastest) {
    r.held = static_cast<int>(std::min<std::int64_t>(r.held, results));
    along = std::min(terms / r.loads, r.threads / std::min(results / r.held, run));
  } else {
    r.held = 1;
  }
  r.along = static_cast<int>(std::clamp<std::int64_t>(along, 1, r.threads));
  r.loads = static_cast<int>(std::clamp<std::int64_t>(terms / r.along, 2, std::max(r.loads, 2)));
  return r;
}

class StridedKernel {
 public:
  StridedKernel(const std::string& name, const Formula& formula, const Rectangle& rectangle)
      : k_(name, rectangle.threads),
        formula_(formula),
        r_(rectangle),
        real_(codegen::scalar_of(formula.result_dtype())),
        results_(k_.parameter("results", Scalar::u32)),
        terms_(k_.parameter("terms", Scalar::u32)),
        kept_(k_, "kept", formula.layout.kept_axes),
        reduced_(k_, "reduced", formula.layout.reduced_axes) {}

  Builder record() {
    const Pointer out = k_.pointer_parameter("out", real_);
    const tiles::Tile out_strides = kept_.strides("out_stride");

    const Value thread = k_.thread_index();
    const bool goes_across = formula_.layout.kept_is_fastest;
    const Value column = goes_across ? thread & (r_.across() - 1) : thread / r_.along;
    const Value lane = goes_across ? thread / r_.across() : thread & (r_.along - 1);
    const Value groups = (results_ + (r_.block_results() - 1)) / r_.block_results();
    const Value part = k_.block_index() / groups;
    const Value first = ((k_.block_index() - part * groups) * r_.across() + column) * r_.held;
    declare_inputs(first);

    k_.await_predecessor();
    tiles::Tile values = take_part(part, lane);
    if (r_.along > 1) values = combine_along(values, thread, lane, goes_across ? r_.across() : 1);
    const Pointer part_out = out + part.to(Scalar::i64) * results_.to(Scalar::i64);
    for (int i = 0; i < r_.held; ++i) {
      k_.when(equal(lane, 0) & (first + i < results_),
              [&] { kept_.at(part_out, out_strides, first + i).store(values[i]); });
    }
    return k_;
  }

 private:
  struct Input {
    std::vector<Pointer> starts;  ///< Of each result that the thread has.
    tiles::Tile strides;          ///< Along the reduced axes.
  };

  /// Past the last result or term a thread reads that one again, so that its loads need no branch.
  void declare_inputs(const Value& first) {
    for (int number = 0; number < formula_.inputs; ++number) {
      const std::string x = "x" + std::to_string(number);
      const Pointer origin = k_.pointer_parameter(x, codegen::scalar_of(formula_.dtype));
      const tiles::Tile kept_strides = kept_.strides(x + "_kept");
      Input& input = inputs_.emplace_back(Input{{}, reduced_.strides(x + "_reduced")});
      for (int i = 0; i < r_.held; ++i)
        input.starts.push_back(kept_.at(origin, kept_strides, min(first + i, results_ - 1)));
    }
    for (int scalar = 0; scalar < formula_.scalars; ++scalar)
      scalars_.push_back(k_.parameter("s" + std::to_string(scalar), real_));
  }

  tiles::Tile take_part(const Value& part, const Value& lane) {
    const Value identity = k_.constant(real_, formula_.identity);
    codegen::FieldArray running(r_.held, identity);
    const Value start = part * r_.part_terms();
    const Value end = min(start + r_.part_terms(), terms_);
    k_.repeat(start + lane, end, r_.along * r_.loads, [&](const Value& turn) {
      std::vector<tiles::Tile> loaded;
      for (int slot = 0; slot < r_.loads * r_.held; ++slot) {
        const Value index = min(turn + slot / r_.held * r_.along, end - 1);
        loaded.push_back(tiles::map(inputs_.size(), [&](std::size_t number) {
          const auto& [starts, strides] = inputs_[number];
          return reduced_.at(starts[slot % r_.held], strides, index).load(1, Cache::read_only);
        }));
      }
      for (int i = 0; i < r_.held; ++i) {
        const tiles::Tile terms = tiles::map(r_.loads, [&](std::size_t load) {
          const Value term = formula_.term(loaded[load * r_.held + i], scalars_);
          return load == 0 ? term : select(turn + load * r_.along < end, term, identity);
        });
        running[i] = formula_.combined(running[i].get(), formula_.folded(terms));
      }
    });
    return tiles::map(r_.held, [&](std::size_t i) { return running[i].get(); });
  }

  /// Pairwise, into the first thread along. The next one is `step` threads on.
  tiles::Tile combine_along(const tiles::Tile& values, const Value& thread, const Value& lane,
                            int step) {
    const Pointer own = k_.shared(real_, r_.threads * r_.held) + thread * r_.held;
    for (int i = 0; i < r_.held; ++i) (own + i).store(values[i]);
    for (int half = r_.along / 2; half > 0; half /= 2) {
      k_.barrier();
      k_.when(lane < half, [&] {
        for (int i = 0; i < r_.held; ++i) {
          const Value other = (own + (half * step * r_.held + i)).load();
          (own + i).store(formula_.combined((own + i).load(), other));
        }
      });
    }
    return tiles::map(r_.held, [&](std::size_t i) { return (own + i).load(); });
  }

  Builder k_;
  const Formula& formula_;
  Rectangle r_;
  Scalar real_;
  Value results_, terms_;
  tiles::Lattice kept_, reduced_;
  std::vector<Input> inputs_;
  tiles::Tile scalars_;
};

/// An array of (kept axes..., reduced axes...), in the caller's memory or in the workspace.
struct StridedArray {
  Argument start;
  Axes strides;
};

class Strided final : public Generator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Formula formula = formula_of(problem, /*is_strided=*/true);
    ParameterReader reader(parameters);
    // A CPU's thread is alone, and so takes whole cache lines itself.
    const bool is_alone = target.max_threads == 1;
    const Rectangle wanted{
        .threads = reader.power_of_two("threads", fitting_threads(target, 256), 1024),
        .loads = reader.power_of_two("loads", is_alone ? 4 : usual_loads(formula, false), 32),
        .turns = reader.get("turns", is_alone ? 32 : 8, 1, Tiling::max_turns),
        .held = reader.power_of_two("held", is_alone ? 8 : 1, 32)};
    reader.finish();

    const Rectangle first = fitted(wanted, formula);
    Formula partials = formula.of_partials();
    partials.layout = {true, formula.layout.kept_axes, 1, true};
    partials.expected = {
        .columns = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(
            ceil_div<std::int64_t>(formula.expected.columns, first.part_terms())))),
        .results = formula.expected.results};
    const Rectangle second = fitted({wanted.threads, is_alone ? 4 : 8, 16, wanted.held}, partials);

    const std::array kernels{StridedKernel("kiln_reduce_strided", formula, first).record(),
                             StridedKernel("kiln_reduce_partials", partials, second).record()};
    codegen::Sources sources = codegen::print({&kernels[0].kernel(), &kernels[1].kernel()}, target);
    const auto element_bytes = static_cast<std::int64_t>(size_of(formula.dtype));
    Candidate candidate{.source = std::move(sources.text),
                        .alignment = element_bytes,
                        .layout = {{"element_bytes", element_bytes},
                                   {"threads", wanted.threads},
                                   {"kept_axes", formula.layout.kept_axes}}};
    for (std::size_t entry = 0; const Rectangle& r : {first, second}) {
      const std::string number = std::to_string(entry);
      candidate.entries.push_back(kernels.at(entry).kernel().name);
      candidate.layout.insert({{"shared_bytes" + number, sources.dynamic_shared_bytes.at(entry++)},
                               {"block_results" + number, r.block_results()},
                               {"part_terms" + number, r.part_terms()}});
    }
    return candidate;
  }

  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const override {
    const auto kept = static_cast<std::size_t>(layout.at("kept_axes"));
    const bool is_f64 = layout.at("element_bytes") == 8;
    Axes shape = operands.arrays.front().shape;
    std::vector<StridedArray> inputs;
    inputs.reserve(operands.arrays.size());
    for (const Array& array : operands.arrays)
      inputs.push_back({Argument::of(array.memory), array.strides});
    const StridedArray result = inputs.back();
    inputs.pop_back();

    Axes packed{1};
    packed.resize(kept + 1);
    for (std::size_t axis = 0; axis < kept; ++axis) packed[axis + 1] = packed[axis] * shape[axis];
    const std::int64_t results = packed[kept];

    Binding binding{.needs_zeros = false};
    for (std::uint32_t entry = 0;; entry = 1) {
      const auto setting = [&](const char* name) {
        return layout.at(name + std::to_string(entry));
      };
      const std::int64_t terms =
          std::reduce(shape.begin() + kept, shape.end(), std::int64_t{1}, std::multiplies());
      const std::int64_t parts = std::max<std::int64_t>(ceil_div(terms, setting("part_terms")), 1);
      const Argument workspace{.kind = Argument::Kind::workspace,
                               .memory = {.offset = binding.workspace_bytes}};
      const StridedArray out = parts == 1 ? result : StridedArray{workspace, packed};

      std::vector arguments{Argument::of(static_cast<std::uint32_t>(results)),
                            Argument::of(static_cast<std::uint32_t>(terms))};
      tiles::append_lengths(arguments, shape, 0, kept);
      tiles::append_lengths(arguments, shape, kept, shape.size() - kept);
      arguments.push_back(out.start);
      tiles::append_strides(arguments, out.strides, 0, kept);
      for (const StridedArray& input : inputs) {
        arguments.push_back(input.start);
        tiles::append_strides(arguments, input.strides, 0, shape.size());
      }
      if (entry == 0) append_scalars(arguments, operands.scalars, is_f64);
      const Parameters block{{"threads", layout.at("threads")},
                             {"shared_bytes", setting("shared_bytes")}};
      const std::int64_t blocks = ceil_div(results, setting("block_results")) * parts;
      binding.calls.push_back({entry, launch_config(target, block, blocks), std::move(arguments)});
      if (parts == 1) return binding;

      binding.workspace_bytes += round_up(parts * results * (is_f64 ? 8 : 4), 128);
      inputs = {out};
      shape.resize(kept + 1);
      shape[kept] = parts;
    }
  }
};

}  // namespace

std::unique_ptr<Generator> by_strides() { return std::make_unique<Strided>(); }

}  // namespace kiln::reduce
