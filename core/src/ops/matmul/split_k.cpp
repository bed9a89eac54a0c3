// Split k: the rows of B are dealt out among a block's teams, which keep their share in registers.
//
// The rows of C are done in batches. Every team computes its partial sums for the batch; a row's
// owner keeps its own, and the others put theirs in shared memory. After a barrier the owner adds
// them up in a fixed order and stores the row. Batches alternate between two halves of shared
// memory, so that the same barrier also keeps a half from being overwritten while it is read.
#include <algorithm>

#include "numeric.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/unrolled.hpp"

namespace kiln::matmul {
namespace {

class SplitKKernel {
 public:
  SplitKKernel(const Product& product, const Target& target, const UnrolledShape& shape, int batch)
      : product_(product),
        shape_(shape),
        kernel_("kiln_split_k", product, target, shape),
        order_(cluster(product, product.rows()).front()),
        batch_(std::min(batch, product.rows())),
        partials_(
            kernel_.shared_rows((batch_ < product.rows() ? 2 : 1) * batch_ * (shape.parts - 1))),
        position_(product.columns()) {
    for (int i = 0; const int column : order_.columns) position_[column] = i++;
  }

  Candidate build() {
    for (int first = 0; first < product_.rows(); first += batch_) {
      do_batch(first, std::min(first + batch_, product_.rows()));
    }
    return kernel_.candidate();
  }

 private:
  // Rows of both B and C are dealt out in turn, by their place in the clustered order.
  int part_of(int column) const { return position_[column] % shape_.parts; }
  int slot_of(int column) const { return position_[column] / shape_.parts; }
  int owner_of(int index) const { return index % batch_ % shape_.parts; }
  int own_slot_of(int index) const { return index % batch_ / shape_.parts; }

  Pointer partial(int index, int part) const {
    const int other = part < owner_of(index) ? part : part - 1;
    return partials_ + (index % (2 * batch_) * (shape_.parts - 1) + other) * shape_.tile_columns();
  }

  bool contributes(int part, int row) const {
    return std::ranges::any_of(product_.columns_of(row), [&](int c) { return part_of(c) == part; });
  }

  std::vector<Variable> variables(int count) {
    std::vector<Variable> made;
    made.reserve(count);
    for (int i = 0; i < count; ++i) made.emplace_back(kernel_.zero());
    return made;
  }

  /// Adds registers for the rows of B that the rows before `end` need, and for `early_b` more.
  void extend_b(int end) {
    const auto needed = std::ssize(product_.columns_used_by(std::span(order_.rows).first(end)));
    const auto slots = std::min(ceil_div(needed, shape_.parts) + shape_.early_b,
                                ceil_div(std::ssize(order_.columns), shape_.parts));
    while (std::ssize(b_) < slots) b_.emplace_back(kernel_.zero());
  }

  void load_b(int part, std::size_t first_slot) {
    for (std::size_t slot = first_slot; slot < b_.size(); ++slot) {
      const std::size_t position = slot * shape_.parts + part;
      if (position >= order_.columns.size()) return;
      b_[slot].set(kernel_.load_b(order_.columns[position]));
    }
  }

  std::optional<Value> partial_sum(int part, int row) const {
    std::optional<Value> sum;
    for (const int column : product_.columns_of(row)) {
      if (part_of(column) != part) continue;
      sum = tiles::contract(sum, product_.at(row, column), b_[slot_of(column)].get());
    }
    return sum;
  }

  /// Emits `body(index)` for the batch's rows that `part` owns, for threads within n.
  void for_own_rows(int part, int first, int end, const std::function<void(int)>& body) {
    kernel_.builder().when(kernel_.active(), [&] {
      for (int index = first + part; index < end; index += shape_.parts) body(index);
    });
  }

  void do_batch(int first, int end) {
    const Frame& frame = kernel_.frame();
    const bool early_c = frame.reads_c() && shape_.early_c > 0;
    const int rows_each = ceil_div(end - first, shape_.parts);
    const std::vector<Variable> own_sums = variables(rows_each);
    const std::vector<Variable> old_c = variables(early_c ? rows_each : 0);
    const std::size_t loaded = b_.size();
    extend_b(end);

    kernel_.builder().stage("Contract each team's rows of B into partial sums.");
    kernel_.for_each_part([&](int part) {
      load_b(part, loaded);
      if (early_c) {
        for_own_rows(part, first, end, [&](int index) {
          old_c[own_slot_of(index)].set(kernel_.load_c(order_.rows[index]));
        });
      }
      for (int index = first; index < end; ++index) {
        const std::optional<Value> sum = partial_sum(part, order_.rows[index]);
        if (sum && owner_of(index) == part) own_sums[own_slot_of(index)].set(*sum);
        if (sum && owner_of(index) != part) partial(index, part).store(*sum);
      }
    });
    kernel_.builder().barrier();

    kernel_.builder().stage("Add up the partial sums, and store C.");
    kernel_.for_each_part([&](int part) {
      for_own_rows(part, first, end, [&](int index) {
        const int row = order_.rows[index];
        Value sum = own_sums[own_slot_of(index)].get();
        for (int other = 0; other < shape_.parts; ++other) {
          if (other == part || !contributes(other, row)) continue;
          sum = sum + partial(index, other).load(shape_.columns);
        }
        std::optional<Value> old;
        if (frame.reads_c()) old = early_c ? old_c[own_slot_of(index)].get() : kernel_.load_c(row);
        kernel_.store_c(row, frame.result(sum, old));
      });
    });
  }

  const Product& product_;
  UnrolledShape shape_;
  UnrolledKernel kernel_;
  Group order_;
  int batch_;
  Pointer partials_;
  std::vector<int> position_;  // Of each column in the order.
  std::vector<Variable> b_;    // Each team's rows of B, by slot.
};

class SplitK final : public TiledGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    ParameterReader reader(parameters);
    UnrolledShape shape(reader, UnrolledShape::Teams::together);
    shape.parts = reader.get("parts", 2, 2, 32);
    const int batch = reader.get("batch", 16, 1, 4096);
    reader.finish();
    const Product product = to_product(problem);
    refuse_transposed(product, target);
    return SplitKKernel(product, target, shape, batch).build();
  }
};

}  // namespace

std::unique_ptr<Generator> split_k() { return std::make_unique<SplitK>(); }

}  // namespace kiln::matmul
