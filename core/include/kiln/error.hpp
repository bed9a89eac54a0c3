/// @file
/// How a call fails.
#pragma once

#include <stdexcept>
#include <string>

#include "kiln/export.hpp"

namespace kiln {

/// Why a call failed. The values are those of the plugin ABI.
enum class Status {
  invalid_argument = 1,  ///< Bad input. Nothing was run or written.
  unsupported = 2,       ///< The input is sound, but this device or variant does not suit it.
  unavailable = 3,       ///< The backend, its vendor library or its device is absent.
  out_of_memory = 4,
  failed = 5,  ///< A compiler or device error, or a wrong result.
};

/// Every failure of kiln's is thrown as this. Its message gives the value, and any limit that it
/// broke.
class KILN_API Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  Status status() const noexcept { return status_; }

 private:
  Status status_;
};

}  // namespace kiln
