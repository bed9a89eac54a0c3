#include "tiles/view.hpp"

#include "codegen/recording.hpp"

namespace kiln::tiles {
namespace {

using Kind = Placement::Kind;

Pointer stepped(const Pointer& from, const Index& index, const Value& stride) {
  const bool varies = !detail::Recording::is_host_number(index.varying);
  const Pointer varied = varies ? from + index.varying.to(Scalar::i64) * stride : from;
  const std::int64_t fixed = varies ? 0 : detail::host_integer(index.varying, "an index");
  return varied.advanced(stride, fixed + index.fixed);
}

}  // namespace

View::View(Builder& builder, const std::string& name, Scalar scalar, Placement placement,
           std::vector<std::int64_t> shape)
    : k_(&builder),
      placement_(placement),
      shape_(std::move(shape)),
      first_(builder.pointer_parameter(name, scalar)) {
  if (placement.kind == Kind::indexed)
    index_ = builder.pointer_parameter(name + "_index", Scalar::i32);
  if (placement.kind != Kind::interleaved)
    outer_stride_ = builder.parameter(name + "_step", Scalar::i64);
  for (std::size_t axis = 0; axis < shape_.size() && placement.kind != Kind::packed; ++axis)
    strides_.push_back(builder.parameter(name + "_stride" + std::to_string(axis), Scalar::i64));
}

View View::from(const Value& element) const {
  View moved = *this;
  if (!outer_stride_) {
    moved.first_ = first_ + element;
  } else if (index_) {
    moved.index_ = stepped(*index_, {element}, *outer_stride_);
  } else if (placement_.kind == Kind::blocked) {
    moved.first_ =
        stepped(first_, {element / placement_.block}, *outer_stride_) + element % placement_.block;
  } else {
    moved.first_ = stepped(first_, {element}, *outer_stride_);
  }
  return moved;
}

Place View::at(const Index& component, const Index& point) const {
  if (shape_.empty()) return {first_};
  if (placement_.kind == Kind::packed) {
    return {first_.advanced(component.varying, shape_.back()) + point.varying +
            (component.fixed * shape_.back() + point.fixed)};
  }

  Pointer row = first_;
  Value rest = k_->constant(Scalar::u32, component.fixed) + component.varying;
  for (std::size_t axis = shape_.size() - 1; axis-- > 0; rest = rest / shape_[axis])
    row = stepped(row, {rest % shape_[axis]}, strides_[axis]);
  if (!index_) return {stepped(row, point, strides_.back())};

  const Value entry = (*index_ + point.varying + point.fixed).load(1, Cache::read_only);
  return {stepped(row, {max(entry, 0)}, strides_.back()), entry >= 0};
}

View select(const Value& condition, const View& if_true, const View& if_false) {
  View chosen = if_true;
  chosen.first_ = Pointer(select(condition, if_true.first_.address(), if_false.first_.address()));
  chosen.strides_.back() = select(condition, if_true.strides_.back(), if_false.strides_.back());
  return chosen;
}

}  // namespace kiln::tiles
