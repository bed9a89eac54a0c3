#include "builder/declared.hpp"
#include "codegen/expression.hpp"
#include "codegen/recording.hpp"
#include "fail.hpp"
#include "kiln/builder.hpp"

namespace kiln::builder {

Term make_term(DType dtype, int inputs, int scalars, const TermFunction& function) {
  constexpr int most_inputs = 8;
  constexpr int most_scalars = 16;
  if (inputs < 1 || inputs > most_inputs)
    reject("a term has 1 to {} inputs, not {}", most_inputs, inputs);
  if (scalars < 0 || scalars > most_scalars)
    reject("a term has 0 to {} scalars, not {}", most_scalars, scalars);
  if (dtype == DType::i32) reject("a term takes f64, f32, f16 or bf16, not {}", name_of(dtype));
  if (!function) reject("a term needs a function");

  const DType computed = Reduce{.dtype = dtype}.result_dtype();
  const Type type{scalar_of(computed)};
  Builder k("term", 1);
  detail::Recording& recording = detail::Recording::of(k);
  std::vector<Value> arguments;
  arguments.reserve(inputs + scalars);
  for (int i = 0; i < inputs + scalars; ++i)
    arguments.push_back(recording.value(recording.declare(type)));

  const FieldArray elements(inputs, [&](int i) { return arguments[i]; });
  const FieldArray given(scalars, [&](int i) { return arguments[inputs + i]; });
  const Value result = function(elements, given);
  if (!detail::Recording::is_host_number(result) && result.type() != type) {
    reject("a term must give {}, not {}: convert it with to()", name_of(computed),
           detail::describe(result.type()));
  }
  const ir::Operand held = recording.use(k.constant(type.scalar, result));
  return Term(std::make_shared<detail::TermState>(
      computed, inputs, scalars, codegen::Expression::encode(recording.kernel(), held)));
}

}  // namespace kiln::builder
