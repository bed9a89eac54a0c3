#include <memory>

#include "ops/element/element.hpp"

namespace kiln::cli {
namespace element {
namespace {

constexpr const char* run_help = R"(
NAME is an array's or a scalar's name, or its label in the file, such as a0 or r1. Each scalar needs
a value. Several results each need an -o, and no file is replaced until all are written.

As .npy, an array is (elements, its shape...), or with an --index (its components..., size). In any
other format it has a row for each element, with the entries in C order, or with an --index a row
for each component; one vector may then be a column, as a result is. An argument of one element is
shared by all. With no files, --n is 1. A negative index reads 0 and writes nothing.
)";

constexpr const char* cases_help = R"(
NAME is an array's name, or its label in the file, such as a0 or r1. With no --index, a restricted
array is timed on a chain of elements that overlap by half. tune and explain also show the kernel's
passes and stages, and time it beside its floor.

A case is named by its file's stem, followed by the layouts unless all are packed. In a list, a case
has the key function, and may have dtype, n, atomic, layout and index. The last two are each a text
or a list of texts, as their options take.
)";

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
  parser.footer(run_help);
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
  parser.footer(cases_help);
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
