// The small typed form that the builder records and the printers read. A kernel is a flat list of
// instructions, with markers round its branches and loops.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::ir {

enum class Scalar : std::uint8_t { boolean, u8, u16, i32, u32, i64, u64, f32, f64, f16, bf16 };

/// Where a pointer points; `none` for a value that is no pointer.
enum class Space : std::uint8_t { none, global, shared };

constexpr bool is_float(Scalar s) { return s == Scalar::f32 || s == Scalar::f64; }
constexpr bool is_half(Scalar s) { return s == Scalar::f16 || s == Scalar::bf16; }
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

struct Type {
  Scalar scalar = Scalar::u32;  ///< For a pointer, what it points to.
  std::uint8_t lanes = 1;
  Space space = Space::none;

  constexpr bool is_pointer() const { return space != Space::none; }
  friend bool operator==(const Type&, const Type&) = default;
};

/// A register, or a literal that fills every lane.
struct Operand {
  Type type;
  std::int32_t id = -1;
  std::int64_t integer = 0;
  double real = 0;

  constexpr bool is_literal() const { return id < 0; }
};

/// What a kernel knows of an access to global memory.
enum class Cache : std::uint8_t {
  normal,
  read_only,  ///< Nothing writes it during the launch, so a compiler may move the load.
  streaming,  ///< It will not be used again soon, and may leave the cache first.
  coherent,   ///< Another block writes or reads it in this launch, across a `device_fence`.
};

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
  barrier, global_barrier, device_fence, await_predecessor,
  begin_if, end_if, begin_loop, break_if, end_loop, return_if,
  native,  // A backend's own instruction: `text`, with {0}, {1}, ... for results, then operands.
};
// clang-format on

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
  std::vector<Parameter> parameters{};
  std::vector<SharedArray> shared{};
  int shared_bytes = 0;
  std::vector<Type> registers{};  ///< By id.
  std::vector<Instruction> body{};
};

}  // namespace kiln::ir
