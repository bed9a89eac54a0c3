/// @file
/// What all plans share: how a kernel is chosen, and the account of that choice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/export.hpp"
#include "kiln/kernel.hpp"
#include "kiln/types.hpp"
#include "kiln/view.hpp"

namespace kiln {

/// How a plan chooses its variant.
///
/// The tuner compiles the candidates on all the cores that the process may use. It checks each
/// against the host on random scratch data, times those that are right, and times the best four
/// again for longer. The scratch data has the size that the plan expects, but at most 512 MB and
/// half the device's free memory. With under 512 MB free (64 MB on a CPU), and under an eighth of
/// the device, it warns and does not store its choice.
enum class Tune {
  model,   ///< The first candidate of the configs that suits. Nothing is timed or looked up.
  stored,  ///< The tuning store's choice, or else as `model`.
  cached,  ///< The tuning store's choice, or else as `fresh`.
  fresh,   ///< Check and time every candidate, and store the fastest.
};

struct PlanOptions {
  Tune tune = Tune::stored;
  /// A power of two that the operands' addresses and row strides are expected to be multiples of,
  /// in bytes. The plan serves any alignment.
  ///
  /// The fastest kernels need rows that start at multiples of 16 bytes. A plan that chooses such a
  /// kernel also holds a fallback, which is the first candidate that suits an alignment of one
  /// element. `bind` uses it for operands that are not aligned, and for any last columns that do
  /// not fill a vector. If your arrays are never aligned, say so here, and the plan chooses for
  /// that.
  std::size_t alignment = 128;
  /// Pins a variant, such as another plan's `explain().variant`, or a family.
  ///
  /// Tuning then stays within that family, and stores nothing.
  std::string variant{};
  /// Lets you interrupt planning. It is called between candidates, on the thread that plans.
  /// Whatever it throws reaches the caller once the running compilers have finished, and no choice
  /// is stored. It must not plan or measure on the same device.
  std::function<void()> checkpoint{};
};

/// What became of one candidate while planning.
struct Trial {
  enum class Outcome { chosen, slower, not_tried, ruled_out, wrong, failed };

  std::string variant;
  Outcome outcome = Outcome::not_tried;
  std::string reason{};  ///< Why it was ruled out, was wrong or failed.
  std::optional<double> seconds{};
  Resources resources{};
};

/// What a plan chose, and why each other candidate lost. Print it.
struct Explanation {
  enum class Origin { pinned, stored, tuned, model };

  std::string variant;
  /// Runs on the operands that `variant` cannot take; empty if it takes all.
  std::string fallback;
  Origin origin = Origin::model;
  std::vector<Trial> trials;
  std::string notes{};  ///< Whole lines on how the operation and its chosen kernel work, if any.
};

KILN_API std::string_view name_of(Trial::Outcome outcome);
KILN_API std::string_view name_of(Explanation::Origin origin);
/// On one line, with "unknown" for a figure that the compiler does not report.
KILN_API std::ostream& operator<<(std::ostream& out, const Resources& resources);
KILN_API std::ostream& operator<<(std::ostream& out, const Explanation& explanation);

/// A checked timing on random scratch data.
struct Measurement {
  std::int64_t size = 0;  ///< What was timed: a product's or a reduction's columns, or a batch.
  double seconds = 0;     ///< The median for one launch.
  double spread = 0;      ///< The samples' interquartile range over their median.
  /// The worst error as a fraction of the numerical contract's bound: above 1 is wrong.
  double error = 0;
  std::uint64_t bytes = 0;  ///< The least traffic to device memory that the job needs.
};

namespace detail {

struct PlanState;

/// What the plans of all operations have.
class KILN_API Plan : public Handle<const PlanState> {
 public:
  using Handle::Handle;

  const Explanation& explain() const;

  /// Checks and times the plan on scratch data, at the size and alignment that it was made for.
  Measurement measure() const;

 protected:
  Launch bind_views(std::span<const View> operands, std::span<const double> scalars = {}) const;
};

}  // namespace detail
}  // namespace kiln
