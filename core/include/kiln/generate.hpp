/// @file
/// Generates and compiles kernels with no device, as `kiln gen` does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/cholesky.hpp"
#include "kiln/matmul.hpp"
#include "kiln/per_element.hpp"
#include "kiln/reduce.hpp"

namespace kiln {

struct GenerateOptions {
  std::string backend;
  std::string architecture{};  ///< Empty for the backend's default.
  std::string variant{};       ///< Only this variant or family.
  bool compile = false;        ///< Also compile, where the backend can without a device.
};

/// One candidate's source and launch data.
struct GeneratedKernel {
  std::string variant;
  std::string refusal;  ///< Why it does not suit the problem. If so, the rest is empty.
  std::string source;
  std::string architecture;
  std::string extension;  ///< Such as "ptx".
  std::vector<std::string> entries;
  std::vector<std::vector<std::byte>> tables;  ///< Constants that the kernels read from memory.
  std::size_t alignment = 0;                   ///< Of addresses and row strides, in bytes.
  std::int64_t column_multiple = 1;            ///< n must be a multiple of this.
  std::map<std::string, std::int64_t> layout;  ///< Threads, columns a block, shared memory, ...
  std::vector<std::byte> binary;               ///< If compiled.
  Resources resources;                         ///< If compiled.
  std::string notes{};                         ///< As in an `Explanation`.
};

/// Every candidate that the backend's configs list for a product, at any n and alignment. Needs no
/// device.
KILN_API std::vector<GeneratedKernel> generate(const Matmul& matmul,
                                               const GenerateOptions& options);
/// The same for a reduction, at its shape. A size of 0 stands for any.
KILN_API std::vector<GeneratedKernel> generate(const Reduce& reduce,
                                               const GenerateOptions& options);
/// The same for a Cholesky step, at any batch and alignment.
KILN_API std::vector<GeneratedKernel> generate(const Cholesky& cholesky,
                                               const GenerateOptions& options);
/// The same for an element function, in its layouts.
KILN_API std::vector<GeneratedKernel> generate(const PerElement& work,
                                               const GenerateOptions& options);

struct CompiledSource {
  std::vector<std::byte> binary;  ///< For `Device::load`. Empty if the backend needs a device.
  Resources resources;
};

/// Compiles source in the backend's language, through the binary cache. Needs no device.
KILN_API CompiledSource compile(std::string_view source, std::string_view backend,
                                std::string_view architecture = "");

}  // namespace kiln
