#include "ops/matmul/frame.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "codegen/print.hpp"
#include "fail.hpp"
#include "numeric.hpp"
#include "tiles/slab.hpp"

namespace kiln::matmul {
namespace {

View declare(Builder& builder, const Product& product, const std::vector<Value>& lengths,
             const std::string& name, Kind kind, int rows) {
  View view(builder, name, scalar_of(product.dtype), layout_of(kind), {rows});
  if (kind == Kind::packed) view.assume_no_gaps();
  view.add_axes(name, lengths);
  return view;
}

std::vector<View> declare_terms(Builder& builder, const Product& product,
                                const std::vector<Value>& lengths) {
  std::vector<View> terms;
  terms.reserve(product.term_columns.size());
  for (const int rows : product.term_columns) {
    terms.push_back(declare(builder, product, lengths, "b" + std::to_string(terms.size()),
                            product.layout.b, rows));
  }
  return terms;
}

void append_view(std::vector<Argument>& arguments, const Array& array, Kind kind) {
  const std::size_t last = array.strides.size() - 1;
  arguments.push_back(Argument::of(array.memory));
  if (kind != Kind::interleaved) arguments.push_back(Argument::of(array.strides[0]));
  if (!is_transposed(kind))
    arguments.push_back(Argument::of(last == 1 ? array.ld : array.strides[last]));
  for (std::size_t axis = 1; axis < last; ++axis)
    arguments.push_back(Argument::of(array.strides[axis]));
}

}  // namespace

Frame::Frame(Builder& builder, const Product& product, int multiple)
    : k_(&builder),
      product_(&product),
      n_(builder.parameter("n", Scalar::u32)),
      lengths_(declare_lengths(multiple)),
      b_(declare_terms(builder, product, lengths_)),
      c_(declare(builder, product, lengths_, "c", product.layout.c, product.rows())),
      alpha_(product.scalars > 0 ? builder.parameter("alpha", scalar_of(product.dtype))
                                 : product.alpha),
      beta_(product.scalars > 1 ? builder.parameter("beta", scalar_of(product.dtype))
                                : product.beta) {}

std::vector<Value> Frame::declare_lengths(int multiple) {
  std::vector<Value> lengths = tiles::map(product_->layout.batch_axes, [&](std::size_t axis) {
    return k_->parameter("length" + std::to_string(axis), Scalar::u32);
  });
  if (lengths.empty() || multiple == 1) return lengths;
  filled_ = lengths[0];
  lengths[0] = (lengths[0] + (multiple - 1)) / multiple * multiple;
  n_ = n_ / *filled_ * lengths[0];
  return lengths;
}

Frame Frame::at(const Value& column) const {
  Frame moved = *this;
  for (View& b : moved.b_) b = b.from(column);
  moved.c_ = c_.from(column);
  return moved;
}

void Frame::assume_near_rows() {
  for (View& b : b_) b.assume_near_points();
  c_.assume_near_points();
}

Value Frame::has(const Value& column) const {
  return filled_ ? (column < n_) & (column % lengths_[0] < *filled_) : column < n_;
}

Pointer Frame::b(int column) const {
  const auto [term, row] = product_->source_of(column);
  return b_[term][row];
}

View Frame::b_of_term(const Value& term) const {
  View chosen = b_[0];
  for (int t = 1; t < product_->terms(); ++t) chosen = select(equal(term, t), b_[t], chosen);
  return chosen;
}

void Frame::prefetch(const Target& target, int tile_columns, int passes, int megabytes) const {
  if (megabytes == 0) return;
  constexpr int line_bytes = 128;
  const int size = product_->element_bytes();
  const std::int64_t rows = product_->columns() + (reads_c() ? product_->rows() : 0);
  const std::int64_t limit = (megabytes << 20) / std::max<std::int64_t>(rows * size, 1);

  k_->stage("Ask the cache for the tile, while the kernel ahead ends.");
  const Value first = k_->block_index() / passes * tile_columns;
  const Value thread = k_->block_index() % passes * k_->threads() + k_->thread_index();
  k_->when(first < limit, [&] {
    const tiles::Run tile{first, min(n_ - first, tile_columns), tile_columns};
    const auto ask_for = [&](const View& array) {
      tiles::prefetch(*k_, array, tile, array.points(), line_bytes / size, thread,
                      passes * k_->threads());
    };
    std::ranges::for_each(b_, ask_for);
    // A load in its place would race with the stores of other threads.
    if (target.has_prefetch()) k_->when(needs_c(), [&] { ask_for(c_); });
  });
}

Value Frame::needs_c() const {
  return product_->scalars > 1 ? not_equal(beta_, 0) : Value(reads_c());
}

Value Frame::load_c(const Pointer& at, int lanes) const {
  if (product_->scalars < 2) return at.load(lanes);
  return load_c(std::vector<Place>{{at}}, lanes).front();
}

Tile Frame::load_c(std::vector<Place> places, int lanes, Cache cache) const {
  if (product_->scalars > 1) {
    for (Place& place : places) place.exists = needs_c() & place.exists;
  }
  return tiles::load(*k_, places, lanes, cache);
}

Value Frame::times_beta(const Value& old_c) const {
  return product_->beta == 1 ? old_c : old_c * beta_;
}

Value Frame::result(const Value& sum, const std::optional<Value>& old_c) const {
  if (product_->scalars > 0) {
    const Value scaled = select(equal(alpha_, 0), 0, sum * alpha_);  // The sum may be a NaN.
    return old_c ? fma(*old_c, beta_, scaled) : scaled;
  }
  if (product_->alpha != 1) return old_c ? fma(sum, alpha_, times_beta(*old_c)) : sum * alpha_;
  return old_c ? fma(*old_c, beta_, sum) : sum;
}

Parameters frame_layout(const Product& product) {
  return {{"element_bytes", product.element_bytes()},
          {"b_layout", static_cast<int>(product.layout.b)},
          {"c_layout", static_cast<int>(product.layout.c)}};
}

std::int64_t columns_of(const Operands& operands) {
  const Axes& shape = operands.arrays.back().shape;
  return std::reduce(shape.begin(), shape.end() - 1, std::int64_t{1}, std::multiplies());
}

std::vector<Argument> frame_arguments(const Parameters& layout, const Operands& operands) {
  const Array& c = operands.arrays.back();
  std::vector<Argument> arguments{Argument::of(static_cast<std::uint32_t>(columns_of(operands)))};
  for (std::size_t axis = 0; axis + 2 < c.shape.size(); ++axis)
    arguments.push_back(Argument::of(static_cast<std::uint32_t>(c.shape[axis])));
  for (const Array& array : operands.arrays) {
    append_view(arguments, array,
                static_cast<Kind>(layout.at(&array == &c ? "c_layout" : "b_layout")));
  }
  for (const double scalar : operands.scalars) {
    arguments.push_back(layout.at("element_bytes") == 8 ? Argument::of(scalar)
                                                        : Argument::of(static_cast<float>(scalar)));
  }
  for (const Memory table : operands.tables) arguments.push_back(Argument::of(table));
  return arguments;
}

int read_columns(ParameterReader& reader) { return reader.power_of_two("columns", 1, 16); }

int read_fit(ParameterReader& reader) { return reader.get("fit", 0, 0, 32); }

int read_prefetch(ParameterReader& reader) { return reader.get("prefetch_mb", 0, 0, 64); }

int read_copy_lanes(ParameterReader& reader, const Product& product) {
  const bool is_packed = product.layout.b == Kind::packed || product.layout.c == Kind::packed;
  return reader.flag("aligned", true) && is_packed
             ? tiles::Slab::widest_bytes / product.element_bytes()
             : 1;
}

void check_columns(const Product& product, int columns) {
  if (columns > 1 && !product.is_interleaved())
    refuse("it moves {} columns at once, but they do not lie side by side", columns);
}

Candidate make_candidate(const Builder& builder, const Product& product, const Target& target,
                         int columns, int block_columns) {
  const int access_bytes = columns * product.element_bytes();
  if (access_bytes > target.max_vector_bytes) {
    refuse("it moves {} bytes at once, and the limit is {}", access_bytes, target.max_vector_bytes);
  }
  codegen::Source source = codegen::print(builder.kernel(), target);
  Parameters layout = frame_layout(product);
  layout.insert({{"threads", builder.threads()},
                 {"block_columns", block_columns},
                 {"shared_bytes", source.dynamic_shared_bytes}});
  return {.source = std::move(source.text),
          .entries = {builder.kernel().name},
          .alignment = access_bytes,
          .column_multiple = columns,
          .layout = std::move(layout)};
}

Target with_route(Target target, Route route) {
  target.has_async_copies = target.has_async_copies && route == Route::async;
  return target;
}

Binding TiledGenerator::bind(const Target& target, const Parameters& layout,
                             const Operands& operands) const {
  const std::int64_t tiles = ceil_div(columns_of(operands), layout.at("block_columns"));
  const std::int64_t passes = layout.contains("passes") ? layout.at("passes") : 1;
  return {.calls = {{.config = launch_config(target, layout, tiles * passes),
                     .arguments = frame_arguments(layout, operands)}}};
}

Binding bind_persistent(const Target& target, const Parameters& layout, const Operands& operands) {
  const std::int64_t tiles = ceil_div(columns_of(operands), layout.at("block_columns"));
  const std::int64_t blocks = std::min(tiles, target.processors * layout.at("residents"));
  KernelCall call{.config = launch_config(target, layout, blocks),
                  .arguments = frame_arguments(layout, operands)};
  call.arguments.push_back({Argument::Kind::workspace});
  return {{std::move(call)}, sizeof(std::uint32_t)};
}

}  // namespace kiln::matmul
