#include "ops/matmul/unrolled.hpp"

#include <algorithm>
#include <utility>

#include "fail.hpp"

namespace kiln::matmul {
namespace {

// Compilers take several seconds at this size, and the code outgrows the instruction caches well
// before it.
constexpr int max_unrolled_fmas = 32'768;
// A row's accesses to C cost a compiler far more than an FMA does.
constexpr int max_unrolled_rows = 1'280;

}  // namespace

UnrolledShape::UnrolledShape(ParameterReader& reader, Teams teams)
    : teams(teams),
      lanes(reader.get("lanes", teams == Teams::apart ? 128 : 32, 1, 1024)),
      columns(read_columns(reader)),
      early_b(reader.get("early_b", 16, 0, 4096)),
      early_c(reader.get("early_c", 8, 0, 4096)),
      residents(reader.get("residents", 0, 0, 32)),
      fit(read_fit(reader)),
      near_rows(reader.flag("near", false)),
      prefetch_mb(read_prefetch(reader)) {}

void refuse_transposed(const Product& product, const Target& target) {
  if (product.transposed() > 0 && target.subgroup_width > 0)
    refuse("a column's entries lie side by side, so each thread would touch another line");
}

Lookahead::Lookahead(const std::vector<int>& order, int distance, Load load)
    : order_(order), distance_(distance), load_(std::move(load)) {
  for (std::size_t i = 0; i < order.size(); ++i) position_[order[i]] = i;
}

Value Lookahead::operator()(int row) {
  const std::size_t position = position_.at(row);
  const std::size_t wanted = std::min(order_.size(), position + 1 + distance_);
  while (loaded_.size() < wanted) loaded_.push_back(load_(order_[loaded_.size()]));
  return loaded_[position];
}

UnrolledKernel::UnrolledKernel(std::string name, const Product& product, const Target& target,
                               const UnrolledShape& shape)
    : product_(product),
      target_(target),
      shape_(shape),
      builder_(std::move(name), shape.threads()),
      whole_(builder_, product),
      frame_(whole_),
      part_(shape.passes() > 1 ? builder_.block_index() % shape.parts
                               : builder_.thread_index() / shape.lanes),
      offset_(builder_.thread_index() % shape.lanes * shape.columns),
      active_(0) {
  check_columns(product, shape.columns);
  const int fmas_each = target.dialect.vector_arithmetic ? 1 : shape.columns;
  if (product.nonzeros() > max_unrolled_fmas / fmas_each) {
    refuse("it unrolls at most {} non-zeros, and the operator has {}",
           max_unrolled_fmas / fmas_each, product.nonzeros());
  }
  if (product.rows() > max_unrolled_rows) {
    refuse("it unrolls at most {} rows, and the operator has {}", max_unrolled_rows,
           product.rows());
  }
  whole_.prefetch(target, shape.tile_columns(), shape.passes(), shape.prefetch_mb);
  builder_.fit_blocks_on_processor(shape.fit);
  if (shape.near_rows) frame_.assume_near_rows();
  builder_.await_predecessor();
  const Value column = builder_.named(
      "column", builder_.block_index() / shape.passes() * shape.tile_columns() + offset_);
  active_ = column < frame_.n();
  frame_ = frame_.at(min(column, frame_.n() - shape.columns));
}

void UnrolledKernel::for_each_part(const std::function<void(int)>& body) {
  if (shape_.parts == 1) return body(0);
  for (int part = 0; part < shape_.parts; ++part) {
    builder_.stage(fmt::format("The work of team {}.", part));
    builder_.when(equal(part_, part), [&] { body(part); });
  }
}

Pointer UnrolledKernel::shared_rows(int rows) {
  const int count = std::max(rows, 1) * shape_.tile_columns();
  return builder_.shared(scalar_of(product_.dtype), count) + offset_;
}

Value UnrolledKernel::zero() {
  return builder_.constant(scalar_of(product_.dtype), 0, shape_.columns);
}

Pointer UnrolledKernel::prefetching(const Pointer& at) const {
  if (shape_.ahead > 0) Builder(builder_).prefetch(at + shape_.ahead / product_.element_bytes());
  return at;
}

Value UnrolledKernel::load_b(int column) const {
  return prefetching(frame_.b(column)).load(shape_.columns, Cache::read_only);
}

Value UnrolledKernel::load_c(int row) const { return frame_.load_c(c(row), shape_.columns); }

void UnrolledKernel::store_c(int row, const Value& value) const {
  if (shape_.streams_c) return c(row).store(value, Cache::streaming);
  prefetching(c(row)).store(value);
}

void UnrolledKernel::stream_c(const Group& group, const Lookahead::Load& load_b) {
  builder_.stage("Compute each row of C in turn, with loads running ahead.");
  Lookahead b(group.columns, shape_.early_b, load_b);
  Lookahead old_c(group.rows, shape_.early_c, [&](int row) { return load_c(row); });
  for (const int row : group.rows) {
    if (frame_.reads_c() && shape_.early_c > 0) old_c(row);
    const std::optional<Value> sum =
        tiles::contract({}, product_.columns_of(row), product_.values_of(row), std::ref(b));
    const auto old = frame_.reads_c() ? std::optional(old_c(row)) : std::nullopt;
    store_c(row, frame_.result(sum ? *sum : zero(), old));
  }
}

void UnrolledKernel::stream_b(const Group& group, const Lookahead::Load& load_b) {
  struct Sum {
    std::optional<Value> value;
    std::size_t terms_left = 0;
  };
  std::vector<Sum> sums(product_.rows());
  std::vector<std::vector<int>> users(product_.columns());
  for (const int row : group.rows) {
    sums[row].terms_left = product_.columns_of(row).size();
    for (const int column : product_.columns_of(row)) users[column].push_back(row);
  }

  builder_.stage("Add each row of B to its sums, and store those that are complete.");
  const bool early = shape_.early_c > 0 && frame_.can_start_from_c();
  Lookahead b(group.columns, shape_.early_b, load_b);
  Lookahead early_c(group.rows, shape_.early_c, [&](int row) { return load_c(row); });
  const auto finish = [&](int row) {
    const std::optional<Value>& sum = sums[row].value;
    std::optional<Value> old;
    if (frame_.reads_c() && !(early && sum)) old = early ? early_c(row) : load_c(row);
    store_c(row, frame_.result(sum ? *sum : zero(), old));
  };

  for (const int column : group.columns) {
    const Value b_row = b(column);
    for (const int row : users[column]) {
      Sum& sum = sums[row];
      if (early && !sum.value) sum.value = frame_.times_beta(early_c(row));
      sum.value = tiles::contract(sum.value, product_.at(row, column), b_row);
      if (--sum.terms_left == 0) finish(row);
    }
  }
  for (const int row : group.rows) {
    if (product_.columns_of(row).empty()) finish(row);
  }
}

Candidate UnrolledKernel::candidate(int widest) const {
  Candidate candidate = make_candidate(builder_, product_, target_,
                                       std::max(shape_.columns, widest), shape_.tile_columns());
  candidate.needs_near_rows = shape_.near_rows;
  candidate.layout["passes"] = shape_.passes();
  if (target_.has_unaligned_vectors && !shape_.streams_c)
    candidate.alignment = product_.element_bytes();
  if (shape_.residents > 0) limit_residents(candidate, target_, shape_.residents);
  return candidate;
}

}  // namespace kiln::matmul
