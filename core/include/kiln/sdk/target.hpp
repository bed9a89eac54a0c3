/// @file
/// How a backend describes its device and its language to the generators.
///
/// A kiln::Target needs only its limits and the basics of its kiln::Dialect. kiln prints every
/// portable kernel from it, and refuses those beyond the limits. The rest is optional:
///
/// - Without `matrix_cores`, the panel families are refused. They take the first in the list
///   whose `k` is 4. backends/hip/amd/matrix_cores.hpp is a short example.
/// - Without `has_async_copies`, and the dialect's `copy_async`, `commit_copies` and
///   `wait_for_copies`, such a copy is a load and a store.
/// - Without the dialect's `prefetch`, a prefetch is a load.
/// - Without the dialect's `real_atomic_add`, a kernel that needs it is refused.
/// - Without `config_names`, only the config `default` is read. Add `matrix-cores` if those are
///   fast.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

/// How one language of the C family spells what the printer needs. In a pattern, `{name}` is
/// replaced, and `{{` and `}}` are braces.
struct Dialect {
  std::string extension;     ///< Of a source file.
  std::string f64_prelude;   ///< Opens a source that uses f64.
  std::string entry;         ///< Declares a kernel: {name}, {threads}.
  std::string global;        ///< Qualifies a pointer to global memory.
  std::string shared;        ///< Qualifies a pointer to shared memory.
  std::string shared_array;  ///< Declares one, aligned for any vector: {type}, {name}, {count}.
  std::string restrict_qualifier;
  std::string thread_index;
  std::string block_index;
  std::string block_count;
  std::string barrier;          ///< Of the block, ordering shared memory.
  std::string int64;            ///< The signed 64-bit type.
  std::string streaming_load;   ///< Of data that is read once: {address}.
  std::string streaming_store;  ///< {address}, {value}.
  /// Whether `double2` and its kin have OpenCL's arithmetic. If not, lanes are separate scalars.
  bool vector_arithmetic = false;
  /// Whether a pointer parameter arrives as two: a buffer and a 64-bit byte offset.
  bool buffer_offsets = false;
  std::string read_only_load = "*{address}";  ///< Of data that nothing writes during the launch.
  std::string await_predecessor;              ///< For a target with dependent launches.
  std::string admit_successor;                ///< Likewise.
  /// Whether the launch provides shared memory. If so, `shared_array` points {offset} bytes into
  /// it.
  bool dynamic_shared = false;

  /// `entry`, for a kernel of which {blocks} should fit a multiprocessor; empty if there is no way.
  std::string capped_entry;
  std::string global_barrier;           ///< Of the block, ordering global memory as well as shared.
  std::string rsqrt = "1 / sqrt({x})";  ///< {f} is "f" in f32, and otherwise empty.
  std::string fast_divide = "{a} / {b}";  ///< In f32.
  /// Sets the f32 {result} from the f16 in {bits}, an unsigned short variable. With vector
  /// arithmetic both have {lanes}, which is empty for 1. Empty if the language cannot.
  std::string widen_f16;
  std::string atomic_add;    ///< Of u32, returning the old value: {address}, {value}.
  std::string device_fence;  ///< This and the rest are for a target that says it has them.
  std::string shuffle;       ///< {value} of the thread {lane} among {width} neighbours.
  std::string shuffle_xor;   ///< The same, of the thread whose lane differs by the bits of {lane}.
  std::string subgroup_barrier;  ///< Orders shared memory.
  /// What keeps a compiler from fusing a product with a sum: a line that opens the kernel's body,
  /// or else the product itself, in which {t} is "f" in f32 and "d" in f64.
  std::string no_contraction;
  std::string rounded_product = "{a} * {b}";

  /// Of f32 or f64, returning the old value: {type}, {address}, {value}. Empty if there is no way.
  std::string real_atomic_add;
  std::string atomic_prelude;  ///< Opens a source that uses it.
  /// For a target with asynchronous copies: {to}, {from}, {bytes}, and {cache}, which is "cg" for a
  /// copy that may bypass L1 and else "ca".
  std::string copy_async;
  std::string commit_copies;
  std::string wait_for_copies;  ///< Until at most {groups} are still on their way.
  std::string prefetch;         ///< Of {address}, into the last level of cache. Empty for a load.

  std::string prelude;  ///< Opens every source.
  /// With vector arithmetic, these make a vector of {type}: from a scalar {x}, from {values}, and
  /// from another vector {x}.
  std::string splat = "({type})({x})";
  std::string pack = "({type})({values})";
  std::string convert = "convert_{type}({x})";
  std::string lane = "{vector}.s{lane:x}";
  /// The {lanes} of {a} and then {b}, given a {mask} type as wide. Empty to take them one by one.
  std::string permute;
  /// Where `entry` is a function that does one block's work: the parameters ahead of the kernel's
  /// own, and what follows the function to call it: {name}, {arguments}. Each of those arguments is
  /// a comma and then `argument`: {type}, {index}.
  std::string block_parameters;
  std::string launcher;
  std::string argument;
};

void fields(auto& io, Dialect& d) {
  io(d.extension, d.f64_prelude, d.entry, d.global, d.shared, d.shared_array, d.restrict_qualifier,
     d.thread_index, d.block_index, d.block_count, d.barrier, d.int64, d.streaming_load,
     d.streaming_store, d.vector_arithmetic, d.buffer_offsets, d.read_only_load,
     d.await_predecessor, d.admit_successor, d.dynamic_shared, d.capped_entry, d.global_barrier,
     d.rsqrt, d.fast_divide, d.widen_f16, d.atomic_add, d.device_fence, d.shuffle, d.shuffle_xor,
     d.subgroup_barrier, d.no_contraction, d.rounded_product, d.real_atomic_add, d.atomic_prelude,
     d.copy_async, d.commit_copies, d.wait_for_copies, d.prefetch, d.prelude, d.splat, d.pack,
     d.convert, d.lane, d.permute, d.block_parameters, d.launcher, d.argument);
}

/// How a subgroup's threads share a matrix. Each holds a few values.
struct Fragment {
  /// Value v of thread t lies at `t / every % count * step + offsets[v]`.
  struct Axis {
    std::int32_t every = 1;
    std::int32_t count = 1;
    std::int32_t step = 1;
    std::vector<std::int32_t> offsets{0};
  };

  Axis row;
  Axis column;

  int values() const { return static_cast<int>(row.offsets.size()); }
};
void fields(auto& io, Fragment::Axis& a) { io(a.every, a.count, a.step, a.offsets); }
void fields(auto& io, Fragment& f) { io(f.row, f.column); }

/// An instruction with which a subgroup computes `D = A * B + C` in f64, for an m x k A and a
/// k x n B. C lies as D does.
struct MatrixCore {
  std::int32_t m = 0;
  std::int32_t n = 0;
  std::int32_t k = 0;
  Fragment a;
  Fragment b;
  Fragment d;
  /// A statement in the target's language, in which {0}, {1}, ... stand for a thread's values of D,
  /// A, B and C, in that order.
  std::string instruction;
};
void fields(auto& io, MatrixCore& c) { io(c.m, c.n, c.k, c.a, c.b, c.d, c.instruction); }

/// `ir` lists kiln's own instructions, for a backend that interprets them.
enum class Language { ptx, c_family, ir };

/// All that a generator may know of where its kernel will run.
struct Target {
  Language language = Language::c_family;
  Dialect dialect;           ///< For the C family.
  std::string ptx_version;   ///< For PTX.
  std::string architecture;  ///< As the compiler names it.
  std::string compiler;      ///< Its name, version and options: part of the binary cache's key.
  std::vector<std::string> config_names;  ///< Configs to look for ahead of "default".

  std::int32_t subgroup_width = 0;    ///< 0 where threads do not run in lockstep, or it is unknown.
  std::int32_t max_threads = 0;       ///< In a block.
  std::int32_t max_shared_bytes = 0;  ///< In a block.
  /// What a multiprocessor's blocks share; 0 if a launch cannot ask for more than a kernel uses.
  std::int32_t processor_shared_bytes = 0;
  std::int32_t max_vector_bytes = 16;
  std::int32_t processors = 0;  ///< Multiprocessors or cores; 0 without a device.
  bool has_f64 = false;
  bool dependent_launch = false;
  bool has_shuffles = false;  ///< Among `subgroup_width` threads, which also have a barrier.
  /// Whether a fence can make one block's writes visible to another in the same launch.
  bool has_device_fence = false;
  bool has_async_copies = false;         ///< From global to shared memory, through no register.
  std::vector<MatrixCore> matrix_cores;  ///< Of those with one k, the fastest comes first.

  /// The rest describe a CPU, whose threads each run whole blocks, and are otherwise 0.
  std::int32_t vector_registers = 0;  ///< Of `max_vector_bytes` each.
  /// Whether a vector need only be aligned as its lanes are, unless it is stored streaming.
  bool has_unaligned_vectors = false;
  std::int64_t core_cache_bytes = 0;  ///< Of the largest cache that a core has to itself.
  std::int64_t last_cache_bytes = 0;

  bool has_prefetch() const { return language == Language::ptx || !dialect.prefetch.empty(); }
};

void fields(auto& io, Target& t) {
  io(t.language, t.dialect, t.ptx_version, t.architecture, t.compiler, t.config_names,
     t.subgroup_width, t.max_threads, t.max_shared_bytes, t.processor_shared_bytes,
     t.max_vector_bytes, t.processors, t.has_f64, t.dependent_launch, t.has_shuffles,
     t.has_device_fence, t.has_async_copies, t.matrix_cores, t.vector_registers,
     t.has_unaligned_vectors, t.core_cache_bytes, t.last_cache_bytes);
}

}  // namespace kiln
