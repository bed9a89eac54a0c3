#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/state.hpp"

namespace kiln {

/// A checked view, as generators take it.
Array array_of(const View& view);

/// A candidate on a device: its kernels loaded and its tables uploaded.
class Program {
 public:
  Program(const Device& device, std::string family, const Candidate& candidate,
          const backend::Binary& binary);

  std::int64_t alignment() const { return alignment_; }
  std::int64_t column_multiple() const { return column_multiple_; }
  bool needs_near_rows() const { return needs_near_rows_; }
  const Parameters& layout() const { return layout_; }

  /// Adds the kernels for these views to `launch`. They have been checked.
  void bind(std::span<const View> views, detail::LaunchState& launch,
            std::span<const double> scalars = {}) const;

 private:
  Device device_;
  std::string family_;
  Parameters layout_;
  std::int64_t alignment_;
  std::int64_t column_multiple_;
  bool needs_near_rows_;
  std::vector<Kernel> kernels_;
  std::vector<Buffer> tables_;
};

}  // namespace kiln
