#include "kiln/builder/variable.hpp"

#include "codegen/recording.hpp"
#include "fail.hpp"

namespace kiln::builder {
namespace {

using detail::Recording;

Value copy_of(const Value& value) {
  Recording& recording = Recording::of({value}, "a variable");
  return recording.emit(ir::Op::move, value.type(), {recording.use(value)});
}

}  // namespace

Variable::Variable(const Value& initial) : register_(copy_of(initial)) {}

Value Variable::get() const { return copy_of(register_); }

void Variable::set(const Value& value) const {
  Recording& recording = Recording::of({register_}, "a variable");
  recording.emit({.op = ir::Op::assign,
                  .results = {recording.use(register_)},
                  .operands = {recording.use(value, register_.type())}});
}

Variable& Variable::operator=(const Value& value) {
  set(value);
  return *this;
}

FieldArray::FieldArray(int size, const Value& initial)
    : FieldArray(size, [&](int) { return initial; }) {}

FieldArray::FieldArray(int size, const std::function<Value(int)>& initial) {
  if (size < 0) reject("a field array cannot have {} fields", size);
  fields_.reserve(size);
  for (int i = 0; i < size; ++i) fields_.emplace_back(initial(i));
}

FieldArray& FieldArray::operator=(const FieldArray& other) {
  if (this == &other) return *this;
  if (other.size() != size())
    reject("a field array of size {} is assigned one of size {}", size(), other.size());
  for (int i = 0; i < size(); ++i) fields_[i] = other.fields_[i];
  return *this;
}

Value FieldArray::select(const Value& index) const {
  if (Recording::is_host_number(index)) return (*this)[index];
  detail::check_index(index);
  Value chosen = (*this)[0];
  for (int i = 1; i < size(); ++i) {
    const Value is_it = equal(index, i);
    chosen = builder::select(is_it, fields_[i], chosen);
  }
  return chosen;
}

void FieldArray::assign(const Value& index, const Value& value) {
  if (Recording::is_host_number(index)) return (*this)[index].set(value);
  detail::check_index(index);
  for (int i = 0; i < size(); ++i) {
    const Value is_it = equal(index, i);
    fields_[i] = builder::select(is_it, value, fields_[i]);
  }
}

std::size_t FieldArray::position(const Value& index) const {
  if (!Recording::is_host_number(index)) {
    reject(
        "a field array cannot take an index that is known only at run time: unroll the loop by "
        "writing it as a host `for`, or call select(index) and assign(index, value), which compare "
        "the index with each of the {} positions",
        size());
  }
  const std::int64_t i = detail::host_integer(index, "an index");
  if (i < 0 || i >= size())
    reject("index {} is out of range for a field array of size {}", i, size());
  return i;
}

}  // namespace kiln::builder
