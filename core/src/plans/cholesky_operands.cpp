#include "plans/cholesky_operands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "fail.hpp"
#include "runtime/layout.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

/// A letter for each batch that the step takes.
std::string_view batch_names(const cholesky::Task& task) {
  if (!task.factors()) return "LBX";
  return task.solves() ? "ALBX" : "AL";
}

bool same_view(const MatrixBatch& a, const MatrixBatch& b) {
  return address_of(a.buffer()) == address_of(b.buffer()) && (a.ld() == b.ld() || a.rows() == 1) &&
         (a.stride() == b.stride() || a.count() == 1);
}

struct Role {
  std::string name;
  MatrixBatch batch;
  bool written;
};

void check_overlaps(const std::vector<Role>& roles) {
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const Role& later = roles[i];
    if (later.written && !are_apart(later.batch)) {
      reject(
          "the matrices of {} must lie one after another or side by side, but have a stride of {} "
          "and a leading dimension of {}",
          later.name, later.batch.stride(), later.batch.ld());
    }
    for (const Role& earlier : std::span(roles).first(i)) {
      if (!earlier.written && !later.written) continue;
      const std::string pair = earlier.name + later.name;
      const bool may_be_one = pair == "AL" || pair == "BX";
      if (may_be_one && same_view(earlier.batch, later.batch)) continue;
      if (overlap(earlier.batch, later.batch)) {
        reject("{} overlaps {}: {}", earlier.name, later.name,
               may_be_one ? "to work in place, pass the same view as both"
                          : "give each memory of its own");
      }
    }
  }
}

}  // namespace

void check_batch_size(std::int64_t count) {
  if (count < 0 || count > Cholesky::max_batch) {
    reject("the batch is {}, but must be from 0 to {}", count, Cholesky::max_batch);
  }
}

CholeskyOperands CholeskyOperands::from(const cholesky::Task& task, KernelArguments arguments) {
  const std::string_view names = batch_names(task);
  CholeskyOperands operands;
  for (const KernelArgument& argument : arguments) {
    if (argument.batch() != nullptr) operands.batches.push_back(*argument.batch());
  }
  if (!arguments.empty() && arguments.back().matrix() != nullptr)
    operands.status = *arguments.back().matrix();

  if (operands.batches.size() != names.size() || operands.status.has_value() != task.factors() ||
      arguments.size() != names.size() + (task.factors() ? 1 : 0)) {
    reject("the step '{}' takes the batches {}{}, but was given {} operands, {} of them batches",
           name_of(task.step), fmt::join(names, ", "),
           task.factors() ? " and a matrix for the status" : "", arguments.size(),
           operands.batches.size());
  }
  return operands;
}

void CholeskyOperands::check(const Device& device, const cholesky::Task& task) const {
  check_batch_size(count());
  const auto check_storage = [&](const auto& operand, DType dtype, const std::string& name) {
    check_device(*state_of(device), *state_of(operand.buffer())->allocation->device, name);
    check_dtype(dtype, operand.dtype(), name);
  };

  std::vector<Role> roles;
  for (const char letter : batch_names(task)) {
    const std::string name(1, letter);
    const MatrixBatch& batch = batches[roles.size()];
    check_storage(batch, task.dtype, name);
    const int columns = letter == 'A' || letter == 'L' ? task.order : task.right_hand_sides;
    if (batch.count() != count() || batch.rows() != task.order || batch.columns() != columns) {
      reject("{} is {} matrices of {} x {}, but must be {} of {} x {}", name, batch.count(),
             batch.rows(), batch.columns(), count(), task.order, columns);
    }
    roles.push_back({name, batch, letter == 'X' || (letter == 'L' && task.factors())});
  }
  if (status) {
    check_storage(*status, DType::i32, "the status");
    if (status->rows() != 1 || status->columns() != count()) {
      reject("the status is {} x {}, but must be 1 x {}", status->rows(), status->columns(),
             count());
    }
    roles.push_back({"the status", MatrixBatch(*status, 1, 1), true});
  }
  check_overlaps(roles);
}

std::vector<Matrix> CholeskyOperands::arrays() const {
  std::vector<Matrix> all;
  all.reserve(batches.size() + 1);
  for (const MatrixBatch& batch : batches)
    all.emplace_back(batch.buffer(), batch.dtype(), batch.rows(), batch.columns(), batch.ld());
  if (status) all.push_back(*status);
  return all;
}

std::vector<double> CholeskyOperands::scalars() const {
  std::vector<double> all{static_cast<double>(count())};
  for (const MatrixBatch& batch : batches) all.push_back(static_cast<double>(batch.stride()));
  return all;
}

}  // namespace kiln
