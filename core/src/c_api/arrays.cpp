#include "c_api/arrays.hpp"

#include <algorithm>
#include <functional>
#include <span>

#include "c_api/handles.hpp"
#include "c_api/matrices.hpp"
#include "ops/element/graph.hpp"
#include "runtime/layout.hpp"
#include "strides.hpp"

namespace kiln::c_api {
namespace {

using element::Port;

static_assert(KILN_LAYOUT_BLOCKED == static_cast<int>(Layout::Kind::blocked));
static_assert(std::size(kiln_array{}.strides) == Axes::max_size);

/// Calls `take(array, port)` on each, and names the one that it finds fault with.
void read_arrays(const element::Function& function, const kiln_array* arrays, std::size_t count,
                 const auto& take) {
  std::vector<const Port*> ports;
  for (const std::span<const Port> some : {function.arguments(), function.results()}) {
    for (const Port& port : some) {
      if (!port.is_scalar) ports.push_back(&port);
    }
  }
  if (count != ports.size()) {
    reject("there are {} arrays, but {} has {}, with its results", count,
           element::quote(function.name()), ports.size());
  }
  read_each(arrays, count, count, "arrays", [&](const kiln_array* given, std::string_view place) {
    const Port& port = *ports[given - arrays];
    const kiln_array array = read(given, place);
    blaming(fmt::format("{}, which is {}", place, element::quote(port.name)),
            [&] { take(array, port); });
  });
}

/// Refuses a field that the layout would ignore: the caller then means another layout.
Layout layout_of(const kiln_array& array) {
  const Layout::Kind kind = to_enum(array.layout, Layout::Kind::blocked, "its layout");
  const bool is_blocked = kind == Layout::Kind::blocked;
  const bool has_strides = array.origin != 0 || std::ranges::any_of(array.strides, std::identity());
  if (has_strides && !is_blocked && kind != Layout::Kind::strided)
    reject("it is {}, but has strides or an origin: set its layout", name_of(kind));
  if (!is_blocked && (array.block != 0 || array.block_stride != 0))
    reject("it is {}, but has blocks: set its layout", name_of(kind));
  if (array.restriction == nullptr) return {kind, array.block};

  if (kind > Layout::Kind::interleaved)
    reject("it is {}, but a restriction's vectors are packed or interleaved", name_of(kind));
  const Restriction::Sums sums = get<Restriction>(array.restriction, "its restriction").sums();
  return {sums == Restriction::Sums::atomic ? Layout::Kind::atomic : Layout::Kind::restricted};
}

void check_matrix(const Matrix& matrix, std::int64_t rows, std::int64_t columns,
                  std::string_view each_row) {
  if (matrix.rows() == rows && matrix.columns() == columns) return;
  reject("its matrix is {} x {}, but must be {} x {}, with a row for {}", matrix.rows(),
         matrix.columns(), rows, columns, each_row);
}

Buffer memory_spanned_by(const Matrix& matrix) {
  return matrix.buffer().slice(
      0, span_bytes(matrix.dtype(), matrix.rows(), matrix.columns(), matrix.ld()));
}

View restricted_view(const kiln_array& array, const Matrix& matrix, const Port& port,
                     std::int64_t elements) {
  const auto& restriction = get<Restriction>(array.restriction, "its restriction");
  if (port.shape.empty()) reject("it has no axis of points, so it cannot be restricted");
  if (restriction.elements() != elements || restriction.points() != port.shape.back()) {
    reject("its restriction has {} elements of {} points, but must have {} of {}",
           restriction.elements(), restriction.points(), elements, port.shape.back());
  }
  std::vector shape(port.shape.begin(), port.shape.end() - 1);
  const std::int64_t components = element::entries_of(shape);
  const bool is_packed = array.layout == KILN_LAYOUT_PACKED;
  if (is_packed) {
    check_matrix(matrix, components, restriction.size(), "each component");
  } else {
    check_matrix(matrix, restriction.size(), components, "each entry of the vector");
  }
  std::vector strides = strides_of(shape, is_packed && components > 1 ? matrix.ld() : 1);
  strides.push_back(is_packed ? 1 : matrix.ld());
  shape.push_back(restriction.size());
  return restriction(View(matrix.buffer(), matrix.dtype(), shape, strides));
}

View view_of(const Device& device, const kiln_array& array, const Port& port,
             std::int64_t elements) {
  const Layout layout = layout_of(array);
  const Matrix matrix = to_matrix(device, &array.matrix, "its matrix");
  if (layout.is_indexed()) return restricted_view(array, matrix, port, elements);

  const DType dtype = matrix.dtype();
  const Buffer buffer = memory_spanned_by(matrix);
  const std::vector shape = with_first(elements, port.shape);
  const std::int64_t entries = element::entries_of(port.shape);
  const std::vector given(array.strides, array.strides + shape.size());
  switch (layout.kind) {
    case Layout::Kind::packed:
      check_matrix(matrix, elements, entries, "each element");
      return {buffer, dtype, shape, with_first(matrix.ld(), strides_of(port.shape))};
    case Layout::Kind::interleaved:
      check_matrix(matrix, entries, elements, "each entry of an element");
      return {buffer, dtype, shape, with_first(1, strides_of(port.shape, matrix.ld()))};
    case Layout::Kind::shared:
      check_matrix(matrix, 1, entries, "all elements");
      return {buffer, dtype, shape, with_first(0, strides_of(port.shape))};
    case Layout::Kind::blocked:
      return View::blocked(buffer, dtype, shape, given, array.block, array.block_stride,
                           array.origin);
    default:
      return {buffer, dtype, shape, given, array.origin};
  }
}

}  // namespace

View to_view(const Device& device, const kiln_view* given, std::string_view name) {
  const kiln_view view = read(given, name);
  return blaming(name, [&] {
    const std::size_t axes = to_enum(view.axes, Axes::max_size, "its number of axes");
    const Matrix matrix = to_matrix(device, &view.matrix, "its matrix");
    return View(memory_spanned_by(matrix), matrix.dtype(),
                std::vector(view.shape, view.shape + axes),
                std::vector(view.strides, view.strides + axes), view.origin);
  });
}

void add_layouts(PerElement& work, const kiln_array* arrays, std::size_t count) {
  read_arrays(work.function, arrays, count, [&](const kiln_array& array, const Port& /*port*/) {
    if (array.overwrites != 0) {
      const auto argument =
          to_enum(array.overwrites, static_cast<std::int32_t>(count), "overwrites");
      work.in_place.push_back({argument - 1, static_cast<std::int32_t>(work.layouts.size())});
    }
    if (work.layouts.emplace_back(layout_of(array)).is_indexed())
      work.samples.push_back(get<Restriction>(array.restriction, "its restriction"));
  });
}

std::vector<View> to_views(const Device& device, const element::Function& function,
                           std::int64_t elements, const kiln_array* arrays, std::size_t count) {
  std::vector<View> views;
  read_arrays(function, arrays, count, [&](const kiln_array& array, const Port& port) {
    views.push_back(view_of(device, array, port, elements));
  });
  return views;
}

}  // namespace kiln::c_api
