/// @file
/// The types of values, and the resources of a kernel.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln {

/// The type of a matrix's elements. f16 and bf16 are only stored, and i32 holds status codes.
enum class DType { f64, f32, f16, bf16, i32 };

constexpr std::size_t size_of(DType dtype) {
  return std::array<std::size_t, 5>{8, 4, 2, 2, 4}.at(static_cast<std::size_t>(dtype));
}
constexpr std::string_view name_of(DType dtype) {
  return std::array{"f64", "f32", "f16", "bf16", "i32"}.at(static_cast<std::size_t>(dtype));
}

/// The bits of an IEEE 754 binary16 number.
struct Float16 {
  std::uint16_t bits;
};

/// The upper 16 bits of an f32.
struct BFloat16 {
  std::uint16_t bits;
};

template <class T>
concept Element = std::same_as<T, double> || std::same_as<T, float> || std::same_as<T, Float16> ||
                  std::same_as<T, BFloat16> || std::same_as<T, std::int32_t>;

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, double>     ? DType::f64
                                  : std::same_as<T, float>    ? DType::f32
                                  : std::same_as<T, Float16>  ? DType::f16
                                  : std::same_as<T, BFloat16> ? DType::bf16
                                                              : DType::i32;

/// What a compiled kernel uses. A figure is empty where the compiler does not report it. Where
/// a source has several kernels, each figure is the largest of theirs.
///
/// NVIDIA's compilers report all four, for `ptx`, `cuda` and `hip`. For `hip` on AMD and for
/// `opencl` they are empty, but for the shared memory of a builder's kernel.
struct Resources {
  std::optional<std::int64_t> registers;    ///< For each thread.
  std::optional<std::int64_t> spill_bytes;  ///< For each thread.
  std::optional<std::int64_t> shared_bytes;
  std::optional<std::int64_t> local_bytes;  ///< For each thread: its spills and its stack.
};

}  // namespace kiln
