#include "ops/matmul/frame.hpp"

#include "codegen/print.hpp"
#include "fail.hpp"
#include "numeric.hpp"

namespace kiln::matmul {
namespace {

View declare(Builder& builder, const Product& product, const std::string& name, int rows) {
  return {builder, name, scalar_of(product.dtype), {Layout::Kind::interleaved}, {rows}};
}

std::vector<View> declare_terms(Builder& builder, const Product& product) {
  std::vector<View> terms;
  terms.reserve(product.term_columns.size());
  for (const int rows : product.term_columns)
    terms.push_back(declare(builder, product, "b" + std::to_string(terms.size()), rows));
  return terms;
}

}  // namespace

Frame::Frame(Builder& builder, const Product& product)
    : product_(&product),
      n_(builder.parameter("n", Scalar::u32)),
      b_(declare_terms(builder, product)),
      c_(declare(builder, product, "c", product.rows())) {}

Frame Frame::at(const Value& column) const {
  Frame moved = *this;
  for (View& b : moved.b_) b = b.from(column);
  moved.c_ = c_.from(column);
  return moved;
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

Value Frame::times_beta(const Value& old_c) const {
  return product_->beta == 1 ? old_c : old_c * product_->beta;
}

Value Frame::result(const Value& sum, const std::optional<Value>& old_c) const {
  if (product_->alpha != 1) {
    return old_c ? fma(sum, product_->alpha, times_beta(*old_c)) : sum * product_->alpha;
  }
  return old_c ? fma(*old_c, product_->beta, sum) : sum;
}

std::vector<Argument> frame_arguments(const Operands& operands) {
  std::vector<Argument> arguments{
      Argument::of(static_cast<std::uint32_t>(operands.arrays.back().columns))};
  for (const Array& array : operands.arrays) {
    arguments.push_back(Argument::of(array.memory));
    arguments.push_back(Argument::of(array.ld));
  }
  for (const Memory table : operands.tables) arguments.push_back(Argument::of(table));
  return arguments;
}

int read_columns(ParameterReader& reader) { return reader.power_of_two("columns", 1, 16); }

Candidate make_candidate(const Builder& builder, const Product& product, const Target& target,
                         int columns, int block_columns) {
  const int access_bytes = columns * product.element_bytes();
  if (access_bytes > target.max_vector_bytes) {
    refuse("it moves {} bytes at once, and the limit is {}", access_bytes, target.max_vector_bytes);
  }
  codegen::Source source = codegen::print(builder.kernel(), target);
  return {.source = std::move(source.text),
          .entries = {builder.kernel().name},
          .alignment = access_bytes,
          .column_multiple = columns,
          .layout = {{"threads", builder.threads()},
                     {"block_columns", block_columns},
                     {"shared_bytes", source.dynamic_shared_bytes}}};
}

Target with_route(Target target, Route route) {
  target.has_async_copies = target.has_async_copies && route == Route::async;
  return target;
}

Binding TiledGenerator::bind(const Target& target, const Parameters& layout,
                             const Operands& operands) const {
  const std::int64_t tiles = ceil_div(operands.arrays.back().columns, layout.at("block_columns"));
  const std::int64_t passes = layout.contains("passes") ? layout.at("passes") : 1;
  return {.calls = {{.config = launch_config(target, layout, tiles * passes),
                     .arguments = frame_arguments(operands)}}};
}

}  // namespace kiln::matmul
