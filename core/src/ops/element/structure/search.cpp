#include "ops/element/structure/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/element/structure/lines.hpp"

namespace kiln::element::structure {
namespace {

/// A form replaces a plain matrix only if it costs at most this much of it.
constexpr double worthwhile = 0.8;
/// Down or across: three components in three directions. A grid has at most three times as many.
constexpr int most_grid_blocks = 9;
/// Of sums within sums. It keeps the search's time in step with the matrix's size.
constexpr int most_depth = 2;
/// Lines are looked for in a matrix that has at most this fraction of its entries.
constexpr double sparse = 0.6;
constexpr std::size_t most_known_factors = 64;

/// The ways to cut `size` rows or columns into equal blocks, one after another or interleaved.
std::vector<std::vector<Range>> cuts_of(int size) {
  std::vector<std::vector<Range>> cuts;
  for (const int count : divisors_of(size)) {
    if (count > most_grid_blocks) break;
    const int length = size / count;
    std::vector<Range> stacked;
    std::vector<Range> interleaved;
    for (int k = 0; k < count; ++k) {
      stacked.push_back({k * length, length});
      interleaved.push_back({k, length, count});
    }
    cuts.push_back(std::move(stacked));
    if (count > 1 && length > 1) cuts.push_back(std::move(interleaved));
  }
  return cuts;
}

/// The number by which `known` must be multiplied to give the block, if there is one.
std::optional<double> ratio_of(const Block& block, const Constant& known) {
  if (known.rows() != block.matrix.rows() || known.columns != block.matrix.columns)
    return std::nullopt;
  const Entry pivot = largest_entry(known);
  const double ratio = block.matrix.at(pivot.row, pivot.column) / pivot.value;
  if (excess(block, scaled(known, ratio)) > 1) return std::nullopt;
  return ratio;
}

/// Gives each small matrix that has a parity up to rounding that parity exactly. A kernel then
/// needs only half its products.
void sharpen_parities(Form& form, double tolerance) {
  constexpr int most_side = 64;
  for (Part& part : form.parts) sharpen_parities(part.form, tolerance);
  for (Form& factor : form.factors) sharpen_parities(factor, tolerance);
  if (form.kind != Form::Kind::plain || std::max(form.rows, form.columns) > most_side) return;
  for (const int parity : {1, -1}) {
    Constant sharp = with_parity(form.matrix, parity);
    if (excess(relative_block(form.matrix, tolerance), sharp) <= 1) form.matrix = std::move(sharp);
  }
}

}  // namespace

std::optional<Form> Search::as_selection(const Block& block) const {
  const Constant& matrix = block.matrix;
  Constant selection{.columns = matrix.columns};
  double common = 0;
  for (int row = 0; row < matrix.rows(); ++row) {
    Entry largest;
    double rest = 0;
    for_row(matrix, row, [&](int column, double value) {
      const bool larger = std::abs(value) > std::abs(largest.value);
      rest += std::abs(larger ? largest.value : value);
      if (larger) largest = {row, column, value};
    });
    const double left = share_ * block.slack[row] - rest;
    if (left < 0) return std::nullopt;

    // Ones need no multiply, and a value that all rows have can move into another factor.
    for (const double simpler : {0.0, 1.0, common}) {
      if (std::abs(largest.value - simpler) > left) continue;
      largest.value = simpler;
      break;
    }
    if (common == 0) common = largest.value;
    selection.append(largest.column, largest.value);
    selection.end_row();
  }
  return form_of(std::move(selection));
}

std::optional<Form> Search::as_product(const Block& block, int depth) const {
  // A sample can miss what rules a split out, but trying each in full would be slow.
  constexpr int most_tries = 8;
  std::vector<Split> splits =
      plausible_splits(block, {0, block.matrix.rows()}, {0, block.matrix.columns});
  if (splits.size() > most_tries) splits.resize(most_tries);

  for (const Split split : splits) {
    const std::optional<Factors> factors = factorise(block, split);
    if (!factors) continue;
    return product_of({best_form({factors->slow, factors->slow_slack}, depth),
                       best_form({factors->fast, factors->fast_slack}, depth)});
  }
  return std::nullopt;
}

std::optional<Form> Search::as_grid(const Block& block, const std::vector<Range>& rows,
                                    const std::vector<Range>& columns, int depth) const {
  for (const Range& down : rows) {
    for (const Range& across : columns)
      if (plausible_splits(block, down, across).empty()) return std::nullopt;
  }

  Form sum{Form::Kind::sum, block.matrix.rows(), block.matrix.columns};
  Cutter cutter(block.matrix, block.slack);
  for (const Range& down : rows) {
    for (const Range& across : columns) {
      const Constant matrix = cutter.cut(down.indices(), across.indices());
      const Block part{matrix, cutter.slack_of(down.indices())};
      std::optional<Form> form = as_selection(part);
      if (form && form->matrix.nonzeros() == 0) continue;
      if (!form) form = as_product(part, depth + 1);
      if (!form) return std::nullopt;
      sum.parts.push_back({down.indices(), across.indices(), std::move(*form)});
    }
  }
  return sum;
}

/// The grid of the fewest blocks that costs less than `to_beat`.
std::optional<Form> Search::as_any_grid(const Block& block, double to_beat, int depth) const {
  const auto row_cuts = cuts_of(block.matrix.rows());
  const auto column_cuts = cuts_of(block.matrix.columns);
  int tries = 4;  // Of grids that hold, but cost too much.
  for (int blocks = 2; blocks <= 3 * most_grid_blocks; ++blocks) {
    for (const std::vector<Range>& rows : row_cuts) {
      for (const std::vector<Range>& columns : column_cuts) {
        if (std::ssize(rows) * std::ssize(columns) != blocks) continue;
        std::optional<Form> grid = as_grid(block, rows, columns, depth);
        if (!grid) continue;
        if (cost_of(*grid) < to_beat) return grid;
        if (--tries == 0) return std::nullopt;
      }
    }
  }
  return std::nullopt;
}

std::optional<Form> Search::as_layers(const Block& block, int depth) const {
  std::optional<Form> best;
  for (const Grouping grouping :
       {Grouping::connected, Grouping::parallel, Grouping::rows, Grouping::columns}) {
    const std::vector<Layer> layers = find_layers(block, grouping, share_);
    if (layers.empty() || layers[0].matrix == block.matrix) continue;

    Form sum{Form::Kind::sum, block.matrix.rows(), block.matrix.columns};
    for (const Layer& layer : layers) {
      Form form = product_of({form_of(identity(layer.outer)),
                              best_form({layer.matrix, layer.slack}, depth + 1),
                              form_of(identity(layer.inner))});
      sum.parts.push_back({layer.rows, layer.columns, std::move(form)});
    }
    if (!best || cost_of(sum) < cost_of(*best)) best = std::move(sum);
  }
  return best;
}

Form Search::best_form(const Block& block, int depth) const {
  if (std::optional<Form> selection = as_selection(block)) return std::move(*selection);

  // Noise would make a plain matrix look dearer than it is. This counts what surely is none.
  int nonzeros = 0;
  for (int row = 0; row < block.matrix.rows(); ++row)
    for_row(block.matrix, row, [&](int, double x) { nonzeros += std::abs(x) > block.slack[row]; });
  const int rows = block.matrix.rows();
  const int columns = block.matrix.columns;
  double to_beat = worthwhile * cost_of_plain(rows, columns, nonzeros);

  std::optional<Form> best;
  const auto consider = [&](std::optional<Form> form) {
    if (!form || cost_of(*form) >= to_beat) return;
    to_beat = cost_of(*form);
    best = std::move(form);
  };
  consider(as_product(block, depth));
  if (best) return std::move(*best);

  if (depth < most_depth) {
    consider(as_any_grid(block, to_beat, depth));
    if (nonzeros <= sparse * rows * columns)
      consider(as_layers({denoised(block, share_), block.slack}, depth));
  }
  return best ? std::move(*best) : form_of(denoised(block, share_));
}

/// Factors are found only up to noise and a scale. This makes them equal to earlier ones where it
/// can, so that products share matrices and passes.
void Search::share_factors(Form& form, double tolerance) {
  for (Part& part : form.parts) share_factors(part.form, tolerance);

  const std::size_t known_before = known_factors_.size();
  double scale = 1;
  Constant* last = nullptr;
  for (Form& factor : form.factors) {
    share_factors(factor, tolerance);
    if (factor.kind != Form::Kind::plain) continue;
    last = &factor.matrix;
    const Block block = relative_block(factor.matrix, tolerance);
    const auto replaces = [&](const Constant& known) {
      const std::optional<double> ratio = ratio_of(block, known);
      if (!ratio) return false;
      scale *= *ratio;
      factor.matrix = known;
      return true;
    };
    if (std::ranges::find_if(known_factors_, replaces) == known_factors_.end() &&
        known_factors_.size() < most_known_factors)
      known_factors_.push_back(factor.matrix);
  }
  if (std::abs(scale - 1) <= tolerance) return;

  // The scale goes to a new factor, a root to each of its uses, and else to the fastest factor.
  for (Constant& known : std::span(known_factors_).subspan(known_before)) {
    const int uses = static_cast<int>(std::ranges::count(form.factors, known, &Form::matrix));
    if (uses == 0 || (scale < 0 && uses % 2 == 0)) continue;
    const double root = std::copysign(std::pow(std::abs(scale), 1.0 / uses), scale);
    const Constant before = std::exchange(known, scaled(known, root));
    for (Form& factor : form.factors)
      if (factor.matrix == before) factor.matrix = known;
    return;
  }
  if (last != nullptr) *last = scaled(*last, scale);
}

Form Search::find(const Constant& matrix, double tolerance) {
  const Block block = relative_block(matrix, tolerance);
  for (const double share : {1.0, 0.25, 0.0}) {
    share_ = share;
    Form form = best_form(block, 0);
    share_factors(form, share * tolerance / 2);
    Form sharp = form;
    sharpen_parities(sharp, tolerance);
    if (excess(block, expanded(sharp)) <= 1) return sharp;
    if (form.kind == Form::Kind::plain || excess(block, expanded(form)) <= 1) return form;
  }
  return form_of(matrix);
}

}  // namespace kiln::element::structure
