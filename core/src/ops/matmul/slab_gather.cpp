// Slab, gathering: for a sparse operator on arrays of (elements, nodes), however long a column is.
//
// A thread keeps a few rows of A in registers, as weights and places (gather_tables.hpp), and takes
// them through one column after another. Neighbouring threads have neighbouring rows, so they store
// C in whole lines, and a tile needs only a few columns.
//
// Blocks are persistent. All threads copy slabs of B and of the old C into a ring of stages, some
// tiles ahead. One barrier for each tile shows that its copies have landed, and that the stage
// before it has been read and can be filled again. It also keeps the loads of the old C ahead of
// the stores, which are other threads'.
#include <algorithm>
#include <numeric>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/frame.hpp"
#include "ops/matmul/gather_tables.hpp"
#include "tiles/slab.hpp"

namespace kiln::matmul {
namespace {

struct GatherShape {
  GatherLayout layout;
  int steps = 1;  ///< A team's columns in a tile.
  int stages = 2;
  int residents = 1;
  int lanes = 1;  ///< Of a wide copy.

  int tile_columns() const { return layout.teams * steps; }
};

class GatherKernel {
 public:
  GatherKernel(const Product& product, const GatherShape& shape)
      : product_(product),
        shape_(shape),
        real_(scalar_of(product.dtype)),
        k_("kiln_slab_gather", shape.layout.threads),
        frame_(k_, product),
        place_table_(k_.pointer_parameter("places", Scalar::u32)),
        weight_table_(k_.pointer_parameter("weights", real_)),
        counter_(k_.pointer_parameter("counter", Scalar::u32)),
        b_(k_.shared(real_, shape.stages * shape.tile_columns() * shape.layout.pitch)),
        c_(frame_.reads_c() ? k_.shared(real_, shape.stages * shape.tile_columns() * product.rows())
                            : b_),
        tickets_(k_.shared(Scalar::u32, shape.stages)),
        tiles_(k_.named("tiles", (frame_.n() + (shape.tile_columns() - 1)) / shape.tile_columns())),
        team_(k_.named("team", k_.thread_index() / shape.layout.team_size)),
        row_(k_.named("row", k_.thread_index() % shape.layout.team_size)) {}

  Candidate build(const Target& target) {
    const GatherTables tables = make_gather_tables(product_, shape_.layout);
    k_.fit_blocks_on_processor(shape_.residents);
    k_.keep_loops_rolled();
    k_.stage("Load the thread's rows of A.");
    for (std::size_t i = 0; i < tables.places.size(); i += k_.threads()) {
      places_.push_back((place_table_ + k_.thread_index() + i).load(1, Cache::constant));
      weights_.push_back((weight_table_ + k_.thread_index() + i).load(1, Cache::constant));
    }
    k_.await_predecessor();
    take_tiles();

    Candidate candidate = make_candidate(k_, product_, target, shape_.lanes, shape_.tile_columns());
    candidate.tables = {bytes_of(std::span(tables.places)), product_.table_of(tables.weights)};
    candidate.layout["residents"] = shape_.residents;
    return candidate;
  }

 private:
  /// A block's first tiles follow from its number, and it draws the others as a panel kernel does.
  /// The draw comes before a tile's work and its use after it, so that nobody waits for it.
  void take_tiles() {
    const int ahead = shape_.stages - 1;
    const auto given = [&](int nth) { return k_.block_index() + k_.block_count() * nth; };
    const Value is_first = equal(k_.thread_index(), 0);
    codegen::FieldArray queue(ahead, given);
    for (int stage = 0; stage < ahead; ++stage) fill(queue[stage], stage);
    k_.when(is_first, [&] { tickets_.store(given(ahead)); });

    Variable stage = k_.variable("stage", k_.constant(Scalar::u32, 0));
    k_.loop([&] {
      const Value tile = k_.named("tile", queue[0]);
      k_.break_if(tile >= tiles_);
      k_.wait_for_copies(ahead - 1);
      k_.barrier(frame_.reads_c() ? codegen::Space::global : codegen::Space::shared);
      const Value latest = (tickets_ + stage).load();
      const Variable drawn = k_.variable("drawn", k_.constant(Scalar::u32, 0));
      k_.when(is_first, [&] { drawn.set(counter_.atomic_add(1)); });
      fill(latest, select(equal(stage, 0), ahead, stage - 1));
      compute(tile, stage);

      stage = select(equal(stage, ahead), 0, stage + 1);
      for (int i = 0; i < ahead; ++i) queue[i] = i + 1 < ahead ? queue[i + 1].get() : latest;
      k_.when(is_first, [&] {
        (tickets_ + stage).store(drawn + k_.block_count() * shape_.stages);
        k_.when(equal(drawn, tiles_ - 1), [&] { counter_.atomic_add(0 - tiles_); });
      });
    });
  }

  Pointer b_stage(const Value& stage) const {
    return b_.advanced(stage, std::int64_t{shape_.tile_columns()} * shape_.layout.pitch);
  }
  Pointer c_stage(const Value& stage) const {
    return c_.advanced(stage, std::int64_t{shape_.tile_columns()} * product_.rows());
  }

  tiles::Slab slab_of(Kind kind, int rows, int pitch) const {
    const bool is_wide = kind == Kind::packed && (pitch == rows || rows % shape_.lanes == 0);
    return {shape_.tile_columns(), rows, pitch, is_wide ? shape_.lanes : 1};
  }

  void fill(const Value& tile, const Value& stage) {
    k_.stage("Start to fill a stage.");
    k_.when(tile < tiles_, [&] {
      const Value first = tile * shape_.tile_columns();
      const Value count = min(frame_.n() - first, shape_.tile_columns());
      for (int term = 0; term < product_.terms(); ++term) {
        slab_of(product_.layout.b, product_.term_columns[term], shape_.layout.pitch)
            .load(k_, b_stage(stage) + shape_.layout.term_starts[term], frame_.b_term(term), first,
                  count);
      }
      k_.when(frame_.needs_c(), [&] {
        slab_of(product_.layout.c, product_.rows(), product_.rows())
            .load(k_, c_stage(stage), frame_.c(), first, count);
      });
    });
    k_.commit_copies();
  }

  void compute(const Value& tile, const Value& stage) {
    k_.stage("Take each of the thread's rows through the team's columns.");
    const GatherLayout& layout = shape_.layout;
    const Value column = k_.named("column", tile * shape_.tile_columns() + team_);
    const Pointer slab = b_stage(stage).as(Scalar::u8);
    int first_row = 0;
    for (int entry = 0; const int width : layout.widths(product_)) {
      Tile sums(shape_.steps, k_.constant(real_, 0));
      for (const int end = entry + width; entry < end; ++entry) {
        const Pointer b = (slab + places_[entry]).as(real_);
        for (int step = 0; step < shape_.steps; ++step) {
          sums[step] =
              fma((b + step * layout.teams * layout.pitch).load(), weights_[entry], sums[step]);
        }
      }

      const Value row = row_ + first_row;
      const Value has_row = (team_ < layout.teams) & (row < product_.rows());
      const Value columns_left = select(has_row, frame_.n() - min(column, frame_.n()), 0);
      const Pointer old_c = c_stage(stage) + select(has_row, team_ * product_.rows() + row, 0);
      std::vector<Place> places;
      for (int step = 0, offset = 0; step < shape_.steps; ++step, offset += layout.teams) {
        places.push_back({frame_.c().of({column, offset}, row), columns_left > offset});
        std::optional<Value> old;
        if (frame_.reads_c()) old = frame_.load_c(old_c + offset * product_.rows());
        sums[step] = frame_.result(sums[step], old);
      }
      tiles::store(k_, places, sums);
      first_row += layout.team_size;
    }
  }

  const Product& product_;
  const GatherShape& shape_;
  Scalar real_;
  Builder k_;
  Frame frame_;
  Pointer place_table_, weight_table_, counter_;
  Pointer b_, c_;
  Pointer tickets_;  // By stage: the tile to start on while that stage is computed.
  Value tiles_, team_, row_;
  Tile places_, weights_;
};

GatherLayout gather_layout(const Product& product, int threads, int lanes) {
  constexpr int warp = 32;
  const int team_size = ceil_div(product.rows(), ceil_div(product.rows(), threads));
  const int teams = threads / team_size;
  GatherLayout layout{team_size, teams, round_up(teams * team_size, warp), 0, {}};
  for (const int rows : product.term_columns) {
    layout.term_starts.push_back(layout.pitch);
    layout.pitch += product.terms() == 1 ? rows : round_up(rows, lanes);
  }
  return layout;
}

class SlabGather final : public Generator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Product product = to_product(problem);
    ParameterReader reader(parameters);
    const int lanes = read_copy_lanes(reader, product);
    GatherShape shape{.layout = gather_layout(product, reader.get("threads", 384, 1, 1024), lanes),
                      .stages = reader.get("stages", 3, 2, 8),
                      .residents = reader.get("residents", 1, 1, 16),
                      .lanes = lanes};
    const int tile_bytes = 1024 * reader.get("tile_kb", 64, 1, 256);
    reader.finish();
    if (product.transposed() < 2) refuse("it is for columns whose entries lie side by side");
    if (product.nonzeros() == 0) refuse("the operator is zero");

    // An entry takes a register for its place and one or two for its weight. Each of a
    // multiprocessor's 4 schedulers has 512 for each thread of a warp, and gives them out in
    // eights.
    const std::vector<int> widths = shape.layout.widths(product);
    const int registers =
        24 + std::reduce(widths.begin(), widths.end()) * (1 + product.element_bytes() / 4);
    const int warps_each = ceil_div(shape.residents * shape.layout.threads, 4 * 32);
    const int limit = std::min(512 / warps_each / 8 * 8, 248);
    if (registers > limit)
      refuse("a thread needs about {} registers, and can have {}", registers, limit);

    // A tile's traffic is about `tile_bytes`, if its sums and its stages fit.
    const int value_bytes = shape.layout.teams * product.element_bytes();
    const int staged = shape.layout.pitch + (product.beta != 0 ? product.rows() : 0);
    const int steps = std::min(
        {tile_bytes / value_bytes / (product.rows() + product.columns()),
         (target.max_shared_bytes / shape.residents - 1024) / value_bytes / staged / shape.stages,
         (limit - registers) / 2, 16});
    const int multiple = lanes / std::gcd(lanes, shape.layout.teams);
    shape.steps = std::max(steps / multiple, 1) * multiple;
    return GatherKernel(product, shape).build(target);
  }

  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const override {
    return bind_persistent(target, layout, operands);
  }
};

}  // namespace

std::unique_ptr<Generator> slab_gather() { return std::make_unique<SlabGather>(); }

}  // namespace kiln::matmul
