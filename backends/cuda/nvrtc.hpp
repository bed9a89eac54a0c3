#pragma once

#include <nvrtc.h>

#include <string>
#include <vector>

#include "kiln/sdk/backend.hpp"

#define KILN_NVRTC_FUNCTIONS(X) \
  X(nvrtcCompileProgram)        \
  X(nvrtcCreateProgram)         \
  X(nvrtcDestroyProgram)        \
  X(nvrtcGetCUBIN)              \
  X(nvrtcGetCUBINSize)          \
  X(nvrtcGetErrorString)        \
  X(nvrtcGetNumSupportedArchs)  \
  X(nvrtcGetPTX)                \
  X(nvrtcGetPTXSize)            \
  X(nvrtcGetProgramLog)         \
  X(nvrtcGetProgramLogSize)     \
  X(nvrtcGetSupportedArchs)     \
  X(nvrtcVersion)

namespace kiln::cuda {

struct Nvrtc {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define KILN_DECLARE(name) decltype(&::name) name = nullptr;
  KILN_NVRTC_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
};

/// Opens NVRTC on first use. Throws `Status::unavailable` without it.
const Nvrtc& nvrtc();

/// Such as 13000; 0 if NVRTC is missing.
int nvrtc_version();

bool nvrtc_compiles_for(int sm);

/// The environment variables that change its output.
std::vector<std::string> nvrtc_variables();

/// Options for an architecture such as "sm_90" or "compute_80". They ask for ptxas's report.
std::vector<std::string> nvrtc_options(const std::string& architecture);

/// Compiles to a cubin for "sm_90" and its kin, and to PTX for "compute_80". Needs no GPU.
backend::Binary compile(const std::string& source, const std::string& architecture);

}  // namespace kiln::cuda
