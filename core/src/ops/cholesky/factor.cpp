// A left-looking factorisation. The team holds a panel's rows, from the diagonal down, in register
// tiles. It takes off what the earlier panels contribute, and then eliminates a column at a time.
//
// Each column reaches the other threads through shared memory, not by shuffles: one load there
// broadcasts 16 bytes, where a shuffle moves 4.
#include "ops/cholesky/factor.hpp"

#include "numeric.hpp"

namespace kiln::cholesky {
namespace {

/// Panels that run the same code, since a thread has equally many rows of each.
struct Phase {
  int first;
  int end;
  int rows;
};

std::vector<Phase> phases_of(const Tiling& t) {
  std::vector<Phase> phases;
  for (int column = 0; column < t.order; column += t.width) {
    // A team of several warps sheds those instead.
    const int rows = t.one_warp() ? ceil_div(t.order - column, t.lanes) : t.rows;
    if (phases.empty() || phases.back().rows != rows) phases.push_back({column, column, rows});
    phases.back().end += t.width;
  }
  return phases;
}

class PanelFactoriser {
 public:
  PanelFactoriser(const Workbench& bench, const Phase& phase, const Value& corner, Pivots& pivots)
      : bench_(bench),
        k_(bench.builder()),
        t_(bench.tiling()),
        pivots_(pivots),
        phase_(phase),
        corner_(corner),
        remaining_(t_.order - corner),
        diagonal_(bench.row(corner)) {
    const Value in_strip = bench.lane() % t_.strip();
    const Value first = (bench.lane() - in_strip) * t_.rows + in_strip;
    for (int i = 0; i < phase.rows; ++i) {
      const Value depth = first + i * t_.strip();
      // What is known to lie above the diagonal needs no register.
      const int length = std::min({t_.width, t_.order, (i + 1) * t_.lanes});
      rows_.push_back({depth, bench.row(min(corner + depth, t_.order - 1)),
                       codegen::FieldArray(t_.one_warp() ? length : columns(), bench.zero())});
    }
  }

  void run() {
    const Workbench::Window window{corner_, corner_, phase_.first};
    if (phase_.end > t_.width) {
      sum_earlier_panels();
    } else {
      bench_.fetch(bench_.frame().a(), window);
    }
    take_rows();
    bench_.sync();

    publish(0);
    for (int j = 0; j < columns(); ++j) {
      bench_.sync();
      // The branch also keeps a compiler from putting off FMAs until their columns spill.
      k_.when(takes_part(j), [&] {
        eliminate(j);
        if (j + 1 < columns()) publish(j + 1);
      });
    }

    bench_.sync();
    return_rows();
    bench_.sync();
    bench_.store(window);
  }

 private:
  struct Row {
    Value depth;  ///< Below the panel's first row.
    Pointer home;
    codegen::FieldArray fields;
  };

  int columns() const { return std::min(t_.width, t_.order - phase_.first); }

  /// Not after a failure, nor with no rows left, nor for a column that the last panel lacks.
  Value takes_part(int column) const {
    Value condition = pivots_.sound();
    // Nothing can have failed yet, but the first column needs its branch as the others do.
    if (column == 0 && t_.one_panel()) condition = condition & bench_.frame().exists();
    if (!t_.one_warp()) condition = condition & (rows_[0].depth < remaining_);
    if (phase_.end - t_.width + column >= t_.order) condition = condition & (remaining_ > column);
    return condition;
  }

  /// The previous panel still lies on the workbench. While each is used, the next is on its way
  /// from L, and last of all this panel from A.
  void sum_earlier_panels() {
    const Frame& frame = bench_.frame();
    k_.repeat(0, max(corner_, 1), t_.width, [&](const Value& column) {
      const Value is_last = column + t_.width >= corner_;
      const Value from_a = frame.a().first.address();
      const View source{Pointer(select(is_last, from_a, frame.l().first.address())),
                        select(is_last, frame.a().ld, frame.l().ld)};
      const Workbench::Window next{corner_, select(is_last, corner_, column), phase_.first};

      std::vector<Value> share;
      if (t_.prefetch) share = bench_.load(source, next);
      k_.when(takes_part(0), [&] { add_products(); });
      if (!t_.prefetch) share = bench_.load(source, next);
      bench_.sync();
      bench_.put(share, next);
      bench_.sync();
    });
  }

  /// Multiplies the thread's rows on the workbench by the transpose of the diagonal block's.
  void add_products() {
    k_.repeat(0, min(corner_, t_.width), t_.vector, [&](const Value& first) {
      std::vector<Value> own;
      own.reserve(rows_.size());
      for (const Row& row : rows_) own.push_back((row.home + first).load(t_.vector));
      const Pointer others = diagonal_ + first;
      for (int j = 0; j < columns(); ++j) {
        const Value other = (others + j * t_.pitch()).load(t_.vector);
        for (std::size_t i = 0; i < rows_.size(); ++i) {
          codegen::FieldArray& sums = rows_[i].fields;
          for (int lane = 0; lane < t_.vector && j < sums.size(); ++lane) {
            const Value left = own[i].lane(lane);
            const Value right = other.lane(lane);
            sums[j] = fma(left, right, sums[j]);
          }
        }
      }
    });
  }

  void take_rows() {
    for (Row& row : rows_) {
      for_elements(row.home, t_.vector, 0, row.fields.size(), [&](int j, const Value& given) {
        row.fields[j] = phase_.end > t_.width ? given - row.fields[j] : given;
      });
    }
  }

  /// Column `j` of the diagonal block, not yet scaled, goes to row `j` of it on the workbench. With
  /// a place for each column, one barrier a step is enough.
  void publish(int j) {
    for (int i = 0; i < std::ssize(rows_) && i * t_.strip() < t_.width; ++i) {
      const Row& row = rows_[i];
      if (j >= row.fields.size()) continue;
      const auto store = [&] { (diagonal_ + row.depth + j * t_.pitch()).store(row.fields[j]); };
      t_.one_warp() && t_.lanes <= t_.width ? store() : k_.when(row.depth < t_.width, store);
    }
  }

  void eliminate(int j) {
    std::vector<std::pair<Row*, Value>> multipliers;
    for_elements(diagonal_ + j * t_.pitch(), t_.vector, j, columns(),
                 [&](int c, const Value& entry) {
                   if (c > j) {
                     for (auto& [row, multiplier] : multipliers) {
                       if (c < row->fields.size())
                         row->fields[c] = fma(multiplier, entry, row->fields[c]);
                     }
                     return;
                   }
                   const Value scale = rsqrt(pivots_.next(corner_ + j, entry));
                   for (Row& row : rows_) {
                     if (j >= row.fields.size()) continue;
                     row.fields[j] *= scale;
                     multipliers.emplace_back(&row, -(row.fields[j] * scale));
                   }
                 });
  }

  /// The diagonal gets a true square root of its pivot, which is still where it was published.
  void return_rows() {
    for (int i = 0; i < std::ssize(rows_); ++i) {
      const Row& row = rows_[i];
      k_.when(row.depth < remaining_, [&] {
        std::vector<Value> values;
        values.reserve(row.fields.size());
        for (int j = 0; j < row.fields.size(); ++j) values.push_back(row.fields[j]);
        if (i * t_.strip() >= t_.width) return store_elements(k_, row.home, t_.vector, values);

        const Pointer on_diagonal = row.home + min(row.depth, t_.width - 1);
        const Value pivot = on_diagonal.load();
        store_elements(k_, row.home, t_.vector, values);
        k_.when(row.depth < t_.width, [&] { on_diagonal.store(sqrt(pivots_.clamped(pivot))); });
      });
    }
  }

  const Workbench& bench_;
  Builder& k_;
  const Tiling& t_;
  Pivots& pivots_;
  Phase phase_;
  Value corner_;  ///< The panel's first row and column.
  Value remaining_;
  Pointer diagonal_;
  std::vector<Row> rows_;
};

}  // namespace

void factor(const Workbench& bench, const std::function<void(const Value&)>& after_panel) {
  Builder& k = bench.builder();
  const Tiling& t = bench.tiling();
  Pivots pivots(k, bench.task());
  for (const Phase& phase : phases_of(t)) {
    const auto factor_panel = [&](const Value& corner) {
      PanelFactoriser(bench, phase, corner, pivots).run();
      after_panel(corner);
    };
    if (phase.end - phase.first == t.width) {
      factor_panel(k.constant(Scalar::u32, phase.first));
    } else {
      k.repeat(phase.first, phase.end, t.width, factor_panel);
    }
  }
  bench.report(pivots.status());
}

}  // namespace kiln::cholesky
