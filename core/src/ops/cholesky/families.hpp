/// @file
/// The families of Cholesky kernels, with their parameters and features. Defaults are in brackets.
///
/// # cholesky-tiled
///
/// A team of threads takes a matrix: part of a warp for a small one, and a block for a large one.
/// Each thread holds rows of a panel in registers. A matrix no wider than a panel is one register
/// tile. A larger one is factored panel by panel, and reads its earlier panels back through the
/// cache. Columns are broadcast through shared memory, so it needs no shuffles. A team within a
/// warp synchronises alone where the device can, and else with its block.
///
/// - `threads` (64): threads in a block, unless one team has more than 32.
/// - `width` (32): columns in a panel.
/// - `rows` (1): the most rows of a panel that a thread holds. A team has `order / rows` threads,
///   rounded up.
/// - `prefetch` (1): whether a panel is loaded while the one before it is used.
/// - `columns` (32): the most right-hand sides that are solved at once.
/// - `depth` (8, or 16 for over 8 right-hand sides): unknowns that a solve finds between barriers.
/// - `registers` (0, no limit): the most registers that a thread should use, on `ptx`, `cuda` and
///   `hip`. Smaller values than `4096 / threads` act as that.
///
/// # cholesky-strips
///
/// It only factors, and its updates run on the f64 matrix cores, whatever the type. A block takes a
/// matrix, and its subgroups take each panel's strips of rows in turn. They read earlier panels
/// from L straight into the cores' registers, and a panel has two barriers.
///
/// - `subgroups` (4): subgroups in a block, unless the matrix has fewer strips.
/// - `width` (32): columns in a panel.
/// - `depth` (16): earlier columns that one iteration of the update takes.
/// - `prefetch` (1): whether a strip asks the cache for its next panel of A.
/// - `resident` (512): caps registers, so that this many threads fit a multiprocessor.
///
/// # cholesky-serial
///
/// A thread takes a matrix, in global memory. It is for OpenCL on a CPU, and is the last resort.
/// Its only parameter is `threads` (64).
///
/// # Features
///
/// A config lists candidates under `cholesky`, and its conditions can use these:
///
/// - `order`, `batch`: the matrices' order, and the number of them that the plan expects.
/// - `element_bytes`: 8 or 4.
/// - `right_hand_sides`: 0 for `factor`.
/// - `factors`: 1 if the step factors.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::cholesky {

std::unique_ptr<Generator> tiled();
std::unique_ptr<Generator> strips();
std::unique_ptr<Generator> serial();

}  // namespace kiln::cholesky
