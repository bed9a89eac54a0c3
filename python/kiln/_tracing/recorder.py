"""Gives entries their ids, and turns lists of ids into the fields of the C++ tracer.

An id holds the number of its source, a row of that source, and a point of that row. A computed
field is one row. An argument or a constant has a row for each of its components.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln import _core
from kiln._array import Shape
from kiln._core import Field
from kiln._errors import InvalidArgumentError
from kiln._tracing.errors import Line

Ids = NDArray[np.int64]

ROW_SHIFT = (_core.MOST_ENTRIES - 1).bit_length()
SOURCE_SHIFT = 2 * ROW_SHIFT
_MASK = (1 << ROW_SHIFT) - 1

# Where NumPy fills an array of ids with zeros, as in `diag`, it names the constant 0.
ZERO = 0
UNSET = 1 << SOURCE_SHIFT

LONGEST_SHORT_AXIS = 16  # As a grid's side is, or a number of components.
_LARGEST_REMEMBERED_MATRIX = 1 << 21


def check_entries(count: int) -> None:
    if count > _core.MOST_ENTRIES:
        raise InvalidArgumentError(
            f"an array would have {count} entries for one element, but the limit is "
            f"{_core.MOST_ENTRIES}"
        )


def natural_axes(shape: Shape) -> range:
    """The axes that look like points.

    That is the last, or all those of a grid such as (3, 5, 5, 5), or the long one of (56, 9).
    """
    first = max(len(shape) - 1, 0)
    while first > 0 and 1 < shape[first - 1] == shape[-1] <= LONGEST_SHORT_AXIS:
        first -= 1
    if 1 < math.prod(shape[first:]) <= LONGEST_SHORT_AXIS < max(shape):
        longest = shape.index(max(shape))
        return range(longest, longest + 1)
    return range(first, len(shape))


@dataclass(frozen=True, slots=True)
class _Leaf:
    """An argument or a constant. Its entries can be read in any order at no cost."""

    entries: NDArray[np.int32]  # By row and point, the places in C order.
    argument: int = -1
    values: NDArray[np.float64] | None = None


class Recorder:
    """The state of one trace."""

    def __init__(self, name: str) -> None:
        self.tracer = _core.Tracer(name)
        self.is_open = True
        # Pairs of arrays that NumPy might have given the same memory.
        self.possible_aliases: list[tuple[Ids, Ids]] = []
        self.steps: list[tuple[str, Line]] = []
        self._sources: list[Field | _Leaf | None] = [
            _Leaf(np.zeros((1, 1), np.int32), values=np.zeros(1)),
            None,
        ]
        self._matrices: dict[object, tuple[NDArray[Any], int]] = {}

    def argument(self, number: int, name: str, shape: Shape) -> Ids:
        self.tracer.array(name, shape)
        return self._leaf(shape, argument=number)

    def constant(self, values: NDArray[Any]) -> Ids:
        check_entries(values.size)
        return self._leaf(values.shape, values=values.astype(np.float64, order="C").ravel())

    def computed(self, field: Field) -> int:
        """Returns the id of the first point."""
        self._sources.append(field)
        return (len(self._sources) - 1) << SOURCE_SHIFT

    def _leaf(self, shape: Shape, **content: Any) -> Ids:
        axes, ids = natural_axes(shape), np.empty(shape, np.int64)
        order = [axis for axis in range(len(shape)) if axis not in axes] + list(axes)
        entries = np.arange(ids.size, dtype=np.int32).reshape(shape).transpose(order)
        entries = entries.reshape(-1, math.prod(shape[axis] for axis in axes) or 1)
        rows, points = np.indices(entries.shape, sparse=True)
        np.put(ids, entries, (len(self._sources) << SOURCE_SHIFT) + (rows << ROW_SHIFT) + points)
        self._sources.append(_Leaf(entries, **content))
        return ids

    def field_of(self, entry: Any) -> Field | None:
        """The computed field that an id names a point of, if it does."""
        source = self._sources[int(entry) >> SOURCE_SHIFT]
        return source if isinstance(source, Field) else None

    def field(self, ids: Ids) -> Field:
        """The field whose points are these entries."""
        numbers = ids >> SOURCE_SHIFT
        if (numbers == numbers[0]).all():
            part, index = self._read(ids)
            if part.points == len(ids) and (index[1:] > index[:-1]).all():
                return part
            return self.tracer.gather([part], index)

        parts, index, total = [], np.empty(len(ids), np.int32), 0
        for places in group_places(numbers):
            part, points = self._read(ids[places])
            parts.append(part)
            index[places] = total + points
            total += part.points
        return self.tracer.gather(parts, index)

    def operand(self, ids: Ids) -> Field:
        """As `field`, but of one point if all the entries are the same."""
        return self.field(ids[:1] if ids[0] == ids[-1] and (ids == ids[0]).all() else ids)

    def _read(self, ids: Ids) -> tuple[Field, NDArray[np.int32]]:
        """A field that has these entries of one source, and their places in it."""
        source = self._sources[int(ids[0]) >> SOURCE_SHIFT]
        if source is None:
            raise InvalidArgumentError(
                "an array is read where it has no certain value. Either np.empty_like made it and "
                "not all of it was assigned, or it was changed through a reshape or a ravel, which "
                "NumPy copies or not by the layout in memory; use the array that was assigned to"
            )
        points = (ids & _MASK).astype(np.int32)
        if isinstance(source, Field):
            return source, points
        entries = source.entries[ids >> ROW_SHIFT & _MASK, points]
        in_order = np.arange(len(ids), dtype=np.int32)
        if source.values is None:
            return self.tracer.input(source.argument, entries), in_order
        return self.tracer.constant(source.values[entries]), in_order

    def matrix(self, matrix: Any) -> int:
        """The tracer's number for a dense or a sparse matrix."""
        if max(matrix.shape) > _core.MOST_POINTS:
            raise InvalidArgumentError(
                f"a matrix has the shape {matrix.shape}, but a side can be at most "
                f"{_core.MOST_POINTS}"
            )
        if not isinstance(matrix, np.ndarray):
            rows = matrix.tocsr().astype(np.float64)
            rows.sum_duplicates()
            starts, columns = rows.indptr.astype(np.int32), rows.indices.astype(np.int32)
            return self.tracer.sparse_matrix(rows.shape[1], starts, columns, rows.data)

        # The function may have written to that memory since, so the values are compared too.
        key = matrix.ctypes.data, matrix.shape, matrix.strides
        known = self._matrices.get(key)
        if known and np.array_equal(known[0], matrix):
            return known[1]
        number = self.tracer.dense_matrix(np.ascontiguousarray(matrix, np.float64))
        if matrix.size <= _LARGEST_REMEMBERED_MATRIX:
            self._matrices[key] = matrix.copy(order="K"), number
        return number

    def identity(self, order: int) -> int:
        starts = np.arange(order + 1, dtype=np.int32)
        return self.tracer.sparse_matrix(order, starts, starts[:-1], np.ones(order))


def group_places(keys: Ids) -> Sequence[NDArray[np.intp]]:
    """For each distinct key, the places that have it, in ascending order."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
