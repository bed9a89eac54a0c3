#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "arguments/parser.hpp"
#include "harness/cases.hpp"
#include "matrix_files/host_matrix.hpp"

namespace kiln::cli {

/// Where `run` computes, with which kernel, and how many results it is to write.
struct Placement {
  std::string backend = "auto";
  PlanOptions plan;
  std::size_t outputs = 1;
};

using Answer =
    std::variant<HostMatrix<double>, HostMatrix<float>, HostArray<double>, HostArray<float>>;

/// Reads and checks its files, and only then opens a device. Gives an answer for each output.
using Computation = std::function<std::vector<Answer>(const Placement&)>;

/// Reads and checks all its input, so that a fault stops a command before it has done any work.
using CaseSource = std::function<Workload()>;

enum class Purpose { generate, plan, bench };

/// All that the commands know of an operation. Each function adds the operation's own arguments to
/// a command, and returns what to call once they are parsed.
struct Operation {
  const char* name;
  const char* summary;
  bool counts_flops;  ///< Whether the GEMM rate bears on its floor.
  bool has_several_results = false;
  Computation (*add_run)(Parser);
  CaseSource (*add_cases)(Parser, Purpose);
};

extern const Operation matmul_operation;
extern const Operation reduce_operation;
extern const Operation cholesky_operation;
extern const Operation element_operation;

}  // namespace kiln::cli
