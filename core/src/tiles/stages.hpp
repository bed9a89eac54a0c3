// The stages that tiled kernels are made of: load, contract, map and store.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tiles/view.hpp"

namespace kiln::tiles {

/// A thread's share of a tile, in registers.
using Tile = std::vector<Value>;

/// Loads `lanes` at a place, or gives 0 if there is none.
Value load(Builder& builder, const Place& place, int lanes = 1, Cache cache = Cache::normal);
/// The same at each place. All are on their way at once.
Tile load(Builder& builder, std::span<const Place> places, int lanes = 1,
          Cache cache = Cache::normal);

/// Starts to load a block of bytes into shared memory, as number `thread` of the `threads` that
/// share the work. Its places and its size are multiples of 16.
void load_block(Builder& builder, const Pointer& to, const Pointer& from, int bytes,
                const Value& thread, int threads);

/// Some of an array's elements.
struct Run {
  Value first;
  Value count;
  int most;  ///< That `count` can be.
};

/// Asks the cache, once in `step` values, for the first `entries` of each element of a run, as
/// number `thread` of the `threads` that share the work. Of a restricted array it asks for every
/// entry, and of a strided or shared one for none.
void prefetch(Builder& builder, const View& array, const Run& run, std::int64_t entries, int step,
              const Value& thread, int threads);

/// `sum + weight * x`, with the weight in the code. A sum that has not begun is empty.
Value contract(const std::optional<Value>& sum, double weight, const Value& x);
/// The same for a row of a sparse matrix, given the value that each of its columns multiplies.
std::optional<Value> contract(std::optional<Value> sum, std::span<const std::int32_t> columns,
                              std::span<const double> weights, const std::function<Value(int)>& x);
/// `sums += a * b` on a matrix core, in f64 whatever the type of `a` and `b`.
void contract(Builder& builder, const MatrixCore& core, std::span<const Variable* const> sums,
              Tile a, Tile b);

/// `function(i)` for each of a tile's values.
Tile map(std::size_t size, const std::function<Value(std::size_t)>& function);

/// Of as many vectors as each has lanes: lane j of vector i becomes lane i of vector j.
Tile transpose(Builder& builder, Tile square);

enum class Write { plain, streaming, atomic_add };

/// Writes each value to its place, if there is one.
void store(Builder& builder, std::span<const Place> places, const Tile& values,
           Write write = Write::plain);

/// The row or column of a fragment at which a thread's offsets start, on the host or in a kernel.
template <class Number>
Number start_of(const Fragment::Axis& axis, const Number& thread) {
  return thread / axis.every % axis.count * axis.step;
}

}  // namespace kiln::tiles
