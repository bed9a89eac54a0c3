#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/operation.hpp"

namespace kiln::cli::matmul {

inline Kind<DType> dtype_kind() { return dtype_among({DType::f64, DType::f32}); }
inline Kind<std::int64_t> columns_kind() { return whole_number(0, Matmul::max_columns); }

inline Kind<ProductLayout::Kind> layout_kind() {
  using enum ProductLayout::Kind;
  return one_of({interleaved, packed, padded, strided},
                [](ProductLayout::Kind kind) { return name_of(kind); });
}

/// Operator files, with as much as the command line or a case list says about their product.
struct Spec {
  std::vector<std::string> operators;
  std::optional<DType> dtype;
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<std::int64_t> columns;
  std::optional<ProductLayout::Kind> layout;  ///< Of both B and C.
  bool is_kron = false;  ///< The operators are the factors of one Kronecker product.
};

struct CaseOptions {
  Spec given;        ///< Its settings override the list's.
  bool sum = false;  ///< The operators are the terms of one case, not a case each.
  std::string list;  ///< A JSON file of more cases.
};

struct RunOptions {
  std::vector<std::string> files;  ///< A, B, A2, B2, ...
  std::string c;
  Spec product;  ///< Only the type and the scalars.
};

/// Reads the operators, as the terms of one sum or the factors of one Kronecker product.
Matmul load_product(const Spec& spec);

/// With no files, `bench` gets the examples that come with the command.
Workload load_cases(CaseOptions options, Purpose purpose);

Answer compute(const RunOptions& options, const Placement& placement);

}  // namespace kiln::cli::matmul
