#pragma once

// The files that hold an element function's arrays. A .npy file has the array's own shape. Any
// other has a row for each element, or for each component of a restricted array's vectors.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kiln/restriction.hpp"
#include "matrix_files/host_matrix.hpp"
#include "ops/element/saved_function.hpp"

namespace kiln::cli::element {

/// An array of (elements, the port's shape...), as a matrix with a row for each element.
HostMatrix<double> read_elements(const std::string& file, const Port& port);
/// Vectors of (the port's components..., size), as a matrix with a row for each component.
HostMatrix<double> read_vectors(const std::string& file, const Port& port);

/// Reads each index once, and gives arrays that share it and its size one restriction.
class IndexFiles {
 public:
  explicit IndexFiles(bool atomic)
      : sums_(atomic ? Restriction::Sums::atomic : Restriction::Sums::ordered) {}

  /// With no size, takes that of an earlier array with this file, or else the least that will do.
  Restriction restriction(const std::string& file, const Port& port,
                          std::optional<std::int64_t> size = {});

 private:
  Restriction::Sums sums_;
  std::map<std::string, Restriction> known_;
};

}  // namespace kiln::cli::element
