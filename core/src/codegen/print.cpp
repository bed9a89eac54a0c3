#include "codegen/print.hpp"

#include <fmt/args.h>

#include <algorithm>

#include "codegen/lower.hpp"
#include "codegen/passes.hpp"
#include "fail.hpp"

namespace kiln::codegen {
namespace {

bool uses_f64(const ir::Kernel& kernel) {
  return std::ranges::any_of(kernel.registers,
                             [](ir::Type type) { return type.scalar == ir::Scalar::f64; });
}

bool adds_atomically(const ir::Kernel& kernel, bool reals) {
  return std::ranges::any_of(kernel.body, [&](const ir::Instruction& i) {
    return i.op == ir::Op::atomic_add && ir::is_float(i.results[0].type.scalar) == reals;
  });
}

/// Without vector arithmetic, an access has at most four lanes, or eight of 16 bits.
void check_accesses(const ir::Kernel& kernel, const Target& target) {
  for (const ir::Instruction& i : kernel.body) {
    if (i.op != ir::Op::load && i.op != ir::Op::store) continue;
    const int lanes = (i.op == ir::Op::load ? i.results[0] : i.operands[1]).type.lanes;
    const int size = ir::size_of(i.operands[0].type.scalar);
    const int most = size == 2 ? 8 : 4;
    if (lanes > most && !target.dialect.vector_arithmetic) {
      refuse("it moves {} lanes at once, and the limit is {}", lanes, most);
    }
  }
}

void check_fit(const ir::Kernel& kernel, const Target& target) {
  if (kernel.threads > target.max_threads) {
    refuse("it needs {} threads in a block, and the limit is {}", kernel.threads,
           target.max_threads);
  }
  if (kernel.shared_bytes > target.max_shared_bytes) {
    refuse("it needs {} bytes of shared memory, and the limit is {}", kernel.shared_bytes,
           target.max_shared_bytes);
  }
  if (!target.has_f64 && uses_f64(kernel)) refuse("the device has no f64 arithmetic");
  if (!target.has_device_fence && uses(kernel, ir::Op::device_fence)) {
    refuse("the device cannot make one block's writes visible to another within a launch");
  }
  check_accesses(kernel, target);
  if (target.language != Language::c_family) return;
  if (target.dialect.widen_f16.empty() && uses(kernel, ir::Op::widen_f16))
    refuse("the device cannot read f16");
  if (target.dialect.atomic_add.empty() && adds_atomically(kernel, false))
    refuse("the device has no atomic addition");
  if (target.dialect.real_atomic_add.empty() && adds_atomically(kernel, true))
    refuse("the device has no atomic addition of reals");
}

std::string print_body(const ir::Kernel& kernel, const Target& target) {
  if (target.language == Language::ir) return print_ir(kernel);
  return target.language == Language::ptx ? print_ptx(kernel, target)
                                          : print_c(kernel, target.dialect);
}

}  // namespace

Source print(const ir::Kernel& kernel, const Target& target) {
  Sources sources = print({&kernel}, target);
  return {std::move(sources.text), sources.dynamic_shared_bytes[0], sources.shared_bytes[0]};
}

Sources print(const std::vector<const ir::Kernel*>& kernels, const Target& target) {
  const bool ptx = target.language == Language::ptx;
  Sources sources;
  bool any_shared = false;
  bool any_f64 = false;
  bool any_atomics = false;
  for (const ir::Kernel* recorded : kernels) {
    ir::Kernel kernel = lower(*recorded, target);
    check_fit(kernel, target);
    optimise(kernel);
    any_atomics = any_atomics || adds_atomically(kernel, true);
    any_shared = any_shared || !kernel.shared.empty();
    any_f64 = any_f64 || uses_f64(kernel);
    if (!sources.text.empty()) sources.text += '\n';
    sources.text += print_body(kernel, target);
    sources.shared_bytes.push_back(kernel.shared_bytes);
    sources.dynamic_shared_bytes.push_back(
        ptx || target.dialect.dynamic_shared ? kernel.shared_bytes : 0);
  }
  if (ptx) sources.text.insert(0, ptx_header(target, any_shared));
  if (any_atomics) sources.text.insert(0, target.dialect.atomic_prelude);
  if (any_f64) sources.text.insert(0, target.dialect.f64_prelude);
  sources.text.insert(0, target.dialect.prelude);
  return sources;
}

bool uses(const ir::Kernel& kernel, ir::Op op) {
  return std::ranges::find(kernel.body, op, &ir::Instruction::op) != kernel.body.end();
}

std::string fill_in(std::string_view text, const std::vector<std::string>& names) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& name : names) arguments.push_back(std::cref(name));
  return fmt::vformat(text, arguments);
}

}  // namespace kiln::codegen
