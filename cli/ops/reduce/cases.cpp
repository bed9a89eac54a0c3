#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "fail.hpp"
#include "json/case_list.hpp"
#include "ops/combinations.hpp"
#include "ops/reduce/reduce.hpp"

namespace kiln::cli::reduce {
namespace {

// The bytes of input that a size left open makes up.
constexpr std::int64_t gpu_bytes = 1 << 29, cpu_bytes = 1 << 24;

/// A size of 0 is left open.
struct Shape {
  std::int64_t rows;
  std::int64_t columns;
};

/// From several rows a warp to many blocks a row.
constexpr std::array<Shape, 10> standard_shapes{{{0, 32},
                                                 {0, 128},
                                                 {0, 1000},
                                                 {0, 1024},
                                                 {0, 4096},
                                                 {0, 16384},
                                                 {0, 65536},
                                                 {0, 1 << 20},
                                                 {4, 0},
                                                 {1, 0}}};

bool has_size(const Spec& spec) { return !spec.rows.empty() || !spec.columns.empty(); }

std::vector<Shape> shapes_of(const Spec& spec) {
  if (!has_size(spec)) return {standard_shapes.begin(), standard_shapes.end()};
  std::vector<Shape> shapes;
  for (const std::int64_t rows : or_default(spec.rows, 0)) {
    for (const std::int64_t columns : or_default(spec.columns, 0))
      shapes.push_back({rows, columns});
  }
  return shapes;
}

Case case_of(Reduce problem, Shape shape, std::int64_t bytes) {
  const std::int64_t elements =
      bytes / (input_count(problem.op) * static_cast<std::int64_t>(size_of(problem.dtype)));
  const auto fill = [=](std::int64_t other) { return std::max<std::int64_t>(elements / other, 1); };
  problem.rows = shape.rows > 0 ? shape.rows : fill(shape.columns);
  problem.columns = shape.columns > 0 ? shape.columns : fill(shape.rows);

  const std::string op(name_of(problem.op)), dtype(name_of(problem.dtype));
  return {
      .facts = {"reduce",
                fmt::format("{}x{}-{}{}", problem.rows, problem.columns, op,
                            problem.all ? "-all" : ""),
                dtype,
                {{"rows", problem.rows},
                 {"cols", problem.columns},
                 {"reduction", op},
                 {"all", problem.all}}},
      .summary = fmt::format("the {} of {} {} x {}, {}", op, problem.all ? "all of" : "each row of",
                             problem.rows, problem.columns, dtype),
      .problem = problem};
}

std::vector<Case> cases_of(const std::vector<Spec>& specs, std::int64_t bytes) {
  std::vector<Case> cases;
  for (const Spec& spec : specs) {
    for (const DType dtype : or_default(spec.dtypes, DType::f64)) {
      for (const Reduction op : or_default(spec.ops, Reduction::sum)) {
        for (const Shape shape : shapes_of(spec)) {
          add_once(cases, case_of({op, dtype, spec.all}, shape, bytes));
        }
      }
      if (!has_size(spec) && spec.ops.empty()) {
        add_once(cases, case_of({Reduction::error_norm, dtype, spec.all}, {1, 0}, bytes));
      }
    }
  }
  return cases;
}

std::vector<Spec> listed_specs(const CaseOptions& options) {
  std::vector<Spec> specs;
  for (const ListedCase& listed :
       ListedCase::read_all(options.list, {"rows", "cols", "op", "dtype", "all"})) {
    Spec& spec = specs.emplace_back(options.given);
    listed.fill(spec.rows, "rows", size_kind());
    listed.fill(spec.columns, "cols", size_kind());
    listed.fill(spec.ops, "op", op_kind());
    listed.fill(spec.dtypes, "dtype", dtype_kind());
    spec.all = listed.flag("all") || spec.all;
    if (!has_size(spec)) listed.fail("expected an object with the key 'rows' or 'cols'");
  }
  return specs;
}

}  // namespace

Workload load_cases(const CaseOptions& options, Purpose purpose) {
  const auto specs = options.list.empty() ? std::vector{options.given} : listed_specs(options);
  if (purpose == Purpose::generate && !has_size(specs.front())) {
    reject("give the shape with --rows and --cols, or give --cases");
  }
  return {cases_of(specs, gpu_bytes), cases_of(specs, cpu_bytes)};
}

}  // namespace kiln::cli::reduce
