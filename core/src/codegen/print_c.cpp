// Prints CUDA, HIP, OpenCL C or the host's C, as a dialect directs.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>

#include "codegen/c_spelling.hpp"
#include "codegen/print.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Operand;
using ir::Scalar;
using ir::Space;

class CPrinter : CSpelling {
 public:
  CPrinter(const ir::Kernel& kernel, const Dialect& dialect)
      : CSpelling(kernel, dialect),
        kernel_(kernel),
        dialect_(dialect),
        is_declared_(kernel.registers.size()) {}

  std::string print() {
    signature();
    for (const ir::SharedArray& array : kernel_.shared) {
      statement(dialect_.shared_array, fmt::arg("type", scalar_type(array.pointer.type.scalar)),
                fmt::arg("name", name(array.pointer)), fmt::arg("count", array.count),
                fmt::arg("offset", array.byte_offset));
    }
    for (const Instruction& instruction : kernel_.body) {
      print(instruction);
      for (const Operand& result : instruction.results) is_declared_[result.id] = true;
    }
    return std::move(out_) + "}\n" + launcher();
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    out_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
    out_ += '\n';
  }

  void statement(std::string_view pattern, const auto&... names) {
    line("{};", spell(pattern, names...));
  }

  std::string launcher() const {
    std::string arguments;
    for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const std::string type = type_name(kernel_.parameters[i].value.type);
      arguments +=
          ",\n        " + spell(dialect_.argument, fmt::arg("type", type), fmt::arg("index", i));
    }
    return spell(dialect_.launcher, fmt::arg("name", kernel_.name),
                 fmt::arg("arguments", arguments));
  }

  void signature() {
    std::vector<std::string> parameters;
    if (!dialect_.block_parameters.empty()) parameters.push_back(dialect_.block_parameters);
    // A compiler may move an access through a restricted pointer across a barrier or a fence.
    const bool restricted = !kernel_.pointers_alias && !uses(kernel_, Op::global_barrier) &&
                            !uses(kernel_, Op::device_fence);
    for (const ir::Parameter& p : kernel_.parameters) {
      const bool pointer = p.value.type.is_pointer();
      parameters.push_back(fmt::format("{}{}{} p_{}", type_name(p.value.type), pointer ? " " : "",
                                       pointer && restricted ? dialect_.restrict_qualifier : "",
                                       p.name));
      if (pointer && dialect_.buffer_offsets) {
        parameters.back() += fmt::format(", {} offset_{}", scalar_type(Scalar::u64), p.name);
      }
    }
    const bool capped = kernel_.min_blocks > 0 && !dialect_.capped_entry.empty();
    line("{}(\n    {}) {{",
         spell(capped ? dialect_.capped_entry : dialect_.entry, fmt::arg("name", kernel_.name),
               fmt::arg("threads", kernel_.threads), fmt::arg("blocks", kernel_.min_blocks)),
         fmt::join(parameters, ",\n    "));
    ++depth_;
    if (kernel_.rounds_products && !dialect_.no_contraction.empty())
      line("{}", dialect_.no_contraction);
    for (const ir::Parameter& p : kernel_.parameters) {
      std::string value = "p_" + p.name;
      if (p.value.type.is_pointer() && dialect_.buffer_offsets) {
        value = fmt::format("({})(({}){} + offset_{})", type_name(p.value.type),
                            pointer_type(Space::global, "char"), value, p.name);
      }
      define(p.value, value);
    }
  }

  void define(const Operand& result, const std::string& expression, int lane = 0) {
    if (is_declared_[result.id]) return line("{} = {};", name(result, lane), expression);
    line("{} {} = {};", type_name(result.type), name(result, lane), expression);
  }

  /// Defines or assigns the result as `pattern` of the operands, lane by lane where it must.
  void compute(const Instruction& i, std::string_view pattern) {
    const Operand& result = i.results[0];
    for (int lane = 0; lane < parts(result.type); ++lane) {
      std::vector<std::string> names;
      for (const Operand& operand : i.operands) {
        const Scalar scalar = operand.type.scalar;
        const bool is_test = i.op == Op::select && names.empty();
        const bool is_count = !names.empty() && (i.op == Op::shift_left || i.op == Op::shift_right);
        if (is_native_vector(result.type) && operand.type.lanes == 1 && !is_test && !is_count) {
          const std::string x = (scalar == Scalar::boolean ? "-" : "") + name(operand);
          names.push_back(spell(dialect_.splat,
                                fmt::arg("type", vector_type(scalar, result.type.lanes)),
                                fmt::arg("x", x)));
        } else {
          names.push_back(name(operand, lane));
        }
      }
      define(result, fill_in(pattern, names), lane);
    }
  }

  void compare(const Instruction& i, const std::string& pattern) {
    const ir::Type mask = i.results[0].type;
    compute(i, is_native_vector(mask) ? converted(type_name(mask), pattern) : pattern);
  }

  void select(const Instruction& i) {
    const ir::Type type = i.results[0].type;
    if (!is_native_vector(i.operands[0].type)) return compute(i, "{} ? {} : {}");
    compute(i, "select({2}, {1}, " + converted(mask_type(type), "{0}") + ")");
  }

  /// The first operand if it is NaN or in `order` with the second, and else that.
  void choose_nan(const Instruction& i, const std::string& order) {
    const std::string test = "{0} " + order + " {1}";
    compute(i, is_native_vector(i.results[0].type)
                   ? "select({1}, {0}, (" + test + ") | ({0} != {0}))"
                   : test + " || {0} != {0} ? {0} : {1}");
  }

  void permute(const Instruction& i) {
    std::vector<std::int64_t> lanes;
    for (const Operand& lane : std::span(i.operands).subspan(2)) lanes.push_back(lane.integer);
    define(i.results[0],
           spell(dialect_.permute, fmt::arg("a", name(i.operands[0])),
                 fmt::arg("b", name(i.operands[1])), fmt::arg("mask", mask_type(i.results[0].type)),
                 fmt::arg("lanes", fmt::to_string(fmt::join(lanes, ", ")))));
  }

  void convert(const Instruction& i) {
    const ir::Type to = i.results[0].type;
    compute(i, is_native_vector(to) ? converted(type_name(to), "{}") : "(" + type_name(to) + "){}");
  }

  /// Through a union, which every compiler of the family allows.
  void bit_cast(const Instruction& i) {
    const Operand& from = i.operands[0];
    const Operand& to = i.results[0];
    for (int lane = 0; lane < parts(to.type); ++lane) {
      line("union {{ {} from; {} to; }} {}_bits = {{{}}};", type_name(from.type),
           type_name(to.type), name(to, lane), name(from, lane));
      define(to, name(to, lane) + "_bits.to", lane);
    }
  }

  void widen_f16(const Instruction& i) {
    const Operand& result = i.results[0];
    const int lanes = result.type.lanes / parts(result.type);
    const std::string halves = vector_type(Scalar::u16, lanes);
    for (int lane = 0; lane < parts(result.type); ++lane) {
      const std::string bits = name(result, lane) + "_bits";
      const std::string words = name(i.operands[0], lane);
      line("{} {} = {};", halves, bits, lanes > 1 ? converted(halves, words) : words);
      line("{} {};", type_name(result.type), name(result, lane));
      statement(dialect_.widen_f16, fmt::arg("result", name(result, lane)), fmt::arg("bits", bits),
                fmt::arg("lanes", lanes > 1 ? std::to_string(lanes) : ""));
    }
  }

  /// Computes a dialect's pattern, given each of its names as an operand's place, such as "{0}".
  void compute_as(const Instruction& i, const std::string& pattern, const auto&... names) {
    compute(i, spell(pattern, names...));
  }

  void multiply(const Instruction& i) {
    const Scalar scalar = i.results[0].type.scalar;
    if (!kernel_.rounds_products || !ir::is_float(scalar)) return compute(i, "{} * {}");
    compute_as(i, dialect_.rounded_product, fmt::arg("a", "{0}"), fmt::arg("b", "{1}"),
               fmt::arg("t", scalar == Scalar::f32 ? "f" : "d"));
  }

  void extract(const Instruction& i) {
    const auto lane = static_cast<int>(i.immediate);
    const std::string vector = name(i.operands[0], lane);
    define(i.results[0], is_split(i.operands[0].type) ? vector : component(vector, lane));
  }

  void pack(const Instruction& i) {
    const Operand& result = i.results[0];
    std::vector<std::string> lanes;
    lanes.reserve(i.operands.size());
    for (const Operand& operand : i.operands) lanes.push_back(name(operand));
    if (!is_split(result.type)) {
      const std::string vector = spell(dialect_.pack, fmt::arg("type", type_name(result.type)),
                                       fmt::arg("values", fmt::to_string(fmt::join(lanes, ", "))));
      return define(result, result.type.scalar == Scalar::boolean ? "-" + vector : vector);
    }
    for (int lane = 0; lane < result.type.lanes; ++lane) define(result, lanes[lane], lane);
  }

  void advance(const Instruction& i) {
    if (i.immediate == 1) return compute(i, "{} + {}");
    const std::string wide = i.results[0].type.space == Space::global ? dialect_.int64 : "int";
    compute(i, fmt::format("{{}} + ({}){{}} * {}", wide, i.immediate));
  }

  std::string address(const Instruction& i, int lanes) const {
    const ir::Type pointer = i.operands[0].type;
    std::string element = name(i.operands[0]);
    if (i.immediate != 0) element = fmt::format("({} + {})", element, i.immediate);
    if (i.cache == ir::Cache::coherent) {
      return fmt::format("({}){}",
                         pointer_type(pointer.space, "volatile " + scalar_type(pointer.scalar)),
                         element);
    }
    if (lanes == 1) return element;
    return fmt::format("({}){}", pointer_type(pointer.space, vector_type(pointer.scalar, lanes)),
                       element);
  }

  static bool streams(const Instruction& i) {
    return i.operands[0].type.space == Space::global && i.cache == ir::Cache::streaming;
  }

  std::string_view load_pattern(const Instruction& i) const {
    if (streams(i)) return dialect_.streaming_load;
    const bool is_unchanging = i.cache == ir::Cache::read_only || i.cache == ir::Cache::constant;
    if (i.operands[0].type.space == Space::global && is_unchanging) return dialect_.read_only_load;
    return "*{address}";
  }

  /// There is no vector of eight, so the halves come as four words.
  void load_eight_halves(const Instruction& i) {
    const Operand& result = i.results[0];
    const std::string words = vector_type(Scalar::u32, 4);
    const std::string whole = whole_name(result);
    const std::string first =
        fmt::format("({}){}", pointer_type(i.operands[0].type.space, words), address(i, 1));
    line("{} {} = {};", words, whole, spell(load_pattern(i), fmt::arg("address", first)));
    for (int lane = 0; lane < 8; ++lane) {
      define(result, component(whole, lane / 2) + (lane % 2 == 0 ? " & 65535u" : " >> 16"), lane);
    }
  }

  void load(const Instruction& i) {
    const Operand& result = i.results[0];
    const int lanes = result.type.lanes;
    if (is_split(result.type) && lanes == 8) return load_eight_halves(i);
    const Scalar stored = i.operands[0].type.scalar;
    std::string loaded = spell(load_pattern(i), fmt::arg("address", address(i, lanes)));
    if (!is_split(result.type)) {
      if (lanes > 1 && stored != result.type.scalar) {
        loaded = converted(type_name(result.type), loaded);
      }
      return define(result, loaded);
    }
    const std::string whole = whole_name(result);
    line("{} {} = {};", vector_type(stored, lanes), whole, loaded);
    for (int lane = 0; lane < lanes; ++lane) define(result, component(whole, lane), lane);
  }

  void store(const Instruction& i) {
    const Operand& value = i.operands[1];
    std::string stored = name(value);
    if (is_split(value.type)) {
      for (int lane = 1; lane < value.type.lanes; ++lane) stored += ", " + name(value, lane);
      stored = fmt::format("{}{{{}}}", vector_type(value.type.scalar, value.type.lanes), stored);
    }
    statement(streams(i) ? dialect_.streaming_store : "*{address} = {value}",
              fmt::arg("address", address(i, value.type.lanes)), fmt::arg("value", stored));
  }

  void native(const Instruction& i) {
    for (const Operand& result : i.results) {
      if (!is_declared_[result.id]) line("{} {};", type_name(result.type), name(result));
    }
    std::vector<std::string> names;
    for (const auto* list : {&i.results, &i.operands}) {
      for (const Operand& operand : *list) names.push_back(name(operand));
    }
    line("{};", fill_in(i.text, names));
  }

  void copy_async(const Instruction& i) {
    const std::int64_t bytes = i.immediate * ir::size_of(i.operands[0].type.scalar);
    statement(dialect_.copy_async, fmt::arg("to", name(i.operands[0])),
              fmt::arg("from", name(i.operands[1])), fmt::arg("bytes", bytes),
              fmt::arg("cache", bytes == 16 ? "cg" : "ca"));
  }

  void open(const std::string& head) {
    line("{} {{", head);
    ++depth_;
  }

  void print(const Instruction& i) {
    switch (i.op) {
      case Op::thread_index:
        return define(i.results[0], dialect_.thread_index);
      case Op::block_index:
        return define(i.results[0], dialect_.block_index);
      case Op::block_count:
        return define(i.results[0], dialect_.block_count);
      case Op::move:
      case Op::assign:
        return compute(i, "{}");
      case Op::convert:
        return convert(i);
      case Op::bit_cast:
        return bit_cast(i);
      case Op::widen_f16:
        return widen_f16(i);
      case Op::add:
        return compute(i, "{} + {}");
      case Op::subtract:
        return compute(i, "{} - {}");
      case Op::multiply:
        return multiply(i);
      case Op::divide:
        return compute(i, "{} / {}");
      case Op::remainder:
        return compute(i, "{} % {}");
      case Op::minimum:
        return compute(i, ir::is_float(i.results[0].type.scalar) ? "fmin({}, {})" : "min({}, {})");
      case Op::maximum:
        return compute(i, ir::is_float(i.results[0].type.scalar) ? "fmax({}, {})" : "max({}, {})");
      case Op::minimum_nan:
        return choose_nan(i, "<");
      case Op::maximum_nan:
        return choose_nan(i, ">");
      case Op::negate:
        return compute(i, "-{}");
      case Op::absolute:
        return compute(i, "fabs({})");
      case Op::sqrt:
        return compute(i, "sqrt({})");
      case Op::rsqrt:
        return compute_as(i, dialect_.rsqrt, fmt::arg("x", "{0}"),
                          fmt::arg("f", i.results[0].type.scalar == Scalar::f32 ? "f" : ""));
      case Op::fast_divide:
        return compute_as(i, dialect_.fast_divide, fmt::arg("a", "{0}"), fmt::arg("b", "{1}"));
      case Op::bit_not:
        return compute(i, type_name(i.results[0].type) == "bool" ? "!{}" : "~{}");
      case Op::fma:
        return compute(i,
                       ir::is_float(i.results[0].type.scalar) ? "fma({}, {}, {})" : "{} * {} + {}");
      case Op::bit_and:
        return compute(i, "{} & {}");
      case Op::bit_or:
        return compute(i, "{} | {}");
      case Op::bit_xor:
        return compute(i, "{} ^ {}");
      case Op::shift_left:
        return compute(i, "{} << {}");
      case Op::shift_right:
        return compute(i, "{} >> {}");
      case Op::less:
        return compare(i, "{} < {}");
      case Op::less_equal:
        return compare(i, "{} <= {}");
      case Op::equal:
        return compare(i, "{} == {}");
      case Op::not_equal:
        return compare(i, "{} != {}");
      case Op::select:
        return select(i);
      case Op::extract:
        return extract(i);
      case Op::pack:
        return pack(i);
      case Op::permute:
        return permute(i);
      case Op::advance:
        return advance(i);
      case Op::load:
        return load(i);
      case Op::store:
        return store(i);
      case Op::atomic_add:
        return compute_as(
            i,
            ir::is_float(i.results[0].type.scalar) ? dialect_.real_atomic_add : dialect_.atomic_add,
            fmt::arg("type", type_name(i.results[0].type)), fmt::arg("address", "{0}"),
            fmt::arg("value", "{1}"));
      case Op::shuffle:
      case Op::shuffle_xor:
        return compute_as(i, i.op == Op::shuffle ? dialect_.shuffle : dialect_.shuffle_xor,
                          fmt::arg("value", "{0}"), fmt::arg("lane", "{1}"),
                          fmt::arg("width", i.immediate));
      case Op::team_barrier:
        return line("{};", dialect_.subgroup_barrier);
      case Op::global_barrier:
        return line("{};", dialect_.global_barrier);
      case Op::device_fence:
        return line("{};", dialect_.device_fence);
      case Op::barrier:
        return line("{};", dialect_.barrier);
      case Op::await_predecessor:
        return line("{};", dialect_.await_predecessor);
      case Op::admit_successor:
        return line("{};", dialect_.admit_successor);
      case Op::begin_if:
        return open(fmt::format("if ({})", name(i.operands[0])));
      case Op::begin_loop:
        if (kernel_.loops_stay_rolled) line("#pragma unroll 1");
        return open("for (;;)");
      case Op::end_if:
      case Op::end_loop:
        --depth_;
        return line("}}");
      case Op::break_if:
        return line("if ({}) break;", name(i.operands[0]));
      case Op::return_if:
        return line("if ({}) return;", name(i.operands[0]));
      case Op::native:
      case Op::mma:
        return native(i);
      case Op::copy_async:
        return copy_async(i);
      case Op::commit_copies:
        return statement(dialect_.commit_copies);
      case Op::wait_for_copies:
        return statement(dialect_.wait_for_copies, fmt::arg("groups", i.immediate));
      case Op::prefetch:
        return statement(dialect_.prefetch, fmt::arg("address", name(i.operands[0])));
      case Op::comment:
        out_ += '\n';
        return line("// {}", i.text);
    }
  }

  const ir::Kernel& kernel_;
  const Dialect& dialect_;
  std::vector<bool> is_declared_;  // By register.
  std::string out_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string print_c(const ir::Kernel& kernel, const Dialect& dialect) {
  return CPrinter(kernel, dialect).print();
}

}  // namespace kiln::codegen
