"""Arrays in any strides, as views. Strides count values, and not bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln._core import View
from kiln._libraries import Shape


def reach(shape: Shape, strides: Shape) -> tuple[int, int]:
    """How many values lie before the first entry, and how many there are from lowest to highest."""
    if 0 in shape:
        return 0, 0
    before = after = 0
    for length, stride in zip(shape, strides, strict=True):
        if stride < 0:
            before -= (length - 1) * stride
        else:
            after += (length - 1) * stride
    return before, before + 1 + after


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


def shared_by(elements: int, view: View) -> View:
    """The view of one element's array, for all of them."""
    shape, strides = (elements, *view.shape[1:]), (0, *view.strides[1:])
    return View(view.buffer, view.dtype, shape, strides, view.origin)
