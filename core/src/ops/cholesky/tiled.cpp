// A team of threads takes a matrix: part of a warp for a small one, and a block for a large one.
// The matrix passes through shared memory in panels of columns, so that global memory is accessed
// along its rows while threads compute on rows of their own. A matrix no wider than a panel is a
// single register tile, and is read and written once; a larger one reads its earlier panels back
// from L. A matrix of a lower order than the plan's is padded with the identity as it is loaded.
#include "ops/cholesky/factor.hpp"
#include "ops/cholesky/families.hpp"
#include "ops/cholesky/solver.hpp"

namespace kiln::cholesky {
namespace {

using Triangle = Solver::Triangle;

/// Lets the team read all that it has written of L.
void await_factor(const Workbench& bench) {
  if (!bench.tiling().one_panel()) bench.builder().barrier(codegen::Space::global);
}

/// For as many right-hand sides as are solved at once: each panel serves the first solve before it
/// leaves the workbench.
void factor_while_solving(const Workbench& bench) {
  const Solver solver(bench, 0);
  const bool in_registers = bench.tiling().one_panel();
  std::vector<Value> b;
  if (in_registers) {
    b = solver.load();
  } else {
    solver.fetch();
  }
  factor(bench, [&](const Value& corner) {
    if (in_registers) solver.put(b);
    solver.substitute(Triangle::lower, corner);
  });
  await_factor(bench);
  solver.solve(Triangle::upper);
  solver.store();
}

void factor_then_solve(const Workbench& bench) {
  Builder& k = bench.builder();
  const Task& task = bench.task();
  if (task.factors()) {
    factor(bench, [](const Value&) {});
    if (!task.solves()) return;
    await_factor(bench);
  } else {
    if (task.has_status()) bench.report(0);
    const Value origin = k.constant(Scalar::u32, 0);
    if (bench.tiling().one_panel()) bench.fetch(bench.frame().l(), {origin, origin});
  }
  k.repeat(0, task.right_hand_sides, bench.tiling().columns, [&](const Value& first_column) {
    const Solver solver(bench, first_column);
    solver.fetch();
    if (task.solves_lower()) solver.solve(Triangle::lower);
    if (task.solves_upper()) solver.solve(Triangle::upper);
    solver.store();
  });
}

class Tiled final : public BatchedGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Task task = to_task(problem);
    const Tiling tiling(task, target, parameters);
    Builder k("kiln_cholesky_tiled", tiling.teams * tiling.lanes);
    k.fit_blocks_on_processor(tiling.blocks);
    const Workbench bench(k, task, tiling);
    k.await_predecessor();

    if (task.step == Task::Step::factor_solve && task.right_hand_sides <= tiling.columns) {
      factor_while_solving(bench);
    } else {
      factor_then_solve(bench);
    }
    return candidate(k, task, target, tiling.teams);
  }
};

}  // namespace

std::unique_ptr<Generator> tiled() { return std::make_unique<Tiled>(); }

}  // namespace kiln::cholesky
