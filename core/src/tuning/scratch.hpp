// Data for checks and timings. Zeros would hide wrong indices, and move faster than real numbers.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kiln/device.hpp"

namespace kiln {

/// An operation's scratch operands, on which kernels are checked and timed.
struct Scratch {
  /// A part of the first set that the host looks at after a launch.
  struct Window {
    Matrix place;
    std::vector<double> before{};  ///< For an output, what is put there ahead of the launch.
  };
  struct Probe {
    std::vector<Window> windows;
    /// From what the windows hold, the worst error as a fraction of the numerical contract's bound.
    std::function<double(std::span<const std::vector<double>>)> error;
  };

  Stream stream;
  std::int64_t size;  ///< These two are as in a `Measurement`.
  std::uint64_t bytes;
  /// Equivalent sets of operands: enough that the device's cache cannot hold them all.
  std::vector<std::vector<View>> sets{};
  std::vector<double> scalars{};
  std::vector<Probe> probes{};

  /// Runs a launch that is bound to the first set, and returns the worst of the probes' errors.
  double check(const Launch& launch) const;
};

/// Where to look at `width` of `count` results: the first, the last and two places between.
std::vector<std::int64_t> window_starts(std::int64_t count, std::int64_t width);

/// The least stride for rows that are aligned to `alignment` bytes and, if that is below `most`,
/// to no more.
std::int64_t row_stride(std::int64_t columns, DType dtype, std::int64_t alignment,
                        std::int64_t most);

/// It is prime, so a row or a tile that is read from the wrong place holds other values.
constexpr std::int64_t random_period = 65'521;
/// That many numbers between -1 and 1.
std::span<const double> random_pattern();
/// What an array that repeats them has at `index`.
double random_value(DType dtype, std::int64_t index);

/// Allocates a row that holds `pattern` over and over, so the host knows its values without a copy.
Matrix repeating(const Device& device, const Stream& stream, DType dtype, std::int64_t size,
                 std::span<const double> pattern = random_pattern());

void upload_as_doubles(const Stream& stream, const Matrix& to, std::span<const double> values);
std::vector<double> download_as_doubles(const Stream& stream, const Matrix& from);

}  // namespace kiln
