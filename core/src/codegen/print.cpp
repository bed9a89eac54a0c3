#include "codegen/print.hpp"

#include <fmt/args.h>

#include <algorithm>

#include "fail.hpp"

namespace kiln::codegen {

Source print(const ir::Kernel& kernel, const Target& target) {
  if (kernel.threads > target.max_threads) {
    refuse("it needs {} threads in a block, and the limit is {}", kernel.threads,
           target.max_threads);
  }
  if (kernel.shared_bytes > target.max_shared_bytes) {
    refuse("it needs {} bytes of shared memory, and the limit is {}", kernel.shared_bytes,
           target.max_shared_bytes);
  }
  if (!target.has_f64 && uses_f64(kernel)) refuse("the device has no f64 arithmetic");

  if (target.language == Language::ptx) return {print_ptx(kernel, target), kernel.shared_bytes};
  return {print_c(kernel, target.dialect), target.dialect.dynamic_shared ? kernel.shared_bytes : 0};
}

bool uses_f64(const ir::Kernel& kernel) {
  return std::ranges::any_of(kernel.registers,
                             [](ir::Type type) { return type.scalar == ir::Scalar::f64; });
}

std::string fill_in(std::string_view text, const std::vector<std::string>& names) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& name : names) arguments.push_back(std::cref(name));
  return fmt::vformat(text, arguments);
}

}  // namespace kiln::codegen
