// Each thread runs alone until it needs others: its subgroup at an mma or a shuffle, or the block
// at a barrier.
#include "block.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>
#include <span>

#include "arithmetic.hpp"
#include "shared_memory.hpp"
#include "tiles/stages.hpp"

namespace kiln::test {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Operand;
using Access = SharedMemory::Access;

struct Copy {
  std::byte* to;
  const std::byte* from;
  int bytes;
};

struct Thread {
  int index;
  std::vector<Bits> lanes;
  std::size_t at = 0;
  std::deque<std::vector<Copy>> copies{1};  ///< By group. The last is still open.
};

bool is_shuffle(Op op) { return op == Op::shuffle || op == Op::shuffle_xor; }

/// By instruction, where a branch, a loop's end or a break goes.
std::vector<std::size_t> jumps_of(const ir::Kernel& kernel) {
  std::vector<std::size_t> jumps(kernel.body.size());
  std::vector<std::size_t> branches;
  std::vector<std::vector<std::size_t>> loops;  // Each one's beginning, and then its breaks.
  for (std::size_t at = 0; const Instruction& i : kernel.body) {
    if (i.op == Op::begin_if) branches.push_back(at);
    if (i.op == Op::begin_loop) loops.push_back({at});
    if (i.op == Op::break_if) loops.back().push_back(at);
    if (i.op == Op::end_if) {
      jumps[branches.back()] = at;
      branches.pop_back();
    }
    if (i.op == Op::end_loop) {
      for (const std::size_t exit : loops.back()) jumps[exit] = at;
      jumps[at] = loops.back().front();
      loops.pop_back();
    }
    ++at;
  }
  return jumps;
}

class Block {
 public:
  Block(const ir::Kernel& kernel, const Target& target, unsigned index, unsigned count)
      : kernel_(kernel),
        target_(target),
        index_(index),
        count_(count),
        jumps_(jumps_of(kernel)),
        shared_(kernel.shared_bytes, kernel.threads, target.subgroup_width) {
    for (const ir::Type type : kernel.registers)
      first_lane_.push_back(first_lane_.back() + type.lanes);
  }

  void run(void* const* arguments) {
    Thread first{0, std::vector<Bits>(first_lane_.back())};
    for (const ir::Parameter& parameter : kernel_.parameters) {
      const ir::Type type = parameter.value.type;
      std::memcpy(&lane(first, parameter.value), *arguments++,
                  type.is_pointer() ? sizeof(void*) : ir::size_of(type.scalar));
    }
    for (const ir::SharedArray& array : kernel_.shared)
      lane(first, array.pointer) = std::bit_cast<Bits>(shared_.start() + array.byte_offset);
    std::vector<Thread> threads(kernel_.threads, first);
    for (int i = 0; Thread & thread : threads) thread.index = i++;

    for (;;) {
      for (int i = 0; i < kernel_.threads; i += target_.subgroup_width)
        run_to_barrier(
            std::span(threads).subspan(i, std::min(target_.subgroup_width, kernel_.threads - i)));
      check_together(threads, "a barrier");
      if (has_ended(threads.front())) return;
      shared_.pass_barrier();
      for (Thread& thread : threads) ++thread.at;
    }
  }

 private:
  bool has_ended(const Thread& t) const { return t.at >= kernel_.body.size(); }

  static void check_together(std::span<const Thread> threads, std::string_view what) {
    if (std::ranges::count(threads, threads.front().at, &Thread::at) < std::ssize(threads))
      fail(Status::failed, "only some threads reach {}", what);
  }

  Bits& lane(Thread& t, const Operand& operand, int index = 0) const {
    return t.lanes[first_lane_[operand.id] + (operand.type.lanes > 1 ? index : 0)];
  }

  Bits read(Thread& t, const Operand& operand, int index = 0) const {
    return operand.is_literal() ? bits_of(operand) : lane(t, operand, index);
  }

  void run_to_barrier(std::span<Thread> subgroup) {
    for (;;) {
      for (Thread& t : subgroup) {
        while (!has_ended(t) && step(t, kernel_.body[t.at])) ++t.at;
        t.at = std::min(t.at, kernel_.body.size());
      }
      check_together(subgroup, "a barrier, a shuffle or an mma");
      if (has_ended(subgroup[0])) return;
      const Instruction& i = kernel_.body[subgroup[0].at];
      if (i.op == Op::mma) {
        multiply(subgroup, i);
      } else if (is_shuffle(i.op)) {
        shuffle(subgroup, i);
      } else if (i.op == Op::team_barrier) {
        shared_.pass_subgroup_barrier(subgroup[0].index);
      } else {
        return;
      }
      for (Thread& t : subgroup) ++t.at;
    }
  }

  void shuffle(std::span<Thread> subgroup, const Instruction& i) const {
    const auto width = static_cast<Bits>(i.immediate);
    for (Bits own = 0; own < subgroup.size(); ++own) {
      const Bits given = read(subgroup[own], i.operands[1]);
      const Bits source = i.op == Op::shuffle_xor ? own ^ given : own / width * width + given;
      lane(subgroup[own], i.results[0]) = read(subgroup[source], i.operands[0]);
    }
  }

  /// Puts whole matrices together by the target's table, and deals their product out by it.
  void multiply(std::span<Thread> subgroup, const Instruction& i) const {
    if (std::ssize(subgroup) < target_.subgroup_width)
      fail(Status::failed, "part of a subgroup runs an mma");
    const MatrixCore& core =
        *std::ranges::find(target_.matrix_cores, i.text, &MatrixCore::instruction);
    using Square = std::array<std::array<double, 16>, 16>;
    const auto for_each_value = [&](const Fragment& f, Square& matrix, const auto& action) {
      for (int t = 0; t < target_.subgroup_width; ++t) {
        for (int v = 0; v < f.values(); ++v) {
          action(subgroup[t], v,
                 matrix.at(tiles::start_of(f.row, t) + f.row.offsets[v])
                     .at(tiles::start_of(f.column, t) + f.column.offsets[v]));
        }
      }
    };
    int first = 0;
    const auto next_matrix = [&](const Fragment& f) {
      Square matrix{};
      for_each_value(f, matrix, [&](Thread& t, int v, double& entry) {
        entry = std::bit_cast<double>(read(t, i.operands.at(first + v)));
      });
      first += f.values();
      return matrix;
    };
    const Square a = next_matrix(core.a);
    const Square b = next_matrix(core.b);
    Square d = next_matrix(core.d);
    for (int row = 0; row < core.m; ++row) {
      for (int column = 0; column < core.n; ++column) {
        for (int k = 0; k < core.k; ++k)
          d[row][column] = std::fma(a[row][k], b[k][column], d[row][column]);
      }
    }
    for_each_value(core.d, d, [&](Thread& t, int v, double entry) {
      lane(t, i.results.at(v)) = std::bit_cast<Bits>(entry);
    });
  }

  std::byte* address(Thread& t, const Operand& pointer, std::int64_t offset, int lanes,
                     Access access) {
    const int size = ir::size_of(pointer.type.scalar);
    const Bits bits = lane(t, pointer) + offset * size;
    if (bits % (size * lanes) != 0)
      fail(Status::failed, "an access of {} bytes is misaligned", size * lanes);
    auto* at = std::bit_cast<std::byte*>(bits);
    if (pointer.type.space == ir::Space::shared) shared_.check(access, t.index, at, size * lanes);
    return at;
  }

  void load(Thread& t, const Instruction& i) {
    const std::size_t size = ir::size_of(i.operands[0].type.scalar);
    const int lanes = i.results[0].type.lanes;
    const std::byte* from = address(t, i.operands[0], i.immediate, lanes, Access::read);
    for (int n = 0; n < lanes; ++n)
      std::memcpy(&(lane(t, i.results[0], n) = 0), from + n * size, size);
  }

  void store(Thread& t, const Instruction& i) {
    const std::size_t size = ir::size_of(i.operands[0].type.scalar);
    const int lanes = i.operands[1].type.lanes;
    std::byte* to = address(t, i.operands[0], i.immediate, lanes, Access::write);
    for (int n = 0; n < lanes; ++n) {
      const Bits bits = read(t, i.operands[1], n);
      std::memcpy(to + n * size, &bits, size);
    }
  }

  void add_atomically(Thread& t, const Instruction& i) {
    const std::size_t size = ir::size_of(i.results[0].type.scalar);
    std::byte* at = address(t, i.operands[0], 0, 1, Access::write);
    Bits before = 0;
    std::memcpy(&before, at, size);
    const Bits after = compute({Op::add, i.results, i.results}, {before, read(t, i.operands[1])});
    std::memcpy(at, &after, size);
    lane(t, i.results[0]) = before;
  }

  void start_copy(Thread& t, const Instruction& i) {
    const auto lanes = static_cast<int>(i.immediate);
    t.copies.back().push_back({address(t, i.operands[0], 0, lanes, Access::start_copy),
                               address(t, i.operands[1], 0, lanes, Access::read),
                               lanes * ir::size_of(i.operands[0].type.scalar)});
  }

  /// Copies land as late as they may.
  void wait_for_copies(Thread& t, std::int64_t groups) {
    for (; std::ssize(t.copies) > groups + 1; t.copies.pop_front()) {
      for (const auto& [to, from, bytes] : t.copies.front()) {
        shared_.check(Access::end_copy, t.index, to, bytes);
        std::memcpy(to, from, bytes);
      }
    }
  }

  Bits value_of(Thread& t, const Instruction& i, int n) const {
    switch (i.op) {
      case Op::thread_index:
        return t.index;
      case Op::block_index:
        return index_;
      case Op::block_count:
        return count_;
      case Op::extract:
        return read(t, i.operands[0], static_cast<int>(i.immediate));
      case Op::pack:
        return read(t, i.operands[n]);
      case Op::advance:
        return read(t, i.operands[0]) +
               integer_in(read(t, i.operands[1]), i.operands[1].type.scalar) * i.immediate *
                   ir::size_of(i.results[0].type.scalar);
      default:
        std::array<Bits, 3> operands{};
        for (std::size_t o = 0; o < i.operands.size(); ++o)
          operands.at(o) = read(t, i.operands[o], n);
        return compute(i, operands);
    }
  }

  /// Returns false, and does nothing, at an instruction that needs other threads.
  bool step(Thread& t, const Instruction& i) {
    if (i.op == Op::barrier || i.op == Op::global_barrier || i.op == Op::team_barrier ||
        i.op == Op::mma || is_shuffle(i.op))
      return false;
    const auto holds = [&] { return read(t, i.operands[0]) != 0; };
    // clang-format off
    switch (i.op) {
      case Op::begin_if: if (!holds()) t.at = jumps_[t.at]; break;
      case Op::break_if: if (holds()) t.at = jumps_[t.at]; break;
      case Op::return_if: if (holds()) t.at = kernel_.body.size(); break;
      case Op::end_loop: t.at = jumps_[t.at]; break;
      case Op::load: load(t, i); break;
      case Op::store: store(t, i); break;
      case Op::atomic_add: add_atomically(t, i); break;
      case Op::copy_async: start_copy(t, i); break;
      case Op::commit_copies: t.copies.emplace_back(); break;
      case Op::wait_for_copies: wait_for_copies(t, i.immediate); break;
      default:
        for (const Operand& result : i.results) {
          for (int n = 0; n < result.type.lanes; ++n) lane(t, result, n) = value_of(t, i, n);
        }
    }
    // clang-format on
    return true;
  }

  const ir::Kernel& kernel_;
  const Target& target_;
  unsigned index_;
  unsigned count_;
  std::vector<std::size_t> jumps_;
  std::vector<std::size_t> first_lane_{0};  // By register.
  SharedMemory shared_;
};

}  // namespace

void run_block(const ir::Kernel& kernel, const Target& target, void* const* arguments,
               unsigned block, unsigned blocks) {
  Block(kernel, target, block, blocks).run(arguments);
}

}  // namespace kiln::test
