/// @file
/// The interface of a kernel family, portable or a plugin's own, and the data that it exchanges.
///
/// A problem's record and the means to print a kernel are private to kiln's source, so a plugin
/// with families of its own is built beside that source, as plugins/ptx is. It returns them from
/// `Backend::families()`, and lists each in a config.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/launch_config.hpp"
#include "kiln/sdk/target.hpp"
#include "kiln/sdk/wire.hpp"
#include "kiln/view.hpp"

namespace kiln {

using Parameters = std::map<std::string, std::int64_t>;

struct Variant {
  std::string family;
  Parameters parameters;

  friend bool operator==(const Variant&, const Variant&) = default;
};
void fields(auto& io, Variant& v) { io(v.family, v.parameters); }

/// An operation's name, and its own record of what to compute.
struct Problem {
  std::string operation;
  Bytes record;
};
void fields(auto& io, Problem& p) { io(p.operation, p.record); }

struct Candidate {
  std::string source;
  std::vector<std::string> entries;
  std::vector<Bytes> tables;  ///< Constants that libkiln uploads to global memory.
  /// The operands' addresses and row strides must be multiples of this many bytes,
  std::int64_t alignment = 1;
  /// and their elements, which are a matrix's columns, a multiple of this many.
  std::int64_t column_multiple = 1;
  /// Whether the strides of their last axes, which are a matrix's rows, must fit an `int32_t`.
  bool needs_near_rows = false;
  Parameters layout;    ///< What `bind` needs to know of the kernels.
  std::string notes{};  ///< Whole lines for `explain`.
};
void fields(auto& io, Candidate& c) {
  io(c.source, c.entries, c.tables, c.alignment, c.column_multiple, c.needs_near_rows, c.layout,
     c.notes);
}

/// A place in device memory. The handle need not be a pointer.
struct Memory {
  void* handle = nullptr;
  std::uint64_t offset = 0;
};
void fields(auto& io, Memory& m) { io(m.handle, m.offset); }

/// An operand, with the members of a `View`.
struct Array {
  Memory memory;  ///< The origin.
  /// Of a matrix, or of each matrix of a batch. The `ld` of a single row is always aligned.
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t ld = 0;

  Axes shape{};
  Axes strides{};
  std::int64_t block = 0;
  std::int64_t block_stride = 0;
  Memory index{};
  std::int64_t index_ld = 0;
  std::int64_t size = 0;
  Memory inverse{};
};
void fields(auto& io, Array& a) {
  io(a.memory, a.rows, a.columns, a.ld, a.shape, a.strides, a.block, a.block_stride, a.index,
     a.index_ld, a.size, a.inverse);
}

struct Operands {
  std::vector<Array> arrays;      ///< In the operation's order.
  std::vector<Memory> tables;     ///< The candidate's, uploaded.
  std::vector<double> scalars{};  ///< Given at bind, in the operation's order.
};
void fields(auto& io, Operands& o) { io(o.arrays, o.tables, o.scalars); }

/// One parameter of a kernel.
struct Argument {
  /// A `workspace` starts `memory.offset` bytes in. libkiln turns it into `memory` for the backend.
  enum class Kind { value, memory, workspace };

  Kind kind = Kind::value;
  Bytes value{};
  Memory memory{};

  template <class T>
  static Argument of(const T& value) {
    return {.value = bytes_of(std::span(&value, 1))};
  }
  static Argument of(Memory memory) { return {.kind = Kind::memory, .memory = memory}; }
};
void fields(auto& io, Argument& a) { io(a.kind, a.value, a.memory); }

struct KernelCall {
  std::uint32_t entry = 0;  ///< Indexes the candidate's entries.
  LaunchConfig config;
  std::vector<Argument> arguments;
};
void fields(auto& io, KernelCall& c) { io(c.entry, c.config, c.arguments); }

/// The kernel calls of one launch, in order, and the workspace that they need.
struct Binding {
  std::vector<KernelCall> calls;
  std::uint64_t workspace_bytes = 0;
  /// Whether the workspace must start as zeros. If so, a run leaves it ready for the next.
  bool needs_zeros = true;
};
void fields(auto& io, Binding& b) { io(b.calls, b.workspace_bytes, b.needs_zeros); }

/// Bad input that is one parameter's fault. libkiln names the line of the config that sets it.
class ParameterError : public Error {
 public:
  ParameterError(const std::string& parameter, const std::string& message)
      : Error(Status::invalid_argument, message),
        parameter_(std::make_shared<std::string>(parameter)) {}

  const std::string& parameter() const { return *parameter_; }

 private:
  std::shared_ptr<const std::string> parameter_;  // Copying an exception must not throw.
};

class Generator {
 public:
  virtual ~Generator() = default;

  /// Needs no device. Refuses a problem that it does not suit by throwing `Status::unsupported`,
  /// and parameters that it does not know by throwing a `ParameterError`.
  virtual Candidate generate(const Problem& problem, const Target& target,
                             const Parameters& parameters) const = 0;

  virtual Binding bind(const Target& target, const Parameters& layout,
                       const Operands& operands) const = 0;
};

/// Generators by the name of their family.
using Families = std::map<std::string, std::unique_ptr<const Generator>, std::less<>>;

}  // namespace kiln
