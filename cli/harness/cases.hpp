#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kiln/matmul.hpp"

namespace kiln::cli {

/// Operator files, with as much as the command line or a case list says about their product.
struct CaseSpec {
  std::vector<std::string> operators;
  std::optional<DType> dtype;
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<std::int64_t> columns;
};

/// The cases that a command line asks for.
struct CaseOptions {
  CaseSpec given;    ///< Its settings override the list's.
  bool sum = false;  ///< The operators are the terms of one case, not a case each.
  std::string list;  ///< A JSON file of more cases.
};

struct Case {
  std::string name;  ///< The files' stems, joined by '+'. Only ever a label.
  Matmul matmul;
  std::int64_t columns = 0;  ///< 0 for the device's standard size.
};

/// Reads every operator, so that a bad file stops a command before it has done any work.
std::vector<Case> load_cases(const CaseOptions& options);

/// The list of the example operators that come with the command.
std::string example_case_list();

/// The type that a device must have to run all of `cases`.
DType widest_dtype(const std::vector<Case>& cases);

/// What reports say of a case. The terms of a sum count as one operator, side by side.
struct CaseFacts {
  std::string name;
  std::string dtype;
  std::int64_t m = 0;
  std::int64_t k = 0;
  std::int64_t nnz = 0;
  std::int64_t n = 0;  ///< 0 if it is not known.
  double alpha = 1;
  double beta = 0;
};

CaseFacts facts_of(const Case& problem);

}  // namespace kiln::cli
