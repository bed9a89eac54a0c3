#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln {

enum class DType { f64, f32 };

constexpr std::size_t size_of(DType dtype) { return dtype == DType::f64 ? 8 : 4; }
constexpr std::string_view name_of(DType dtype) { return dtype == DType::f64 ? "f64" : "f32"; }

template <class T>
concept Element = std::same_as<T, double> || std::same_as<T, float>;

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, double> ? DType::f64 : DType::f32;

/// What a compiled kernel uses. A figure is empty where the compiler does not report it.
struct Resources {
  std::optional<std::int64_t> registers;    ///< For each thread.
  std::optional<std::int64_t> spill_bytes;  ///< For each thread.
  std::optional<std::int64_t> shared_bytes;
};

}  // namespace kiln
