// The small typed form that the builder records and the printers read. A kernel is a flat list of
// instructions, with markers round its branches and loops.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/builder/pointer.hpp"

namespace kiln::ir {

using builder::Cache;
using builder::Scalar;
using builder::Space;
using builder::Type;
using detail::Operand;

constexpr bool is_float(Scalar s) { return s == Scalar::f32 || s == Scalar::f64; }
constexpr bool is_signed(Scalar s) { return s == Scalar::i32 || s == Scalar::i64; }

constexpr int size_of(Scalar s) {
  switch (s) {
    case Scalar::boolean:
    case Scalar::u8:
      return 1;
    case Scalar::u16:
    case Scalar::f16:
    case Scalar::bf16:
      return 2;
    case Scalar::i32:
    case Scalar::u32:
    case Scalar::f32:
      return 4;
    default:
      return 8;
  }
}

constexpr bool is_integer(Scalar s) { return s >= Scalar::i32 && s <= Scalar::u64; }
constexpr bool is_number(Scalar s) { return is_integer(s) || is_float(s); }

constexpr std::string_view name_of(Scalar s) {
  constexpr std::array names{"boolean", "u8",  "u16", "i32", "u32", "i64",
                             "u64",     "f32", "f64", "f16", "bf16"};
  return names.at(static_cast<std::size_t>(s));
}

// The tuning store's key for a reduction's term has these numbers in it, so add new ones at the
// end.
// clang-format off
enum class Op : std::uint8_t {
  thread_index, block_index, block_count,
  move,    // Defines its result.
  assign,  // Overwrites its result.
  convert, bit_cast,
  widen_f16,  // From the low bits of a u32.
  add, subtract, multiply, divide, remainder, fma,
  minimum, maximum, minimum_nan, maximum_nan,
  negate, absolute, sqrt, rsqrt, fast_divide,  // Of reals.
  bit_not, bit_and, bit_or, bit_xor, shift_left, shift_right,
  less, less_equal, equal, not_equal,
  select,
  extract,  // One lane, `immediate`, of a vector.
  pack,     // A vector of its operands.
  advance,  // pointer + index * immediate, in elements.
  load, store,  // At pointer + immediate, in elements.
  atomic_add,
  shuffle, shuffle_xor, team_barrier,  // Among `immediate` neighbouring threads.
  barrier, global_barrier, device_fence, await_predecessor, admit_successor,
  begin_if, end_if, begin_loop, break_if, end_loop, return_if,
  native,  // A backend's own instruction: `text`, with {0}, {1}, ... for results, then operands.
  mma,     // A matrix core's instruction, `text`, on scalars.
  copy_async,  // `immediate` elements, from the second operand to the first, in shared memory.
  commit_copies,    // Ends a group of this thread's copies.
  wait_for_copies,  // Until at most `immediate` groups are on their way.
  prefetch,
  comment,  // `text`, which starts a stage.
  permute,  // Of two vectors, and then a literal for each lane of the result.
};
// clang-format on

/// Whether its result depends on its operands alone, and it has no other effect.
constexpr bool is_pure(Op op) { return op <= Op::advance && op != Op::assign; }
/// Whether straight-line code ends at it.
constexpr bool is_marker(Op op) {
  return op == Op::begin_if || op == Op::end_if || op == Op::begin_loop || op == Op::end_loop;
}

struct Instruction {
  Op op = Op::move;
  std::vector<Operand> results{};
  std::vector<Operand> operands{};
  std::int64_t immediate = 0;
  Cache cache = Cache::normal;
  std::string text{};
};

struct Parameter {
  std::string name;
  Operand value;
  /// If not 0, the parameter is a 64-byte aligned blob of this size, and `value` is its address.
  int blob_bytes = 0;
};

struct SharedArray {
  Operand pointer;
  int count = 0;
  int byte_offset = 0;  ///< In the block's shared memory.
};

struct Kernel {
  std::string name;
  int threads = 0;
  int min_blocks = 0;  ///< That should fit a multiprocessor, which caps registers; 0 for no cap.
  bool pointers_alias = false;
  bool loops_stay_rolled = false;
  bool rounds_products = false;  ///< No compiler may fuse a product with a sum.
  std::vector<Parameter> parameters{};
  std::vector<SharedArray> shared{};
  int shared_bytes = 0;
  std::vector<Type> registers{};                ///< By id.
  std::map<std::int32_t, std::string> roles{};  ///< By id, of the registers that were named.
  std::vector<Instruction> body{};
};

/// By id, whether a register is a variable, which is written more than once.
inline std::vector<bool> variables_of(const Kernel& kernel) {
  std::vector<bool> written(kernel.registers.size());
  std::vector<bool> again(kernel.registers.size());
  for (const Instruction& i : kernel.body) {
    for (const Operand& result : i.results) {
      again[result.id] = written[result.id];
      written[result.id] = true;
    }
  }
  return again;
}

}  // namespace kiln::ir
