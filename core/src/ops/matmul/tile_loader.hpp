#pragma once

#include <span>

#include "codegen/builder.hpp"

namespace kiln::matmul {

/// How a kernel brings rows of B from global into shared memory.
class TileLoader {
 public:
  struct Transfer {
    codegen::Pointer to;
    codegen::Pointer from;
  };

  virtual ~TileLoader() = default;

  /// Starts the calling thread's transfers, of `lanes` elements each.
  virtual void start(codegen::Builder& builder, std::span<const Transfer> transfers,
                     int lanes) const = 0;
  /// Waits for them. Other threads see the data after a barrier.
  virtual void wait(codegen::Builder& builder) const = 0;
};

/// The portable loader: ordinary loads and stores.
const TileLoader& register_loader();

}  // namespace kiln::matmul
