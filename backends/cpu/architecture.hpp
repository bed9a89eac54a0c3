#pragma once

#include <string>
#include <vector>

#include "kiln/sdk/target.hpp"

namespace kiln::cpu {

/// A set of vector instructions. A binary uses nothing beyond it, and so runs on every CPU that has
/// it: nodes that share a cache need only agree on this and on the compiler.
struct Architecture {
  std::string name;
  int vector_bytes;
  int vector_registers;
  std::vector<std::string> options;  ///< The compiler's.
  bool is_of_host_family;            ///< Whether the host's compiler can build for it.
  bool runs_here;
};

const Architecture& find_architecture(const std::string& name);
/// The one that KILN_CPU_ARCH names, or else the widest that runs here.
const Architecture& host_architecture();

/// Without a compiler, and with the caches of a common CPU.
Target generic_target(const Architecture& architecture);

}  // namespace kiln::cpu
