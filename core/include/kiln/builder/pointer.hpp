/// @file
/// How a kernel reaches global and shared memory.
#pragma once

#include <cstdint>

#include "kiln/builder/value.hpp"

namespace kiln::builder {

/// What a kernel knows of an access to global memory.
enum class Cache : std::uint8_t {
  normal,
  read_only,  ///< Nothing writes it during the launch, so a compiler may move the load.
  streaming,  ///< It will not be used again soon, and may leave the cache first.
  coherent,   ///< Another block writes or reads this scalar, across a `device_fence`.
  constant,   ///< Nothing writes it during this launch or during those that it may overlap.
};

/// A place in global or shared memory. Arithmetic counts elements; in global memory it is 64-bit.
class Pointer {
 public:
  /// From what `address()` gave, which `select` can choose and a `Variable` can hold.
  explicit Pointer(Value address);

  Scalar element() const { return base_.type().scalar; }
  Value address() const;

  /// Adding a host number is free: it becomes part of the access.
  Pointer operator+(const Value& index) const { return advanced(index, 1); }
  /// `*this + index * stride`, without overflow in the index's type.
  Pointer advanced(const Value& index, std::int64_t stride) const;
  /// Between two barriers, access a place in one type only.
  Pointer as(Scalar element) const;

  /// Up to 16 bytes, or 4 lanes of u8. A vector must be aligned to its size.
  Value load(int lanes = 1, Cache cache = Cache::normal) const;
  void store(const Value& value, Cache cache = Cache::normal) const;
  /// Adds to a u32, f32 or f64 in global memory, and returns what it was.
  ///
  /// Additions come in no fixed order, so the last bits of a sum of reals can differ between runs.
  /// On NVIDIA's GPUs, one in f32 flushes subnormal inputs and results to zero. On OpenCL, one of
  /// reals is a loop of compare-and-swap, which in f64 needs the extension
  /// `cl_khr_int64_base_atomics`.
  Value atomic_add(const Value& value) const;

 private:
  Value base_;
  std::int64_t offset_ = 0;
};

}  // namespace kiln::builder
