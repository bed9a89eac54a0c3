"""Arrays in any strides, as views. Strides count values, and not bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln._array import Shape, reach_of
from kiln._core import Device, Matrix, MatrixBatch, View, dtype_size
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray


def borrow_view(
    device: Device, address: int, dtype: str, shape: Shape, strides: Shape, owner: object = None
) -> View:
    """`address` is that of the first entry, which a negative stride puts above others."""
    before, values = reach_of(shape, strides)
    width = dtype_size(dtype)
    buffer = device.borrow_buffer(address - before * width, 0, values * width, owner=owner)
    return View(buffer, dtype, shape, strides, before)


def read_only(view: View) -> View:
    return View(view.buffer.read_only(), view.dtype, view.shape, view.strides, view.origin)


def as_matrices(view: View, name: str) -> Matrix | MatrixBatch:
    """Takes a vector, as one row, a matrix or a batch."""
    shape, strides = view.shape, view.strides
    if len(shape) > 3:
        raise InvalidArgumentError(f"{name} has shape {shape}, but must have from 1 to 3 axes")
    count, rows, columns = (1, 1, *shape)[-3:]
    stride, ld, step = rows * columns, columns, 1
    if 0 not in shape:
        # Libraries put any number in the stride of an axis that has one element.
        given = (0, 0, *strides)[-3:]
        step = given[2] if columns > 1 else step
        ld = given[1] if rows > 1 else max(given[1], ld)
        stride = given[0] if count > 1 else rows * ld
    if step != 1 or ld < columns or stride < 0:
        raise InvalidArgumentError(
            f"{name} has shape {shape} and strides {strides}, in elements, but must be row-major: "
            "a row's elements adjacent, and the rows in order and apart. Use a contiguous array"
        )
    width, values = dtype_size(view.dtype), reach_of(shape, strides)[1]
    buffer = view.buffer.slice(view.origin * width if values else 0, values * width)
    if len(shape) < 3:
        return Matrix(buffer, view.dtype, rows, columns, ld)
    return MatrixBatch(buffer, view.dtype, count, rows, columns, ld, stride)


def is_nested(shape: Shape, strides: Shape) -> bool:
    """Whether each axis steps over all those of shorter strides, so that no two entries meet."""
    span = 1
    for stride, length in sorted(zip(map(abs, strides), shape, strict=True)):
        if length > 1 and stride < span:
            return 0 in shape
        span += (length - 1) * stride
    return True


def compacted(host: NDArray[Any]) -> tuple[NDArray[Any], Shape]:
    """A view with the axes in their memory's order, and with nothing broadcast.

    The strides are those that the array has in a C-ordered copy of that view.
    """
    once = host[tuple(slice(None if stride else 1) for stride in host.strides)]
    order = sorted(range(host.ndim), key=lambda axis: -abs(host.strides[axis]))
    strides, step = [0] * host.ndim, 1
    for axis in reversed(order):
        strides[axis] = step if once.shape[axis] == host.shape[axis] else 0
        step *= once.shape[axis]
    return np.transpose(once, order), tuple(strides)


def start_of(view: View) -> tuple[int, int] | None:
    """The handle and the offset of the first entry, if there is one."""
    buffer = view.buffer
    if buffer.size == 0:
        return None
    return buffer.native, buffer.offset + view.origin * dtype_size(view.dtype)


def is_same_view(a: NDArray[Any], b: NDArray[Any]) -> bool:
    return a.ctypes.data == b.ctypes.data and a.shape == b.shape and a.strides == b.strides


def broadcast_view(view: View, shape: Shape) -> View:
    """By NumPy's rules, which the shapes are known to follow."""
    if view.shape == shape:
        return view
    strides = (0 if n == 1 else stride for n, stride in zip(view.shape, view.strides, strict=True))
    new = (0,) * (len(shape) - len(view.shape))
    return View(view.buffer, view.dtype, shape, (*new, *strides), view.origin)


def with_an_axis(array: AnyArray) -> AnyArray:
    """A view needs one."""
    return array if array.shape else array[None]
