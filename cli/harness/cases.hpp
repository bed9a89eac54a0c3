#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kiln/device.hpp"

namespace kiln::cli {

/// A size or setting of a case, as the JSON has it.
struct Field {
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  std::string name;
  Value value;

  bool operator==(const Field&) const = default;
};

/// What reports say of a case.
struct CaseFacts {
  std::string op;
  std::string name;  ///< Only ever a label.
  std::string dtype;
  std::vector<Field> fields;

  bool operator==(const CaseFacts&) const = default;
};

struct Case {
  CaseFacts facts;
  std::string summary;  ///< The facts in words.
  std::variant<Matmul, Reduce, Cholesky, PerElement> problem;

  /// The field, if any, that holds `Measurement::size`. No kernel's source depends on it.
  std::string free_size{};
  double flops_per_column = 0;
  std::string digest{};  ///< Of what the problem has beyond the facts.
};

/// A field that `bench`'s table shows.
struct FieldColumn {
  std::string name;
  int width;
};

/// The cases that a command line asks for.
struct Workload {
  std::vector<Case> cases;
  std::vector<Case> cpu_cases{};  ///< Stand in for them on a CPU, where default sizes are smaller.
  std::vector<FieldColumn> columns{};
  bool explains_floor = false;  ///< Whether `tune` and `explain` also time a case beside its floor.

  const std::vector<Case>& on(const DeviceInfo& device) const {
    return device.is_cpu && !cpu_cases.empty() ? cpu_cases : cases;
  }

  /// The type that a device must have to run them all.
  DType widest_dtype() const;
};

}  // namespace kiln::cli
