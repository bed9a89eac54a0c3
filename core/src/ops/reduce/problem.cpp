#include "ops/reduce/problem.hpp"

#include <algorithm>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/reduce/formula.hpp"
#include "ops/reduce/views.hpp"
#include "runtime/state.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

std::int64_t elements_in(const Reduce& reduce, std::uint64_t bytes) {
  return static_cast<std::int64_t>(bytes / size_of(reduce.dtype) / input_count(reduce));
}

void check_term(const Reduce& reduce) {
  if (input_count(reduce.op) != 1) {
    reject("a term is reduced by sum, min, max, max-abs or sum-squares, not by {}",
           name_of(reduce.op));
  }
  if (const DType made = state_of(*reduce.term)->dtype; made != reduce.result_dtype()) {
    reject("the term computes in {}, but a reduction of {} needs one in {}: make it for that type",
           name_of(made), name_of(reduce.dtype), name_of(reduce.result_dtype()));
  }
}

}  // namespace

void check_description(const Reduce& reduce) {
  if (reduce.op < Reduction::sum || reduce.op > Reduction::error_norm)
    reject("there is no reduction number {}", static_cast<int>(reduce.op));
  if (reduce.dtype == DType::i32)
    reject("a reduction takes f64, f32, f16 or bf16, not {}", name_of(reduce.dtype));
  if (reduce.term) check_term(reduce);
  if (reduce.layout) reduce::check_layout(*reduce.layout);
  constexpr std::int64_t max_elements = std::int64_t{1} << 56;
  if (reduce.rows < 0 || reduce.columns < 0 ||
      std::max<std::int64_t>(reduce.columns, 1) >
          max_elements / std::max<std::int64_t>(reduce.rows, 1)) {
    reject("the shape is {} x {}, but no size can be negative, nor the elements exceed {}",
           reduce.rows, reduce.columns, max_elements);
  }
}

int input_count(const Reduce& reduce) {
  return reduce.term ? state_of(*reduce.term)->inputs : input_count(reduce.op);
}

int scalar_count(const Reduce& reduce) {
  return reduce.term ? state_of(*reduce.term)->scalars : reduce::scalar_count(reduce.op);
}

std::int64_t input_bytes(const Reduce& reduce) {
  return reduce.rows * bytes_of_row(reduce) * input_count(reduce);
}

Reduce with_shape(Reduce reduce, std::uint64_t bytes) {
  if (const ReduceLayout layout = reduce.layout.value_or(ReduceLayout()); layout.is_strided) {
    reduce.all = false;
    if (layout.kept_axes == 0) reduce.rows = 1;
    if (layout.reduced_axes == 0) reduce.columns = 1;
  }
  if (reduce.rows == 0 && reduce.columns == 0) {
    reduce.rows = reduce.all ? 1 : 0;
    reduce.columns = reduce.all ? 0 : 4096;  // Its kernel is the least slow on other widths.
  }
  const std::int64_t elements = elements_in(reduce, bytes);
  if (reduce.columns == 0) reduce.columns = std::max<std::int64_t>(elements / reduce.rows, 1);
  if (reduce.rows == 0) reduce.rows = std::max<std::int64_t>(elements / reduce.columns, 1);
  return reduce;
}

Reduce cut_to(Reduce reduce, std::uint64_t bytes) {
  const std::int64_t elements = std::max<std::int64_t>(elements_in(reduce, bytes), 1);
  reduce.columns = std::min(reduce.columns, elements);
  // Scratch rows are padded to 16 bytes.
  const std::int64_t padded =
      round_up(reduce.columns, 16 / static_cast<std::int64_t>(size_of(reduce.dtype)));
  reduce.rows = std::min(reduce.rows, std::max<std::int64_t>(elements / padded, 1));
  return reduce;
}

Problem problem_of(const Reduce& reduce) {
  const reduce::Expectation expected{size_class(reduce.columns),
                                     bytes_of_row(reduce) >= reduce::Expectation::long_row_bytes,
                                     is_strided(reduce) ? size_class(reduce.rows) : 1};
  return reduce::to_problem(
      {.op = reduce.op,
       .dtype = reduce.dtype,
       .all = reduce.all,
       .expected = expected,
       .expression = reduce.term ? state_of(*reduce.term)->expression : Bytes(),
       .inputs = input_count(reduce),
       .scalars = scalar_count(reduce),
       .layout = reduce.layout.value_or(ReduceLayout())});
}

Parameters features(const Reduce& reduce, std::int64_t alignment) {
  return {{"rows", reduce.rows},
          {"columns", reduce.columns},
          {"row_bytes", bytes_of_row(reduce)},
          {"bytes", input_bytes(reduce)},
          {"element_bytes", static_cast<std::int64_t>(size_of(reduce.dtype))},
          {"inputs", input_count(reduce)},
          {"all", reduce.all ? 1 : 0},
          {"strided", is_strided(reduce) ? 1 : 0},
          {"alignment", alignment}};
}

TuningKey tuning_key(const Reduce& reduce, std::int64_t alignment) {
  TuningKey key{{"reduction", std::string(name_of(reduce.op))},
                {"dtype", std::string(name_of(reduce.dtype))},
                {"all", reduce.all ? "1" : "0"},
                {"alignment", std::to_string(alignment)},
                {"rows", std::to_string(size_class(reduce.rows))},
                {"columns", std::to_string(size_class(reduce.columns))}};
  if (reduce.term) {
    key["term"] = digest(wire::encode(input_count(reduce), state_of(*reduce.term)->expression));
  }
  if (const ReduceLayout layout = reduce.layout.value_or(ReduceLayout()); layout.is_strided) {
    key["layout"] = fmt::format("{} {} {}", layout.kept_axes, layout.reduced_axes,
                                layout.kept_is_fastest ? "kept" : "reduced");
  }
  return key;
}

}  // namespace kiln
