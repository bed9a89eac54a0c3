// Brings views of any axes to the few that a kernel has to count through.
#pragma once

#include <span>
#include <vector>

#include "kiln/view.hpp"

namespace kiln {

/// Some axes that every view steps through as if they were one, with the stride of `axis`.
struct AxisRun {
  std::size_t axis;
  std::int64_t length;
};

/// As few runs as cover `axes`, with the fastest in `leader` first. Its shape gives their lengths.
/// An axis of length 1 is in none, and one of length 0 leaves a single empty run.
std::vector<AxisRun> runs_of(std::span<const View> views, const View& leader,
                             std::span<const std::size_t> axes);

/// The product of the runs' lengths. If that exceeds `most`, it rejects them as `what`.
std::int64_t places_in(std::span<const AxisRun> runs, std::int64_t most, std::string_view what);

/// Puts together another view of a view's entries, an axis at a time.
class Rearranged {
 public:
  explicit Rearranged(const View& view) : view_(view) {}

  Rearranged& add(std::int64_t length, std::int64_t stride);
  Rearranged& add_axis(std::size_t axis) { return add(view_.shape()[axis], view_.strides()[axis]); }
  /// An axis for each run, and then axes of length 1 until there are `least`.
  Rearranged& add_runs(std::span<const AxisRun> runs, std::size_t least);

  View view() const { return {view_.buffer(), view_.dtype(), shape_, strides_, view_.origin()}; }

 private:
  const View& view_;
  Axes shape_;
  Axes strides_;
};

}  // namespace kiln
