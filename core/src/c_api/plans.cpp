// Planning and binding each operation.
#include <array>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#include "c_api/arrays.hpp"
#include "c_api/handles.hpp"
#include "c_api/matrices.hpp"

namespace kiln::c_api {
namespace {

static_assert(KILN_ORIGIN_MODEL == static_cast<int>(Explanation::Origin::model));
static_assert(KILN_REDUCE_ERROR_NORM == static_cast<int>(Reduction::error_norm));
static_assert(KILN_CHOLESKY_SOLVE_UPPER == static_cast<int>(Cholesky::Step::solve_upper));

PlanOptions to_options(const kiln_plan_options* given) {
  PlanOptions options;
  if (given == nullptr) return options;
  const kiln_plan_options set = read(given, "options");
  constexpr std::array modes{Tune::stored, Tune::model, Tune::cached, Tune::fresh};
  options.tune = modes.at(to_enum(set.tune, KILN_TUNE_FRESH, "tune"));
  if (set.alignment != 0) options.alignment = set.alignment;
  if (set.variant != nullptr) options.variant = set.variant;
  return options;
}

Plan make_plan(const kiln_device* handle, const auto& problem, const kiln_plan_options* options) {
  const auto& device = get<Device>(handle, "device");
  const auto kernels = device.plan(problem, to_options(options));
  std::ostringstream explanation;
  explanation << kernels.explain();
  return {device, kernels, explanation.str()};
}

template <class Kernels>
const Kernels& kernels_of(const Plan& plan) {
  if (const auto* kernels = std::get_if<Kernels>(&plan.kernels)) return *kernels;
  constexpr std::array operations{"matmul", "reduce", "cholesky", "per_element"};
  reject("the plan is from kiln_plan_{0}: bind it with kiln_bind_{0}",
         operations.at(plan.kernels.index()));
}

template <class T>
Operator read_values(const kiln_operator& a) {
  const auto* values = static_cast<const T*>(a.values);
  if (!to_flag(a.column_major, "column_major")) return {a.rows, a.columns, values, a.ld};

  const Operator shape(a.rows, a.columns, {});
  not_null(values, "values");
  if (a.ld < a.rows) reject("the leading dimension {} is below the {} rows", a.ld, a.rows);
  std::vector<Operator::Entry> entries;
  for (std::int32_t i = 0; i < shape.rows(); ++i) {
    for (std::int32_t j = 0; j < shape.columns(); ++j) {
      if (const T value = values[i + j * a.ld]; value != 0) entries.push_back({i, j, value});
    }
  }
  return {a.rows, a.columns, std::move(entries)};
}

Operator to_operator(const kiln_operator* given, std::string_view name) {
  const kiln_operator a = read(given, name);
  return blaming(name, [&] {
    const DType dtype = to_dtype(a.dtype);
    if (dtype == DType::f64) return read_values<double>(a);
    if (dtype == DType::f32) return read_values<float>(a);
    reject("its values are {}, but must be f64 or f32", name_of(dtype));
  });
}

std::vector<Operator> to_operators(const kiln_operator* a, std::size_t count, std::size_t limit) {
  std::vector<Operator> operators;
  read_each(a, count, limit, "a", [&](const auto* each, std::string_view name) {
    operators.push_back(to_operator(each, name));
  });
  return operators;
}

std::vector<Kron> to_krons(const kiln_product& product) {
  constexpr std::size_t most = element::limits::factors;
  std::size_t count = 0;
  read_each(product.factors, product.terms, Matmul::max_terms, "factors",
            [&](const auto* each, std::string_view name) {
              count += to_enum(static_cast<std::int64_t>(*each), most, name);
            });
  const std::vector<Operator> factors = to_operators(product.a, count, count);
  std::vector<Kron> krons;
  for (auto next = factors.begin();
       const std::size_t each : std::span(product.factors, product.terms)) {
    const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(each));
    krons.emplace_back(std::vector<Kron>(first, next));
  }
  return krons;
}

/// No operation has more inputs than a product has terms.
std::vector<View> to_views(const Device& device, const kiln_view* given, std::size_t count,
                           std::string_view name) {
  std::vector<View> views;
  read_each(given, count, Matmul::max_terms, name, [&](const auto* each, std::string_view own) {
    views.push_back(to_view(device, each, own));
  });
  return views;
}

std::span<const double> to_scalars(const double* scalars, std::size_t count) {
  return {count > 0 ? not_null(scalars, "scalars") : scalars, count};
}

/// For an operation of several inputs and one output, which messages call by these names.
template <class Kernels>
Launch bind_inputs(const kiln_plan* plan, std::size_t count, const kiln_view* inputs,
                   std::string_view inputs_name, const kiln_view* output,
                   std::string_view output_name, std::span<const double> scalars) {
  const auto& planned = get<Plan>(plan, "plan");
  const auto& kernels = kernels_of<Kernels>(planned);
  const std::vector<View> views = to_views(planned.device, inputs, count, inputs_name);
  return kernels.bind(views, to_view(planned.device, output, output_name), scalars);
}

/// Unless the options give an alignment.
Plan make_aligned_plan(const kiln_device* device, const auto& problem,
                       const kiln_plan_options* options, std::size_t alignment) {
  kiln_plan_options chosen{.struct_size = sizeof chosen};
  if (options != nullptr) chosen = read(options, "options");
  if (chosen.alignment == 0) chosen.alignment = alignment;
  return make_plan(device, problem, &chosen);
}

Reduce to_reduce(const kiln_reduce* reduce) {
  const kiln_reduce given = read(reduce, "reduce");
  return {.op = to_enum(given.op, Reduction::error_norm, "op"),
          .dtype = to_dtype(given.dtype),
          .all = to_flag(given.all, "all"),
          .rows = given.rows,
          .columns = given.columns};
}

Cholesky to_cholesky(const kiln_cholesky* cholesky) {
  const kiln_cholesky given = read(cholesky, "cholesky");
  Cholesky problem{.order = given.order,
                   .dtype = to_dtype(given.dtype),
                   .step = to_enum(given.step, Cholesky::Step::solve_upper, "step"),
                   .batch = given.batch};
  if (given.right_hand_sides != 0) problem.right_hand_sides = given.right_hand_sides;
  if (given.min_pivot != 0) problem.min_pivot = given.min_pivot;
  return problem;
}

Plan make_cholesky_plan(const kiln_device* device, const Cholesky& problem,
                        const kiln_plan_options* options) {
  Plan planned = make_plan(device, problem, options);
  planned.problem = problem;
  return planned;
}

}  // namespace

extern "C" {

KILN_API kiln_status kiln_describe_plan(const kiln_plan* plan, kiln_plan_info* info) {
  return guard(__func__, [&] {
    const auto& planned = get<Plan>(plan, "plan");
    const Explanation& choice =
        *std::visit([](const auto& kernels) { return &kernels.explain(); }, planned.kernels);
    write(info,
          {.origin = static_cast<kiln_origin>(choice.origin),
           .variant = choice.variant.c_str(),
           .explanation = planned.explanation.c_str()},
          "info");
  });
}

KILN_API kiln_status kiln_plan_matmul(const kiln_device* device, const kiln_matmul* matmul,
                                      double alpha, double beta, const kiln_plan_options* options,
                                      kiln_plan** plan) {
  return create(__func__, plan, [&] {
    const kiln_matmul given = read(matmul, "matmul");
    Matmul problem{
        .dtype = to_dtype(given.dtype), .alpha = alpha, .beta = beta, .columns = given.columns};
    problem.a = to_operators(given.a, given.terms, Matmul::max_terms);
    return make_plan(device, problem, options);
  });
}

KILN_API kiln_status kiln_bind_matmul(const kiln_plan* plan, size_t terms, const kiln_matrix* b,
                                      const kiln_matrix* c, kiln_launch** launch) {
  return create(__func__, launch, [&] {
    const auto& planned = get<Plan>(plan, "plan");
    const auto& kernels = kernels_of<MatmulPlan>(planned);
    std::vector<Matrix> inputs;
    read_each(b, terms, Matmul::max_terms, "b", [&](const auto* term, std::string_view name) {
      inputs.push_back(to_matrix(planned.device, term, name));
    });
    return kernels.bind(inputs, to_matrix(planned.device, c, "c"));
  });
}

KILN_API kiln_status kiln_plan_product(const kiln_device* device, const kiln_product* product,
                                       double alpha, double beta, const kiln_view* b,
                                       const kiln_view* c, const kiln_plan_options* options,
                                       kiln_plan** plan) {
  return create(__func__, plan, [&] {
    const kiln_product given = read(product, "product");
    const std::vector<View> inputs = to_views(get<Device>(device, "device"), b, given.terms, "b");
    const View output = to_view(get<Device>(device, "device"), c, "c");
    Matmul problem{.dtype = to_dtype(given.dtype),
                   .alpha = alpha,
                   .beta = beta,
                   .scalars = to_enum(static_cast<std::int64_t>(given.scalars),
                                      Matmul::Scalars::alpha_and_beta, "scalars")};
    if (given.factors == nullptr) {
      problem.a = to_operators(given.a, given.terms, Matmul::max_terms);
    } else {
      problem.krons = to_krons(given);
    }
    const std::size_t alignment = problem.expect(inputs, output);
    return make_aligned_plan(device, problem, options, alignment);
  });
}

KILN_API kiln_status kiln_bind_product(const kiln_plan* plan, size_t terms, const kiln_view* b,
                                       const kiln_view* c, size_t scalar_count,
                                       const double* scalars, kiln_launch** launch) {
  return create(__func__, launch, [&] {
    return bind_inputs<MatmulPlan>(plan, terms, b, "b", c, "c", to_scalars(scalars, scalar_count));
  });
}

KILN_API kiln_status kiln_plan_reduce(const kiln_device* device, const kiln_reduce* reduce,
                                      const kiln_plan_options* options, kiln_plan** plan) {
  return create(__func__, plan, [&] { return make_plan(device, to_reduce(reduce), options); });
}

KILN_API kiln_status kiln_bind_reduce(const kiln_plan* plan, const kiln_matrix* x,
                                      const kiln_matrix* y, const double* tolerances,
                                      const kiln_matrix* result, kiln_launch** launch) {
  return create(__func__, launch, [&] {
    const auto& planned = get<Plan>(plan, "plan");
    const auto& kernels = kernels_of<ReducePlan>(planned);
    std::vector inputs{to_matrix(planned.device, x, "x")};
    if (y != nullptr) inputs.push_back(to_matrix(planned.device, y, "y"));
    return kernels.bind(inputs, to_matrix(planned.device, result, "result"),
                        std::span(tolerances, tolerances != nullptr ? 2 : 0));
  });
}

KILN_API kiln_status kiln_plan_reduce_views(const kiln_device* device, const kiln_reduce* reduce,
                                            const kiln_function* term, size_t count,
                                            const kiln_view* inputs, const kiln_view* result,
                                            const kiln_plan_options* options, kiln_plan** plan) {
  return create(__func__, plan, [&] {
    const auto& owner = get<Device>(device, "device");
    Reduce problem = to_reduce(reduce);
    if (term != nullptr)
      problem.term = term_of(get<element::Function>(term, "term"), problem.dtype);
    const std::vector<View> views = to_views(owner, inputs, count, "inputs");
    const std::size_t alignment = problem.expect(views, to_view(owner, result, "result"));
    return make_aligned_plan(device, problem, options, alignment);
  });
}

KILN_API kiln_status kiln_bind_reduce_views(const kiln_plan* plan, size_t count,
                                            const kiln_view* inputs, const kiln_view* result,
                                            size_t scalar_count, const double* scalars,
                                            kiln_launch** launch) {
  return create(__func__, launch, [&] {
    return bind_inputs<ReducePlan>(plan, count, inputs, "inputs", result, "result",
                                   to_scalars(scalars, scalar_count));
  });
}

KILN_API kiln_status kiln_plan_cholesky(const kiln_device* device, const kiln_cholesky* cholesky,
                                        const kiln_plan_options* options, kiln_plan** plan) {
  return create(__func__, plan,
                [&] { return make_cholesky_plan(device, to_cholesky(cholesky), options); });
}

KILN_API kiln_status kiln_bind_cholesky(const kiln_plan* plan, const kiln_matrix* a,
                                        const kiln_matrix* l, const kiln_matrix* b,
                                        const kiln_matrix* x, const kiln_matrix* status,
                                        kiln_launch** launch) {
  return create(__func__, launch, [&] {
    const auto& planned = get<Plan>(plan, "plan");
    const auto& kernels = kernels_of<CholeskyPlan>(planned);
    const auto& problem = std::get<Cholesky>(planned.problem);
    const Cholesky::Step step = problem.step;
    const bool factors = step == Cholesky::Step::factor || step == Cholesky::Step::factor_solve;
    const bool is_empty = factors ? read(status, "status").columns == 0
                                  : is_empty_solve(planned.device, problem.batch, l, b, x);
    const auto batch = [&](const kiln_matrix* given, std::string_view name) {
      return to_batch(planned.device, given, name, is_empty);
    };
    const auto without = [&](const void* one, const void* other, std::string_view names) {
      if (one != nullptr || other != nullptr)
        reject("the step {} does not use {}: pass NULL", name_of(step), names);
    };
    if (step == Cholesky::Step::factor) {
      without(b, x, "b and x");
      return kernels.bind(batch(a, "a"), batch(l, "l"),
                          to_matrix(planned.device, status, "status"));
    }
    if (step == Cholesky::Step::factor_solve) {
      return kernels.bind(batch(a, "a"), batch(l, "l"), batch(b, "b"), batch(x, "x"),
                          to_matrix(planned.device, status, "status"));
    }
    without(a, status, "a and status");
    return kernels.bind(batch(l, "l"), batch(b, "b"), batch(x, "x"));
  });
}

KILN_API kiln_status kiln_plan_cholesky_views(const kiln_device* device,
                                              const kiln_cholesky* cholesky, size_t count,
                                              const kiln_view* operands,
                                              const kiln_plan_options* options, kiln_plan** plan) {
  return create(__func__, plan, [&] {
    Cholesky problem = to_cholesky(cholesky);
    problem.expect(to_views(get<Device>(device, "device"), operands, count, "operands"));
    return make_cholesky_plan(device, problem, options);
  });
}

KILN_API kiln_status kiln_bind_cholesky_views(const kiln_plan* plan, size_t count,
                                              const kiln_view* operands, kiln_launch** launch) {
  return create(__func__, launch, [&] {
    const auto& planned = get<Plan>(plan, "plan");
    const auto& kernels = kernels_of<CholeskyPlan>(planned);
    return kernels.bind(to_views(planned.device, operands, count, "operands"));
  });
}

KILN_API kiln_status kiln_plan_per_element(const kiln_device* device, const kiln_per_element* work,
                                           size_t count, const kiln_array* arrays,
                                           const kiln_plan_options* options, kiln_plan** plan) {
  return create(__func__, plan, [&] {
    const kiln_per_element given = read(work, "work");
    PerElement problem{.function = get<element::Function>(given.function, "function"),
                       .dtype = to_dtype(given.dtype),
                       .elements = given.elements};
    add_layouts(problem, arrays, count);
    Plan planned = make_plan(device, problem, options);
    planned.problem = problem.function;
    return planned;
  });
}

KILN_API kiln_status kiln_bind_per_element(const kiln_plan* plan, int64_t elements, size_t count,
                                           const kiln_array* arrays, size_t scalar_count,
                                           const double* scalars, kiln_launch** launch) {
  return create(__func__, launch, [&] {
    const auto& planned = get<Plan>(plan, "plan");
    const auto& kernels = kernels_of<PerElementPlan>(planned);
    const auto& function = std::get<element::Function>(planned.problem);
    return kernels.bind(to_views(planned.device, function, elements, arrays, count),
                        to_scalars(scalars, scalar_count));
  });
}

}  // extern "C"
}  // namespace kiln::c_api
