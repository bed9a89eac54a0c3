#include "convert.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace kiln::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct Spelling {
  DType dtype;
  std::string_view numpy;
  Code code;
};

constexpr std::array spellings{
    Spelling{DType::f64, "float64", Code::Float}, Spelling{DType::f32, "float32", Code::Float},
    Spelling{DType::f16, "float16", Code::Float}, Spelling{DType::bf16, "bfloat16", Code::Bfloat},
    Spelling{DType::i32, "int32", Code::Int}};

[[noreturn]] void reject_dtype(std::string_view name) {
  reject("the type is {}, but must be f64, f32, f16, bf16 or i32", name);
}

}  // namespace

std::string type_of(nb::handle value) { return nb::inst_name(value).c_str(); }
std::string repr_of(nb::handle value) { return nb::repr(value).c_str(); }

DType to_dtype(nb::handle dtype) {
  const nb::str text(nb::getattr(dtype, "__name__", dtype));
  std::string_view name = text.c_str();
  if (constexpr std::string_view prefix = "torch."; name.starts_with(prefix))
    name.remove_prefix(prefix.size());
  for (const Spelling& spelling : spellings) {
    if (name == name_of(spelling.dtype) || name == spelling.numpy) return spelling.dtype;
  }
  reject_dtype(name);
}

DType to_dtype(nb::dlpack::dtype dtype) {
  for (const Spelling& spelling : spellings) {
    if (dtype == to_dlpack(spelling.dtype)) return spelling.dtype;
  }
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  reject_dtype(fmt::format("{}{}", dtype.code < kinds.size() ? kinds[dtype.code] : "float",
                           static_cast<int>(dtype.bits)));
}

nb::dlpack::dtype to_dlpack(DType dtype) {
  const Code code = std::ranges::find(spellings, dtype, &Spelling::dtype)->code;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

bool is_number(nb::handle value) {
  if (PyFloat_Check(value.ptr())) return true;
  return !nb::isinstance<View>(value) &&
         nb::isinstance(value, nb::module_::import_("numbers").attr("Real"));
}

View to_view(nb::handle value) {
  if (nb::isinstance<View>(value)) return nb::cast<View>(value);
  if (nb::isinstance<Matrix>(value)) return nb::cast<const Matrix&>(value);
  if (nb::isinstance<MatrixBatch>(value)) return nb::cast<const MatrixBatch&>(value);
  if (nb::hasattr(value, "__kiln_view__")) return nb::cast<View>(value.attr("__kiln_view__")());
  reject_type(
      "an operand is of type {}, but must be a View, a Matrix or a MatrixBatch: see kiln.view_of "
      "and kiln.from_dlpack",
      type_of(value));
}

}  // namespace kiln::python
