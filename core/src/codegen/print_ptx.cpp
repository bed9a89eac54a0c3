// Prints PTX. Each lane of a value is a virtual register of its own, and all shared arrays lie in
// the block's dynamic shared memory, which alone can exceed 48 KB.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <iterator>
#include <map>
#include <utility>

#include "codegen/passes.hpp"
#include "codegen/print.hpp"
#include "codegen/roles.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Operand;
using ir::Scalar;
using ir::Space;

std::string_view suffix(Scalar scalar) {
  constexpr std::array names{"pred", "u8",  "u16", "s32", "u32", "s64",
                             "u64",  "f32", "f64", "u16", "u16"};
  return names.at(static_cast<std::size_t>(scalar));
}

std::string_view bit_suffix(Scalar scalar) {
  if (scalar == Scalar::boolean) return "pred";
  return ir::size_of(scalar) == 8 ? "b64" : "b32";
}

/// The type of the register that holds a lane.
Scalar held_as(ir::Type type) {
  if (!type.is_pointer()) return type.scalar;
  return type.space == Space::global ? Scalar::u64 : Scalar::u32;
}

/// A register's type, and the letters that stand for it in a name.
std::pair<std::string_view, std::string_view> file_of(ir::Type type) {
  const Scalar scalar = held_as(type);
  if (scalar == Scalar::boolean) return {"pred", "p"};
  if (scalar == Scalar::f32) return {"f32", "f"};
  if (scalar == Scalar::f64) return {"f64", "fd"};
  if (ir::size_of(scalar) == 8) return {"b64", "rd"};
  return {"b32", "r"};
}

/// The name of each lane of each value, such as `%sum_fd7`. A value that only packs or extracts
/// others takes their names, and needs no instruction.
class RegisterNames {
 public:
  explicit RegisterNames(const ir::Kernel& kernel)
      : roles_(kernel),
        is_variable_(ir::variables_of(kernel)),
        first_(kernel.registers.size(), -1) {
    for (const ir::Parameter& parameter : kernel.parameters) allocate(parameter.value);
    for (const ir::SharedArray& array : kernel.shared) allocate(array.pointer);
    for (const Instruction& i : kernel.body) {
      if (!only_renames(i)) {
        for (const Operand& result : i.results) allocate(result);
        continue;
      }
      first_[i.results[0].id] = std::ssize(names_);
      for (const Operand& from : i.operands) {
        std::string same(of(from, static_cast<int>(i.immediate)));
        names_.push_back(std::move(same));
      }
    }
  }

  bool only_renames(const Instruction& i) const {
    const auto is_fixed = [&](const Operand& o) { return !o.is_literal() && !is_variable_[o.id]; };
    return (i.op == Op::extract || i.op == Op::pack) && std::ranges::all_of(i.operands, is_fixed);
  }

  const std::string& of(const Operand& operand, int lane) const {
    return names_[first_[operand.id] + (operand.type.lanes > 1 ? lane : 0)];
  }

  /// By the stem of their names: their type, and how many there are.
  const auto& files() const { return files_; }

 private:
  void allocate(const Operand& value) {
    if (first_[value.id] >= 0) return;
    const auto [type, letters] = file_of(value.type);
    const std::string stem = fmt::format("%{}_{}", roles_[value.id], letters);
    int& used = files_.try_emplace(stem, type, 0).first->second.second;
    first_[value.id] = std::ssize(names_);
    for (int lane = 0; lane < value.type.lanes; ++lane)
      names_.push_back(stem + std::to_string(used++));
  }

  Roles roles_;
  std::vector<bool> is_variable_;
  std::vector<std::ptrdiff_t> first_;  // By value: the place of its first lane's name.
  std::vector<std::string> names_;
  std::map<std::string, std::pair<std::string_view, int>> files_;
};

class PtxPrinter {
 public:
  PtxPrinter(const ir::Kernel& kernel, const Target& target)
      : kernel_(kernel),
        sm_(std::stoi(target.architecture.substr(std::strlen("sm_")))),
        registers_(kernel),
        reads_(count_reads(kernel)) {}

  std::string print() {
    signature();
    write("{{\n");
    prologue();
    for (const Instruction& instruction : kernel_.body) {
      if (!registers_.only_renames(instruction)) print(instruction);
    }
    write("\tret;\n}}\n");
    return fmt::to_string(out_);
  }

 private:
  template <class... Args>
  void write(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
  }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    out_.push_back('\t');
    write(format, std::forward<Args>(args)...);
    out_.append(std::string_view(";\n"));
  }

  std::string name(const Operand& operand, int lane = 0) const {
    if (!operand.is_literal()) return registers_.of(operand, lane);
    if (operand.type.scalar == Scalar::f64) {
      return fmt::format("0d{:016X}", std::bit_cast<std::uint64_t>(operand.real));
    }
    if (operand.type.scalar == Scalar::f32) {
      return fmt::format("0f{:08X}",
                         std::bit_cast<std::uint32_t>(static_cast<float>(operand.real)));
    }
    return std::to_string(operand.integer);
  }

  std::string all_lanes(const Operand& operand) const {
    if (operand.type.lanes == 1) return name(operand);
    std::string list = "{" + name(operand);
    for (int lane = 1; lane < operand.type.lanes; ++lane) list += ", " + name(operand, lane);
    return list + "}";
  }

  void signature() {
    write(".visible .entry {}(", kernel_.name);
    std::string_view separator;
    for (const ir::Parameter& p : kernel_.parameters) {
      write("{}\n\t.param ", std::exchange(separator, ","));
      if (p.blob_bytes > 0) {
        write(".align 64 .b8 p_{}[{}]", p.name, p.blob_bytes);
      } else {
        write(".{} p_{}", suffix(held_as(p.value.type)), p.name);
      }
    }
    write(")\n.maxntid {}, 1, 1\n", kernel_.threads);
    if (kernel_.min_blocks > 0) write(".minnctapersm {}\n", kernel_.min_blocks);
  }

  void prologue() {
    for (const auto& [stem, file] : registers_.files())
      line(".reg .{} {}<{}>", file.first, stem, file.second);
    for (const ir::Parameter& p : kernel_.parameters) {
      const std::string value = name(p.value);
      if (p.blob_bytes > 0) {
        line("mov.b64 {}, p_{}", value, p.name);
        line("cvta.param.u64 {0}, {0}", value);
      } else {
        line("ld.param.{} {}, [p_{}]", suffix(held_as(p.value.type)), value, p.name);
        if (p.value.type.is_pointer()) line("cvta.to.global.u64 {0}, {0}", value);
      }
    }
    for (const ir::SharedArray& array : kernel_.shared) {
      line("mov.u32 {}, shared_memory", name(array.pointer));
      if (array.byte_offset > 0)
        line("add.u32 {0}, {0}, {1}", name(array.pointer), array.byte_offset);
    }
  }

  /// `opcode.type result, operands...` for each lane.
  void lanewise(const Instruction& i, std::string_view opcode, std::string_view type) {
    for (int lane = 0; lane < i.results[0].type.lanes; ++lane) {
      write("\t{}.{} {}", opcode, type, name(i.results[0], lane));
      for (const Operand& operand : i.operands) write(", {}", name(operand, lane));
      write(";\n");
    }
  }

  /// An explicit rounding mode also keeps ptxas from fusing a multiply and an add.
  void arithmetic(const Instruction& i, std::string_view on_integers, std::string_view on_reals) {
    const Scalar scalar = held_as(i.operands[0].type);
    lanewise(i, ir::is_float(scalar) ? on_reals : on_integers, suffix(scalar));
  }

  void bitwise(const Instruction& i, std::string_view opcode) {
    lanewise(i, opcode, bit_suffix(i.results[0].type.scalar));
  }

  void convert(const Instruction& i) {
    const Scalar to = held_as(i.results[0].type);
    const Scalar from = held_as(i.operands[0].type);
    if (to == from) return lanewise(i, "mov", suffix(to));
    const bool widens = to == Scalar::f64 && from == Scalar::f32;
    std::string_view opcode = ir::is_float(to) && !widens ? "cvt.rn" : "cvt";
    if (ir::is_float(from) && !ir::is_float(to)) opcode = "cvt.rzi";
    lanewise(i, opcode, fmt::format("{}.{}", suffix(to), suffix(from)));
  }

  /// `pattern` of the result and the operands, for each lane. Braces give it registers of its own.
  void expand(const Instruction& i, std::string_view pattern) {
    for (int lane = 0; lane < i.results[0].type.lanes; ++lane) {
      std::vector<std::string> names{name(i.results[0], lane)};
      for (const Operand& operand : i.operands) names.push_back(name(operand, lane));
      write("\t{{ {}; }}\n", fill_in(pattern, names));
    }
  }

  void extreme_or_nan(const Instruction& i, std::string_view opcode, std::string_view comparison) {
    const Scalar scalar = i.results[0].type.scalar;
    if (scalar == Scalar::f32 && sm_ >= 80) return lanewise(i, opcode, "NaN.f32");
    expand(i, fmt::format(".reg .pred %first; setp.{0}.{1} %first, {{1}}, {{2}}; "
                          "setp.nan.or.{1} %first, {{1}}, {{1}}, %first; "
                          "selp.{1} {{0}}, {{1}}, {{2}}, %first",
                          comparison, suffix(scalar)));
  }

  void shuffle(const Instruction& i) {
    // Bits 8 to 12 mark the part of a lane's number that names its team.
    const std::string rest = fmt::format("{{2}}, {:#x}, -1", (32 - i.immediate) << 8 | 31);
    const std::string_view opcode =
        i.op == Op::shuffle ? "shfl.sync.idx.b32" : "shfl.sync.bfly.b32";
    if (ir::size_of(i.results[0].type.scalar) == 4)
      return expand(i, fmt::format("{} {{0}}, {{1}}, {}", opcode, rest));
    expand(i, fmt::format(".reg .b32 %low, %high; mov.b64 {2}, {{1}}; {0} %low, %low, {1}; "
                          "{0} %high, %high, {1}; mov.b64 {{0}}, {2}",
                          opcode, rest, "{{%low, %high}}"));
  }

  void advance(const Instruction& i) {
    const Operand& pointer = i.operands[0];
    const Operand& index = i.operands[1];
    const std::string result = name(i.results[0]);
    const std::int64_t stride = i.immediate * ir::size_of(pointer.type.scalar);
    const Scalar address = held_as(pointer.type);
    if (index.is_literal()) {
      return line("add.{} {}, {}, {}", suffix(address), result, name(pointer),
                  index.integer * stride);
    }
    std::string steps = name(index);
    if (ir::size_of(index.type.scalar) != ir::size_of(address)) {
      if (address == Scalar::u64 && std::in_range<std::int32_t>(stride) && stride > 0) {
        const std::string_view type = suffix(index.type.scalar);
        if (first_strides_.try_emplace({pointer.id, index.id}, stride).first->second == stride)
          return line("mad.wide.{} {}, {}, {}, {}", type, result, steps, stride, name(pointer));
        // For each further multiple of one index, as an array's rows take, ptxas would make three
        // instructions of that. It makes one of this pair.
        line("mul.wide.{} {}, {}, {}", type, result, steps, stride);
        return line("add.u64 {0}, {1}, {0}", result, name(pointer));
      }
      line("cvt.{}.{} {}, {}", suffix(address), suffix(index.type.scalar), result, steps);
      steps = result;
    }
    line("mad.lo.{} {}, {}, {}, {}", suffix(address), result, steps, stride, name(pointer));
  }

  /// There is no vector of eight, so the halves come as four words.
  void load_eight_halves(const Operand& result, std::string_view space, std::string_view address) {
    line("ld.{}.v4.u32 {{{}, {}, {}, {}}}, [{}]", space, name(result, 0), name(result, 2),
         name(result, 4), name(result, 6), address);
    for (int lane = 0; lane < 8; lane += 2) {
      line("shr.u32 {}, {}, 16", name(result, lane + 1), name(result, lane));
      line("and.b32 {0}, {0}, 65535", name(result, lane));
    }
  }

  void access(const Instruction& i) {
    const ir::Type pointer = i.operands[0].type;
    const Operand& value = i.op == Op::load ? i.results[0] : i.operands[1];
    constexpr std::array hints{"global", "global.nc", "global.cs", "volatile.global", "global.nc"};
    const std::string_view space =
        pointer.space == Space::global ? hints.at(static_cast<std::size_t>(i.cache)) : "shared";
    const std::string form = fmt::format(
        "{}{}.{}", space, value.type.lanes > 1 ? fmt::format(".v{}", value.type.lanes) : "",
        suffix(pointer.scalar));
    std::string address = name(i.operands[0]);
    if (i.immediate != 0) address += fmt::format("+{}", i.immediate * ir::size_of(pointer.scalar));
    if (value.type.lanes == 8) return load_eight_halves(value, space, address);
    if (i.op == Op::load) return line("ld.{} {}, [{}]", form, all_lanes(value), address);
    line("st.{} [{}], {}", form, address, all_lanes(value));
  }

  /// `red` sends nothing back, and so waits for nothing.
  void atomic_add(const Instruction& i) {
    const Operand& old = i.results[0];
    const bool is_read = reads_[old.id] > 0;
    line("{}.global.add.{} {}[{}], {}", is_read ? "atom" : "red", suffix(old.type.scalar),
         is_read ? name(old) + ", " : "", name(i.operands[0]), name(i.operands[1]));
  }

  /// Only a copy of 16 bytes can bypass L1.
  void copy_async(const Instruction& i) {
    const std::int64_t bytes = i.immediate * ir::size_of(i.operands[0].type.scalar);
    line("cp.async.{}.shared.global [{}], [{}], {}", bytes == 16 ? "cg" : "ca", name(i.operands[0]),
         name(i.operands[1]), bytes);
  }

  void native(const Instruction& i) {
    std::vector<std::string> names;
    for (const auto* list : {&i.results, &i.operands}) {
      for (const Operand& operand : *list) names.push_back(all_lanes(operand));
    }
    line("{}", fill_in(i.text, names));
  }

  void print(const Instruction& i) {
    switch (i.op) {
      case Op::thread_index:
        return line("mov.u32 {}, %tid.x", name(i.results[0]));
      case Op::block_index:
        return line("mov.u32 {}, %ctaid.x", name(i.results[0]));
      case Op::block_count:
        return line("mov.u32 {}, %nctaid.x", name(i.results[0]));
      case Op::move:
      case Op::assign:
        return arithmetic(i, "mov", "mov");
      case Op::convert:
        return convert(i);
      case Op::bit_cast:
        return bitwise(i, "mov");
      case Op::widen_f16:
        return expand(i, ".reg .b16 %half; cvt.u16.u32 %half, {1}; cvt.f32.f16 {0}, %half");
      case Op::add:
        return arithmetic(i, "add", "add.rn");
      case Op::subtract:
        return arithmetic(i, "sub", "sub.rn");
      case Op::multiply:
        return arithmetic(i, "mul.lo", "mul.rn");
      case Op::divide:
        return arithmetic(i, "div", "div.rn");
      case Op::remainder:
        return arithmetic(i, "rem", "rem");
      case Op::minimum:
        return arithmetic(i, "min", "min");
      case Op::maximum:
        return arithmetic(i, "max", "max");
      case Op::minimum_nan:
        return extreme_or_nan(i, "min", "lt");
      case Op::maximum_nan:
        return extreme_or_nan(i, "max", "gt");
      case Op::negate:
        return arithmetic(i, "", "neg");
      case Op::absolute:
        return arithmetic(i, "", "abs");
      case Op::sqrt:
        return arithmetic(i, "", "sqrt.rn");
      case Op::rsqrt:
        return arithmetic(i, "", "rsqrt.approx");
      case Op::fast_divide:
        return arithmetic(i, "", "div.approx");
      case Op::bit_not:
        return bitwise(i, "not");
      case Op::fma:
        return arithmetic(i, "mad.lo", "fma.rn");
      case Op::bit_and:
        return bitwise(i, "and");
      case Op::bit_or:
        return bitwise(i, "or");
      case Op::bit_xor:
        return bitwise(i, "xor");
      case Op::shift_left:
        return bitwise(i, "shl");
      case Op::shift_right:
        return arithmetic(i, "shr", "shr");
      case Op::less:
        return arithmetic(i, "setp.lt", "setp.lt");
      case Op::less_equal:
        return arithmetic(i, "setp.le", "setp.le");
      case Op::equal:
        return arithmetic(i, "setp.eq", "setp.eq");
      case Op::not_equal:
        return arithmetic(i, "setp.ne", "setp.neu");
      case Op::select:
        return lanewise({i.op, i.results, {i.operands[1], i.operands[2], i.operands[0]}}, "selp",
                        suffix(held_as(i.results[0].type)));
      case Op::extract:
        return line("mov.{} {}, {}", suffix(i.results[0].type.scalar), name(i.results[0]),
                    name(i.operands[0], static_cast<int>(i.immediate)));
      case Op::pack:
        for (int lane = 0; const Operand& operand : i.operands) {
          line("mov.{} {}, {}", suffix(operand.type.scalar), name(i.results[0], lane++),
               name(operand));
        }
        return;
      case Op::advance:
        return advance(i);
      case Op::load:
      case Op::store:
        return access(i);
      case Op::atomic_add:
        return atomic_add(i);
      case Op::shuffle:
      case Op::shuffle_xor:
        return shuffle(i);
      case Op::team_barrier:
        return line("bar.warp.sync -1");
      case Op::device_fence:
        return line("fence.acq_rel.gpu");
      case Op::barrier:
      case Op::global_barrier:
        return line("bar.sync 0");
      case Op::await_predecessor:
        return line("griddepcontrol.wait");
      case Op::admit_successor:
        return line("griddepcontrol.launch_dependents");
      case Op::begin_if:
        return line("@!{} bra $skip{}", name(i.operands[0]), branches_.emplace_back(labels_++));
      case Op::end_if:
        write("$skip{}:\n", branches_.back());
        return branches_.pop_back();
      case Op::begin_loop:
        write("$loop{}:\n", loops_.emplace_back(labels_++));
        return line(".pragma \"nounroll\"");  // A generator unrolls what it wants unrolled.
      case Op::break_if:
        return line("@{} bra $done{}", name(i.operands[0]), loops_.back());
      case Op::end_loop:
        write("\tbra $loop{0};\n$done{0}:\n", loops_.back());
        return loops_.pop_back();
      case Op::return_if:
        return line("@{} ret", name(i.operands[0]));
      case Op::native:
      case Op::mma:
        return native(i);
      case Op::copy_async:
        return copy_async(i);
      case Op::commit_copies:
        return line("cp.async.commit_group");
      case Op::wait_for_copies:
        return line("cp.async.wait_group {}", i.immediate);
      case Op::permute:  // `lower` leaves none.
        return;
      case Op::prefetch:
        return line("prefetch.global.L2 [{}]", name(i.operands[0]));
      case Op::comment:
        return write("\n\t// {}\n", i.text);
    }
  }

  const ir::Kernel& kernel_;
  int sm_;
  RegisterNames registers_;
  std::vector<int> reads_;
  std::map<std::pair<int, int>, std::int64_t> first_strides_;  // By pointer and index.
  std::vector<int> branches_;                                  // The labels of the open ones.
  std::vector<int> loops_;
  int labels_ = 0;
  fmt::memory_buffer out_;
};

}  // namespace

std::string ptx_header(const Target& target, bool uses_shared) {
  return fmt::format(".version {}\n.target {}\n.address_size 64\n\n{}", target.ptx_version,
                     target.architecture,
                     uses_shared ? ".extern .shared .align 1024 .b8 shared_memory[];\n\n" : "");
}

std::string print_ptx(const ir::Kernel& kernel, const Target& target) {
  return PtxPrinter(kernel, target).print();
}

}  // namespace kiln::codegen
