#include "codegen/c_spelling.hpp"

#include <cmath>

namespace kiln::codegen {
namespace {

using ir::Operand;
using ir::Scalar;
using ir::Space;

/// Hexadecimal, so that the compiler reads back exactly the same number.
std::string real_literal(double value, Scalar scalar) {
  if (scalar == Scalar::f32) value = static_cast<float>(value);
  const std::string_view f = scalar == Scalar::f32 ? "f" : "";
  if (std::isnan(value)) return fmt::format("(0.0{0} / 0.0{0})", f);
  if (std::isinf(value)) return fmt::format("({0}1.0{1} / 0.0{1})", value < 0 ? "-" : "", f);
  return fmt::format("{:a}{}", value, f);
}

}  // namespace

std::string CSpelling::scalar_type(Scalar scalar) const {
  switch (scalar) {
    case Scalar::boolean:
      return "bool";
    case Scalar::u8:
      return "unsigned char";
    case Scalar::u16:
    case Scalar::f16:
    case Scalar::bf16:
      return "unsigned short";
    case Scalar::i32:
      return "int";
    case Scalar::u32:
      return "unsigned";
    case Scalar::i64:
      return dialect_.int64;
    case Scalar::u64:
      return "unsigned " + dialect_.int64;
    case Scalar::f32:
      return "float";
    case Scalar::f64:
      break;
  }
  return "double";
}

std::string CSpelling::vector_type(Scalar scalar, int lanes) const {
  if (lanes == 1) return scalar_type(scalar);
  if (scalar == Scalar::boolean) scalar = Scalar::i32;
  std::string element = scalar == Scalar::u32 ? "unsigned int" : scalar_type(scalar);
  if (element.starts_with("unsigned ")) element.erase(1, 8);  // uint2, ushort4, ...
  std::erase(element, ' ');
  return element + std::to_string(lanes);
}

std::string CSpelling::pointer_type(Space space, const std::string& pointee) const {
  const std::string& qualifier = space == Space::global ? dialect_.global : dialect_.shared;
  return qualifier + (qualifier.empty() ? "" : " ") + pointee + "*";
}

std::string CSpelling::mask_type(ir::Type type) const {
  return vector_type(ir::size_of(type.scalar) == 8 ? Scalar::i64 : Scalar::i32, type.lanes);
}

std::string CSpelling::type_name(ir::Type type) const {
  if (type.is_pointer()) return pointer_type(type.space, scalar_type(type.scalar));
  return vector_type(type.scalar, is_split(type) ? 1 : type.lanes);
}

std::string CSpelling::name(const Operand& operand, int lane) const {
  const Scalar scalar = operand.type.scalar;
  if (!operand.is_literal()) {
    if (is_split(operand.type)) return fmt::format("{}_{}", whole_name(operand), lane);
    return whole_name(operand);
  }
  if (ir::is_float(scalar)) return real_literal(operand.real, scalar);
  if (scalar == Scalar::u32) return fmt::format("{}u", operand.integer);
  return fmt::format("({}){}", scalar_type(scalar), operand.integer);
}

std::string CSpelling::whole_name(const Operand& operand) const {
  return fmt::format("{}_{}{}", roles_[operand.id], operand.id,
                     operand.type.is_pointer() ? "p" : "");
}

std::string CSpelling::component(const std::string& vector, int lane) const {
  if (dialect_.vector_arithmetic)
    return spell(dialect_.lane, fmt::arg("vector", vector), fmt::arg("lane", lane));
  return fmt::format("{}.{}", vector, std::string_view("xyzw").at(lane));
}

std::string CSpelling::converted(const std::string& type, const std::string& vector) const {
  return spell(dialect_.convert, fmt::arg("type", type), fmt::arg("x", vector));
}

}  // namespace kiln::codegen
