// A product on a CPU. Vectors run across columns, and a block goes through its columns tile by
// tile.
//
// A tile of B is packed into the core's cache, where it is aligned and contiguous whatever its
// strides were. Each step then keeps a strip of a few rows of C in registers, and adds to it the
// rows of B that they use. A is in tables, so a kernel compiles quickly at any size.
//
// No hardware prefetcher follows hundreds of rows. So each step also packs its share of the next
// tile, and prefetches what later steps will pack and store: memory is busy while the core
// computes.
#include <fmt/format.h>

#include <algorithm>

#include "codegen/print.hpp"
#include "cpu/kernels/families.hpp"
#include "cpu/kernels/packing.hpp"
#include "numeric.hpp"
#include "ops/matmul/frame.hpp"

namespace kiln::cpu {
namespace {

using codegen::Builder;
using codegen::Cache;
using codegen::FieldArray;
using codegen::Pointer;
using codegen::Scalar;
using codegen::Value;

class PackedKernel {
 public:
  PackedKernel(const matmul::Product& product, const Packing& packing)
      : p_(packing),
        layout_(product.layout),
        real_(codegen::scalar_of(product.dtype)),
        k_("kiln_packed", 1),
        frame_(k_, product),
        records_(k_.pointer_parameter("groups", Scalar::u32)),
        places_(k_.pointer_parameter("places", Scalar::u32)),
        weights_(k_.pointer_parameter("weights", real_)),
        sources_(k_.pointer_parameter("sources", Scalar::u32)),
        block_columns_(k_.parameter("block_columns", Scalar::u32)),
        streams_(not_equal(k_.parameter("streams", Scalar::u32), 0)),
        tiles_(k_.shared(real_, 2 * tile_size())),
        edge_(k_.shared(real_, p_.rows * p_.strip_columns())) {}

  const ir::Kernel& record() {
    k_.keep_loops_rolled();
    const int width = p_.tile_columns();
    const Value first = k_.named("first", k_.block_index() * block_columns_);
    const Value end = k_.named("end", min(first + block_columns_, frame_.n()));
    codegen::Variable front = k_.variable("front", k_.constant(Scalar::u32, 0));
    k_.repeat(first, end, width, [&](const Value& column) {
      const Tile tile{column, min(end - column, width), tiles_ + front};
      front = tile_size() - front;
      const Tile next{column + width, width, tiles_ + front};
      k_.when(equal(column, first) | (tile.columns < width), [&] { pack(tile); });
      compute(tile, next, column + 2 * width <= end);
    });
    return k_.kernel();
  }

 private:
  struct Tile {
    Value first;
    Value columns;
    Pointer packed;  ///< As [strip][slot][column].
  };

  int tile_size() const { return p_.slots() * p_.tile_columns(); }

  Pointer strip_of(const Tile& tile, const Value& offset) const {
    return tile.packed.advanced(offset, p_.slots());
  }

  /// A slot beyond the last is one of a later tile.
  Pointer row_of_b(const Value& slot, const Value& column) const {
    const Pointer source = sources_.advanced(slot, 3);
    return frame_.b_of_term(source.load())
        .of({column}, (source + 1).load())
        .advanced((source + 2).load(), p_.tile_columns());
  }

  Pointer row_of_c(const Pointer& record, const Value& r, const Value& column) const {
    return frame_.c().of({column}, (record + Packing::words + r).load());
  }

  /// Whether a whole strip from this column on lies in one matrix of the batch.
  Value is_unbroken(const Value& column) const {
    if (layout_.batch_axes == 0) return true;
    return column % frame_.matrix_columns() + p_.strip_columns() <= frame_.matrix_columns();
  }

  void copy_values(const Pointer& to, const Value& slot, const Value& column, const Value& count) {
    k_.repeat(0, count, 1,
              [&](const Value& j) { (to + j).store(row_of_b(slot, column + j).load()); });
  }

  void copy_strip(const Pointer& to, const Value& slot, const Value& column) {
    k_.when(is_unbroken(column), [&] {
      const Pointer source = sources_.advanced(slot, 3);
      const tiles::View b = frame_.b_of_term(source.load()).from(column);
      const Value row = (source + 1).load();
      for (int j = 0; j < p_.strip_columns(); j += p_.lanes) {
        const auto one = [&](std::size_t i) {
          return b.of({0, j + static_cast<int>(i)}, row).load();
        };
        (to + j).store(layout_.b == matmul::Kind::interleaved
                           ? b.of({0, j}, row).load(p_.lanes)
                           : builder::pack(tiles::map(p_.lanes, one)));
      }
    });
    if (layout_.batch_axes > 0)
      k_.when(!is_unbroken(column), [&] { copy_values(to, slot, column, p_.strip_columns()); });
  }

  /// From its end. Of a strip that is not aligned, the one before it has asked for the first line.
  void prefetch_strip(const Pointer& strip) {
    const int line = cache_line_bytes / ir::size_of(real_);
    for (int j = (p_.strip_columns() - 1) % line; j < p_.strip_columns(); j += line)
      k_.prefetch(strip + j);
  }

  void pack(const Tile& tile) {
    k_.stage("Pack a tile that no steps have packed: the block's first, or a partial one.");
    const int strip = p_.strip_columns();
    k_.repeat(0, p_.slots(), 1, [&](const Value& slot) {
      k_.repeat(0, tile.columns, strip, [&](const Value& offset) {
        const Pointer to = strip_of(tile, offset).advanced(slot, strip);
        const Value count = tile.columns - offset;
        prefetch_strip(row_of_b(slot + p_.rows_ahead, tile.first + offset));
        k_.when(count >= strip, [&] { copy_strip(to, slot, tile.first + offset); });
        k_.when(count < strip, [&] {
          for (int j = 0; j < strip; j += p_.lanes) (to + j).store(k_.constant(real_, 0, p_.lanes));
          copy_values(to, slot, tile.first + offset, count);
        });
      });
    });
  }

  void compute(const Tile& tile, const Tile& next, const Value& packs_next) {
    const auto groups = static_cast<int>(p_.groups.size());
    k_.repeat(0, groups, 1, [&](const Value& group) {
      const Pointer record = records_.advanced(group, p_.record_words());
      const Value first_slot = group * p_.slots() / groups;
      const Value end_slot = select(packs_next, (group + 1) * p_.slots() / groups, 0);
      k_.repeat(0, tile.columns, p_.strip_columns(), [&](const Value& offset) {
        k_.stage("Pack this step's share of the next tile.");
        k_.repeat(first_slot, end_slot, 1, [&](const Value& slot) {
          prefetch_strip(row_of_b(slot + p_.rows_ahead, next.first + offset));
          copy_strip(strip_of(next, offset).advanced(slot, p_.strip_columns()), slot,
                     next.first + offset);
        });
        k_.when(!streams_, [&] { prefetch_c(record, tile.first + offset); });
        const FieldArray sums = multiply(record, strip_of(tile, offset));
        store(record, sums, tile.first + offset, tile.columns - offset);
      });
    });
  }

  void prefetch_c(const Pointer& record, const Value& column) {
    const Pointer later = record + p_.groups_ahead * p_.record_words();
    const Value there = column + (later + Packing::tiles_on).load() * p_.tile_columns();
    for (int r = 0; r < p_.rows; ++r) prefetch_strip(row_of_c(later, r, there));
  }

  FieldArray multiply(const Pointer& record, const Pointer& strip) {
    k_.stage("Add each row of B that the group uses to its sums.");
    FieldArray sums(p_.rows * p_.vectors, k_.constant(real_, 0, p_.lanes));
    const Value first = (record + Packing::first_entry).load().to(Scalar::u64);
    const Value end = (record + Packing::end_entry).load().to(Scalar::u64);
    k_.repeat(first, end, 1, [&](const Value& entry) {
      const Pointer row = strip + (places_ + entry).load();
      const tiles::Tile b = tiles::map(
          p_.vectors, [&](std::size_t v) { return (row + v * p_.lanes).load(p_.lanes); });
      for (int r = 0; r < p_.rows; ++r) {
        const Value weight = (weights_.advanced(entry, p_.rows) + r).load();
        for (int v = 0; v < p_.vectors; ++v) {
          codegen::Variable& sum = sums[r * p_.vectors + v];
          sum = fma(weight, b[v], sum);
        }
      }
    });
    return sums;
  }

  void update(const Pointer& c, const Value& sum, Cache cache) const {
    const auto old = frame_.reads_c() ? std::optional(frame_.load_c(c, sum.lanes())) : std::nullopt;
    c.store(frame_.result(sum, old), cache);
  }

  void store(const Pointer& record, const FieldArray& sums, const Value& column,
             const Value& columns) {
    k_.stage("Store the sums. A partial strip goes through memory, and then value by value.");
    const Value rows = (record + Packing::row_count).load();
    const auto fewest = static_cast<int>(p_.groups.back().rows.size());
    const auto store_whole = [&](Cache cache) {
      for (int r = 0; r < p_.rows; ++r) {
        k_.when(r < fewest ? Value(true) : rows > r, [&] {
          const Pointer c = row_of_c(record, r, column);
          for (int v = 0; v < p_.vectors; ++v)
            update(c + v * p_.lanes, sums[r * p_.vectors + v], cache);
        });
      }
    };
    const bool has_vectors = layout_.c == matmul::Kind::interleaved;
    const Value is_whole = (columns >= p_.strip_columns()) & is_unbroken(column) & has_vectors;
    k_.when(is_whole, [&] {
      if (!has_vectors) return;
      if (p_.streaming == 0) return store_whole(Cache::normal);
      k_.when(streams_, [&] { store_whole(Cache::streaming); });
      k_.when(!streams_, [&] { store_whole(Cache::normal); });
    });
    k_.when(!is_whole, [&] {
      for (int i = 0; i < sums.size(); ++i) (edge_ + i * p_.lanes).store(sums[i]);
      k_.repeat(0, rows, 1, [&](const Value& r) {
        k_.repeat(0, min(columns, p_.strip_columns()), 1, [&](const Value& j) {
          update(row_of_c(record, r, column + j),
                 (edge_.advanced(r, p_.strip_columns()) + j).load(), Cache::normal);
        });
      });
    });
  }

  const Packing& p_;
  ProductLayout layout_;
  Scalar real_;
  Builder k_;
  matmul::Frame frame_;
  Pointer records_, places_, weights_, sources_;
  Value block_columns_, streams_;
  Pointer tiles_, edge_;
};

class PackedProduct final : public Generator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const matmul::Product product = matmul::to_product(problem);
    const Packing packing(product, target, parameters);
    PackedKernel kernel(product, packing);
    codegen::Source source = codegen::print(kernel.record(), target);
    Candidate candidate{
        .source = std::move(source.text),
        .entries = {"kiln_packed"},
        .tables = packing.tables(product),
        .alignment = product.element_bytes(),
        .layout = {{"threads", 1},
                   {"shared_bytes", source.dynamic_shared_bytes},
                   {"column_bytes", product.bytes_per_column()},
                   {"tile_columns", packing.tile_columns()},
                   {"streaming", packing.streaming},
                   {"has_matrices", product.layout == ProductLayout() ? 1 : 0}},
        .notes = fmt::format("Registers hold {} rows of {} vectors, and a tile has {} columns.\n",
                             packing.rows, packing.vectors, packing.tile_columns())};
    candidate.layout.merge(matmul::frame_layout(product));
    return candidate;
  }

  /// Where all of C's rows meet cache lines at the same column, a call of its own takes the columns
  /// ahead of that one. The rest is then aligned, and can be streamed.
  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const override {
    if (layout.at("has_matrices") == 0)
      return {.calls = {call(target, layout, operands, 0, operands.arrays.back().shape[0], false)}};
    const std::int64_t size = layout.at("element_bytes");
    const Array& c = operands.arrays.back();
    const std::int64_t bytes = c.columns * layout.at("column_bytes");
    const std::uintptr_t address =
        reinterpret_cast<std::uintptr_t>(c.memory.handle) + c.memory.offset;
    const auto to_line = static_cast<std::int64_t>(-address % cache_line_bytes) / size;
    const bool is_wanted = layout.at("streaming") == 2 || bytes > target.last_cache_bytes;
    const bool aligns = c.ld * size % cache_line_bytes == 0 && to_line < c.columns &&
                        (is_wanted || c.columns > 16 * layout.at("tile_columns"));
    const std::int64_t head = aligns ? to_line : 0;

    Binding binding;
    if (head > 0) binding.calls.push_back(call(target, layout, operands, 0, head, false));
    binding.calls.push_back(call(target, layout, operands, head, c.columns - head,
                                 aligns && is_wanted && layout.at("streaming") > 0));
    return binding;
  }

 private:
  static KernelCall call(const Target& target, const Parameters& layout, Operands operands,
                         std::int64_t first, std::int64_t n, bool streams) {
    for (Array& array : operands.arrays) {
      array.memory.offset += first * layout.at("element_bytes");
      array.shape[0] = n;
    }
    const std::int64_t columns = matmul::columns_of(operands);
    // Nothing hides a block's first tile, so blocks are only as many as keep the threads even. One
    // that moves less than this is done before another thread has woken.
    constexpr std::int64_t least_bytes = 128 << 10;
    constexpr std::int64_t blocks_for_each_thread = 16;
    const std::int64_t block_columns =
        round_up(std::max(ceil_div(columns, blocks_for_each_thread * target.processors),
                          ceil_div(least_bytes, layout.at("column_bytes"))),
                 layout.at("tile_columns"));
    std::vector<Argument> arguments = matmul::frame_arguments(layout, operands);
    arguments.push_back(Argument::of(static_cast<std::uint32_t>(block_columns)));
    arguments.push_back(Argument::of(std::uint32_t{streams}));
    return {.config = launch_config(target, layout, ceil_div(columns, block_columns)),
            .arguments = std::move(arguments)};
  }
};

}  // namespace

std::unique_ptr<Generator> packed_product() { return std::make_unique<PackedProduct>(); }

}  // namespace kiln::cpu
