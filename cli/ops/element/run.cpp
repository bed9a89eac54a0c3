
#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "fail.hpp"
#include "half.hpp"
#include "harness/devices.hpp"
#include "ops/element/array_files.hpp"
#include "ops/element/element.hpp"
#include "ops/element/graph.hpp"
#include "ops/operands.hpp"
#include "strides.hpp"

namespace kiln::cli::element {
namespace {

/// One of the function's arrays, which lies densely in C order on the host and on the device.
template <Element T>
struct Operand {
  const Port* port;
  std::string file;  ///< That says how many elements it has. Empty for a result with no index.
  std::optional<Restriction> restriction;
  HostMatrix<T> host;  ///< Empty for a result.

  std::int64_t elements() const { return restriction ? restriction->elements() : host.rows; }
  bool may_be_shared() const { return !restriction && host.rows == 1; }

  /// Of the array itself, or of its vectors.
  std::vector<std::int64_t> shape(std::int64_t count) const {
    if (!restriction) return with_first(count, port->shape);
    std::vector<std::int64_t> vectors = port->shape;
    vectors.back() = restriction->size();
    return vectors;
  }

  View view(const Buffer& buffer, std::int64_t count) const {
    const std::vector<std::int64_t> extents = shape(count);
    std::vector<std::int64_t> strides = strides_of(extents);
    if (may_be_shared() && count != 1) strides[0] = 0;
    const View dense(buffer, dtype_of<T>, extents, strides);
    return restriction ? (*restriction)(dense) : dense;
  }

  /// As a matrix file has it, with no values. One vector is a column.
  HostArray<T> result(std::int64_t count) const {
    const std::int64_t entries = kiln::element::entries_of(port->shape);
    if (!restriction) return {{count, entries}, shape(count)};
    const std::int64_t components = entries / port->shape.back();
    if (components == 1) return {{restriction->size(), 1}, shape(count)};
    return {{components, restriction->size()}, shape(count)};
  }
};

void check_usage(const SavedFunction& saved, const RunOptions& options, std::size_t outputs) {
  if (options.arrays.size() != saved.array_arguments()) {
    const auto arguments = std::span(saved.arrays).first(saved.array_arguments());
    reject("{} takes a file for each of its arrays ({}), but was given {}", options.spec.function,
           titles_of(arguments), options.arrays.size());
  }
  if (outputs != saved.results()) {
    reject("{} has {} result{}; give -o once for each", options.spec.function, saved.results(),
           saved.results() == 1 ? "" : "s");
  }
}

std::vector<double> scalars_of(std::span<const Port> ports, const RunOptions& options,
                               DType dtype) {
  std::vector<double> scalars;
  for (const std::optional<double>& value : assign(ports, options.scalars, "--scalar")) {
    const Port& port = ports[scalars.size()];
    if (!value) reject("the scalar {} has no value; give --scalar NAME=X", port.title());
    if (std::isinf(rounded_to(dtype, *value))) {
      reject("the scalar {} is {}, which is outside the range of {}; use --dtype f64", port.title(),
             *value, name_of(dtype));
    }
    scalars.push_back(*value);
  }
  return scalars;
}

template <Element T>
std::vector<Operand<T>> read_operands(const SavedFunction& saved, const RunOptions& options) {
  const auto indices = assign(saved.arrays, options.spec.indices, "--index");
  auto sizes = assign(saved.arrays, options.sizes, "--size");
  IndexFiles files(options.spec.atomic);
  std::vector<Operand<T>> operands;
  for (std::size_t i = 0; i < saved.arrays.size(); ++i) {
    const Port& port = saved.arrays[i];
    const bool is_argument = i < saved.array_arguments();
    if (sizes[i] && (is_argument || !indices[i]))
      reject("--size is only for a result with an --index, and {} is none", port.title());
    Operand<T> operand{&port};
    if (is_argument) {
      const std::string& file = operand.file = options.arrays[i];
      operand.host = narrow<T>((indices[i] ? read_vectors : read_elements)(file, port), file);
      sizes[i] = operand.host.columns;
    }
    if (indices[i]) {
      operand.file = *indices[i];
      operand.restriction = files.restriction(operand.file, port, sizes[i]);
    }
    operands.push_back(std::move(operand));
  }
  return operands;
}

/// `--n`, or what the files agree on. An array of one element serves any number.
template <Element T>
std::int64_t count_elements(const std::vector<Operand<T>>& operands,
                            std::optional<std::int64_t> count) {
  std::string source = "--n gives";
  for (const Operand<T>& operand : operands) {
    if (operand.file.empty() || operand.may_be_shared()) continue;
    if (count.value_or(operand.elements()) != operand.elements()) {
      reject("{} has {} elements, but {} {}", operand.file, operand.elements(), source, *count);
    }
    count = operand.elements();
    source = operand.file + " has";
  }
  return count.value_or(1);
}

template <Element T>
std::vector<Answer> evaluate(const SavedFunction& saved, const RunOptions& options,
                             const Placement& placement) {
  const std::vector<double> scalars = scalars_of(saved.scalars, options, dtype_of<T>);
  const std::vector<Operand<T>> operands = read_operands<T>(saved, options);
  const std::int64_t count = count_elements(operands, options.spec.elements);

  const Device device = open_device(placement.backend, dtype_of<T>);
  const Stream stream = device.create_stream();
  PerElement work{saved.function, dtype_of<T>, {}, std::max<std::int64_t>(count, 1)};
  std::vector<Matrix> memory;
  std::vector<View> views;
  for (const Operand<T>& operand : operands) {
    const bool is_argument = views.size() < saved.array_arguments();
    const std::int64_t values = is_argument ? std::ssize(operand.host.values)
                                            : kiln::element::entries_of(operand.shape(count));
    memory.push_back(device.allocate(dtype_of<T>, 1, values));
    if (is_argument) stream.upload<T>(memory.back(), operand.host.values);
    views.push_back(operand.view(memory.back().buffer(), count));
    work.layouts.push_back(Layout::of(views.back()));
    if (operand.restriction) work.samples.push_back(*operand.restriction);
  }

  const Launch launch = device.plan(work, placement.plan).bind(views, scalars);
  stream.launch(launch);

  std::vector<Answer> answers;
  for (std::size_t i = saved.array_arguments(); i < operands.size(); ++i) {
    HostArray<T> result = operands[i].result(count);
    result.values = stream.download<T>(memory[i]);
    answers.emplace_back(std::move(result));
  }
  return answers;
}

}  // namespace

std::vector<Answer> compute(const RunOptions& options, const Placement& placement) {
  const SavedFunction saved(options.spec.function);
  check_usage(saved, options, placement.outputs);
  if (options.spec.dtype == DType::f32) return evaluate<float>(saved, options, placement);
  return evaluate<double>(saved, options, placement);
}

}  // namespace kiln::cli::element
