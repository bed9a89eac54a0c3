"""`einsum`, and the products that are cases of it.

Operands are contracted in pairs. With a constant, a sum within a field is an `apply`, and a sum
across fields is written out. Two traced arrays are multiplied point by point.
"""

import functools
import itertools
import math
import operator
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kiln._errors import InvalidArgumentError
from kiln._tracing import layout
from kiln._tracing.array import (
    REAL,
    Traced,
    as_value,
    is_sparse,
    recorder_of,
    traced,
    type_of,
)
from kiln._tracing.products import Scaled, apply_along, operator_product
from kiln._tracing.recorder import check_entries

# Past these, a sum across fields is gathered into one field, and becomes an `apply`.
_LONGEST_WRITTEN_SUM = 16
_MOST_WRITTEN_TERMS = 1024

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
Label = str | int  # The axes of an ellipsis are numbered back from its end.


@dataclass
class _Term:
    """An operand whose axes have distinct labels, and no length of 1."""

    value: Any
    labels: list[Label]

    def lengths(self, labels: Iterable[Label]) -> list[int]:
        return [self.value.shape[self.labels.index(label)] for label in labels]

    def size(self, labels: Iterable[Label]) -> int:
        return math.prod(self.lengths(labels))

    def grouped(self, *groups: Sequence[Label]) -> Any:
        """With an axis for each group of labels. It has length 1 if this term has none of them."""
        own = [[label for label in group if label in self.labels] for group in groups]
        order = [self.labels.index(label) for group in own for label in group]
        shape = [self.size(group) for group in own]
        if isinstance(self.value, Traced):
            return self.value.like(self.value.ids.transpose(order).reshape(shape))
        return self.value.transpose(order).reshape(shape)

    def aligned(self, labels: Iterable[Label]) -> Any:
        return self.grouped(*([label] for label in labels))


def _with_constant(a: _Term, x: _Term, summed: list[Label]) -> _Term | None:
    """Returns None if the constant differs from point to point, and so is no matrix."""
    recorder, ids = x.value.recorder, x.value.ids
    axes = layout.point_axes(recorder, [ids], ids.shape)
    points = [x.labels[axis] for axis in layout.slowest_first(ids, axes)]
    batch = [label for label in a.labels if label in x.labels and label not in summed]
    if set(batch) & set(points):
        return None
    made = [label for label in a.labels if label not in x.labels]
    kept = [label for label in x.labels if label not in a.labels]

    within = [label for label in points if label in summed]
    across = [label for label in summed if label not in points]
    components = x.size(label for label in kept if label not in points)
    if x.size(across) > _LONGEST_WRITTEN_SUM or not (
        within
        or (
            (points or a.size(made) <= _LONGEST_WRITTEN_SUM)
            and np.count_nonzero(a.value) * components <= _MOST_WRITTEN_TERMS
        )
    ):
        within, across = across + within, []

    # A short axis beside a long one, as in a gradient of (3, points, nodes), is components.
    longest = max(a.lengths(made), default=0)
    short = min(longest - 1, max(3, longest // 2))
    rows = [label for label in made if within and a.size([label]) > short]
    looped = [label for label in made if label not in rows]

    matrices = a.grouped(batch, looped, across, rows, within)
    parts = x.grouped(batch, across, *([label] for label in kept), within)
    shape = (*matrices.shape[:2], *x.lengths(kept), a.size(rows))
    check_entries(math.prod(shape))
    result = np.zeros(shape, np.int64)
    for b, k in np.ndindex(shape[:2]):
        terms = [
            apply_along([matrix], part, len(kept)) if within else matrix[0, 0] * part
            for matrix, part in zip(matrices[b, k], parts[b], strict=True)
            if matrix.any()
        ]
        if terms:
            result[b, k] = functools.reduce(operator.add, terms).ids
    result = result.reshape(a.lengths(batch + looped) + x.lengths(kept) + a.lengths(rows))
    return _Term(Traced(recorder, result), batch + looped + kept + rows)


def _contract(a: _Term, b: _Term, wanted: Sequence[Label]) -> _Term:
    """Sums over the labels that are not wanted, which both terms have."""
    if isinstance(a.value, Traced):
        a, b = b, a
    labels = [label for label in wanted if label in a.labels + b.labels]
    summed = [label for label in b.labels if label not in wanted]
    if not isinstance(b.value, Traced):
        number = {label: k for k, label in enumerate(labels + summed)}
        lists = [[number[label] for label in some] for some in (a.labels, b.labels, labels)]
        return _Term(np.einsum(a.value, lists[0], b.value, *lists[1:], optimize=True), labels)
    if not summed:
        return _Term(a.aligned(labels) * b.aligned(labels), labels)
    if not isinstance(a.value, Traced) and (product := _with_constant(a, b, summed)):
        return product

    x, y = a.aligned(summed + labels), b.aligned(summed + labels)
    lengths = b.lengths(summed)
    if math.prod(lengths) > max(4, math.prod(np.broadcast_shapes(x.shape, y.shape)[len(summed) :])):
        return _Term((x * y).sum(tuple(range(len(summed)))), labels)
    slices = (x[k] * y[k] for k in np.ndindex(*lengths))
    return _Term(functools.reduce(operator.add, slices), labels)


def _parse(subscripts: str, axes: Sequence[int]) -> tuple[list[list[Label]], list[Label]]:
    """The labels of each operand and of the result, from subscripts that NumPy has accepted."""

    def labels_of(text: str, count: int) -> list[Label]:
        before, _, after = text.partition("...")
        return [*before, *range(len(before + after) - count, 0), *after]

    left, arrow, right = subscripts.replace(" ", "").partition("->")
    inputs = [labels_of(text, count) for text, count in zip(left.split(","), axes, strict=True)]
    uses = Counter(label for labels in inputs for label in labels)
    if not arrow:
        right = "..." + "".join(sorted(k for k, n in uses.items() if n == 1 and isinstance(k, str)))
    unnamed = sum(isinstance(label, int) for label in uses)
    return inputs, labels_of(right, len(right.replace("...", "")) + unnamed)


def _spelled(numbers: Iterable[Any]) -> str:
    return "".join("..." if number is ... else _LETTERS[number] for number in numbers)


def _to_term(value: Any, labels: list[Label]) -> _Term:
    """Takes diagonals, and drops the axes of length 1."""
    array = np.asarray(value.ids) if isinstance(value, Traced) else value.astype(REAL, copy=False)
    distinct = list(dict.fromkeys(labels))
    if len(distinct) < len(labels):
        array = np.einsum(array, [distinct.index(k) for k in labels], list(range(len(distinct))))
    long = [label for label, length in zip(distinct, array.shape, strict=True) if length != 1]
    array = array.squeeze()
    return _Term(Traced(value.recorder, array) if isinstance(value, Traced) else array, long)


def _summed_alone(term: _Term, wanted: Sequence[Label]) -> _Term:
    axes = tuple(axis for axis, label in enumerate(term.labels) if label not in wanted)
    return _Term(term.value.sum(axes), [k for k in term.labels if k in wanted]) if axes else term


def einsum(*arguments: Any, optimize: object = False) -> Traced:
    if isinstance(arguments[0], str):
        subscripts, *operands = arguments
    else:
        pairs = len(arguments) // 2 * 2
        operands = list(arguments[:pairs:2])
        inputs_text = ",".join(map(_spelled, arguments[1:pairs:2]))
        subscripts = "->".join([inputs_text, *map(_spelled, arguments[pairs:])])
    values = [as_value(operand) for operand in operands]
    recorder = recorder_of(values)
    sample = np.einsum(subscripts, *(np.ones([1] * x.ndim, x.dtype) for x in values))
    inputs, output = _parse(subscripts, [x.ndim for x in values])

    lengths: dict[Label, int] = {}
    for labels, value in zip(inputs, values, strict=True):
        for label, length in zip(labels, value.shape, strict=True):
            if lengths.get(label, 1) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                shapes = " and ".join(str(x.shape) for x in values)
                raise InvalidArgumentError(
                    f"the shapes {shapes} do not fit {subscripts!r}: an axis has the lengths "
                    f"{lengths[label]} and {length}"
                )
    shape = [lengths[label] for label in output]
    check_entries(math.prod(shape))
    if 0 in lengths.values():
        return traced(recorder, np.zeros(shape, sample.dtype))

    terms = [_to_term(value, labels) for value, labels in zip(values, inputs, strict=True)]

    def wanted_after(*used: int) -> list[Label]:
        rest = [label for k, term in enumerate(terms) if k not in used for label in term.labels]
        return list(dict.fromkeys(output + rest))

    def cost(pair: tuple[int, int]) -> tuple[bool, int, int]:
        first, second = (set(terms[k].labels) for k in pair)
        both = first | second
        result = math.prod(lengths[label] for label in both.intersection(wanted_after(*pair)))
        return not first & second, result, math.prod(lengths[label] for label in both)

    terms = [_summed_alone(term, wanted_after(k)) for k, term in enumerate(terms)]
    while len(terms) > 1:
        i, j = min(itertools.combinations(range(len(terms)), 2), key=cost)
        terms[i] = _contract(terms[i], terms[j], wanted_after(i, j))
        del terms[j]

    result = terms[0].aligned(output)
    if len(values) == 1 and set(inputs[0]) <= set(output):
        return Traced(recorder, result.ids[()], type_of(sample.dtype))  # A view, as in NumPy.
    result = Traced(recorder, result.ids.copy()[()])
    is_logical = sample.dtype.kind == "b"
    return result != 0 if is_logical else Traced(recorder, result.ids, type_of(sample.dtype))


def _dense_if_small(x: Any) -> Any:
    """A small sparse matrix may be one across components."""
    if is_sparse(x) and (x.ndim == 1 or max(x.shape) <= _LONGEST_WRITTEN_SUM):
        return x.toarray()
    return x


def matmul(x: Any, y: Any) -> Any:
    if isinstance(x, Scaled) and x.parts:
        return x.parts[0] * (x.parts[1] @ y)
    if isinstance(y, Scaled) and y.parts:
        return y.parts[0] * (x @ y.parts[1])
    x, y = _dense_if_small(x), _dense_if_small(y)
    if is_sparse(x) or is_sparse(y):
        matrix, other = (x, y) if is_sparse(x) else (y, x)
        type_of(matrix.dtype)
        return operator_product([matrix], other, from_left=matrix is x)
    x, y = as_value(x), as_value(y)
    if x.ndim == 0 or y.ndim == 0 or x.shape[-1] != y.shape[max(y.ndim - 2, 0)]:
        raise InvalidArgumentError(
            f"the shapes {x.shape} and {y.shape} do not fit @; `A @ u` works along the first of "
            "two axes, and `u @ A.T` along the last"
        )
    i, k = "i" * (x.ndim > 1), "k" * (y.ndim > 1)
    return einsum(f"...{i}j,...j{k}->...{i}{k}", x, y)


def tensordot(a: Any, b: Any, axes: Any = 2) -> Traced:
    a, b = as_value(a), as_value(b)
    if not np.iterable(axes):
        axes = range(-axes, 0), range(axes)
    a_labels, b_labels = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for i, j in zip(np.ravel(axes[0]), np.ravel(axes[1]), strict=True):
        if a.shape[i] != b.shape[j]:
            raise InvalidArgumentError(
                f"axis {i} of the shape {a.shape} is summed with axis {j} of {b.shape}, but their "
                "lengths differ"
            )
        b_labels[j] = a_labels[i]
    return einsum(a, a_labels, b, b_labels, sorted(set(a_labels) ^ set(b_labels)))
