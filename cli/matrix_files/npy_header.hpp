#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

struct NpyHeader {
  std::string_view descr;  ///< Such as "<f8".
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// Reads a Python dictionary such as `{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3)}`.
NpyHeader parse_npy_header(const std::string& name, std::string_view text);

}  // namespace kiln::cli
