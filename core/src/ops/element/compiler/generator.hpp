/// @file
/// How an element kernel is made, with its parameters and features.
///
/// kiln has no list of known operators. The one family, `element`, compiles any traced function in
/// five steps, and `explain` shows what each decided.
///
/// # 1. Structure
///
/// Each constant matrix is searched for a Kronecker product, a grid of them, or lines that repeat
/// one small matrix. It becomes *passes*: a pass applies one small matrix along many lines of a
/// field. A matrix with no structure is a pass of one line. Fields that only stack others, as the
/// three directions of a gradient may, are taken apart, and a sum is reordered so that passes along
/// the same lines are added first.
///
/// # 2. Steps
///
/// The graph is cut into loads, passes, maps of point-wise code, and stores. Two parameters help a
/// function of many components to fit:
///
/// - If it treats its components alike and never mixes them, `sliced` gives each component blocks
///   of its own. A block then has room for more elements.
/// - If a map's result goes both to a pass and on through the map, as a gradient goes to the faces
///   and into a flux, `halves` runs that pass in the middle of the map. The flux then overwrites
///   the gradient. What both halves need of the inputs alone, such as a metric, is computed twice.
///
/// # 3. Stages
///
/// A block of threads takes a few elements through a sequence of stages. In a stage, each thread
/// keeps its share of every field in registers, in one of four arrangements:
///
/// - *Points*: a thread has one point, and a pass is a loop over a table, which takes any matrix.
/// - *Lines*: it has a whole line, or with `span` a plane, and a pass is multiply-adds with the
///   matrix in the code.
/// - *Lines on matrix cores*: it has a quarter of one or two lines, and a pass is `mma`
///   instructions, whose result is the next one's operand.
/// - *Tiles on matrix cores*: it has a quarter of one tile of those lines, and a pass is `mma`
///   instructions on an operand in shared memory.
///
/// A beam search chooses the sequence. It weighs traffic through shared memory, how well threads'
/// accesses to global memory lie together, registers, and how many threads still fit a
/// multiprocessor.
///
/// A matrix between symmetric points is unchanged, or negated, by a half turn. If its numbers show
/// that, a line's even and odd parts are multiplied apart, which halves the products. Matrix cores
/// work in f64, whatever the function's type, and a matrix shares its weights with its transpose.
/// Where a core takes twice the lines that a block gives it, two fields go through it at once.
///
/// # 4. Storage
///
/// A field that a later stage needs stays in registers if the same thread will read it, and else
/// goes to shared memory. There it is padded against bank conflicts, and overwrites a field that is
/// no longer needed. A barrier stands only where threads could race.
///
/// If even one element's fields do not fit, the work is split at each barrier, and the fields pass
/// through a workspace in global memory. It is still one launch, and the workspace does not grow
/// with the elements.
///
/// # 5. Sums
///
/// A restricted result gets a second, small kernel, which clears the vector or adds up its terms.
///
/// # Small meshes
///
/// A plan for elements whose arrays take at most 128 MB is *brief*. Its kernels start while the one
/// ahead still runs, on a GPU that allows it. They load their weights and ask the cache for their
/// inputs, and then wait. That costs them the read-only cache, which a longer launch keeps.
///
/// # Parameters
///
/// Every variant takes every function, so a config only says which to try. Defaults are in
/// brackets.
///
/// - `threads` (128): about how many threads a block has.
/// - `elements` (0): the elements of a block. 0 takes as many as the threads and shared memory
///   allow.
/// - `blocks` (0): so many blocks of exactly `threads` share a multiprocessor. Each takes the
///   elements that then fit, up to 32.
/// - `lanes` (1): a thread works on a vector of so many elements, as on a CPU.
/// - `trays` (0): on a CPU, first transposes or gathers each array into a tray in the core's cache,
///   which has such a vector for each entry. Results leave in the same way.
/// - `resident` (`blocks * threads`): caps registers, so that this many threads fit a
///   multiprocessor.
/// - `held` (76): the values that the scheduler lets a thread hold at once.
/// - `coalescing` (100): how much it minds scattered accesses to global memory, in percent.
/// - `span` (0): lets a thread have a plane or a whole element, of up to so many points.
/// - `unrolled` (1,500): the most non-zeros of a matrix in the code.
/// - `mirror` (1): uses a matrix's symmetry.
/// - `cores` (1): uses matrix cores, where the target has them.
/// - `core` (0): takes the target's first or second shape of core. 0 leaves it to the scheduler.
/// - `dense` (101): the non-zeros from which a matrix may go to matrix cores. One whose longer
///   side, squared, is four times that may too.
/// - `tiles` (0): takes tiles for every such matrix.
/// - `sliced`, `halves` (0): see step 2.
/// - `weights_on_chip` (1): keeps the cores' weights in shared memory, if they fit. A block then
///   takes many groups of elements.
/// - `staged` (0): copies all inputs to shared memory, starting as the block does.
/// - `early` (0): loads inputs into registers so many stages before they are needed.
/// - `overlap` (1 if the plan is brief and the GPU has dependent launches): see small meshes.
/// - `prefetch` (128 with `overlap`, else 0): asks the cache for packed and interleaved inputs at
///   the start, once in so many bytes, and with `overlap` for restricted ones. With `trays`, any
///   value but 0 has every loop ask for a share of the next group's.
/// - `streaming` (0): marks inputs and results evict-first, so that restricted vectors stay in the
///   cache.
/// - `on_chip` (1): 0 puts the fields in a workspace, whether or not they would fit.
///
/// # Features
///
/// A config lists candidates under `element`, and its conditions can use these:
///
/// - `element_bytes`: 8 for f64, and 4 for f32.
/// - `bytes`: an element's traffic, beside its restricted vectors.
/// - `nonzeros`, `length`: the most non-zeros, and the longest side, of any pass.
/// - `interleaved`: 1 if neighbouring elements lie side by side in most of the data.
/// - `slices`: the number of components that `sliced` would part, or 1.
/// - `brief`: 1 if the plan is.
/// - `restricted`: 1 if any array is restricted.
#pragma once

#include <memory>

#include "ops/element/task.hpp"

namespace kiln::element {

/// The family that takes any task.
std::unique_ptr<Generator> generator();

/// What a config's conditions can ask about a task.
Parameters features(const Task& task);

}  // namespace kiln::element
