#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir.hpp"
#include "kiln/builder/builder.hpp"

namespace kiln::detail {

/// The kernel behind a builder and its values. Every operand enters through `use`, which checks it.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  using Value = builder::Value;

  /// A user's kernel must mean the same on every backend, and pays for it where C leaves the
  /// meaning open. A generator knows its target and the range of its values.
  enum class Author { user, generator };

  Recording(ir::Kernel kernel, Author author);

  static bool is_host_number(const Value& value) { return value.operand_.is_literal(); }
  static const Operand& operand_of(const Value& value) { return value.operand_; }
  /// Of the first value that is no host number. `what` needs one.
  static Recording& of(std::initializer_list<Value> values, std::string_view what);
  static Recording& of(const builder::Builder& builder) { return *builder.recording_; }

  ir::Kernel& kernel() { return kernel_; }
  /// Rejects a kernel that is incomplete, or that not every backend could run.
  const ir::Kernel& finished() const;
  bool by_user() const { return author_ == Author::user; }

  Operand use(const Value& value) const;
  /// As an operand among others of `type`.
  Operand use(const Value& value, ir::Type type) const;
  /// Always in a register.
  Operand use_condition(const Value& value);
  /// Rejects a type that no register can have.
  ir::Type checked_type(ir::Scalar scalar, int lanes = 1) const;

  /// A register that the whole kernel sees.
  Operand declare(ir::Type type);
  Operand new_register(ir::Type type);
  Value value(const Operand& operand) { return {shared_from_this(), operand}; }
  ir::Operand add_shared(ir::Scalar element, int count, int alignment);

  /// Records an instruction with one new result.
  Value emit(ir::Op op, ir::Type result, std::vector<Operand> operands, std::int64_t immediate = 0,
             ir::Cache cache = ir::Cache::normal);
  void emit(ir::Instruction instruction) { kernel_.body.push_back(std::move(instruction)); }
  /// Records a branch or a loop. If `body` throws, none of it is kept.
  void nest(ir::Instruction begin, const std::function<void()>& body);
  /// Records a `break_if` or a `return_if`.
  void leave(ir::Op op, const Value& condition);

 private:
  struct Scope {
    int id = 0;
    bool is_loop = false;
    bool has_exit = false;
  };

  Operand literal(Operand number, ir::Scalar scalar) const;

  ir::Kernel kernel_;
  Author author_;
  std::vector<Scope> open_{{}};  // From the outermost.
  std::vector<int> scope_of_;    // By register.
  int scopes_ = 1;
};

/// Such as "f32", "4 x f32" or "an address of global f32".
std::string describe(ir::Type type);
/// Rejects a value that is not one integer.
void check_index(const builder::Value& index);
/// The value of a host integer. `what` must be one.
std::int64_t host_integer(const builder::Value& value, std::string_view what);

}  // namespace kiln::detail
