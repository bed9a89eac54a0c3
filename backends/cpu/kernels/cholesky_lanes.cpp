// Cholesky on a CPU. A block takes as many matrices as a vector has lanes, one in each, so that the
// arithmetic is a single matrix's and wastes no lane on a triangle.
//
// The triangles are transposed into the core's cache, as panels of a few rows. A panel is loaded,
// reduced by those above it one square of registers at a time, and stored. A few right-hand sides
// make one more panel, which is reduced in the same way. The last panel is padded with the
// identity.
#include <algorithm>
#include <optional>

#include "cpu/kernels/families.hpp"
#include "cpu/kernels/lane_batch.hpp"
#include "fail.hpp"
#include "numeric.hpp"
#include "ops/cholesky/frame.hpp"
#include "ops/parameters.hpp"
#include "tiles/stages.hpp"

namespace kiln::cpu {
namespace {

using codegen::Builder;
using codegen::FieldArray;
using codegen::Pointer;
using codegen::Scalar;
using codegen::Value;

/// In vectors: the panels, the diagonal's reciprocals, and a panel of unknowns.
int vectors_needed(int order, int side) {
  const int padded = round_up(order, side);
  return padded * (padded + side) / 2 + padded + padded * side;
}

class LanesKernel {
 public:
  LanesKernel(Builder& builder, const cholesky::Task& task, int lanes, int side)
      : k_(builder),
        task_(task),
        real_(codegen::scalar_of(task.dtype)),
        lanes_(lanes),
        side_(side),
        padded_(round_up(task.order, side)),
        batch_(k_, task),
        a_(declare("a", task.factors())),
        l_(declare("l", true)),
        b_(declare("b", task.solves())),
        x_(declare("x", task.solves())),
        reciprocals_(k_.shared(real_, vectors_needed(task.order, side) * lanes)),
        unknowns_(reciprocals_ + padded_ * lanes),
        panels_(unknowns_ + padded_ * side * lanes),
        status_(filled(0)) {}

  void record() {
    k_.let_pointers_alias();
    k_.keep_loops_rolled();
    k_.repeat(0, padded_, side_, [&](const Value& top) {
      load_panel(top);
      if (task_.factors()) return factor_panel(top);
      for (int r = 0; r < side_; ++r) set_reciprocal(top + r, get(panel_at(top), top + r, r));
    });
    if (task_.factors()) store_status();
    if (task_.solves()) solve();
  }

 private:
  /// As [column][row][lane].
  struct Panel {
    Pointer first;
    int rows;
  };

  std::optional<LaneBatch> declare(const std::string& name, bool is_present) {
    if (!is_present) return std::nullopt;
    return LaneBatch(k_, batch_, name, lanes_);
  }

  Value filled(const Value& number) const { return k_.constant(real_, number, lanes_); }
  Panel panel_at(const Value& top) const {
    return {panels_.advanced(top * (top + side_) / 2, lanes_), side_};
  }
  Pointer at(const Panel& panel, const Value& column, const Value& row) const {
    return panel.first.advanced(column, panel.rows * lanes_).advanced(row, lanes_);
  }
  Value get(const Panel& panel, const Value& column, const Value& row) const {
    return at(panel, column, row).load(lanes_);
  }
  Value reciprocal(const Value& row) const {
    return reciprocals_.advanced(row, lanes_).load(lanes_);
  }
  void set_reciprocal(const Value& row, const Value& diagonal) const {
    reciprocals_.advanced(row, lanes_).store(1 / diagonal);
  }

  /// Calls `body` with each of a panel's rows that the matrices have, and its place in the panel.
  void for_each_row(const Value& top, const auto& body) {
    k_.repeat(top, min(top + side_, task_.order), 1, [&](const Value& row) {
      body(row, LaneBatch::Run{at(panel_at(top), 0, row - top), side_ * lanes_});
    });
  }

  void load_panel(const Value& top) {
    k_.stage("Load a panel, and prefetch for the next block.");
    const LaneBatch& source = task_.factors() ? a_.value() : l_.value();
    for_each_row(top, [&](const Value& row, const LaneBatch::Run& run) {
      source.load(run, row, 0, row + 1);
      source.prefetch_next(row, task_.order);
    });
    if (padded_ == task_.order) return;
    k_.repeat(task_.order, top + side_, 1, [&](const Value& row) {
      k_.repeat(0, row, 1,
                [&](const Value& j) { at(panel_at(top), j, row - top).store(filled(0)); });
      at(panel_at(top), row, row - top).store(filled(1));
    });
  }

  /// The square of `panel` from column `left` on, as [row][column], less its products with the rows
  /// of L from `left` on, over all earlier columns. On the diagonal, only its lower triangle.
  FieldArray reduced_square(const Panel& panel, const Value& left, bool is_diagonal) {
    const auto exists = [&](int r, int c) { return !is_diagonal || c <= r; };
    FieldArray square(panel.rows * side_, [&](int i) {
      return exists(i / side_, i % side_) ? get(panel, left + i % side_, i / side_) : filled(0);
    });
    const Panel above = panel_at(left);
    k_.repeat(0, left, 1, [&](const Value& j) {
      const tiles::Tile theirs = tiles::map(side_, [&](std::size_t c) { return get(above, j, c); });
      for (int r = 0; r < panel.rows; ++r) {
        const Value own = is_diagonal ? theirs[r] : get(panel, j, r);
        for (int c = 0; c < side_ && exists(r, c); ++c)
          square[r * side_ + c] = fma(-own, theirs[c], square[r * side_ + c]);
      }
    });
    return square;
  }

  /// Forward substitution of a panel's rows, over the columns before `end`.
  void substitute(const Panel& panel, const Value& end) {
    k_.repeat(0, end, side_, [&](const Value& left) {
      FieldArray square = reduced_square(panel, left, false);
      for (int c = 0; c < side_; ++c) {
        for (int r = 0; r < panel.rows; ++r) {
          Value rest = square[r * side_ + c];
          for (int j = 0; j < c; ++j)
            rest = fma(-square[r * side_ + j], get(panel_at(left), left + j, c), rest);
          square[r * side_ + c] = rest * reciprocal(left + c);
          at(panel, left + c, r).store(square[r * side_ + c]);
        }
      }
    });
  }

  /// The root of a pivot. A lane's status notes the first that fails.
  Value root_of(const Value& column, const Value& pivot) {
    const Value usable = cholesky::clamped(task_, pivot);
    const Value is_first = (!(usable > 0)) & equal(status_, 0) & (column < task_.order);
    status_ = select(is_first, (column + 1).to(real_), status_);
    return sqrt(usable);
  }

  void factor_panel(const Value& top) {
    k_.stage("Reduce the panel by those above it.");
    const Panel panel = panel_at(top);
    substitute(panel, top);

    k_.stage("Factor its square on the diagonal.");
    FieldArray square = reduced_square(panel, top, true);
    for (int c = 0; c < side_; ++c) {
      for (int r = c; r < side_; ++r) {
        Value rest = square[r * side_ + c];
        for (int j = 0; j < c; ++j) rest = fma(-square[r * side_ + j], square[c * side_ + j], rest);
        square[r * side_ + c] = r == c ? root_of(top + c, rest) : rest * reciprocal(top + c);
        if (r == c) set_reciprocal(top + c, square[r * side_ + c]);
        at(panel, top + c, r).store(square[r * side_ + c]);
      }
    }

    k_.stage("Store the panel.");
    for_each_row(top, [&](const Value& row, const LaneBatch::Run& run) {
      l_.value().store(run, row, 0, row + 1);
      l_.value().prefetch_next(row, task_.order);
    });
  }

  void store_status() {
    const cholesky::Batch::Operand status = batch_.declare_codes("status");
    const Value codes = status_.get().to(Scalar::i32);
    for (int lane = 0; lane < lanes_; ++lane) {
      const Value index = min(k_.block_index() * lanes_ + lane, batch_.count() - 1);
      batch_.at(status, index).store(codes.lane(lane));
    }
  }

  /// From the last panel up: finds its unknowns, and takes them out of all earlier ones.
  void substitute_back(const Panel& x) {
    k_.repeat(0, padded_, side_, [&](const Value& done) {
      const Value top = padded_ - side_ - done;
      const Panel l = panel_at(top);
      std::vector<Value> found(x.rows * side_, 0);
      const auto reduced = [&](const Value& column, int r, int first) {
        Value rest = get(x, column, r);
        for (int c = first; c < side_; ++c)
          rest = fma(-found[r * side_ + c], get(l, column, c), rest);
        return rest;
      };
      for (int c = side_; c-- > 0;) {
        for (int r = 0; r < x.rows; ++r) {
          found[r * side_ + c] = reduced(top + c, r, c + 1) * reciprocal(top + c);
          at(x, top + c, r).store(found[r * side_ + c]);
        }
      }
      k_.repeat(0, top, 1, [&](const Value& j) {
        const tiles::Tile rests =
            tiles::map(x.rows, [&](std::size_t r) { return reduced(j, static_cast<int>(r), 0); });
        for (int r = 0; r < x.rows; ++r) at(x, j, r).store(rests[r]);
      });
    });
  }

  void solve() {
    k_.stage("Solve for a few right-hand sides at a time.");
    const int all = task_.right_hand_sides;
    const Panel x{unknowns_, ceil_div(all, ceil_div(all, side_))};
    k_.repeat(0, all, x.rows, [&](const Value& first) {
      const Value count = min(all - first, x.rows);
      const auto run_of = [&](const Value& row) { return LaneBatch::Run{at(x, row, 0), lanes_}; };
      k_.repeat(0, padded_ * x.rows, 1, [&](const Value& i) { at(x, 0, i).store(filled(0)); });
      k_.repeat(0, task_.order, 1,
                [&](const Value& row) { b_.value().load(run_of(row), row, first, count); });
      if (task_.solves_lower()) substitute(x, padded_);
      if (task_.solves_upper()) substitute_back(x);
      k_.repeat(0, task_.order, 1,
                [&](const Value& row) { x_.value().store(run_of(row), row, first, count); });
    });
  }

  Builder& k_;
  const cholesky::Task& task_;
  Scalar real_;
  int lanes_;
  int side_;  // Of a square of registers, and the rows in a panel.
  int padded_;
  cholesky::Batch batch_;
  std::optional<LaneBatch> a_, l_, b_, x_;
  Pointer reciprocals_, unknowns_, panels_;
  codegen::Variable status_;
};

class CholeskyLanes final : public cholesky::BatchedGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const cholesky::Task task = cholesky::to_task(problem);
    ParameterReader reader(parameters);
    // Registers hold the square, a row of another, and one more value.
    const int widest = target.vector_registers >= 32 ? 4 : 3;
    const int side = reader.get("side", ceil_div(task.order, ceil_div(task.order, widest)), 1, 8);
    int lanes = target.max_vector_bytes / task.element_bytes();
    while (lanes > 1 && vectors_needed(task.order, side) * lanes * task.element_bytes() >
                            target.max_shared_bytes)
      lanes /= 2;
    lanes = reader.power_of_two("lanes", lanes, 16);
    reader.finish();
    if (task.ragged) refuse("a vector's matrices must have one order");

    Builder builder("kiln_cholesky_lanes", 1);
    LanesKernel(builder, task, lanes, side).record();
    return candidate(builder, task, target, lanes);
  }
};

}  // namespace

std::unique_ptr<Generator> cholesky_lanes() { return std::make_unique<CholeskyLanes>(); }

}  // namespace kiln::cpu
