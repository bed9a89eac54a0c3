/// @file
/// The families of reduction kernels, with their parameters and features.
///
/// # Families
///
/// - `reduce-rows`: a team of threads takes a row. A team is anything from one thread, with many
///   rows in a warp, up to a block.
/// - `reduce-split`: many blocks take a row. With `all`, inputs without padding count as one row.
/// - `reduce-tma`, on `ptx` from sm_90, is as `reduce-split`, but bulk copies bring the row in
///   chunks through a ring in shared memory. It refuses all but aligned rows of 16 KB or more.
/// - `reduce-strided` takes every layout but rows. A block's threads stand across some results and
///   along a part of their terms, and neighbouring threads go the way that memory does.
///
/// A second kernel reduces the values of blocks that share a result. Where no candidate suits, a
/// plan or its fallback takes `reduce-rows:aligned=0` or `reduce-strided`.
///
/// # Parameters
///
/// Defaults are in brackets.
///
/// - `threads` (256; 128 for TMA): threads in a block. TMA adds a producer warp.
/// - `loads` (mostly 8 / inputs): loads from each input that a thread starts before it uses any.
///   One iteration of the loop issues all these loads.
/// - `lanes` (by the row's length), for `reduce-rows`: threads in a team.
/// - `turns` (1; 2 if unaligned or for TMA; 8 if strided), for all but `reduce-rows`: iterations in
///   a block's part of a row, up to 64.
/// - `held` (1; 8 on `cpu`), for `reduce-strided`: neighbouring results that one thread has.
/// - `aligned` (1), for `reduce-rows` and `reduce-split`: whether a load takes 16 bytes. With 0 it
///   takes one element, at any alignment.
/// - `stages` (2), for `reduce-tma`: chunks in the ring, of one iteration each.
/// - `streaming` (0), for all but `reduce-strided`: marks the inputs evict-first.
/// - `residents` (0, no limit), for all but `reduce-strided`: the most blocks on a multiprocessor,
///   on `ptx` and `cuda`.
///
/// # Features
///
/// A config lists candidates under `reduce`, and its conditions can use these:
///
/// - `rows`, `columns`: the shape that the plan expects.
/// - `row_bytes`, `bytes`: the size of one row of one input, and that of all the inputs.
/// - `element_bytes`, `inputs`, `all`: 8, 4 or 2; the number of inputs; 1 for one result.
/// - `strided`: 1 if the inputs are not rows. `rows` then counts the results, and `columns` the
///   terms of each.
/// - `alignment`: what the plan expects, in bytes, up to 16.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::reduce {

std::unique_ptr<Generator> by_rows();
std::unique_ptr<Generator> by_parts();
std::unique_ptr<Generator> by_strides();

}  // namespace kiln::reduce
