// The direct panel kernel, for a launch too short to fill a ring. tiling.hpp defines its terms.
//
// A warp multiplies one strip of B by one group, straight from global memory into registers. There
// is no shared memory and no barrier, so its block can start beside the kernel ahead, and load its
// first part of A while it waits. Every group is padded to as many chunks as the longest, so all
// warps run the same short code.
#include <algorithm>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/matmul/panel/accumulators.hpp"
#include "ops/matmul/panel/schedule.hpp"

namespace kiln::matmul::panel {
namespace {

constexpr int max_warp_fragments = 512;  // Each is an instruction of its own.
constexpr int max_fragments = 4096;      // 1 MB, which a launch reads for every strip.

int chunks_in(const Layout& layout) {
  std::size_t columns = 0;
  for (const Group& group : layout.groups) columns = std::max(columns, group.columns.size());
  return ceil_div(static_cast<int>(columns), chunk_columns);
}

Layout lay_out(const Product& product, const Target& target, int most_panels, int warps) {
  Layout layout{Geometry(target), {}};
  Tiling& t = layout.tiling;
  const int all_panels = ceil_div(product.rows(), layout.geometry.panel_rows);
  t.panels = ceil_div(all_panels, ceil_div(all_panels, most_panels));
  layout.groups = cluster(product, t.panels * layout.geometry.panel_rows);
  const auto groups = static_cast<int>(layout.groups.size());
  t.passes = ceil_div(groups, warps);
  t.row_warps = ceil_div(groups, t.passes);
  t.teams = warps / t.row_warps;
  layout.groups.resize(static_cast<std::size_t>(t.passes) * t.row_warps);

  const int fragments = chunks_in(layout) * t.panels;
  if (fragments > max_warp_fragments || fragments * std::ssize(layout.groups) > max_fragments ||
      product.rows() > Schedule::no_row)
    refuse("the operator is too large to read for every strip");
  return layout;
}

/// Group by group: its rows of C, the term and row of B for each column of each chunk, and each
/// chunk's fragments. Padding has zeros, and reads a row that A uses: any other could hold NaN.
std::vector<Bytes> make_tables(const Product& product, const Layout& layout) {
  const int chunks = chunks_in(layout);
  Bytes rows;
  Bytes sources;
  Bytes fragments;
  for (const Group& group : layout.groups) {
    append_rows(rows, layout, group);
    for (int first = 0; first < chunks * chunk_columns; first += chunk_columns) {
      Chunk chunk;
      for (int i = first; int& column : chunk) {
        column = i < std::ssize(group.columns) ? group.columns[i++] : vacant;
        const int padding = group.columns.empty() ? product.entry_columns[0] : group.columns[0];
        append(sources, product.source_of(column != vacant ? column : padding));
      }
      for (const double value : fragments_of(product, layout, group, chunk))
        append(fragments, value);
    }
  }
  return {std::move(rows), std::move(sources), std::move(fragments)};
}

class DirectKernel {
 public:
  DirectKernel(Builder& builder, const Product& product, const Layout& layout)
      : k_(builder),
        product_(product),
        layout_(layout),
        g_(layout.geometry),
        t_(layout.tiling),
        chunks_(chunks_in(layout)),
        frame_(k_, product),
        lane_(k_.named("lane", k_.thread_index() % g_.warp_size)),
        group_(k_.named("group", k_.block_index() % t_.passes * t_.row_warps +
                                     k_.thread_index() / g_.warp_size % t_.row_warps)),
        rows_(table("rows", Scalar::u16, t_.panels * g_.panel_rows)),
        sources_(table("sources", Scalar::u32, 2 * chunks_ * chunk_columns)),
        fragments_(table("fragments", Scalar::f64, chunks_ * t_.panels * g_.warp_size)) {}

  int unit_columns() const { return unit_bytes / product_.element_bytes(); }
  int tile_columns() const { return t_.teams * g_.units * unit_columns(); }

  /// Loads run `early` chunks ahead of their use.
  void write(const Target& target, int early, int prefetch_mb) {
    k_.stage("Load the first chunks of A.");
    std::vector<Tile> a;
    Tile sources;
    const auto load_a_to = [&](int end) {
      for (auto chunk = static_cast<int>(a.size()); chunk < std::min(end, chunks_); ++chunk) {
        sources.push_back(load_source(chunk));
        a.push_back(load_fragments(chunk));
      }
    };
    load_a_to(early);
    // Its branch keeps ptxas from moving those loads below the wait.
    frame_.prefetch(target, tile_columns(), t_.passes, prefetch_mb);
    k_.await_predecessor();

    const Output output{.frame = &frame_,
                        .rows = rows_ + tiles::start_of(g_.core.d.column, lane_),
                        .column = k_.named("column", column_of(g_.core.d)),
                        .columns = unit_columns(),
                        .hint = Cache::normal,
                        .rows_cache = Cache::constant};
    Accumulators sums(k_, product_, layout_);
    if (frame_.reads_c()) sums.load_c(output);

    k_.stage("Contract the strip with the group's rows of A.");
    const Frame mine = frame_.at(min(column_of(g_.core.a), frame_.n() - unit_columns()));
    Tile b;
    for (int chunk = 0; chunk < chunks_; ++chunk) {
      load_a_to(chunk + early);
      for (const Value& source : std::span(sources).subspan(b.size()))
        b.push_back(mine.b_of_term(source.lane(0))[source.lane(1)].load(unit_columns()));
      const Value unit = k_.named("b", b[chunk].to(Scalar::f64));
      for (int panel = 0; panel < t_.panels; ++panel)
        sums.multiply(0, panel, 0, unit, a[chunk][panel]);
    }
    k_.stage("Store the group's part of C.");
    sums.store(output);
  }

 private:
  /// The group's part of a table.
  Pointer table(const char* name, Scalar scalar, int each) {
    return k_.pointer_parameter(name, scalar).advanced(group_, each);
  }

  /// Where the thread's unit of an operand of the matrix core starts.
  Value column_of(const Fragment& operand) const {
    const Value team = k_.thread_index() / (g_.warp_size * t_.row_warps);
    return k_.block_index() / t_.passes * tile_columns() +
           (team * g_.units + tiles::start_of(operand.row, lane_)) * unit_columns();
  }

  Value load_source(int chunk) const {
    const Pointer mine = sources_.advanced(tiles::start_of(g_.core.a.column, lane_), 2);
    return (mine + 2 * chunk * chunk_columns).load(2, Cache::constant);
  }

  Tile load_fragments(int chunk) const {
    const Pointer first = fragments_ + lane_ + chunk * t_.panels * g_.warp_size;
    return tiles::map(t_.panels, [&](std::size_t panel) {
      return k_.named("a", (first + panel * g_.warp_size).load(1, Cache::constant));
    });
  }

  Builder& k_;
  const Product& product_;
  const Layout& layout_;
  const Geometry& g_;
  const Tiling& t_;
  int chunks_;
  Frame frame_;
  Value lane_;
  Value group_;
  Pointer rows_;
  Pointer sources_;
  Pointer fragments_;
};

class Direct final : public TiledGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    ParameterReader reader(parameters);
    const int panels = reader.get("panels", 4, 1, 16);
    const int warps = reader.get("warps", 4, 1, 16);
    const int early = reader.get("early", 8, 1, 64);
    const int prefetch_mb = read_prefetch(reader);
    reader.finish();

    const Product product = to_product(problem);
    if (!product.is_interleaved()) refuse("it takes columns that lie side by side");
    if (product.nonzeros() == 0) refuse("the operator is zero");
    const Layout layout = lay_out(product, target, panels, warps);
    Builder k("kiln_panel_direct", layout.consumers());
    DirectKernel kernel(k, product, layout);
    kernel.write(target, early, prefetch_mb);

    Candidate candidate =
        make_candidate(k, product, target, kernel.unit_columns(), kernel.tile_columns());
    candidate.layout["passes"] = layout.tiling.passes;
    candidate.tables = make_tables(product, layout);
    return candidate;
  }
};

}  // namespace
}  // namespace kiln::matmul::panel

std::unique_ptr<kiln::Generator> kiln::matmul::panel_direct() {
  return std::make_unique<panel::Direct>();
}
