// Looped: the operator is data (looped_tables.hpp), so the code is short whatever its size.
//
// A block computes one pass for one tile of columns, and a tile's passes are neighbouring blocks,
// which find B in the cache. A thread keeps its panel's sums in registers, for `vectors` accesses
// of `columns` each. For every slab the teams together load its rows of B and its coefficients
// into shared memory, since a large operator does not stay in L1. One barrier ends the loading and
// another the reading. With `slab = 0` they read both directly, and there is no barrier.
#include <algorithm>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/frame.hpp"
#include "ops/matmul/looped_tables.hpp"

namespace kiln::matmul {
namespace {

struct LoopedShape {
  int lanes;
  int columns;
  int vectors;
  int fit;  ///< Blocks that must fit a multiprocessor; 0 for any.
  LoopedLayout layout;

  int threads() const { return layout.teams * lanes; }
  int tile_columns() const { return lanes * columns * vectors; }
};

class LoopedKernel {
 public:
  LoopedKernel(const Product& product, const Target& target, const LoopedShape& shape)
      : product_(product),
        target_(target),
        shape_(shape),
        tables_(make_looped_tables(product, shape.layout)),
        k_("kiln_looped", shape.threads()),
        frame_(k_, product),
        first_slab_(table("first_slab", tables_.first_slab)),
        slab_sources_(table("slab_sources", tables_.slab_sources)),
        first_entry_(table("first_entry", tables_.first_entry)),
        entry_rows_(table("entry_rows", tables_.entry_rows)),
        c_rows_(table("c_rows", tables_.c_rows)),
        entry_values_(value_table()),
        team_(k_.thread_index() / shape.lanes),
        offset_(k_.thread_index() % shape.lanes * shape.columns) {}

  Candidate build() {
    k_.fit_blocks_on_processor(shape_.fit);
    k_.await_predecessor();
    const Value pass = k_.block_index() % tables_.passes();
    const Value first_column =
        k_.block_index() / tables_.passes() * shape_.tile_columns() + offset_;
    for (int v = 0; v < shape_.vectors; ++v) {
      const Value column = first_column + v * vector_stride();
      active_.push_back(column < frame_.n());
      columns_.push_back(min(column, frame_.n() - shape_.columns));  // Past n, read the last ones.
    }
    for (int i = 0; i < shape_.layout.panel_rows * shape_.vectors; ++i) {
      sums_.emplace_back(k_.constant(element(), 0, shape_.columns));
    }
    if (tables_.slab_rows > 0) {
      tile_ = k_.shared(element(), tables_.slab_rows * shape_.tile_columns()) + offset_;
      tile_values_ = k_.shared(element(), staged_values());
    }

    const Pointer slabs = first_slab_ + pass;
    k_.repeat(read(slabs), read(slabs + 1), 1, [&](const Value& slab) { multiply_slab(slab); });
    store(c_rows_.advanced(pass * shape_.layout.teams + team_, shape_.layout.panel_rows));

    Candidate candidate =
        make_candidate(k_, product_, target_, shape_.columns, shape_.tile_columns());
    candidate.tables = std::move(uploads_);
    candidate.layout["passes"] = tables_.passes();
    return candidate;
  }

 private:
  Scalar element() const { return scalar_of(product_.dtype); }
  int vector_stride() const { return shape_.lanes * shape_.columns; }
  int values_at_once() const {
    return std::min(shape_.layout.panel_rows, 16 / product_.element_bytes());
  }
  /// Enough for any slab, in equal shares for the threads.
  int staged_values() const {
    return round_up(tables_.most_slab_entries * shape_.layout.panel_rows,
                    shape_.threads() * values_at_once());
  }
  const Variable& sum(int row, int vector) const { return sums_[row * shape_.vectors + vector]; }
  static Value read(const Pointer& table, int lanes = 1) {
    return table.load(lanes, Cache::constant);
  }

  Pointer table(const char* name, const std::vector<std::uint32_t>& values) {
    uploads_.push_back(bytes_of(std::span(values)));
    return k_.pointer_parameter(name, Scalar::u32);
  }

  Pointer value_table() {
    std::vector<double> values = tables_.entry_values;
    if (tables_.slab_rows > 0)
      values.resize(values.size() + staged_values());  // For the last slab.
    uploads_.push_back(product_.table_of(values));
    return k_.pointer_parameter("entry_values", element());
  }

  /// The place in a row of B for each of the thread's vectors.
  std::vector<Pointer> b_row(const Value& source) const {
    constexpr int shift = LoopedTables::term_shift;
    const bool is_sum = product_.terms() > 1;
    const View b = is_sum ? frame_.b_of_term(source >> shift) : frame_.b_term(0);
    const Value row = is_sum ? source & ((1 << shift) - 1) : source;
    std::vector<Pointer> places;
    places.reserve(columns_.size());
    for (const Value& column : columns_) places.push_back(b.of({column}, row));
    return places;
  }

  void stage(const Value& slab, const Value& first_entry) {
    const Pointer sources = slab_sources_.advanced(slab, tables_.slab_rows) + team_;
    const Pointer rows = tile_->advanced(team_, shape_.tile_columns());
    k_.stage("Load the slab's rows of B, and its coefficients, into shared memory.");
    for (int row = 0; row < tables_.slab_rows; row += shape_.layout.teams) {
      const std::vector<Pointer> from = b_row(read(sources + row));
      for (int v = 0; v < shape_.vectors; ++v) {
        k_.copy_async(rows + (row * shape_.tile_columns() + v * vector_stride()), from[v],
                      shape_.columns);
      }
    }

    const Value mine = k_.thread_index() * values_at_once();
    const Pointer from = entry_values_.advanced(first_entry, shape_.layout.panel_rows) + mine;
    const Pointer to = *tile_values_ + mine;
    for (int i = 0; i < staged_values(); i += shape_.threads() * values_at_once())
      k_.copy_async(to + i, from + i, values_at_once());
    k_.finish_copies();
  }

  void multiply_slab(const Value& slab) {
    const int unroll = shape_.layout.unroll;
    const Pointer lists = first_entry_.advanced(slab, shape_.layout.teams);
    const Value first = read(lists + team_);
    const Value end = read(lists + team_ + 1);
    // The entries' rows are read one step ahead, since the loads of B wait for them.
    const Variable next_rows(read(entry_rows_ + first, unroll));
    const Value first_staged = tile_ ? read(lists) : 0;
    if (tile_) stage(slab, first_staged);

    k_.stage("Contract the team's entries of A with the slab.");
    const Pointer values = tile_values_.value_or(entry_values_);
    k_.repeat(first, end, unroll, [&](const Value& entry) {
      const Value rows = next_rows.get();
      next_rows.set(read(entry_rows_ + entry + unroll, unroll));
      multiply(rows, values.advanced(entry - first_staged, shape_.layout.panel_rows));
    });
    if (tile_) k_.barrier();
  }

  /// One access for each of the thread's vectors, from an entry's row of B.
  std::vector<Value> load_b(const Value& entry_row) const {
    const std::vector<Pointer> direct = tile_ ? std::vector<Pointer>() : b_row(entry_row);
    std::vector<Value> b;
    for (int v = 0; v < shape_.vectors; ++v) {
      const Pointer from =
          tile_ ? tile_->advanced(entry_row, shape_.tile_columns()) + v * vector_stride()
                : direct[v];
      b.push_back(from.load(shape_.columns, Cache::read_only));
    }
    return b;
  }

  void multiply(const Value& entry_rows, const Pointer& values) {
    const int rows = shape_.layout.panel_rows;
    const int at_once = values_at_once();
    for (int entry = 0; entry < shape_.layout.unroll; ++entry) {
      const std::vector<Value> b = load_b(entry_rows.lane(entry));
      for (int row = 0; row < rows; row += at_once) {
        const Value a = read(values + (entry * rows + row), at_once);
        for (int i = 0; i < at_once; ++i) {
          for (int v = 0; v < shape_.vectors; ++v) {
            sum(row + i, v).set(fma(b[v], a.lane(i), sum(row + i, v).get()));
          }
        }
      }
    }
  }

  /// Reads all of the panel's C before it writes any, so that the loads overlap.
  void store(const Pointer& c_rows) {
    k_.stage("Store the team's rows of C.");
    std::vector<Place> places;
    for (int i = 0; i < shape_.layout.panel_rows; ++i) {
      const Value row = read(c_rows + i);
      for (int v = 0; v < shape_.vectors; ++v) {
        places.push_back(
            {frame_.c().of({columns_[v]}, row), active_[v] & not_equal(row, LoopedTables::no_row)});
      }
    }
    const Tile old_c = frame_.reads_c() ? frame_.load_c(places, shape_.columns) : Tile();
    tiles::store(k_, places, tiles::map(places.size(), [&](std::size_t i) {
                   return frame_.result(sums_[i],
                                        old_c.empty() ? std::nullopt : std::optional(old_c[i]));
                 }));
  }

  const Product& product_;
  const Target& target_;
  LoopedShape shape_;
  LoopedTables tables_;
  std::vector<Bytes> uploads_;

  Builder k_;
  Frame frame_;
  Pointer first_slab_, slab_sources_, first_entry_, entry_rows_, c_rows_, entry_values_;
  Value team_;
  Value offset_;
  std::optional<Pointer> tile_, tile_values_;
  std::vector<Value> active_;   // By vector.
  std::vector<Value> columns_;  // By vector.
  std::vector<Variable> sums_;
};

/// The rows of the longest slab that fits shared memory, however dense it is.
int rows_that_fit(const LoopedShape& shape, const Product& product, const Target& target) {
  const int value_bytes = shape.layout.teams * shape.layout.panel_rows * product.element_bytes();
  const int padding = (shape.layout.unroll - 1) * value_bytes + 16 * shape.threads();
  return (target.max_shared_bytes - padding) /
         (shape.tile_columns() * product.element_bytes() + value_bytes);
}

class Looped final : public TiledGenerator {
 public:
  explicit Looped(Route route) : route_(route) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    ParameterReader reader(parameters);
    LoopedShape shape{.lanes = reader.get("lanes", 32, 1, 1024),
                      .columns = read_columns(reader),
                      .vectors = reader.get("vectors", 1, 1, 8),
                      .fit = read_fit(reader),
                      .layout = {.teams = reader.get("teams", 8, 1, 32),
                                 .panel_rows = reader.power_of_two("rows", 8, 32),
                                 .max_slab_rows = reader.get("slab", 64, 0, 1024),
                                 .unroll = reader.power_of_two("unroll", 4, 4)}};
    reader.finish();

    const Product product = to_product(problem);
    check_columns(product, shape.columns);
    LoopedLayout& layout = shape.layout;
    const int panels = ceil_div(product.rows(), layout.panel_rows);
    layout.teams = ceil_div(panels, ceil_div(panels, layout.teams));  // Passes of equal size.
    if (layout.max_slab_rows > 0) {
      const int rows = std::min(layout.max_slab_rows, rows_that_fit(shape, product, target));
      layout.max_slab_rows = std::max(rows / layout.teams, 1) * layout.teams;
    }
    return LoopedKernel(product, with_route(target, route_), shape).build();
  }

 private:
  Route route_;
};

}  // namespace

std::unique_ptr<Generator> looped(Route route) { return std::make_unique<Looped>(route); }

}  // namespace kiln::matmul
