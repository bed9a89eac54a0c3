#include "ops/cholesky/tiling.hpp"

#include <bit>

#include "numeric.hpp"
#include "ops/parameters.hpp"

namespace kiln::cholesky {
namespace {

int power_from(int number) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(number)));
}

}  // namespace

Tiling::Tiling(const Task& task, const Target& target, const Parameters& parameters)
    : order(task.order) {
  ParameterReader reader(parameters);
  const int most_rows = reader.power_of_two("rows", 1, 8);
  width = std::min(reader.power_of_two("width", 32, 64), power_from(order));
  const int threads = reader.power_of_two("threads", 64, 1024);
  const int most_columns = reader.power_of_two("columns", warp, warp);
  // Longer steps leave threads idle, unless each has a right-hand side. Measured on an H100.
  depth = reader.power_of_two("depth", task.right_hand_sides > 8 ? 16 : 8, 64);
  const int registers = reader.get("registers", 0, 0, 255);
  prefetch = reader.flag("prefetch", true);
  reader.finish();

  lanes = ceil_div(order, most_rows);
  lanes = one_warp() ? power_from(lanes) : round_up(lanes, warp);
  rows = ceil_div(order, lanes);
  teams = one_warp() ? std::max(threads / lanes, 1) : 1;
  vector = std::min(16 / task.element_bytes(), width);

  depth = std::clamp(depth, vector, width);
  if (task.solves()) columns = std::min({power_from(task.right_hand_sides), most_columns, strip()});

  const auto fits = [&] {
    return teams * team_size(task.element_bytes()) * task.element_bytes() <=
           target.max_shared_bytes;
  };
  while (!fits() && teams > 1) teams /= 2;
  while (!fits() && columns > 1) columns /= 2;

  // A compiler takes its cap as a number of blocks, which share these on any recent GPU.
  constexpr int processor_registers = 65'536;
  constexpr int processor_blocks = 16;
  if (registers > 0) {
    blocks = std::clamp(processor_registers / (registers * round_up(teams * lanes, warp)), 1,
                        processor_blocks);
  }
}

int Tiling::padded_order() const {
  if (!one_panel()) return round_up(order, width);
  return columns > 0 ? round_up(order, depth) : order;
}

int Tiling::panel_size() const { return round_up(padded_order(), sweep_rows()) * pitch(); }

int Tiling::team_size(int element_bytes) const {
  // The teams of a warp start in different banks.
  const int all_banks = 128 / element_bytes;
  const int skew = std::clamp(lanes * element_bytes, 16, 64) / element_bytes;
  const int used = panel_size() + solver_size();
  return lanes < warp ? round_up(used + all_banks - skew, all_banks) - all_banks + skew
                      : round_up(used, all_banks);
}

}  // namespace kiln::cholesky
