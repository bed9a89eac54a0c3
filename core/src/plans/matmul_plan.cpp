#include <algorithm>
#include <array>
#include <bit>
#include <boost/crc.hpp>

#include "fail.hpp"
#include "numeric.hpp"
#include "plans/generate.hpp"
#include "plans/matmul_problem.hpp"
#include "plans/matmul_scratch.hpp"
#include "runtime/arguments.hpp"
#include "runtime/layout.hpp"
#include "tuning/config.hpp"
#include "tuning/timer.hpp"

namespace kiln {

struct detail::MatmulPlanState {
  Device device;
  matmul::Product product;
  std::int64_t columns;
  std::int64_t alignment;
  Selection kernels;
};

namespace {

void check_columns(std::int64_t n) {
  if (n < 0 || n > Matmul::max_columns) {
    reject("n is {}, but must be from 0 to {}", n, Matmul::max_columns);
  }
}

/// Beyond the standard size the winner no longer changes, so tuning never needs more memory.
std::int64_t tuning_columns(const Device& device, const matmul::Product& product, std::int64_t n) {
  constexpr std::int64_t widest_vector = 16;
  return std::min(round_up(n, widest_vector), columns_for(product, standard_bytes(device)));
}

/// Of alpha it has only whether it is 0, so that a new time step needs no new tuning.
TuningKey tuning_key(const Matmul& matmul, std::int64_t columns, std::int64_t alignment) {
  // CRC-64/XZ. A collision could only cost speed, and SHA-1 would take a third of a cached plan.
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> hash;
  for (const Operator& a : matmul.a) {
    const std::array<std::int64_t, 3> shape{a.rows(), a.columns(), std::ssize(a.entries())};
    hash.process_bytes(shape.data(), sizeof shape);
    if (matmul.alpha != 0) hash.process_bytes(a.entries().data(), a.entries().size_bytes());
  }
  const double beta = matmul.beta;
  return {{"operator", fmt::format("{:016x}", hash.checksum())},
          {"dtype", std::string(name_of(matmul.dtype))},
          {"beta", beta == 0 || beta == 1 ? fmt::format("{}", std::abs(beta)) : "other"},
          {"alignment", std::to_string(alignment)},
          {"columns", std::to_string(std::bit_ceil(static_cast<std::uint64_t>(columns)))}};
}

void check_operands(const detail::MatmulPlanState& plan, std::span<const Matrix> b,
                    const Matrix& c) {
  const matmul::Product& product = plan.product;
  if (std::ssize(b) != product.terms()) {
    reject("the plan has {} operators, but was given {} B matrices", product.terms(), b.size());
  }
  check_columns(c.columns());
  const auto check = [&](const Matrix& matrix, const std::string& name, int rows) {
    check_device(*state_of(plan.device), *state_of(matrix.buffer())->allocation->device, name);
    check_dtype(product.dtype, matrix.dtype(), name);
    if (matrix.rows() != rows || matrix.columns() != c.columns()) {
      reject("{} is {} x {}, but must be {} x {}", name, matrix.rows(), matrix.columns(), rows,
             c.columns());
    }
  };
  check(c, "C", product.rows());
  for (int term = 0; term < product.terms(); ++term) {
    const std::string name = b.size() == 1 ? "B" : fmt::format("B{}", term + 1);
    check(b[term], name, product.term_columns[term]);
    if (overlap(b[term], c)) reject("{} overlaps C: a product cannot work in place", name);
  }
}

bool all_aligned(std::span<const Matrix> arrays, const Program& program) {
  return std::ranges::all_of(arrays,
                             [&](const Matrix& m) { return is_aligned(m, program.alignment()); });
}

/// How a launch divides its columns between the plan's two programs.
struct Split {
  std::int64_t columns;
  std::int64_t bulk;  ///< The chosen program's.
};

std::shared_ptr<detail::LaunchState> bind_split(const detail::MatmulPlanState& plan,
                                                std::span<const Matrix> arrays, Split split) {
  auto launch = std::make_shared<detail::LaunchState>(state_of(plan.device));
  const auto bind_columns = [&](const Program& program, std::int64_t first, std::int64_t count) {
    if (count == 0) return;
    std::vector<Matrix> slices;
    slices.reserve(arrays.size());
    for (const Matrix& array : arrays) slices.push_back(array.slice_columns(first, count));
    program.bind(slices, *launch);
  };
  const auto& [chosen, fallback, explanation] = plan.kernels;
  bind_columns(chosen, 0, split.bulk);
  if (fallback) bind_columns(*fallback, split.bulk, split.columns - split.bulk);
  return launch;
}

/// Asks the generator again rather than patch pointers, since a tensor map has an address in it.
std::shared_ptr<detail::LaunchState> rebind(const detail::MatmulPlanState& plan, Split split,
                                            KernelArguments operands) {
  if (std::ssize(operands) != plan.product.terms() + 1) {
    reject("the product has {} matrices, B and then C, but was given {}", plan.product.terms() + 1,
           operands.size());
  }
  const std::vector<Matrix> arrays = matrices_of(operands, "a product");
  check_operands(plan, std::span(arrays).first(arrays.size() - 1), arrays.back());
  if (arrays.back().columns() != split.columns) {
    reject("n is {}, but the launch was bound for {}: bind it again", arrays.back().columns(),
           split.columns);
  }
  if (split.bulk > 0 && !all_aligned(arrays, plan.kernels.chosen)) {
    reject("the launch was bound for rows aligned to {} bytes, and these are not: bind it again",
           plan.kernels.chosen.alignment());
  }
  return bind_split(plan, arrays, split);
}

}  // namespace

MatmulPlan Device::plan(const Matmul& matmul, const PlanOptions& options) const {
  matmul::Product product = make_product(matmul);
  check_columns(matmul.columns);
  check_arithmetic(*this, matmul.dtype);
  const std::int64_t alignment = alignment_class(options.alignment, matmul.dtype);
  const std::int64_t n =
      matmul.columns > 0 ? matmul.columns : columns_for(product, standard_bytes(*this));
  const std::int64_t tuning_n = tuning_columns(*this, product, n);

  const Job job{
      .problem = to_problem(product),
      .features = features(product, n, alignment),
      .last_resort = {"looped"},
      .key = [&] { return tuning_key(matmul, tuning_n, alignment); },
      .make_scratch =
          [&] {
            const std::int64_t affordable = columns_for(product, free_memory(*this) / 2);
            return std::make_unique<MatmulScratch>(*this, product, std::min(tuning_n, affordable),
                                                   alignment);
          },
  };
  Selection kernels = select_kernels(*this, job, options);
  return MatmulPlan(std::make_shared<detail::MatmulPlanState>(*this, std::move(product), n,
                                                              alignment, std::move(kernels)));
}

std::vector<GeneratedKernel> generate(const Matmul& matmul, const GenerateOptions& options) {
  const matmul::Product product = make_product(matmul);
  return generate_kernels(to_problem(product), features(product, any_value, any_value), options);
}

Launch MatmulPlan::bind(std::span<const Matrix> b, const Matrix& c) const {
  check_operands(*state_, b, c);
  std::vector<Matrix> arrays(b.begin(), b.end());
  arrays.push_back(c);

  // The fallback takes what the chosen kernel cannot: everything, or a last few columns.
  const Program& chosen = state_->kernels.chosen;
  const std::int64_t n = c.columns();
  const std::int64_t bulk = all_aligned(arrays, chosen) ? n - n % chosen.column_multiple() : 0;
  const Split split{n, bulk};
  const auto launch = bind_split(*state_, arrays, split);
  launch->rebinder = std::make_shared<detail::Rebinder>(
      [plan = state_, split](KernelArguments operands) { return rebind(*plan, split, operands); });
  return Launch(launch);
}

const Explanation& MatmulPlan::explain() const { return state_->kernels.explanation; }

Measurement MatmulPlan::measure() const {
  const auto& [device, product, n, alignment, kernels] = *state_;
  const std::scoped_lock lock(state_of(device)->quiet);
  MatmulScratch scratch(device, product, n, alignment);
  std::vector<Launch> rotation;
  for (const std::vector<Matrix>& set : scratch.sets()) {
    rotation.push_back(bind(std::span(set).first(set.size() - 1), set.back()));
  }
  return check_and_time(device, scratch, rotation, n, n * product.bytes_per_column());
}

}  // namespace kiln
