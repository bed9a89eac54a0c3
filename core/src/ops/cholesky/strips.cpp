// A left-looking factorisation whose updates run on matrix cores. A block takes a matrix, a panel
// of columns at a time, and its subgroups take the panel's strips of rows in turn.
//
// A subgroup first takes from its strip what the earlier panels contribute. It reads those from L
// straight into the cores' fragments, so they need no shared memory and no barrier. The strip then
// passes through the subgroup's own tray in shared memory, so that each thread holds a row. The top
// strip is eliminated column by column, and publishes each column as it goes. The others wait for
// that at the panel's one inner barrier, and then take the same steps with no need to synchronise.
// A barrier at the panel's end lets all read what the others wrote to L.
//
// The elimination is a true substitution: to multiply by the diagonal block's inverse would be
// faster, but would break the bound on the residual.
#include <algorithm>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/cholesky/families.hpp"
#include "ops/cholesky/vectors.hpp"
#include "ops/parameters.hpp"
#include "tiles/stages.hpp"

namespace kiln::cholesky {
namespace {

using codegen::FieldArray;
using tiles::Tile;

struct StripShape {
  StripShape(const Task& task, const Target& target, const Parameters& parameters)
      : height(target.subgroup_width), vector(16 / task.element_bytes()) {
    ParameterReader reader(parameters);
    width = reader.power_of_two("width", 32, 32);
    subgroups = reader.get("subgroups", 4, 1, 16);
    depth = reader.power_of_two("depth", 16, 32);
    resident = reader.get("resident", 512, 0, 1024);
    prefetch = reader.flag("prefetch", true);
    reader.finish();

    if (task.solves()) refuse("it only factors");
    if (target.matrix_cores.empty() || !target.has_shuffles) refuse("it needs matrix cores");
    core = &target.matrix_cores.front();
    if (width < core->n) refuse("its panels are narrower than a core's {} columns", core->n);
    depth = std::clamp(depth, core->k, width);
    subgroups = std::min(subgroups, ceil_div(task.order, height));
  }

  const MatrixCore* core;
  int height;     ///< Of a strip.
  int vector;     ///< Of one access to shared memory.
  int width;      ///< Of a panel.
  int subgroups;  ///< In a block.
  int depth;      ///< The earlier columns that one turn of a loop takes.
  int resident;   ///< The threads that should fit a multiprocessor.
  bool prefetch;

  int pitch() const { return pitch_for(width, vector); }
};

class StripFactoriser {
 public:
  StripFactoriser(Builder& builder, const Task& task, const StripShape& shape)
      : k_(builder),
        s_(shape),
        core_(*shape.core),
        real_(codegen::scalar_of(task.dtype)),
        order_(builder.constant(Scalar::u32, task.order)),
        team_(builder, shape.height),
        frame_(builder, task, 1, 0),
        pivots_(builder, task),
        columns_(builder.shared(real_, shape.width * shape.pitch())),
        scales_(builder.shared(real_, shape.width)),
        tray_(builder.shared(real_, builder.threads() * shape.pitch())
                  .advanced(team_.index(), shape.height * shape.pitch())) {}

  void run() {
    k_.await_predecessor();
    k_.repeat(0, order_, s_.width, [&](const Value& corner) {
      k_.repeat(corner, order_, k_.threads(), [&](const Value& first) {
        factor_strip(corner, first, first + team_.index() * s_.height);
      });
      k_.barrier(codegen::Space::global);
    });
    k_.when(equal(k_.thread_index(), 0), [&] { frame_.status().store(pivots_.status()); });
  }

 private:
  /// `first` is the top row of the block's strips, and `top` that of this subgroup's.
  void factor_strip(const Value& corner, const Value& first, const Value& top) {
    FieldArray row(s_.width, k_.constant(real_, 0));
    k_.when(top < order_, [&] {
      k_.stage("Update");
      if (s_.prefetch) prefetch_next_panel(corner, top);
      fill_tray(corner, top);
      team_.sync();
      for_elements(own_row(), s_.vector, 0, s_.width, [&](int j, const Value& x) { row[j] = -x; });
    });
    k_.stage("Eliminate");
    k_.when(equal(top, corner), [&] { eliminate_and_publish(corner, row); });
    k_.when(equal(first, corner), [&] { k_.barrier(); });
    k_.when(top < order_, [&] {
      k_.when(top > corner, [&] {
        for_elements(scales_, s_.vector, 0, s_.width,
                     [&](int j, const Value& scale) { eliminate(row, j, scale); });
      });
      k_.stage("Store");
      store(corner, top, row);
    });
  }

  Pointer own_row() const { return tray_.advanced(team_.lane(), s_.pitch()); }
  Pointer column(int j) const { return columns_ + j * s_.pitch(); }

  /// Rows past the matrix's end repeat its last, and are never stored.
  Value within(const Value& row) const { return min(row, order_ - 1); }
  Value start_of(const Fragment::Axis& axis) const { return tiles::start_of(axis, team_.lane()); }

  void prefetch_next_panel(const Value& corner, const Value& top) {
    constexpr int line_bytes = 128;
    const Value row = within(top + team_.lane());
    const int step = line_bytes / ir::size_of(real_);
    for (int j = s_.width; j < 2 * s_.width + step - 1; j += step)
      k_.prefetch(frame_.a().row(row) + min(corner + std::min(j, 2 * s_.width - 1), row));
  }

  /// Calls `visit(row, column)` for each of a thread's sums, tile by tile, with its place in the
  /// strip.
  void for_sums(const std::function<void(const Value&, const Value&)>& visit) const {
    for (int row = 0; row < s_.height; row += core_.m) {
      for (int column = 0; column < s_.width; column += core_.n) {
        for (int v = 0; v < core_.d.values(); ++v) {
          visit(start_of(core_.d.row) + (row + core_.d.row.offsets[v]),
                start_of(core_.d.column) + (column + core_.d.column.offsets[v]));
        }
      }
    }
  }

  /// With the negative of what is left of A, to which a core can add.
  void fill_tray(const Value& corner, const Value& top) {
    std::vector<tiles::Place> places;
    for_sums([&](const Value& row, const Value& column) {
      const Value i = within(top + row);
      places.push_back({frame_.a().row(i) + corner + column, corner + column <= i});
    });
    const Tile given = tiles::load(k_, places);
    const FieldArray sums(static_cast<int>(given.size()),
                          [&](int i) { return -given[i].to(Scalar::f64); });
    k_.repeat(0, corner, s_.depth, [&](const Value& earlier) {
      for (int step = 0; step < s_.depth; step += core_.k)
        add_products(sums, corner, top, earlier, step);
    });
    int next = 0;
    for_sums([&](const Value& row, const Value& column) {
      (tray_.advanced(row, s_.pitch()) + column).store(sums[next++].get().to(real_));
    });
  }

  /// A thread's values of L in a fragment, whose `rows` start at `top`.
  Tile fragment_of(const Fragment::Axis& rows, const Fragment::Axis& columns, const Value& top,
                   const Value& earlier, int step) const {
    return tiles::map(rows.offsets.size(), [&](std::size_t v) {
      const Pointer row = frame_.l().row(within(top + start_of(rows) + rows.offsets[v]));
      return (row + start_of(columns) + earlier + (step + columns.offsets[v])).load();
    });
  }

  /// The strip's rows times the transpose of the diagonal block's, in a core's worth of columns.
  void add_products(const FieldArray& sums, const Value& corner, const Value& top,
                    const Value& earlier, int step) {
    std::vector<Tile> transposed;
    for (int column = 0; column < s_.width; column += core_.n)
      transposed.push_back(
          fragment_of(core_.b.column, core_.b.row, corner + column, earlier, step));
    for (int row = 0, next = 0; row < s_.height; row += core_.m) {
      const Tile own = fragment_of(core_.a.row, core_.a.column, top + row, earlier, step);
      for (const Tile& other : transposed) {
        std::vector<const Variable*> tile(core_.d.values());
        for (const Variable*& sum : tile) sum = &sums[next++];
        tiles::contract(k_, core_, tile, own, other);
      }
    }
  }

  /// `scale` is the inverse root of the pivot. The published column is not yet scaled.
  void eliminate(FieldArray& row, int j, const Value& scale) const {
    row[j] *= scale;
    const Value multiplier = -(row[j] * scale);
    for_elements(column(j), s_.vector, j + 1, s_.width,
                 [&](int c, const Value& entry) { row[c] = fma(multiplier, entry, row[c]); });
  }

  void eliminate_and_publish(const Value& corner, FieldArray& row) {
    const Value& lane = team_.lane();
    for (int j = 0; j < s_.width; ++j) {
      k_.when(corner + j < order_, [&] {
        k_.when(s_.width < s_.height ? lane < s_.width : Value(true),
                [&] { (column(j) + lane).store(row[j]); });
        team_.sync();
        const Value pivot = (column(j) + j).load();
        k_.when(pivots_.sound(), [&] { pivots_.next(corner + j, pivot); });
        const Value scale = rsqrt(pivots_.clamped(pivot));
        k_.when(equal(lane, 0), [&] { (scales_ + j).store(scale); });
        eliminate(row, j, scale);
      });
    }
  }

  /// The diagonal gets a true square root of its pivot, which is still where it was published.
  void store(const Value& corner, const Value& top, const FieldArray& row) {
    const Value& lane = team_.lane();
    store_elements(k_, own_row(), s_.vector, tiles::map(s_.width, [&](std::size_t j) {
                     return row[static_cast<int>(j)].get();
                   }));
    k_.when(equal(top, corner) & (lane < s_.width), [&] {
      const Value pivot = columns_.advanced(lane, s_.pitch() + 1).load();
      (own_row() + lane).store(sqrt(pivots_.clamped(pivot)));
    });
    team_.sync();

    const int rows_at_once = s_.height / s_.width;
    const Value own_column = corner + lane % s_.width;
    const Value first_row = top + lane / s_.width;
    const Pointer from = tray_.advanced(lane / s_.width, s_.pitch()) + lane % s_.width;
    Pointer to = frame_.l().row(first_row) + own_column;
    for (int i = 0; i < s_.height; i += rows_at_once) {
      const Value value = (from + i * s_.pitch()).load();
      k_.when((own_column <= first_row + i) & (first_row + i < order_), [&] { to.store(value); });
      to = to.advanced(frame_.l().ld, rows_at_once);
    }
    team_.sync();
  }

  Builder& k_;
  const StripShape& s_;
  const MatrixCore& core_;
  Scalar real_;
  Value order_;
  codegen::Team team_;
  Frame frame_;
  Pivots pivots_;
  Pointer columns_;  ///< Of the diagonal block, as they were when each was eliminated.
  Pointer scales_;
  Pointer tray_;
};

class Strips final : public BatchedGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Task task = to_task(problem);
    const StripShape shape(task, target, parameters);
    Builder k("kiln_cholesky_strips", shape.subgroups * shape.height);
    if (shape.resident > 0) k.fit_blocks_on_processor(std::max(shape.resident / k.threads(), 1));
    StripFactoriser(k, task, shape).run();
    return candidate(k, task, target, 1);
  }
};

}  // namespace

std::unique_ptr<Generator> strips() { return std::make_unique<Strips>(); }

}  // namespace kiln::cholesky
