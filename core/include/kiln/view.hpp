/// @file
/// Arrays of up to 8 axes in device memory: strided, blocked or indexed.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/buffer.hpp"
#include "kiln/error.hpp"

namespace kiln {

/// A number for each axis of a view. It allocates nothing.
class Axes {
 public:
  using value_type = std::int64_t;
  static constexpr std::size_t max_size = 8;

  Axes() = default;
  Axes(std::initializer_list<value_type> values) { assign(values); }
  Axes(const std::vector<value_type>& values) { assign(values); }

  std::size_t size() const { return size_; }
  /// New axes are 0.
  void resize(std::size_t size) {
    if (size > max_size) {
      throw Error(Status::invalid_argument, "a view has at most " + std::to_string(max_size) +
                                                " axes, not " + std::to_string(size));
    }
    std::fill(values_.begin() + size, values_.end(), 0);
    size_ = size;
  }

  value_type* data() { return values_.data(); }
  const value_type* data() const { return values_.data(); }
  const value_type* begin() const { return data(); }
  const value_type* end() const { return data() + size_; }
  value_type& operator[](std::size_t axis) { return values_[axis]; }
  value_type operator[](std::size_t axis) const { return values_[axis]; }
  value_type back() const { return values_[size_ - 1]; }

  friend bool operator==(const Axes&, const Axes&) = default;

 private:
  void assign(const auto& values) {
    resize(values.size());
    std::ranges::copy(values, values_.begin());
  }

  std::array<value_type, max_size> values_{};
  std::size_t size_ = 0;
};

/// Where an array of (elements, components..., points) lies in a buffer. Strides, and the origin
/// from which they count, are in values of the array's type and not in bytes.
///
/// `bind` refuses, by the operand's name, a view that leaves its buffer, that overlaps an output,
/// or whose kind or strides the plan was not made for. It also refuses an output that overlaps
/// itself. Views that only interleave, such as two components of one blocked array, do not overlap.
class KILN_API View {
 public:
  enum class Kind { strided, blocked, indexed };

  /// A strided view. A stride may be zero or negative.
  View(const Buffer& buffer, DType dtype, const Axes& shape, const Axes& strides,
       std::int64_t origin = 0);
  /// The shape is (columns, rows): each column is an element.
  View(const Matrix& matrix);
  /// The shape is (matrices, rows, columns).
  View(const MatrixBatch& batch);

  /// As a strided view, but element `e` lies at `e / block * block_stride + e % block *
  /// strides[0]`.
  static View blocked(const Buffer& buffer, DType dtype, const Axes& shape, const Axes& strides,
                      std::int64_t block, std::int64_t block_stride, std::int64_t origin = 0);

  /// A view of a vector that has `size` entries for each component. Point `p` of element `e` lies
  /// at `index[e][p] * strides.back()`, so `strides[0]` is not used. `index` is an i32 matrix of
  /// (elements, points), with values below `size`. A negative one stands for no entry.
  ///
  /// The index lies on the device, so `bind` does not read it, and a kernel takes a value beyond
  /// `size` as no entry. A `Restriction` refuses such values, and gives indexed views.
  static View indexed(const Buffer& buffer, DType dtype, const Axes& shape, const Axes& strides,
                      const Matrix& index, std::int64_t size, std::int64_t origin = 0);

  Kind kind() const { return index_ ? Kind::indexed : block_ > 0 ? Kind::blocked : Kind::strided; }
  const Buffer& buffer() const { return buffer_; }
  DType dtype() const { return dtype_; }
  const Axes& shape() const { return shape_; }
  const Axes& strides() const { return strides_; }
  std::int64_t origin() const { return origin_; }

  /// These are 0, or empty, in a view of another kind.
  std::int64_t block() const { return block_; }
  std::int64_t block_stride() const { return block_stride_; }
  const std::optional<Matrix>& index() const { return index_; }
  std::int64_t size() const { return size_; }
  /// In the view of a `Restriction` that sums in order, an i32 row that leads from the vector to
  /// the elements. It has `size + 1` starts, and then for each entry the places in the index that
  /// name it, in ascending order.
  const std::optional<Matrix>& inverse() const { return inverse_; }

 private:
  friend class Restriction;

  Buffer buffer_;
  DType dtype_;
  Axes shape_;
  Axes strides_;
  std::int64_t origin_;
  std::int64_t block_ = 0;
  std::int64_t block_stride_ = 0;
  std::optional<Matrix> index_;
  std::optional<Matrix> inverse_;
  std::int64_t size_ = 0;
};

constexpr std::string_view name_of(View::Kind kind) {
  return std::array{"strided", "blocked", "indexed"}.at(static_cast<std::size_t>(kind));
}

/// What a kernel has compiled in of where an array lies. The rest comes at bind.
struct KILN_API Layout {
  enum class Kind : std::uint8_t {
    packed,       ///< Each element's entries lie side by side, in C order.
    interleaved,  ///< Neighbouring elements lie side by side.
    strided,      ///< Any strides.
    shared,       ///< The same, but tuned for a stride of 0: all elements read one array.
    blocked,      ///< Elements lie side by side within blocks of `block`.
    restricted,   ///< An indexed view. A result is summed in order.
    atomic,       ///< An indexed view. A result is summed by atomic additions.
  };

  Kind kind = Kind::packed;
  std::int64_t block = 0;

  /// The fastest that takes this view.
  static Layout of(const View& view);

  bool is_interleaved() const { return kind == Kind::interleaved || kind == Kind::blocked; }
  bool is_indexed() const { return kind == Kind::restricted || kind == Kind::atomic; }

  friend auto operator<=>(const Layout&, const Layout&) = default;
};

constexpr std::string_view name_of(Layout::Kind kind) {
  return std::array{"packed", "interleaved", "strided", "shared", "blocked", "restricted", "atomic"}
      .at(static_cast<std::size_t>(kind));
}

}  // namespace kiln
