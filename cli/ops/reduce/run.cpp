
#include <concepts>
#include <type_traits>

#include "fail.hpp"
#include "harness/devices.hpp"
#include "numeric.hpp"
#include "ops/operands.hpp"
#include "ops/reduce/reduce.hpp"

namespace kiln::cli::reduce {
namespace {

void check_usage(const RunOptions& options) {
  const Reduction op = options.reduce.op;
  if (std::ssize(options.files) != input_count(op)) {
    reject("--op {} takes {}, not {}", name_of(op), input_count(op) == 1 ? "one file" : "two files",
           options.files.size());
  }
  if (op != Reduction::error_norm) {
    if (options.atol || options.rtol) reject("--atol and --rtol are only for --op error-norm");
  } else if (options.atol.value_or(0) == 0 && options.rtol.value_or(0) == 0) {
    reject("--op error-norm needs a positive --atol or --rtol");
  }
}

template <Element T>
std::vector<HostMatrix<T>> read_inputs(const std::vector<std::string>& files) {
  std::vector<HostMatrix<T>> inputs;
  inputs.push_back(narrow<T>(read_matrix(files[0]), files[0]));
  if (files.size() > 1) {
    const std::string role = "a matrix to pair with " + files[0];
    inputs.push_back(
        narrow<T>(read_operand(files[1], role, inputs[0].rows, inputs[0].columns), files[1]));
  }
  return inputs;
}

/// All that a reduction's kernels need. More padding would multiply the memory of short rows.
constexpr std::int64_t row_alignment = 16;

template <Element T>
Matrix upload_rows(const Device& device, const Stream& stream, const HostMatrix<T>& host) {
  const std::int64_t ld = round_up(host.columns, row_alignment / sizeof(T));
  const Matrix matrix(device.allocate(host.rows * ld * sizeof(T)), dtype_of<T>, host.rows,
                      host.columns, ld);
  stream.upload<T>(matrix, host.values);
  return matrix;
}

template <Element T>
Answer reduce_files(const RunOptions& options, Placement placement) {
  using Sum = std::conditional_t<std::same_as<T, double>, double, float>;
  const std::vector<HostMatrix<T>> host = read_inputs<T>(options.files);
  Reduce problem = options.reduce;
  problem.rows = host.front().rows;
  problem.columns = host.front().columns;
  const std::int64_t count = problem.all ? 1 : problem.rows;
  const bool is_extreme = problem.op == Reduction::min || problem.op == Reduction::max;
  if (is_extreme && count > 0 && host.front().values.empty()) {
    reject("{} is {} x {}, and there is no {} of no values", options.files.front(), problem.rows,
           problem.columns, name_of(problem.op));
  }

  const Device device = open_device(placement.backend, problem.result_dtype());
  placement.plan.alignment = row_alignment;
  const ReducePlan plan = device.plan(problem, placement.plan);

  const Stream stream = device.create_stream();
  std::vector<Matrix> inputs;
  inputs.reserve(host.size());
  for (const HostMatrix<T>& input : host) inputs.push_back(upload_rows(device, stream, input));
  const Matrix result = device.allocate(dtype_of<Sum>, 1, count);
  std::vector<double> scalars;
  if (problem.op == Reduction::error_norm) {
    scalars = {options.atol.value_or(0), options.rtol.value_or(0)};
  }

  const Launch launch = plan.bind(inputs, result, scalars);
  stream.launch(launch);
  return HostMatrix<Sum>{count, 1, stream.download<Sum>(result)};
}

}  // namespace

Answer compute(const RunOptions& options, const Placement& placement) {
  check_usage(options);
  const DType dtype = options.reduce.dtype;
  if (dtype == DType::f16) return reduce_files<Float16>(options, placement);
  if (dtype == DType::bf16) return reduce_files<BFloat16>(options, placement);
  if (dtype == DType::f32) return reduce_files<float>(options, placement);
  return reduce_files<double>(options, placement);
}

}  // namespace kiln::cli::reduce
