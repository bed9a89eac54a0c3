#include "kiln/view.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "fail.hpp"
#include "runtime/layout.hpp"

namespace kiln {

View::View(const Buffer& buffer, DType dtype, const Axes& shape, const Axes& strides,
           std::int64_t origin)
    : buffer_(buffer), dtype_(dtype), shape_(shape), strides_(strides), origin_(origin) {
  if (shape.size() == 0 || strides.size() != shape.size()) {
    reject("a view has the shape {} and the strides {}, but needs an axis, and a stride for each",
           text_of(shape), text_of(strides));
  }
  if (std::ranges::min(shape) < 0) reject("a view cannot have the shape {}", text_of(shape));
  if (address_of(buffer) % size_of(dtype) != 0) {
    reject("the buffer of an {} view must start at a multiple of {} bytes, not at {:#x}",
           name_of(dtype), size_of(dtype), address_of(buffer));
  }
}

View::View(const Matrix& matrix)
    : View(matrix.buffer(), matrix.dtype(), {matrix.columns(), matrix.rows()}, {1, matrix.ld()}) {}

View::View(const MatrixBatch& batch)
    : View(batch.buffer(), batch.dtype(), {batch.count(), batch.rows(), batch.columns()},
           {batch.stride(), batch.ld(), 1}) {}

View View::blocked(const Buffer& buffer, DType dtype, const Axes& shape, const Axes& strides,
                   std::int64_t block, std::int64_t block_stride, std::int64_t origin) {
  if (block < 1) reject("a block has {} elements, but needs at least 1", block);
  View view(buffer, dtype, shape, strides, origin);
  view.block_ = block;
  view.block_stride_ = block_stride;
  return view;
}

View View::indexed(const Buffer& buffer, DType dtype, const Axes& shape, const Axes& strides,
                   const Matrix& index, std::int64_t size, std::int64_t origin) {
  View view(buffer, dtype, shape, strides, origin);
  check_dtype(DType::i32, index.dtype(), "the index");
  if (shape.size() < 2 || index.rows() != shape[0] || index.columns() != shape.back()) {
    reject("the index is {0} x {1}, so the shape must be ({0}, ..., {1}), not {2}", index.rows(),
           index.columns(), text_of(shape));
  }
  if (size < 0) reject("a vector cannot have {} entries", size);
  view.strides_[0] = 0;
  view.index_ = index;
  view.size_ = size;
  return view;
}

Layout Layout::of(const View& view) {
  if (view.index()) return {view.inverse() ? Kind::restricted : Kind::atomic};
  if (view.block() > 0) return {Kind::blocked, view.block()};
  const Axes& shape = view.shape();
  const Axes& strides = view.strides();
  if (shape[0] > 1 && strides[0] == 0) return {Kind::shared};

  bool is_packed = true;
  std::uint64_t entries = 1;  // It may wrap, in a view that `bind` will refuse.
  for (std::size_t axis = shape.size(); --axis > 0; entries *= shape[axis])
    is_packed &= shape[axis] <= 1 || std::cmp_equal(strides[axis], entries);
  if (is_packed) return {Kind::packed};
  return {strides[0] == 1 ? Kind::interleaved : Kind::strided};
}

std::string text_of(const Axes& axes) {
  return fmt::format("({})", fmt::join(axes.begin(), axes.end(), ", "));
}

}  // namespace kiln
