#include "c_api/matrices.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "c_api/handles.hpp"
#include "numeric.hpp"
#include "runtime/layout.hpp"
#include "runtime/state.hpp"

namespace kiln::c_api {
namespace {

/// Only a batch has a stride, so a count of 0 beside one was not left out.
bool is_empty_batch(const kiln_matrix& view) { return view.count == 0 && view.stride > 0; }

std::int64_t count_of(const kiln_matrix& view) {
  return view.count == 0 && !is_empty_batch(view) ? 1 : view.count;
}

/// Of a matrix with the padding of all its rows.
std::int64_t padded_elements(const kiln_matrix& view) {
  const DType dtype = to_dtype(view.dtype);
  span_bytes(dtype, view.rows, view.columns, view.ld);  // For its checks.
  return static_cast<std::int64_t>(span_bytes(dtype, view.rows, view.ld, view.ld) / size_of(dtype));
}

std::int64_t stride_of(const kiln_matrix& view) {
  if (view.stride == KILN_BROADCAST) return 0;
  return view.stride == 0 && count_of(view) > 1 ? padded_elements(view) : view.stride;
}

Buffer whole_buffer(const Device& device, const kiln_matrix& view) {
  if (view.owner != nullptr) {
    const auto& owned = get<Buffer>(view.owner, "owner");
    if (owned.native() != view.memory) reject("its memory is not its owner's: change only offset");
    return owned;
  }
  const auto allocation = state_of(device.borrow_buffer(view.memory, 0, 0))->allocation;
  return Buffer(std::make_shared<detail::BufferState>(allocation, 0, allocation->extent.size));
}

/// From the view's first element to the end of the memory, which the view is then checked against.
Buffer buffer_of(const Device& device, const kiln_matrix& view) {
  if (view.rows != 0 && view.columns != 0 && !is_empty_batch(view))
    not_null(view.memory, "its memory");
  const Buffer whole = whole_buffer(device, view);
  if (view.offset > whole.size()) {
    reject("its offset is {} bytes, but its memory has {}", view.offset, whole.size());
  }
  return whole.slice(view.offset, whole.size() - view.offset);
}

/// The matrices to copy: one, unless it is a batch with gaps between them.
std::vector<Matrix> pieces_of(const Stream& stream, const kiln_matrix* given,
                              std::string_view name) {
  const Device device(state_of(stream)->device);
  if (count_of(read(given, name)) == 1) return {to_matrix(device, given, name)};

  const MatrixBatch batch = to_batch(device, given, name);
  if (batch.count() == 0 || batch.rows() == 0 || batch.columns() == 0)
    return {{batch.buffer(), batch.dtype(), 0, 0, 0}};
  if (batch.stride() == batch.rows() * batch.ld()) {
    return {
        {batch.buffer(), batch.dtype(), batch.count() * batch.rows(), batch.columns(), batch.ld()}};
  }
  std::vector<Matrix> pieces;
  pieces.reserve(batch.count());
  for (std::int64_t i = 0; i < batch.count(); ++i) pieces.push_back(batch.at(i));
  return pieces;
}

/// Calls `copy(piece, elements)` with each piece's share of the host array.
template <class Void>
void copy_pieces(std::span<const Matrix> pieces, Void* host, std::size_t bytes, const auto& copy) {
  const Matrix& shape = pieces.front();
  const std::size_t each = shape.rows() * shape.columns();
  const std::size_t needed = pieces.size() * each * size_of(shape.dtype());
  if (bytes != needed) reject("the host array has {} bytes, but must have {}", bytes, needed);
  if (bytes != 0) not_null(host, "the host array");

  const auto copy_as = [&]<class T>(T /*element*/) {
    auto* first = static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(host);
    for (std::size_t i = 0; i < pieces.size(); ++i)
      copy(pieces[i], std::span(first + i * each, each));
  };
  switch (shape.dtype()) {
    case DType::f64:
      return copy_as(double{});
    case DType::f32:
      return copy_as(float{});
    case DType::f16:
      return copy_as(Float16{});
    case DType::bf16:
      return copy_as(BFloat16{});
    case DType::i32:
      return copy_as(std::int32_t{});
  }
}

/// Sets the strides that are 0, and returns the bytes that the matrix or batch needs.
std::size_t lay_out(kiln_matrix& view) {
  const DType dtype = to_dtype(view.dtype);
  span_bytes(dtype, 1, view.columns, view.columns);  // Before it can overflow.
  const auto multiple = static_cast<std::int64_t>(count_of(view) == 1 ? 128 / size_of(dtype) : 1);
  if (view.ld == 0) view.ld = round_up(view.columns, multiple);
  const std::int64_t elements = padded_elements(view);
  if (view.count == 1) view.stride = std::max(view.stride, elements);  // It marks a batch.
  if (count_of(view) == 1) return elements * size_of(dtype);

  if (view.stride == 0) view.stride = elements;
  if (view.count < 0 || view.stride < elements) {
    reject("cannot allocate {} matrices of {} elements with a stride of {}", view.count, elements,
           view.stride);
  }
  return span_bytes(dtype, view.count, view.stride, view.stride);
}

}  // namespace

Matrix to_matrix(const Device& device, const kiln_matrix* given, std::string_view name) {
  const kiln_matrix view = read(given, name);
  return blaming(name, [&] {
    if (count_of(view) != 1)
      reject("it is a batch of {}, not a matrix: for one matrix, set count to 1", view.count);
    return Matrix(buffer_of(device, view), to_dtype(view.dtype), view.rows, view.columns, view.ld);
  });
}

MatrixBatch to_batch(const Device& device, const kiln_matrix* given, std::string_view name,
                     bool zero_is_empty) {
  kiln_matrix view = read(given, name);
  if (zero_is_empty && view.count == 0) view.stride = 1;
  return blaming(name, [&] {
    return MatrixBatch(buffer_of(device, view), to_dtype(view.dtype), count_of(view), view.rows,
                       view.columns, view.ld, stride_of(view));
  });
}

bool is_empty_solve(const Device& device, std::int64_t planned_batch, const kiln_matrix* l,
                    const kiln_matrix* b, const kiln_matrix* x) {
  const kiln_matrix result = read(x, "x");
  if (std::ranges::any_of(std::array{read(l, "l"), read(b, "b"), result}, is_empty_batch))
    return true;
  if (planned_batch == 1 || result.count != 0 || result.owner != nullptr) return false;
  // The caller's own memory has room for a neighbour, whose matrix a wrong guess would overwrite.
  blaming("x", [&] {
    const std::size_t each = padded_elements(result) * size_of(to_dtype(result.dtype));
    if (result.memory == nullptr || whole_buffer(device, result).size() < 2 * each) return;
    reject(
        "a count of 0 could be one matrix or an empty share of the larger memory that it is in: "
        "set count to 1 for one matrix, or give a batch its stride");
  });
  return false;
}

extern "C" {

KILN_API kiln_status kiln_allocate(const kiln_device* device, kiln_matrix* matrix) {
  return guard(__func__, [&] {
    kiln_matrix view = read(matrix, "matrix");
    matrix->memory = nullptr;
    matrix->owner = nullptr;
    const Buffer buffer = get<Device>(device, "device").allocate(lay_out(view));
    view.memory = buffer.native();
    view.offset = 0;
    view.owner = new_handle<kiln_buffer>(buffer);
    *matrix = view;
  });
}

KILN_API kiln_status kiln_upload(const kiln_stream* stream, const kiln_matrix* to, const void* from,
                                 size_t bytes) {
  return guard(__func__, [&] {
    const auto& queue = get<Stream>(stream, "stream");
    if (read(to, "to").stride == KILN_BROADCAST) reject("to: a broadcast batch is only read");
    copy_pieces(pieces_of(queue, to, "to"), from, bytes,
                [&](const Matrix& piece, auto elements) { queue.upload(piece, elements); });
  });
}

KILN_API kiln_status kiln_download(const kiln_stream* stream, void* to, size_t bytes,
                                   const kiln_matrix* from) {
  return guard(__func__, [&] {
    const auto& queue = get<Stream>(stream, "stream");
    copy_pieces(pieces_of(queue, from, "from"), to, bytes,
                [&]<class T>(const Matrix& piece, std::span<T> elements) {
                  std::ranges::copy(queue.download<T>(piece), elements.begin());
                });
  });
}

}  // extern "C"
}  // namespace kiln::c_api
