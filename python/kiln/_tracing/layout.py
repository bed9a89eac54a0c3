"""Chooses which axes of an array are the points of fields, and records operations on them.

Any choice gives the same values. A good one keeps components apart and each computed field whole
and in its own order, since a gather makes threads exchange their values.
"""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from kiln._array import Shape
from kiln._core import MOST_POINTS
from kiln._tracing.recorder import (
    LONGEST_SHORT_AXIS,
    ROW_SHIFT,
    Ids,
    Recorder,
    check_entries,
    natural_axes,
)

# More components than this are taken for points. A 9 x 9 matrix stays below it.
MOST_COMPONENTS = 128


def extent(shape: Shape, axes: Iterable[int]) -> int:
    return math.prod(shape[axis] for axis in axes)


def _variation(ids: Ids) -> tuple[set[int], set[int]]:
    """The axes along which the point changes within a row, and those that only change the row."""
    within, across = set(), set()
    for axis, length in enumerate(ids.shape):
        if length > 1:
            lines = ids.swapaxes(0, axis)
            changes = lines[1:] ^ lines[:-1]
            changes = changes[changes != 0]
            if changes.size and changes.min() >> ROW_SHIFT == 0:
                within.add(axis)
            elif changes.size:
                across.add(axis)
    return within, across


def point_axes(recorder: Recorder, operands: Sequence[Ids], shape: Shape) -> set[int]:
    """For operands that have as many axes as `shape`, and broadcast to it."""
    computed: list[set[int]] = []
    leaves: list[set[int]] = []
    components: set[int] = set()
    for ids in operands:
        within, across = _variation(ids)
        if recorder.field_of(ids.flat[0]):
            computed.append(within)
            components |= across
        else:
            leaves.append(within)
    # An argument or a constant can be read in any way, so it yields to what is computed.
    choices = computed + [within - components for within in leaves]
    if not any(computed) and math.prod(shape) > MOST_COMPONENTS:
        choices += leaves

    axes = set(max(choices, key=lambda choice: extent(shape, choice)))
    if axes:
        # In an outer product, a shorter axis in front is components, as in `c[:, None] * u`. So
        # is a short one behind a long one, as in `u[:, None] * c`.
        first, shortest = min(axes), min(shape[axis] for axis in axes)
        axes |= {
            axis
            for axis in set().union(*choices) - components
            if shape[axis] >= shortest
            or (axis > first and not shape[axis] <= LONGEST_SHORT_AXIS < shortest)
        }
    else:
        axes = {axis for axis in natural_axes(shape) if shape[axis] > 1} - components

    for axis in reversed(range(len(shape))):
        points = extent(shape, axes)
        if shape[axis] > 1 and math.prod(shape) // points > max(MOST_COMPONENTS, points):
            axes.add(axis)
    while len(axes) > 1 and extent(shape, axes) > MOST_POINTS:
        axes.remove(min(axes))
    return axes


def slowest_first(ids: Ids, axes: Collection[int]) -> list[int]:
    """Some axes in the order that they have in their field, whatever transposed them since."""
    corner = int(ids.flat[0])

    def step(axis: int) -> int:
        return abs(int(ids.swapaxes(-1, axis).flat[1]) - corner) if ids.shape[axis] > 1 else 0

    return sorted(sorted(axes), key=step, reverse=True) if len(axes) > 1 else list(axes)


def as_rows(ids: Ids, axes: Sequence[int]) -> tuple[Ids, list[int]]:
    """A row for each field, with `axes` along it, and the order of all axes that gives them."""
    order = [axis for axis in range(ids.ndim) if axis not in axes] + list(axes)
    return ids.transpose(order).reshape(-1, extent(ids.shape, axes)), order


def from_rows(rows: Ids, order: Sequence[int], shape: Shape) -> Ids:
    """Undoes `as_rows`, into an array of its own."""
    ids = np.empty(shape, np.int64)
    view = ids.transpose(order)
    view[...] = rows.reshape(view.shape)
    return ids


def _order_of_points(recorder: Recorder, rows: Iterable[Ids]) -> Ids | slice:
    """The order that makes one of these rows a whole computed field as it lies."""
    for row in rows:
        field = recorder.field_of(row[0])
        if field and field.points == len(row):
            order = np.argsort(row, kind="stable")
            if (np.diff(row[order]) == 1).all():
                return order
    return slice(None)


def pointwise(recorder: Recorder, name: str, operands: Sequence[Ids]) -> Ids:
    """One of the graph's point-wise operations, with NumPy's broadcasting."""
    shape = np.broadcast_shapes(*(ids.shape for ids in operands))
    check_entries(math.prod(shape))
    if 0 in shape:
        return np.empty(shape, np.int64)
    operands = [ids.reshape((1,) * (len(shape) - ids.ndim) + ids.shape) for ids in operands]
    axes = point_axes(recorder, operands, shape)
    largest = max(operands, key=lambda ids: extent(ids.shape, axes))
    is_whole = extent(largest.shape, axes) == extent(shape, axes)
    axis_order = slowest_first(largest, axes) if is_whole else sorted(axes)

    tables = []
    for ids in operands:
        rows, order = as_rows(
            ids if ids.shape == shape else np.broadcast_to(ids, shape), axis_order
        )
        tables.append(rows)
    points = _order_of_points(recorder, (rows[0] for rows in tables))

    result = np.empty(tables[0].shape, np.int64)
    numbers = np.arange(tables[0].shape[1])
    for row, *parts in zip(result, *tables, strict=True):
        fields = [recorder.operand(part[points]) for part in parts]
        field = recorder.tracer.pointwise(name, fields)
        row[points] = recorder.computed(field) + (numbers if field.points > 1 else 0)
    return from_rows(result, order, shape)
