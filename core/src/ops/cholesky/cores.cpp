// A left-looking factorisation on matrix cores, in f64 whatever the type. A block takes a matrix,
// one column of squares at a time, and deals that panel out to its subgroups' registers.
//
// Each subgroup takes from its squares what the earlier panels contribute, which wait in shared
// memory. The first subgroup then factors the diagonal square. After a barrier, all solve with that
// and put their squares on the shelf, and a second barrier ends the panel.
//
// Memory is fastest along rows. So a matrix that fits is copied whole to shared memory, factored
// there, and copied back. A larger one arrives a panel at a time, while the panel before is at
// work, and each row of squares leaves when it is complete.
#include <algorithm>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/cholesky/corner.hpp"
#include "ops/cholesky/families.hpp"
#include "ops/cholesky/shelf.hpp"
#include "ops/parameters.hpp"

namespace kiln::cholesky {
namespace {

using codegen::FieldArray;
using tiles::Tile;

struct CoreShape {
  CoreShape(const Task& task, const Target& target, const Parameters& parameters)
      : squares(target), panels(ceil_div(task.order, squares.side())) {
    ParameterReader reader(parameters);
    subgroups = std::min(reader.get("subgroups", 4, 1, 32), ceil_div(panels, squares.stack()));
    whole = reader.flag("whole", false);
    // ptxas needs 64 registers for a core's instructions, which leaves room for this many threads.
    constexpr int most_threads = 1024;
    blocks = std::min(reader.get("blocks", 0, 0, 32), most_threads / (subgroups * squares.lanes()));
    unrolled = reader.flag("unrolled", false);
    ahead = reader.get("ahead", 0, 0, 8);
    reader.finish();

    if (task.solves()) refuse("it only factors");
    share = ceil_div(panels, layer()) * squares.stack();
    constexpr int most_values = 32;  // In f64, that is a quarter of a thread's registers.
    if (share * squares.values() > most_values)
      refuse("a panel does not fit the registers of {} subgroups", subgroups);
  }

  Squares squares;
  int panels;
  int subgroups;  ///< In a block.
  bool whole;     ///< Whether shared memory holds the whole matrix.
  int blocks;     ///< That should fit a multiprocessor.
  bool unrolled;  ///< Whether each panel has code of its own.
  int ahead;      ///< If not 0, a fetch also asks the cache for the panel so many further on.
  int share;      ///< A subgroup's squares of the first panel.

  /// Squares are dealt out in layers, of a stack for each subgroup.
  int layer() const { return subgroups * squares.stack(); }
  /// How far a subgroup's square lies below its first.
  int drop(int number) const {
    return number / squares.stack() * layer() + number % squares.stack();
  }
};

class CoreFactoriser {
 public:
  CoreFactoriser(Builder& builder, const Task& task, const CoreShape& shape)
      : k_(builder),
        s_(shape),
        q_(shape.squares),
        real_(codegen::scalar_of(task.dtype)),
        team_(builder, q_.lanes()),
        subgroup_(shape.subgroups > 1 ? team_.index() : builder.constant(Scalar::u32, 0)),
        frame_(builder, task, 1, 0),
        order_(frame_.order()),
        panels_((order_ + (q_.side() - 1)) / q_.side()),
        shelf_((shape.whole ? Shelf::whole : Shelf::folded)(builder, q_, real_, shape.panels,
                                                            team_.lane())),
        corner_(builder, task, q_, team_, order_),
        next_(shape.share * q_.values(), builder.constant(real_, 0)) {}

  void run() {
    k_.await_predecessor();
    if (s_.whole) {
      copy_in();
    } else {
      fetch(k_.constant(Scalar::u32, 0), s_.share);
    }
    if (s_.unrolled) {
      for (int i = 0; i < s_.panels; ++i)
        k_.when(i < panels_, [&] { factor_panel(k_.constant(Scalar::u32, i)); });
    } else {
      k_.repeat(0, panels_, 1, [&](const Value& panel) { factor_panel(panel); });
    }
    if (s_.whole) copy_out();
    k_.when(equal(k_.thread_index(), 0), [&] {
      const Value sound = corner_.sound_pivots();
      frame_.report(select(sound < order_, sound + 1, 0).to(Scalar::i32));
    });
  }

 private:
  void factor_panel(const Value& panel) {
    const FieldArray rest(next_.size(), k_.constant(Scalar::f64, 0));
    k_.stage("Update");
    with_share(panel, [&](int count) {
      take(rest, panel, count);
      update(rest, panel, count);
    });

    k_.stage("Factor the diagonal square");
    k_.when(equal(subgroup_, 0), [&] { factor_corner(rest, panel); });
    if (!s_.whole) store_left_of_corner(panel);
    k_.barrier();

    k_.stage("Solve");
    with_share(panel, [&](int count) {
      corner_.receive();
      for (int top = 0; top < count; top += q_.stack()) solve(rest, panel, top);
    });
    k_.barrier();
  }

  /// The row of squares that has a subgroup's square `number` of a panel.
  Value row_of(const Value& panel, int number) const {
    return panel + subgroup_ * q_.stack() + s_.drop(number);
  }

  /// Calls `body` with the number of a subgroup's squares, in whole stacks. Each number has code of
  /// its own, which spares its instructions a condition.
  void with_share(const Value& panel, const std::function<void(int)>& body) {
    for (int count = q_.stack(); count <= s_.share; count += q_.stack()) {
      k_.when((row_of(panel, count - q_.stack()) < panels_) & (row_of(panel, count) >= panels_),
              [&] { body(count); });
    }
  }

  /// Squares past the matrix's end repeat its last, and are never stored.
  Tile rows_of(const Value& panel, int count) const {
    return tiles::map(count, [&](std::size_t n) {
      const Value row = row_of(panel, static_cast<int>(n));
      return static_cast<int>(n) > count - q_.stack() ? min(row, panels_ - 1) : row;
    });
  }

  /// Sets `rest` to a subgroup's squares of A.
  void take(const FieldArray& rest, const Value& panel, int count) {
    if (s_.whole) {
      for (int next = 0; const Value& row : rows_of(panel, count)) {
        for (const Value& value : shelf_->load(row, panel)) rest[next++].set(value);
      }
      return;
    }
    for (int i = 0; i < count * q_.values(); ++i) rest[i].set(next_[i].get().to(Scalar::f64));
    fetch(panel + 1, count);
  }

  void update(const FieldArray& rest, const Value& panel, int count) {
    Tile rows = rows_of(panel, count);
    if (s_.subgroups > 1) rows.push_back(panel);
    shelf_->walk(rows, panel, [&](const std::vector<Tile>& squares) {
      const Tile& beside_corner = s_.subgroups > 1 ? squares.back() : squares.front();
      for (int v = 0; v < q_.values(); ++v) {
        const Tile x = tiles::map(count, [&](std::size_t n) { return squares[n][v]; });
        q_.add_product(k_, rest, x, -beside_corner[v]);
      }
    });
  }

  Tile squares_in(const FieldArray& rest, int first, int count) const {
    return tiles::map(count * q_.values(),
                      [&](auto i) { return rest[first * q_.values() + i].get(); });
  }

  void factor_corner(const FieldArray& rest, const Value& panel) {
    Tile square = corner_.factor(squares_in(rest, 0, 1), panel * q_.side());
    if (s_.whole) return shelf_->store(panel, panel, square);
    for (Value& value : square) value = value.to(real_);
    tiles::store(k_, places(frame_.l(), panel, 1), square);
  }

  void solve(const FieldArray& rest, const Value& panel, int top) {
    const Tile stack = corner_.solve(squares_in(rest, top, q_.stack()), panel * q_.side());
    for (int n = 0; n < q_.stack(); ++n) {
      const Value row = row_of(panel, top + n);
      const auto first = stack.begin() + n * q_.values();
      k_.when(top + n > 0 ? row < panels_ : subgroup_ > 0,
              [&] { shelf_->store(row, panel, Tile(first, first + q_.values())); });
    }
  }

  /// Where a thread's values of its first `count` squares of a panel lie in A or L.
  std::vector<tiles::Place> places(const View& matrix, const Value& panel, int count) const {
    const Value top = row_of(panel, 0) * q_.side() + q_.row(team_.lane());
    const Value left = panel * q_.side() + q_.column(team_.lane(), 0);
    Pointer at = matrix.row(top) + left;
    std::vector<tiles::Place> all;
    for (int n = 0; n < count; ++n) {
      const Value exists = top + s_.drop(n) * q_.side() < order_;
      for (int right = 0; right < q_.side(); right += q_.depth())
        all.push_back({at + right, n > 0 ? exists : exists & (left + right <= top)});
      at = at.advanced(matrix.ld, (s_.drop(n + 1) - s_.drop(n)) * q_.side());
    }
    return all;
  }

  void fetch(const Value& panel, int count) {
    const std::vector<tiles::Place> wanted = places(frame_.a(), panel, count);
    for (int next = 0; const Value& value : tiles::load(k_, wanted)) next_[next++] = value;
    if (s_.ahead == 0) return;

    // One thread of each row asks for that panel's last column.
    const int distance = (s_.ahead + 1) * q_.side() - 1;
    const Value is_first = equal(q_.column(team_.lane(), 0), 0);
    for (int n = 0; n < count; ++n) {
      const tiles::Place& near = wanted[n * q_.values()];
      k_.when(is_first & near.exists & (row_of(panel, n) > panel + s_.ahead),
              [&] { k_.prefetch(near.at + distance); });
    }
  }

  /// Where a column of the row of squares `i` lies in A or L.
  std::vector<tiles::Place> column_of(const View& matrix, const Value& i,
                                      const Value& column) const {
    const Value top = i * q_.side();
    Pointer at = matrix.row(top) + column;
    std::vector<tiles::Place> all;
    for (int row = 0; row < q_.side(); ++row, at = at + matrix.ld) {
      const Value exists = top + row < order_;
      all.push_back({at, s_.whole ? exists & (column <= top + row) : exists});
    }
    return all;
  }

  void store_column(const Value& i, const Value& column) {
    tiles::store(k_, column_of(frame_.l(), i, column), tiles::map(q_.side(), [&](std::size_t row) {
                   return shelf_->entry(i, static_cast<int>(row), column).load();
                 }));
  }

  /// The subgroups that would otherwise wait for the first do this.
  void store_left_of_corner(const Value& panel) {
    const int busy = s_.subgroups > 1 ? q_.lanes() : 0;
    k_.when(k_.thread_index() >= busy, [&] {
      k_.repeat(k_.thread_index() - busy, panel * q_.side(), k_.threads() - busy,
                [&](const Value& column) { store_column(panel, column); });
    });
  }

  /// Shares out the columns of each row of squares in the lower triangle.
  void for_columns(const std::function<void(const Value&, const Value&)>& body) {
    for (int i = 0; i < s_.panels; ++i) {
      for (int first = 0; first < (i + 1) * q_.side(); first += k_.threads()) {
        const Value column = k_.thread_index() + first;
        k_.when(column < (i + 1) * q_.side(), [&] { body(k_.constant(Scalar::u32, i), column); });
      }
    }
  }

  void copy_in() {
    k_.stage("Load");
    for_columns([&](const Value& i, const Value& column) {
      for (int row = 0; const tiles::Place& from : column_of(frame_.a(), i, column)) {
        const Pointer to = shelf_->entry(i, row++, column);
        k_.when(from.exists, [&] { k_.copy_async(to, from.at, 1); });
      }
    });
    k_.finish_copies();
  }

  void copy_out() {
    k_.stage("Store");
    for_columns([&](const Value& i, const Value& column) { store_column(i, column); });
  }

  Builder& k_;
  const CoreShape& s_;
  const Squares& q_;
  Scalar real_;
  codegen::Team team_;
  Value subgroup_;
  Frame frame_;
  Value order_;
  Value panels_;
  std::unique_ptr<Shelf> shelf_;
  Corner corner_;
  FieldArray next_;  ///< A subgroup's squares of the next panel of A.
};

class Cores final : public BatchedGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Task task = to_task(problem);
    const CoreShape shape(task, target, parameters);
    Builder k("kiln_cholesky_cores", shape.subgroups * shape.squares.lanes());
    if (shape.blocks > 0) k.fit_blocks_on_processor(shape.blocks);
    CoreFactoriser(k, task, shape).run();
    return candidate(k, task, target, 1);
  }
};

}  // namespace

std::unique_ptr<Generator> cores() { return std::make_unique<Cores>(); }

}  // namespace kiln::cholesky
