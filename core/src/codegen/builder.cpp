#include "codegen/builder.hpp"

#include <algorithm>
#include <cctype>
#include <limits>
#include <utility>

#include "codegen/recording.hpp"
#include "fail.hpp"

namespace kiln::builder {
namespace {

using detail::Recording;
using ir::Op;

/// PoCL makes a file's name of a kernel's.
constexpr std::size_t longest_name = 100;
/// OpenCL promises 1,024 bytes for parameters, and a pointer with its offset takes 16.
constexpr std::size_t most_parameters = 64;

void check_identifier(const std::string& name) {
  const auto allowed = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::ranges::all_of(name, allowed)) {
    reject("'{}' is not an identifier: use letters, digits and underscores", name);
  }
  if (name.size() > longest_name)
    reject("a name has {} characters, but the limit is {}", name.size(), longest_name);
}

ir::Kernel empty_kernel(std::string name, int threads) {
  check_identifier(name);
  if (threads < 1) reject("a block needs at least 1 thread, not {}", threads);
  return {.name = std::move(name), .threads = threads};
}

Value add_parameter(Recording& recording, std::string name, Type type) {
  check_identifier(name);
  std::vector<ir::Parameter>& parameters = recording.kernel().parameters;
  if (std::ranges::count(parameters, name, &ir::Parameter::name) > 0)
    reject("there are two parameters named '{}'", name);
  if (recording.by_user() && parameters.size() == most_parameters) {
    reject("'{}' is parameter {}, but the limit is {}", name, most_parameters + 1, most_parameters);
  }
  parameters.push_back({std::move(name), recording.declare(type)});
  return recording.value(parameters.back().value);
}

}  // namespace

Builder::Builder(std::shared_ptr<Recording> recording) : recording_(std::move(recording)) {}

Builder::Builder(const std::string& name, int threads)
    : Builder(std::make_shared<Recording>(empty_kernel(name, threads), Recording::Author::user)) {
  recording_->kernel().pointers_alias = true;
  recording_->kernel().rounds_products = true;
}

int Builder::threads() const { return recording_->kernel().threads; }

LaunchConfig Builder::grid_for(std::int64_t items) const {
  constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();
  if (items < 0) reject("a grid cannot cover {} items", items);
  const std::int64_t blocks = items > 0 ? (items - 1) / threads() + 1 : 1;
  if (blocks > most_blocks)
    refuse("{} items need {} blocks, but the limit is {}", items, blocks, most_blocks);
  return {Blocks{{static_cast<std::uint32_t>(blocks)}}, {static_cast<std::uint32_t>(threads())}};
}

void Builder::fit_blocks_on_processor(int blocks) {
  constexpr int most_blocks = 64;  // Twice what any GPU runs.
  if (blocks < 0 || blocks > most_blocks)
    reject("a processor is asked to fit 0 to {} blocks, not {}", most_blocks, blocks);
  recording_->kernel().min_blocks = blocks;
}

Value Builder::parameter(std::string name, Scalar scalar) {
  if (!ir::is_number(scalar)) {
    reject("parameter '{}' is {}, but must be a number of 32 or 64 bits", name,
           ir::name_of(scalar));
  }
  return add_parameter(*recording_, std::move(name), {scalar});
}

Pointer Builder::pointer_parameter(std::string name, Scalar element) {
  if (element == Scalar::boolean) reject("memory cannot hold booleans: use u32");
  return Pointer(add_parameter(*recording_, std::move(name), {element, 1, Space::global}));
}

Pointer Builder::shared(Scalar element, int count) {
  return Pointer(recording_->value(recording_->add_shared(element, count, 16)));
}

Value Builder::thread_index() { return recording_->emit(Op::thread_index, {Scalar::u32}, {}); }
Value Builder::block_index() { return recording_->emit(Op::block_index, {Scalar::u32}, {}); }
Value Builder::block_count() { return recording_->emit(Op::block_count, {Scalar::u32}, {}); }

Value Builder::constant(Scalar scalar, const Value& number, int lanes) {
  const Type type = recording_->checked_type(scalar, lanes);
  return recording_->emit(Op::move, type, {recording_->use(number, {scalar})});
}

void Builder::barrier(Space orders) {
  recording_->emit({orders == Space::global ? Op::global_barrier : Op::barrier});
}

void Builder::device_fence() { recording_->emit({Op::device_fence}); }

void Builder::when(const Value& condition, const Body& body) {
  recording_->nest({.op = Op::begin_if, .operands = {recording_->use_condition(condition)}}, body);
}

void Builder::loop(const Body& body) { recording_->nest({Op::begin_loop}, body); }
void Builder::break_if(const Value& condition) { recording_->leave(Op::break_if, condition); }
void Builder::return_if(const Value& condition) { recording_->leave(Op::return_if, condition); }

void Builder::repeat(const Value& first, const Value& end, const Value& step,
                     const std::function<void(const Value&)>& body) {
  if (!body) reject("a branch or a loop needs a body");
  Scalar scalar = Scalar::u32;
  for (const Value& bound : {first, end, step}) {
    detail::check_index(bound);
    if (!Recording::is_host_number(bound)) scalar = bound.type().scalar;
  }
  if (Recording::is_host_number(step)) {
    const std::int64_t size = detail::host_integer(step, "a step");
    if (size < 1) reject("a loop's step must be at least 1, not {}", size);
  }
  const Variable counter(constant(scalar, first));
  loop([&] {
    const Value i = counter.get();
    break_if(i >= end);
    body(i);
    counter.set(i + step);
  });
}

}  // namespace kiln::builder

namespace kiln::codegen {

Builder::Builder(std::string name, int threads)
    : Builder(builder::empty_kernel(std::move(name), threads)) {}

Builder::Builder(ir::Kernel kernel)
    : builder::Builder(std::make_shared<detail::Recording>(std::move(kernel),
                                                           detail::Recording::Author::generator)) {}

const ir::Kernel& Builder::kernel() const { return recording_->kernel(); }
void Builder::let_pointers_alias() { recording_->kernel().pointers_alias = true; }
void Builder::keep_loops_rolled() { recording_->kernel().loops_stay_rolled = true; }
void Builder::await_predecessor() {
  recording_->emit({ir::Op::await_predecessor});
  admit_successor();
}

void Builder::admit_successor() { recording_->emit({ir::Op::admit_successor}); }

Value Builder::blob_parameter(std::string name, int bytes) {
  Value address = parameter(std::move(name), Scalar::u64);
  recording_->kernel().parameters.back().blob_bytes = bytes;
  return address;
}

Pointer Builder::shared(Scalar element, int count, int alignment) {
  return Pointer(recording_->value(recording_->add_shared(element, count, alignment)));
}

void Builder::stage(std::string text) {
  recording_->emit({.op = ir::Op::comment, .text = std::move(text)});
}

Value Builder::named(std::string role, const Value& value) {
  const ir::Operand operand = recording_->use(value);
  if (!operand.is_literal()) recording_->kernel().roles.emplace(operand.id, std::move(role));
  return value;
}

Variable Builder::variable(std::string role, const Value& initial) {
  ir::Kernel& kernel = recording_->kernel();
  kernel.roles.emplace(kernel.registers.size(), std::move(role));  // Its register is the next.
  return Variable(initial);
}

std::vector<Value> Builder::mma(const MatrixCore& core, std::span<const Value> a,
                                std::span<const Value> b, std::span<const Value> c) {
  const ir::Type f64{Scalar::f64};
  ir::Instruction instruction{.op = ir::Op::mma, .text = core.instruction};
  for (const std::span<const Value> fragment : {a, b, c}) {
    for (const Value& value : fragment) {
      const bool is_typed = !detail::Recording::is_host_number(value);
      instruction.operands.push_back(
          recording_->use(is_typed ? value : constant(Scalar::f64, value), f64));
    }
  }
  std::vector<Value> d;
  while (d.size() < c.size())
    d.push_back(recording_->value(instruction.results.emplace_back(recording_->new_register(f64))));
  recording_->emit(std::move(instruction));
  return d;
}

Value Builder::permute(const Value& a, const Value& b, std::span<const int> lanes) {
  std::vector<ir::Operand> operands{recording_->use(a), recording_->use(b, a.type())};
  for (const int lane : lanes) operands.push_back(recording_->use(lane));
  return recording_->emit(ir::Op::permute, a.type(), std::move(operands));
}

void Builder::copy_async(const Pointer& to, const Pointer& from, int lanes) {
  recording_->emit({.op = ir::Op::copy_async,
                    .operands = {recording_->use(to.address()), recording_->use(from.address())},
                    .immediate = lanes});
}

void Builder::commit_copies() { recording_->emit({ir::Op::commit_copies}); }

void Builder::wait_for_copies(int groups) {
  recording_->emit({.op = ir::Op::wait_for_copies, .immediate = groups});
}

void Builder::finish_copies() {
  commit_copies();
  wait_for_copies(0);
  barrier();
}

void Builder::prefetch(const Pointer& at) {
  recording_->emit({.op = ir::Op::prefetch, .operands = {recording_->use(at.address())}});
}

std::vector<Value> Builder::native(std::string text, std::initializer_list<ir::Type> results,
                                   std::initializer_list<Value> operands) {
  ir::Instruction instruction{.op = ir::Op::native, .text = std::move(text)};
  std::vector<Value> values;
  for (const ir::Type type : results) {
    values.push_back(
        recording_->value(instruction.results.emplace_back(recording_->new_register(type))));
  }
  for (const Value& operand : operands) instruction.operands.push_back(recording_->use(operand));
  recording_->emit(std::move(instruction));
  return values;
}

}  // namespace kiln::codegen
