#include "codegen/field_array.hpp"

#include "fail.hpp"

namespace kiln::codegen {

FieldArray::FieldArray(int size, const Value& initial)
    : FieldArray(size, [&](int) { return initial; }) {}

FieldArray::FieldArray(int size, const std::function<Value(int)>& initial) {
  if (size < 1) reject("a field array needs at least 1 field, not {}", size);
  fields_.reserve(size);
  for (int i = 0; i < size; ++i) fields_.emplace_back(initial(i));
}

Value FieldArray::select(const Value& index) const {
  if (index.builder() == nullptr) return (*this)[index];
  Value chosen = fields_[0];
  for (int i = 1; i < size(); ++i) {
    const Value is_it = equal(index, i);
    chosen = codegen::select(is_it, fields_[i], chosen);
  }
  return chosen;
}

void FieldArray::assign(const Value& index, const Value& value) {
  if (index.builder() == nullptr) return (*this)[index].set(value);
  for (int i = 0; i < size(); ++i) {
    const Value is_it = equal(index, i);
    fields_[i] = codegen::select(is_it, value, fields_[i]);
  }
}

std::size_t FieldArray::position(const Value& index) const {
  if (index.builder() != nullptr) {
    reject(
        "a field array cannot take an index that is known only at run time: unroll the loop by "
        "writing it as a host `for`, or call select(index) and assign(index, value), which compare "
        "the index with each of the {} positions",
        size());
  }
  if (ir::is_float(index.type().scalar)) reject("the index {} is no integer", index.operand().real);
  const std::int64_t i = index.operand().integer;
  if (i < 0 || i >= size())
    reject("index {} is out of range for a field array of size {}", i, size());
  return i;
}

}  // namespace kiln::codegen
