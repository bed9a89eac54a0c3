"""A constant matrix times one axis of a traced array."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kiln._core import MOST_POINTS
from kiln._errors import InvalidArgumentError
from kiln._tracing import layout
from kiln._tracing.array import REAL, Traced, record, recorder_of
from kiln._tracing.recorder import check_entries


class Scaled(Traced):
    """One traced value times a constant matrix, which is what Python makes first of `c * A @ u`.

    A product with it is `c * (A @ u)`. Only another use makes it an array of traced entries.
    """

    __slots__ = ("parts",)

    def __init__(self, scale: Traced, matrix: Any) -> None:
        self.recorder, self.dtype = scale.recorder, REAL
        self.parts: tuple[Traced, Any] | None = scale.copy(), matrix

    def __getattr__(self, name: str) -> Any:
        if name != "ids" or self.parts is None:
            return super().__getattr__(name)
        self.ids, self.parts = record("multiply", *self.parts).ids, None
        return self.ids


def apply_along(factors: Sequence[Any], x: Traced, axis: int) -> Traced:
    """The Kronecker product of `factors` along an axis, as one `apply` for each field.

    The field's other axes get identity factors, so that it is used as it lies.
    """
    recorder = recorder_of([x])
    rows, columns = (math.prod(factor.shape[side] for factor in factors) for side in (0, 1))
    if x.shape[axis] != columns:
        raise InvalidArgumentError(
            f"an operator that takes {columns} values meets axis {axis} of an array of shape "
            f"{x.shape}; `A @ u` works along the first of two axes, and `u @ A.T` along the last"
        )
    shape = (*x.shape[:axis], rows, *x.shape[axis + 1 :])
    check_entries(math.prod(shape))
    if x.size == 0 or rows == 0:
        return Traced(recorder, np.zeros(shape, np.int64))

    axes = layout.point_axes(recorder, [x.ids], x.shape)
    if axis not in axes and x.size // columns <= layout.MOST_COMPONENTS:
        axes = set()  # The entries come from many rows in any case.
    others = sorted(axes - {axis})
    while others and layout.extent(shape, others) * max(rows, columns) > MOST_POINTS:
        others.pop(0)
    axis_order = layout.slowest_first(x.ids, [axis, *others])

    matrices: list[int] = []
    for k in axis_order:
        matrices += map(recorder.matrix, factors) if k == axis else [recorder.identity(shape[k])]
    table, order = layout.as_rows(x.ids, axis_order)
    firsts = [
        recorder.computed(recorder.tracer.apply(matrices, recorder.field(row))) for row in table
    ]
    result = np.add.outer(firsts, np.arange(layout.extent(shape, axis_order)))
    return Traced(recorder, layout.from_rows(result, order, shape))


def operator_product(factors: Sequence[Any], x: Traced, *, from_left: bool) -> Traced:
    """`A @ x` or `x @ A`, for the Kronecker product A of dense or sparse factors."""
    if x.ndim == 0:
        raise InvalidArgumentError("@ needs an array, but is given a single value; write *")
    if from_left:
        return apply_along(factors, x, max(x.ndim - 2, 0))
    return apply_along([factor.T for factor in factors], x, x.ndim - 1)
