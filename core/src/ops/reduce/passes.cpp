#include "ops/reduce/passes.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/print.hpp"
#include "numeric.hpp"
#include "ops/grid.hpp"

namespace kiln::reduce {
namespace {

/// Partial results come from the cache, so what counts is to load them in very few turns.
Tiling tiling_for_partials(const Frame& first, const Target& target) {
  constexpr int loads = 8;
  const int most = fitting_threads(target, target.has_shuffles ? 1024 : 128);
  const std::int64_t parts = first.formula().expected.columns / first.tiling().part_columns();
  const auto wanted = std::bit_ceil(std::max<std::uint64_t>(parts / loads, 4));
  const int lanes = first.formula().all || wanted > 1024 ? most : std::min<int>(wanted, most);
  return {
      .threads = std::max(lanes, std::min(128, most)), .lanes = lanes, .loads = loads, .turns = 4};
}

/// An array in the caller's memory or in the workspace.
struct Place {
  Argument start;
  std::int64_t ld;
  std::int64_t element_bytes;

  void pass_from(std::int64_t row, std::int64_t column, std::vector<Argument>& arguments) const {
    arguments.push_back(start);
    arguments.back().memory.offset += (row * ld + column) * element_bytes;
    arguments.push_back(Argument::of(ld));
  }
};

/// One of a candidate's two kernels, and what it reads.
struct Pass {
  std::uint32_t entry;
  Parameters layout;
  std::int64_t rows;
  std::int64_t columns;
  std::vector<Place> inputs{};
  std::vector<Argument> scalars{};

  bool all() const { return layout.contains("all"); }
  std::int64_t block_rows() const { return layout.at("block_rows"); }
  std::int64_t parts() const {
    return std::max<std::int64_t>(ceil_div(columns, layout.at("block_columns")), 1);
  }
  /// Of the values that are written for so many rows of the inputs.
  std::int64_t rows_out(std::int64_t rows_in) const {
    return all() ? ceil_div(rows_in, block_rows()) : rows_in;
  }
};

Pass first_pass(const Parameters& layout, const Operands& operands) {
  const auto inputs = std::span(operands.arrays).first(operands.arrays.size() - 1);
  Pass pass{0, layout, inputs[0].rows, inputs[0].columns};
  const bool dense = std::ranges::all_of(inputs, [](const Array& x) { return x.ld == x.columns; });
  if (pass.all() && (pass.rows * pass.columns == 0 || (dense && layout.contains("joins_rows"))))
    pass.columns *= std::exchange(pass.rows, 1);

  const std::int64_t bytes = layout.at("element_bytes");
  for (const Array& x : inputs) pass.inputs.push_back({Argument::of(x.memory), x.ld, bytes});
  append_scalars(pass.scalars, operands.scalars, bytes == 8);
  return pass;
}

Parameters layout_for_partials(const Parameters& layout) {
  Parameters own;
  for (const std::string name : {"threads", "shared_bytes", "block_rows", "block_columns"})
    own[name] = layout.at("partials_" + name);
  return own;
}

/// One call, unless its threads or rows would be too many for 32 bits.
void add_calls(const Pass& pass, const Place& out, const Target& target, Binding& binding) {
  const auto narrow = [](std::int64_t n) { return Argument::of(static_cast<std::uint32_t>(n)); };
  const std::int64_t part_columns = pass.layout.at("block_columns");
  const std::int64_t max_blocks =
      ((std::int64_t{1} << 31) - 1) / std::max(pass.layout.at("threads"), pass.block_rows());
  const std::int64_t max_parts = std::min(pass.parts(), max_blocks);
  const std::int64_t max_rows = max_blocks / max_parts * pass.block_rows();

  for (std::int64_t row = 0; row < pass.rows; row += max_rows) {
    for (std::int64_t part = 0; part < pass.parts(); part += max_parts) {
      const std::int64_t rows = std::min(max_rows, pass.rows - row);
      const std::int64_t parts = std::min(max_parts, pass.parts() - part);
      const std::int64_t last_columns =
          std::min(pass.columns - (part + parts - 1) * part_columns, part_columns);

      std::vector<Argument> arguments{narrow(rows), narrow(parts), narrow(last_columns)};
      out.pass_from(pass.rows_out(row), part, arguments);
      for (const Place& input : pass.inputs) input.pass_from(row, part * part_columns, arguments);
      arguments.insert(arguments.end(), pass.scalars.begin(), pass.scalars.end());
      const std::int64_t blocks = ceil_div(rows, pass.block_rows()) * parts;
      binding.calls.push_back(
          {pass.entry, launch_config(target, pass.layout, blocks), std::move(arguments)});
    }
  }
}

}  // namespace

void append_scalars(std::vector<Argument>& arguments, std::span<const double> scalars,
                    bool is_f64) {
  for (const double scalar : scalars)
    arguments.push_back(is_f64 ? Argument::of(scalar) : Argument::of(static_cast<float>(scalar)));
}

int fitting_threads(const Target& target, int wanted) {
  return std::min<int>(wanted, std::bit_floor(static_cast<unsigned>(target.max_threads)));
}

// Eight from all the inputs together were best on an H100. Single 16-bit elements need more to keep
// memory busy. Registers run short where several inputs unpack, or each load has its own row.
int usual_loads(const Formula& formula, bool aligned) {
  const auto inputs = static_cast<int>(std::bit_ceil(static_cast<unsigned>(formula.inputs)));
  int loads = 8;
  if (size_of(formula.dtype) == 2 && !aligned) loads = 16;
  if (size_of(formula.dtype) == 2 && aligned && inputs > 1) loads = 4;
  if (formula.expected.columns <= 16 && !aligned) loads = 4;
  return std::max(loads / inputs, 1);
}

void reduce_directly(Frame& frame, Cache cache) {
  frame.builder().await_predecessor();
  frame.add(frame.part(), frame.vector_columns(), cache);
  frame.finish();
}

Candidate make_candidate(const Frame& frame, const Target& target) {
  Frame partials("kiln_reduce_partials", frame.formula().of_partials(), target,
                 tiling_for_partials(frame, target));
  reduce_directly(partials, Cache::normal);
  codegen::Sources sources = codegen::print({&frame.kernel(), &partials.kernel()}, target);

  const auto element_bytes = static_cast<std::int64_t>(size_of(frame.formula().dtype));
  const int aligned_lanes = target.has_unaligned_vectors ? 1 : frame.tiling().vector;
  Candidate candidate{.source = std::move(sources.text),
                      .alignment = aligned_lanes * element_bytes,
                      .layout = {{"element_bytes", element_bytes}}};
  if (frame.formula().all) candidate.layout["all"] = 1;
  const auto describe = [&](const Frame& kernel, const std::string& prefix) {
    candidate.layout.insert(
        {{prefix + "threads", kernel.kernel().threads},
         {prefix + "shared_bytes", sources.dynamic_shared_bytes.at(candidate.entries.size())},
         {prefix + "block_rows", kernel.tiling().block_rows()},
         {prefix + "block_columns", kernel.tiling().part_columns()}});
    candidate.entries.push_back(kernel.kernel().name);
  };
  describe(frame, "");
  describe(partials, "partials_");
  return candidate;
}

Binding PassGenerator::bind(const Target& target, const Parameters& layout,
                            const Operands& operands) const {
  const std::int64_t value_bytes = layout.at("element_bytes") == 8 ? 8 : 4;
  Binding binding;
  for (Pass pass = first_pass(layout, operands); pass.rows > 0;) {
    const std::int64_t values = pass.rows_out(pass.rows) * pass.parts();
    const std::int64_t results = pass.all() ? 1 : pass.rows;
    if (values == results) {
      const Array& result = operands.arrays.back();
      const std::int64_t stride = result.columns == 1 ? result.ld : 1;
      add_calls(pass, {Argument::of(result.memory), stride, value_bytes}, target, binding);
      break;
    }

    const Argument partials{.kind = Argument::Kind::workspace,
                            .memory = {.offset = binding.workspace_bytes}};
    binding.workspace_bytes += round_up(values * value_bytes, 128);
    add_calls(pass, {partials, pass.parts(), value_bytes}, target, binding);
    const std::int64_t columns = values / results;
    pass = {1, layout_for_partials(layout), results, columns, {{partials, columns, value_bytes}}};
  }
  return binding;
}

}  // namespace kiln::reduce
