#include <fmt/ranges.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "convert.hpp"
#include "kiln/device.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

/// Finds a value of an enumeration, up to `last`, by what `name_of` calls it.
template <class Enum>
Enum from_name(std::string_view name, Enum last, std::string_view what) {
  std::vector<std::string_view> names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (names.emplace_back(name_of(static_cast<Enum>(value))) == name)
      return static_cast<Enum>(value);
  }
  reject("{} is '{}', but must be one of {}", what, name, fmt::join(names, ", "));
}

/// Starts the class of an operation's plans, with what all of them can do.
template <class Plan>
nb::class_<Plan> plan_class(nb::module_& module, const char* name) {
  return public_class<Plan>(module, name).def("explain", &Plan::explain, nb::rv_policy::copy);
}

/// Runs Python's signal handlers, and passes on what they raise, such as KeyboardInterrupt.
void handle_signals() {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

template <class Operation>
auto plan_without_gil(const Device& device, const Operation& operation, PlanOptions options) {
  // Only the main thread runs the handlers. Another could be ended, at exit, as it takes the GIL.
  const nb::module_ threading = nb::module_::import_("threading");
  if (threading.attr("current_thread")().is(threading.attr("main_thread")()))
    options.checkpoint = handle_signals;
  const GilRelease unlocked;
  return device.plan(operation, options);
}

void make_operator(Operator* self, std::int64_t m, std::int64_t k,
                   const HostArray<std::int32_t>& rows, const HostArray<std::int32_t>& columns,
                   const HostArray<double>& values) {
  if (rows.size() != values.size() || columns.size() != values.size())
    reject("the operator's lists of rows, columns and values differ in length");
  std::vector<Operator::Entry> entries(values.size());
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = {rows(i), columns(i), values(i)};
  new (self) Operator(m, k, std::move(entries));
}

Launch bind_product(const MatmulPlan& plan, nb::handle b, nb::handle c,
                    const std::vector<double>& scalars) {
  std::vector<View> inputs;
  if (nb::isinstance<nb::sequence>(b) && !nb::hasattr(b, "shape")) {
    for (const nb::handle term : b) inputs.push_back(to_view(term));
  } else {
    inputs.push_back(to_view(b));
  }
  return plan.bind(inputs, to_view(c), scalars);
}

/// The views are each B, and then C.
std::size_t expect_views(Matmul& matmul, std::span<const View> views) {
  if (views.size() < 2) reject("a product has a B and a C, but there are {} views", views.size());
  return matmul.expect(views.first(views.size() - 1), views.back());
}

MatmulPlan plan_product(const Device& device, const std::vector<std::vector<Operator>>& terms,
                        bool is_factored, nb::handle dtype, double alpha, double beta,
                        std::int64_t scalars, std::int64_t columns, const std::vector<View>& like,
                        const PlanOptions& options) {
  if (scalars > 2) reject("scalars is {}, but must be 0, 1 or 2", scalars);
  Matmul matmul{.dtype = to_dtype(dtype),
                .alpha = alpha,
                .beta = beta,
                .scalars = static_cast<Matmul::Scalars>(scalars)};
  for (const std::vector<Operator>& factors : terms) {
    if (is_factored) {
      matmul.krons.emplace_back(std::vector<Kron>(factors.begin(), factors.end()));
    } else {
      matmul.a.push_back(factors.at(0));
    }
  }
  if (!like.empty()) expect_views(matmul, like);
  if (columns > 0) matmul.columns = columns;
  return plan_without_gil(device, matmul, options);
}

void bind_matmul(nb::module_& module) {
  nb::class_<Operator>(module, "Operator")
      .def("__init__", &make_operator, "m"_a, "k"_a, "rows"_a, "columns"_a, "values"_a);
  module.attr("MOST_OPERATOR_SIZE") = Operator::max_size;

  plan_class<MatmulPlan>(module, "MatmulPlan")
      .def("bind", &bind_product, "b"_a, "c"_a, "scalars"_a = nb::tuple());

  module.def("plan_matmul", &plan_product);
  module.def("matmul_expectations", [](const std::vector<View>& views) {
    Matmul matmul;
    const std::size_t alignment = expect_views(matmul, views);
    const auto [b, c, batch_axes] = matmul.layout;
    return nb::make_tuple(nb::make_tuple(name_of(b), name_of(c), batch_axes), matmul.columns,
                          alignment);
  });
}

Reduction to_reduction(std::string_view name) {
  return from_name(name, Reduction::error_norm, "the reduction");
}

template <class Operand>
Launch bind_inputs(const ReducePlan& plan, const std::vector<Operand>& inputs,
                   const Operand& result, std::optional<double> atol, std::optional<double> rtol,
                   std::vector<double> scalars) {
  if (atol || rtol) scalars.insert(scalars.end(), {atol.value_or(0), rtol.value_or(0)});
  const GilRelease unlocked;  // For a far shape it plans, and may wait for another thread's tuner.
  return plan.bind(inputs, result, scalars);
}

template <class Operand>
void def_binds(nb::class_<ReducePlan>& plan) {
  const auto def = [&](auto bind) {
    plan.def("bind", bind, "inputs"_a, "result"_a, nb::kw_only(), "atol"_a = nb::none(),
             "rtol"_a = nb::none(), "scalars"_a = nb::tuple());
  };
  def([](const ReducePlan& self, const Operand& x, const Operand& result,
         std::optional<double> atol, std::optional<double> rtol, std::vector<double> scalars) {
    return bind_inputs(self, {x}, result, atol, rtol, std::move(scalars));
  });
  def(&bind_inputs<Operand>);
}

/// The views are the inputs, and then the result.
std::size_t expect_views(Reduce& reduce, std::span<const View> views) {
  return reduce.expect(views.first(views.size() - 1), views.back());
}

void bind_reduce(nb::module_& module) {
  auto plan = plan_class<ReducePlan>(module, "ReducePlan");
  def_binds<Matrix>(plan);
  def_binds<View>(plan);

  module.def("input_count", [](std::string_view op) { return input_count(to_reduction(op)); });
  module.def(
      "plan_reduce",
      [](const Device& device, std::string_view op, const element::Function* term, nb::handle dtype,
         bool all, std::int64_t rows, std::int64_t columns, const std::vector<View>& like,
         const PlanOptions& options) {
        Reduce reduce{to_reduction(op), to_dtype(dtype), all, rows, columns};
        if (term != nullptr) reduce.term = term_of(*term, reduce.dtype);
        if (!like.empty()) expect_views(reduce, like);
        return plan_without_gil(device, reduce, options);
      },
      "device"_a, "op"_a, "term"_a.none(), "dtype"_a, "all"_a, "rows"_a, "columns"_a, "like"_a,
      "options"_a);
  module.def("reduce_expectations", [](const std::vector<View>& views, bool all) {
    if (views.empty()) reject("a reduction has views of its inputs and of its result");
    Reduce reduce{.all = all};
    const std::size_t alignment = expect_views(reduce, views);
    const auto [is_strided, kept, reduced, kept_is_fastest] = reduce.layout.value();
    return nb::make_tuple(nb::make_tuple(is_strided, kept, reduced, kept_is_fastest, reduce.all),
                          reduce.rows, reduce.columns, alignment);
  });
}

Cholesky::Step to_step(std::string_view name) {
  return from_name(name, Cholesky::Step::solve_upper, "the step");
}

void bind_cholesky(nb::module_& module) {
  using Batch = const MatrixBatch&;
  using Codes = const Matrix&;
  plan_class<CholeskyPlan>(module, "CholeskyPlan")
      .def("bind", nb::overload_cast<Batch, Batch, Codes>(&CholeskyPlan::bind, nb::const_), "a"_a,
           "factor"_a, "status"_a)
      .def("bind", nb::overload_cast<Batch, Batch, Batch>(&CholeskyPlan::bind, nb::const_),
           "factor"_a, "b"_a, "x"_a)
      .def("bind",
           nb::overload_cast<Batch, Batch, Batch, Batch, Codes>(&CholeskyPlan::bind, nb::const_),
           "a"_a, "factor"_a, "b"_a, "x"_a, "status"_a)
      .def(
          "bind",
          [](const CholeskyPlan& self, const std::vector<View>& views) { return self.bind(views); },
          "views"_a);

  module.def("plan_cholesky",
             [](const Device& device, std::int64_t order, nb::handle dtype, std::string_view step,
                std::int64_t right_hand_sides, std::optional<double> min_pivot, std::int64_t batch,
                const std::vector<View>& like, const PlanOptions& options) {
               Cholesky cholesky{.order = order,
                                 .dtype = to_dtype(dtype),
                                 .step = to_step(step),
                                 .right_hand_sides = right_hand_sides,
                                 .min_pivot = min_pivot,
                                 .batch = batch};
               if (!like.empty()) cholesky.expect(like);
               return plan_without_gil(device, cholesky, options);
             });
  module.def("cholesky_expectations", [](const std::vector<View>& views, std::string_view step) {
    Cholesky cholesky{.step = to_step(step)};
    cholesky.expect(views);
    return nb::make_tuple(cholesky.order, cholesky.right_hand_sides, cholesky.batch_axes,
                          cholesky.batch);
  });
}

Launch bind_operands(const PerElementPlan& plan, const nb::args& operands) {
  std::vector<View> views;
  std::vector<double> scalars;
  for (const nb::handle operand : operands) {
    if (is_number(operand)) {
      scalars.push_back(nb::cast<double>(operand));
    } else {
      views.push_back(to_view(operand));
    }
  }
  return plan.bind(views, scalars);
}

void bind_per_element(nb::module_& module) {
  plan_class<PerElementPlan>(module, "PerElementPlan").def("bind", &bind_operands);

  module.def("flops_of", [](const element::Function& function, nb::handle dtype) {
    return flops_of({function, to_dtype(dtype)});
  });
  module.def("plan_per_element",
             [](const Device& device, const element::Function& function,
                const std::vector<View>& views, const std::vector<std::pair<int, int>>& in_place,
                std::vector<Restriction> samples, const PlanOptions& options) {
               const View& result = views.at(views.size() - 1);
               PerElement work{function, result.dtype(), {}, result.shape()[0], std::move(samples)};
               for (const View& view : views) work.layouts.push_back(Layout::of(view));
               for (const auto& [argument, written] : in_place)
                 work.in_place.push_back({argument, written});
               return plan_without_gil(device, work, options);
             });
}

}  // namespace

void bind_operations(nb::module_& module) {
  bind_matmul(module);
  bind_reduce(module);
  bind_cholesky(module);
  bind_per_element(module);
}

}  // namespace kiln::python
