// cp.async: copies from global to shared memory that pass through no register (sm_80 on).
#pragma once

#include "kiln/sdk/generator.hpp"
#include "ops/matmul/tile_loader.hpp"

namespace kiln::ptx {

/// Starts a copy of 4, 8 or 16 bytes.
void copy_async(codegen::Builder& builder, const codegen::Pointer& to, const codegen::Pointer& from,
                int bytes);

/// Starts the copy of a 16-byte aligned block, as number `thread` of the `threads` that share it.
void copy_block_async(codegen::Builder& builder, const codegen::Pointer& to,
                      const codegen::Pointer& from, int bytes, const codegen::Value& thread,
                      int threads);

const matmul::TileLoader& async_loader();

/// `generator`, but refusing targets before `sm`.
std::unique_ptr<Generator> from_sm(int sm, std::unique_ptr<Generator> generator);

}  // namespace kiln::ptx
