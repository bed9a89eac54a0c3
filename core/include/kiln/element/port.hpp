/// @file
/// What an element function takes and gives, and how large it may be.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::element {

/// An argument or a result, for one element.
struct Port {
  std::string name;
  std::vector<std::int64_t> shape{};  ///< Components, then points. Empty for one value.
  bool is_scalar = false;             ///< One number for all elements. No result is.
};

/// The totals count all that is traced, whether or not a result needs it. What is traced twice
/// counts once.
///
/// A field is one component of an intermediate array, at all its points. No axis may be empty, and
/// a dense matrix has at most `total_nonzeros` entries.
namespace limits {
inline constexpr std::int64_t arrays = 16;  ///< Arguments and results together.
inline constexpr std::int64_t scalars = 32;
inline constexpr std::int64_t name_bytes = 1024;
inline constexpr std::int64_t axes = 7;           ///< Of an array, without the elements' axis.
inline constexpr std::int64_t entries = 1 << 20;  ///< Of an array, for one element.
inline constexpr std::int64_t points = 1 << 16;   ///< Of a field, or a side of a matrix.
inline constexpr std::int64_t factors = 16;       ///< Of a Kronecker product.
inline constexpr std::int64_t fields = 1 << 14;
inline constexpr std::int64_t matrices = 1 << 12;
inline constexpr std::int64_t total_points = 1 << 23;    ///< Of all fields.
inline constexpr std::int64_t total_nonzeros = 1 << 23;  ///< Of all matrices. An empty row is one.
inline constexpr std::int64_t multiply_adds = 1 << 29;   ///< Of all products, for one element.
}  // namespace limits

}  // namespace kiln::element
