#include "ops/element/structure/form.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <utility>

namespace kiln::element::structure {
namespace {

// The weights of the estimate, in multiply-adds. They are judged, not measured.
constexpr double entry_cost = 3;   // Fetching an entry of a matrix, which all its lines share.
constexpr double pass_cost = 32;   // The exchange between threads that a pass needs.
constexpr double gather_cost = 2;  // Moving one point by a table.

struct Cost {
  double each = 0;  ///< For each line.
  double once = 0;
};

Cost plain_cost(int rows, int columns, int nonzeros) {
  return {static_cast<double>(nonzeros + rows + columns), entry_cost * nonzeros + pass_cost};
}

double moving_cost(const Indices& index) {
  return is_run(index) ? 0 : gather_cost * static_cast<double>(index.size());
}

Cost estimate(const Form& form) {
  if (form.kind == Form::Kind::plain)
    return plain_cost(form.rows, form.columns, form.matrix.nonzeros());
  if (form.kind == Form::Kind::selection) {
    const bool scales =
        std::ranges::any_of(form.matrix.entry_values, [](auto x) { return x != 1; });
    return {moving_cost(form.matrix.entry_columns) + (scales ? form.rows : 0), 0};
  }
  Cost total;
  for (const Part& part : form.parts) {
    const Cost cost = estimate(part.form);
    total.each += cost.each + moving_cost(part.rows) + moving_cost(part.columns);
    total.once += cost.once;
  }
  double points = form.columns;
  for (const int axis : cheapest_order(form)) {
    const Form& factor = form.factors[axis];
    const Cost cost = estimate(factor);
    const double lines = points / factor.columns;
    total.each += lines * cost.each;
    total.once += cost.once;
    points = lines * factor.rows;
  }
  return total;
}

Constant expanded_sum(const Form& sum) {
  Constant whole{.columns = sum.columns, .row_starts = Indices(sum.rows + 1)};
  std::vector<Constant> pieces;
  for (const Part& part : sum.parts) {
    const Constant& piece = pieces.emplace_back(expanded(part.form));
    for (int i = 0; i < piece.rows(); ++i)
      whole.row_starts[part.rows[i] + 1] += piece.row_starts[i + 1] - piece.row_starts[i];
  }
  std::partial_sum(whole.row_starts.begin(), whole.row_starts.end(), whole.row_starts.begin());
  whole.entry_columns.resize(whole.nonzeros());
  whole.entry_values.resize(whole.nonzeros());

  Indices next = whole.row_starts;
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const Part& part = sum.parts[k];
    for (int i = 0; i < pieces[k].rows(); ++i) {
      for_row(pieces[k], i, [&](int j, double value) {
        const int at = next[part.rows[i]]++;
        whole.entry_columns[at] = part.columns[j];
        whole.entry_values[at] = value;
      });
    }
  }
  return whole;
}

}  // namespace

bool is_run(const Indices& index) {
  return std::ranges::adjacent_find(index, [](int i, int j) { return j != i + 1; }) == index.end();
}

Form form_of(Constant matrix) {
  const auto long_row = [](int start, int end) { return end - start > 1; };
  const bool selects =
      std::ranges::adjacent_find(matrix.row_starts, long_row) == matrix.row_starts.end();
  return {selects ? Form::Kind::selection : Form::Kind::plain, matrix.rows(), matrix.columns,
          std::move(matrix)};
}

Form product_of(std::vector<Form> factors) {
  Form product{Form::Kind::product, 1, 1};
  std::vector<Form>& kept = product.factors;
  const auto append = [&](Form& factor) {
    product.rows *= factor.rows;
    product.columns *= factor.columns;
    if (factor.kind == Form::Kind::selection && !kept.empty() && kept.back().kind == factor.kind) {
      kept.back() = form_of(kronecker(kept.back().matrix, factor.matrix));
    } else {
      kept.push_back(std::move(factor));
    }
  };
  for (Form& factor : factors) {
    if (factor.kind == Form::Kind::product) {
      std::ranges::for_each(factor.factors, append);
    } else {
      append(factor);
    }
  }

  const auto plain = std::ranges::find(kept, Form::Kind::plain, &Form::kind);
  for (Form& factor : kept) {
    std::vector<double>& values = factor.matrix.entry_values;
    if (plain == kept.end() || factor.kind != Form::Kind::selection || values.empty()) continue;
    if (std::ranges::adjacent_find(values, std::not_equal_to()) != values.end()) continue;
    plain->matrix = scaled(std::move(plain->matrix), values[0]);
    std::ranges::fill(values, 1);
  }
  if (kept.size() == 1) return std::move(kept[0]);
  return product;
}

Constant expanded(const Form& form) {
  if (form.kind == Form::Kind::sum) return expanded_sum(form);
  if (form.kind != Form::Kind::product) return form.matrix;
  Constant whole = identity(1);
  for (const Form& factor : std::views::reverse(form.factors))
    whole = kronecker(expanded(factor), whole);
  return whole;
}

Indices cheapest_order(const Form& product) {
  Indices order = index_run(0, static_cast<int>(product.factors.size()));
  std::ranges::sort(order, {}, [&](int axis) {
    const Form& factor = product.factors[axis];
    return std::pair(static_cast<double>(factor.rows) / factor.columns, axis);
  });
  return order;
}

double cost_of(const Form& form) {
  const Cost cost = estimate(form);
  return cost.each + cost.once;
}

double cost_of_plain(int rows, int columns, int nonzeros) {
  const Cost cost = plain_cost(rows, columns, nonzeros);
  return cost.each + cost.once;
}

}  // namespace kiln::element::structure
