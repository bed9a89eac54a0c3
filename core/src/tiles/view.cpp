#include "tiles/view.hpp"

#include <algorithm>
#include <numeric>

#include "codegen/recording.hpp"
#include "kiln/restriction.hpp"

namespace kiln::tiles {
namespace {

using Kind = Layout::Kind;

/// A stride in bytes is worked out once, and leaves one multiply-add for each place.
Pointer stepped(const Pointer& from, const Index& index, const Value& stride) {
  if (detail::Recording::is_host_number(index.varying))
    return from.advanced(stride, detail::host_integer(index.varying, "an index") + index.fixed);
  const Value bytes =
      index.varying.to(Scalar::i64) * (stride.to(Scalar::i64) * ir::size_of(from.element()));
  return (from.as(Scalar::u8) + bytes).as(from.element()).advanced(stride, index.fixed);
}

}  // namespace

View::View(Builder& builder, const std::string& name, Scalar scalar, Layout layout,
           std::vector<std::int64_t> shape)
    : k_(&builder),
      layout_(layout),
      shape_(std::move(shape)),
      first_(builder.pointer_parameter(name, scalar)) {
  if (layout.is_indexed()) {
    index_ = builder.pointer_parameter(name + "_index", Scalar::u32);
    size_ = builder.parameter(name + "_size", Scalar::u32);
  }
  if (layout.kind == Kind::interleaved) {
    step_ = 1;
  } else {
    outer_stride_ = builder.parameter(name + "_step", Scalar::i64);
  }
  for (std::size_t axis = 0; axis < shape_.size() && layout.kind != Kind::packed; ++axis)
    strides_.push_back(builder.parameter(name + "_stride" + std::to_string(axis), Scalar::i64));
}

void View::assume_near_points() {
  if (!strides_.empty()) strides_.back() = strides_.back().to(Scalar::i32);
}

void View::add_axes(const std::string& name, const std::vector<Value>& lengths) {
  lengths_ = lengths;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    further_strides_.push_back(k_->parameter(name + "_batch" + std::to_string(axis), Scalar::i64));
}

View View::from(const Value& element) const {
  View moved = *this;
  if (!lengths_.empty()) {
    moved.lengths_.clear();
    Value rest = element / lengths_[0];
    moved = moved.from(element - rest * lengths_[0]);
    for (std::size_t axis = 1; axis <= lengths_.size(); ++axis) {
      const Value index = axis < lengths_.size() ? rest % lengths_[axis] : rest;
      moved.first_ = stepped(moved.first_, {index}, further_strides_[axis - 1]);
      if (axis < lengths_.size()) rest = rest / lengths_[axis];
    }
  } else if (step_) {
    moved.first_ = first_.advanced(element, *step_);
  } else if (index_) {
    moved.index_ = stepped(*index_, {element}, *outer_stride_);
  } else if (layout_.kind == Kind::blocked) {
    moved.first_ =
        stepped(first_, {element / layout_.block}, *outer_stride_) + element % layout_.block;
  } else {
    moved.first_ = stepped(first_, {element}, *outer_stride_);
  }
  return moved;
}

View View::from_slice(const Value& slice) const {
  View moved = *this;
  const std::int64_t entries =
      std::reduce(shape_.begin() + 1, shape_.end(), std::int64_t{1}, std::multiplies());
  moved.first_ = layout_.kind == Kind::packed ? first_.advanced(slice, entries)
                                              : stepped(first_, {slice}, strides_[0]);
  return moved;
}

Pointer View::of(const Index& element, const Value& point) const {
  if (!lengths_.empty()) return from(element.varying + element.fixed)[point];
  const Pointer row = (*this)[point];
  if (!step_) return stepped(row, element, outer_stride_.value());
  return row.advanced(element.varying, *step_).advanced(element.fixed, *step_);
}

Place View::at(const Index& component, const Index& point) const {
  if (shape_.empty()) return {first_};
  if (layout_.kind == Kind::packed) {
    return {first_.advanced(component.varying, shape_.back()) + point.varying +
            (component.fixed * shape_.back() + point.fixed)};
  }

  Pointer row = first_;
  Value rest = k_->constant(Scalar::u32, component.fixed) + component.varying;
  for (std::size_t axis = shape_.size() - 1; axis-- > 0; rest = rest / shape_[axis])
    row = stepped(row, {rest % shape_[axis]}, strides_[axis]);
  if (!index_) return {stepped(row, point, strides_.back())};

  // Without its sign, a negative index is beyond any vector.
  const Value entry = (*index_ + point.varying + point.fixed).load(1, Cache::constant);
  return {stepped(row, {entry}, strides_.back()), entry < size_};
}

View select(const Value& condition, const View& if_true, const View& if_false) {
  View chosen = if_true;
  chosen.first_ = Pointer(select(condition, if_true.first_.address(), if_false.first_.address()));
  const auto choose = [&](Value& mine, const Value& other) {
    mine = select(condition, mine, other);
  };
  if (!chosen.strides_.empty()) choose(chosen.strides_.back(), if_false.strides_.back());
  if (chosen.outer_stride_) choose(*chosen.outer_stride_, if_false.outer_stride_.value());
  if (chosen.step_ != if_false.step_) chosen.step_.reset();
  for (std::size_t axis = 0; axis < chosen.further_strides_.size(); ++axis)
    choose(chosen.further_strides_[axis], if_false.further_strides_[axis]);
  return chosen;
}

void append_arguments(std::vector<Argument>& arguments, const Layout& layout, const Array& array) {
  arguments.push_back(Argument::of(array.memory));
  if (layout.is_indexed()) {
    arguments.push_back(Argument::of(array.index));
    arguments.push_back(Argument::of(
        static_cast<std::uint32_t>(std::min<std::int64_t>(array.size, Restriction::max_entries))));
    arguments.push_back(Argument::of(array.index_ld));
  } else if (layout.kind != Kind::interleaved) {
    arguments.push_back(Argument::of(layout.block > 0 ? array.block_stride : array.strides[0]));
  }
  for (std::size_t axis = 1; axis < array.strides.size() && layout.kind != Kind::packed; ++axis)
    arguments.push_back(Argument::of(array.strides[axis]));
}

}  // namespace kiln::tiles
