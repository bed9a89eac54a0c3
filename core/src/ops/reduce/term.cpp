#include "ops/reduce/term.hpp"

#include <algorithm>

#include "codegen/expression.hpp"
#include "kiln/builder.hpp"
#include "runtime/state.hpp"
#include "tuning/scratch.hpp"

namespace kiln {

std::vector<double> evaluate_term(const Device& device, const Term& term,
                                  std::span<const double> pattern, std::int64_t distance,
                                  std::span<const double> scalars) {
  using builder::Pointer;
  using builder::Value;
  const auto& [dtype, inputs, scalar_count, expression] = *state_of(term);
  const std::int64_t period = std::ssize(pattern);

  builder::Builder k("term", std::min(64, state_of(device)->target.max_threads));
  const Pointer values = k.pointer_parameter("values", builder::scalar_of(dtype));
  const Value step = k.parameter("step", builder::Scalar::u32);
  const Pointer terms = k.pointer_parameter("terms", builder::scalar_of(dtype));
  const Value i = k.block_index() * k.threads() + k.thread_index();
  k.return_if(i >= period);
  std::vector<Value> arguments;
  arguments.reserve(inputs + scalar_count);
  for (int j = 0; j < inputs; ++j) arguments.push_back((values + (i + j * step) % period).load());
  for (int j = 0; j < scalar_count; ++j) arguments.push_back((values + period + j).load());
  (terms + i).store(codegen::Expression(expression)(arguments));

  std::vector<double> given(pattern.begin(), pattern.end());
  given.insert(given.end(), scalars.begin(), scalars.end());
  const Matrix in = device.allocate(dtype, 1, std::ssize(given));
  const Matrix out = device.allocate(dtype, 1, period);
  const Stream stream = device.create_stream();
  upload_as_doubles(stream, in, given);
  stream.launch(compile(k, device), k.grid_for(period), in,
                static_cast<std::uint32_t>(distance % period), out);
  return download_as_doubles(stream, out);
}

}  // namespace kiln
