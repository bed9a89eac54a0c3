#include "ops/cholesky/views.hpp"

#include <algorithm>
#include <numeric>

#include "fail.hpp"
#include "plans/runs.hpp"
#include "runtime/layout.hpp"

namespace kiln {
namespace cholesky {
namespace {

/// A step's views, with one batch shape and its axes merged.
class Batched {
 public:
  Batched(std::span<const View> views, Cholesky::Step step) : letters_(letters_of(step)) {
    const std::size_t operands = letters_.size() + (letters_[0] == 'A' ? 1 : 0);
    is_ragged_ = views.size() == letters_.size() + 2;
    if (views.size() != operands && !is_ragged_) {
      reject("the step '{}' takes {} views, or {} with orders, but has {}", name_of(step), operands,
             letters_.size() + 2, views.size());
    }
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (views[i].kind() != View::Kind::strided || (is_matrix(i) && views[i].shape().size() < 2))
        reject("{} must be a strided view of {}", name(i), is_matrix(i) ? "matrices" : "codes");
    }

    const View& written = views[letters_.size() - 1];
    batch_ = written.shape();
    batch_.resize(batch_.size() - 2);
    for (std::size_t i = 0; i < views.size(); ++i) views_.push_back(with_batch(views[i], i));
    std::vector<std::size_t> axes(batch_.size());
    std::iota(axes.begin(), axes.end(), 0);
    runs_ = runs_of(views_, written, axes);
    count_ = places_in(runs_, Cholesky::max_batch, "the batch");
  }

  std::int64_t count() const { return count_; }
  bool is_ragged() const { return is_ragged_; }

  /// As `Cholesky::batch_axes` counts them.
  int axes_needed() const {
    bool is_plain = runs_.size() <= 1;
    for (std::size_t i = 0; is_plain && count_ > 1 && i < views_.size(); ++i) {
      const std::int64_t stride = views_[i].strides()[runs_[0].axis];
      is_plain = is_matrix(i) ? stride >= 0 : stride == 1;
    }
    return is_plain ? 0 : static_cast<int>(runs_.size());
  }

  std::vector<View> with_axes(int batch_axes) const {
    if (axes_needed() > batch_axes) {
      reject("these strides need a plan for {} batch axes, but it was made for {}", axes_needed(),
             batch_axes);
    }
    std::vector<View> all;
    for (std::size_t i = 0; i < views_.size(); ++i) {
      Rearranged view(views_[i]);
      view.add_runs(runs_, std::max(batch_axes, 1));
      if (is_matrix(i)) {
        view.add_axis(batch_.size()).add_axis(batch_.size() + 1);
      } else if (batch_axes == 0) {
        view.add(1, count_);
      }
      all.push_back(view.view());
    }
    return all;
  }

 private:
  bool is_matrix(std::size_t i) const { return i < letters_.size(); }
  std::string_view name(std::size_t i) const {
    if (is_matrix(i)) return letters_.substr(i, 1);
    return i == letters_.size() ? "the status" : "the orders";
  }

  /// A single matrix serves the whole batch.
  View with_batch(const View& view, std::size_t i) const {
    Axes own = view.shape();
    if (is_matrix(i)) own.resize(own.size() - 2);
    if (!is_matrix(i) && own.size() == batch_.size() + 1 && own.back() == 1)
      own.resize(batch_.size());
    if (own == batch_) return view;
    if (!is_matrix(i) || own.size() > 0) {
      reject("{} has the batch axes {}, but {} has {}", name(i), text_of(own), letters_.back(),
             text_of(batch_));
    }
    Rearranged shared(view);
    for (const std::int64_t length : batch_) shared.add(length, 0);
    return shared.add_axis(0).add_axis(1).view();
  }

  std::string_view letters_;
  Axes batch_;
  std::vector<View> views_;
  std::vector<AxisRun> runs_;
  std::int64_t count_ = 0;
  bool is_ragged_ = false;
};

}  // namespace

std::string_view letters_of(Cholesky::Step step) {
  if (step == Cholesky::Step::factor) return "AL";
  return step == Cholesky::Step::factor_solve ? "ALBX" : "LBX";
}

std::vector<View> arranged(std::span<const View> views, Cholesky::Step step, int batch_axes) {
  return Batched(views, step).with_axes(batch_axes);
}

}  // namespace cholesky

void Cholesky::expect(std::span<const View> operands) {
  const cholesky::Batched batched(operands, step);
  const Axes& written = operands[cholesky::letters_of(step).size() - 1].shape();
  order = written[written.size() - 2];
  if (step != Step::factor) right_hand_sides = written.back();
  batch = batched.count();
  batch_axes = batched.axes_needed();
  ragged = batched.is_ragged();
}

}  // namespace kiln
