"""Sums, products and extremes along axes."""

import functools
import math
from typing import Any

import numpy as np

from kiln._errors import InvalidArgumentError
from kiln._tracing import layout
from kiln._tracing.array import (
    BOOL,
    INTEGER,
    WHAT_TRACES,
    Traced,
    as_value,
    record,
    recorder_of,
    traced,
)
from kiln._tracing.products import apply_along

# A thread does one point, so a reduction within a field is a tree. Each level costs an exchange
# between threads, and each thread then combines at most this many values.
_RADIX = 8
_LONGEST_LINE = 16

# The graph's operation, and the value that changes nothing under it.
_STEPS = {
    "add": ("add", -0.0),
    "multiply": ("multiply", 1.0),
    "maximum": ("maximum", -math.inf),
    "minimum": ("minimum", math.inf),
    "fmax": ("fmax", math.nan),
    "fmin": ("fmin", math.nan),
    "logical_or": ("maximum", 0.0),
    "logical_and": ("minimum", 1.0),
}


def _combine(name: str, terms: list[Traced]) -> Traced:
    return functools.reduce(functools.partial(record, name), terms)


def _tree(name: str, x: Traced, neutral: float) -> Traced:
    """Reduces the last axis to a length of 1."""
    padding = x.recorder.constant(np.array(neutral))
    while (count := x.shape[-1]) > 1:
        left = -(-count // _RADIX)
        ids = np.concatenate([x.ids, np.full((*x.shape[:-1], -count % left), padding)], axis=-1)
        x = _combine(name, [x.like(ids[..., k : k + left]) for k in range(0, count, left)])
    return x


def _over_axes(name: str, x: Traced, axes: set[int], neutral: float) -> Traced:
    """The result's entries are in the right order, but its shape may have more axes of 1."""
    points = layout.point_axes(x.recorder, [x.ids], x.shape)
    across = sorted(axes - points)
    if layout.extent(x.shape, across) > layout.MOST_COMPONENTS:
        across = []
    within = layout.slowest_first(x.ids, axes - set(across))
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = (layout.extent(x.shape, across), *(x.shape[axis] for axis in kept), -1)
    ids = x.ids.transpose(across + kept + within).reshape(shape)
    if not within and points:
        ids = ids[..., 0]

    x = _combine(name, [x.like(part) for part in ids])
    if not within:
        return x
    if name == "add" and points - axes and x.shape[-1] <= _LONGEST_LINE:
        return apply_along([np.ones((1, x.shape[-1]))], x, x.ndim - 1)
    return _tree(name, x, neutral)


def reduce(
    ufunc: np.ufunc,
    x: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Traced:
    if ufunc.__name__ not in _STEPS:
        raise InvalidArgumentError(f"np.{ufunc.__name__}.reduce is not traced; {WHAT_TRACES}")
    name, neutral = _STEPS[ufunc.__name__]
    x = traced(recorder_of([x, where]), x)
    if dtype is not None:
        x = x.astype(dtype)
    if ufunc.__name__.startswith("logical"):
        x = x.cast(BOOL)
    counts = x.dtype == BOOL and name in ("add", "multiply")
    result_type = INTEGER if counts else x.dtype
    if where is not True:
        x = record("where", np.broadcast_to(as_value(where), x.shape), x, neutral)

    # NumPy checks the axes, and that an empty reduction has a value.
    sample = np.zeros([min(length, 1) for length in x.shape])
    start: dict[str, Any] = {} if initial is None else {"initial": neutral}
    empty = ufunc.reduce(sample, axis, keepdims=True, **start)
    axes = set(range(x.ndim)) if axis is None else {k % max(x.ndim, 1) for k in np.ravel(axis)}
    shape = [1 if k in axes else n for k, n in enumerate(x.shape) if keepdims or k not in axes]
    if x.size == 0:
        result = traced(x.recorder, np.full(shape, empty.flat[0] if empty.size else 0.0))
    elif x.ndim == 0:
        result = x
    else:
        result = _over_axes(name, x, {int(k) for k in axes}, neutral)
    if initial is not None:
        result = record(name, result, initial)
    if counts and dtype is not None:
        return Traced(x.recorder, result.ids.reshape(shape).copy()[()]).cast(BOOL)
    return Traced(x.recorder, result.ids.reshape(shape).copy()[()], result_type)
