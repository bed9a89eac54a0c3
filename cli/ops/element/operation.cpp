#include <memory>

#include "ops/element/element.hpp"

namespace kiln::cli {
namespace element {
namespace {

void add_spec(Parser parser, Spec& spec) {
  parser.repeated("--index", spec.indices, named(any_text("FILE")),
                  "Restricts an array, by an index of (elements, points) that counts from 0");
  parser.flag("--atomic", spec.atomic, "Sum restricted results in any order, which is faster");
  parser.value("--dtype", spec.dtype, dtype_kind(), "Default: f64");
}

Computation add_run(Parser parser) {
  const auto options = std::make_shared<RunOptions>();
  parser.value("FUNCTION", options->spec.function, any_text("FILE"), "A saved function").require();
  parser.files("arrays", options->arrays, "One for each of its array arguments, in their order");
  parser.list("--scalar", options->scalars, named(finite_number()), "A scalar argument's value");
  add_spec(parser, options->spec);
  parser.list("--size", options->sizes, named(whole_number(0, Restriction::max_entries)),
              "Of a restricted result. Default: an argument's with that index, or the least");
  parser.value("--n", options->spec.elements, elements_kind(), "Elements. Default: the files'");
  return [options](const Placement& placement) { return compute(*options, placement); };
}

CaseSource add_cases(Parser parser, Purpose purpose) {
  const auto options = std::make_shared<CaseOptions>();
  parser.files("FUNCTION", options->files, "Saved functions, a case each");
  parser.value("--cases", options->list, any_text("FILE"), "A JSON list of cases");
  parser.list("--layout", options->given.layouts, optionally_named(layout_kind()),
              "Of an array, or of all the rest: packed (the default), interleaved, strided, "
              "shared, blocked:N, restricted or atomic");
  add_spec(parser, options->given);
  if (purpose != Purpose::generate) {
    parser.value("--n", options->given.elements, elements_kind(),
                 "Elements. Default: an index's, or else 0, to fill the device");
  }
  return [options] { return load_cases(*options); };
}

}  // namespace
}  // namespace element

const Operation element_operation{.name = "element",
                                  .summary = "A saved function, on every element in one kernel",
                                  .counts_flops = true,
                                  .has_several_results = true,
                                  .add_run = element::add_run,
                                  .add_cases = element::add_cases};

}  // namespace kiln::cli
