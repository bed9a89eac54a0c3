"""NumPy's functions, other than ufuncs."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kiln._errors import InvalidArgumentError
from kiln._tracing import contraction
from kiln._tracing.array import (
    FUNCTIONS,
    REAL,
    Traced,
    as_value,
    find_traced,
    record,
    recorder_of,
    traced,
    type_of,
)
from kiln._tracing.recorder import UNSET, ZERO, check_entries
from kiln._tracing.reduction import reduce
from kiln._tracing.ufuncs import assign

Function = Callable[..., Any]


def _traces(*names: str) -> Callable[[Function], Function]:
    """Enters a function under those of these names that this version of NumPy has."""

    def enter(function: Function) -> Function:
        for name in names:
            module = np.linalg if name.startswith("linalg.") else np
            if original := getattr(module, name.removeprefix("linalg."), None):
                FUNCTIONS[original] = functools.partial(_with_out, function)
        return function

    return enter


def _with_out(function: Function, /, *args: Any, out: Any = None, **options: Any) -> Any:
    return assign(out, function(*args, **options))


def _check_constant(name: str, *values: Any) -> None:
    if any(find_traced(values)):
        raise InvalidArgumentError(
            f"np.{name} takes a traced array first, and only constants after it; to choose by "
            "data write np.where(condition, x, y)"
        )


# These only move entries, so NumPy does them on the ids. Those that can make a far larger array
# have a function that gives its size.


def _tiled_size(x: Traced, reps: Any) -> int:
    return x.size * math.prod(np.ravel(reps).tolist())


def _repeated_size(x: Traced, repeats: Any, axis: Any = None) -> int:
    return int(x.size * np.mean(repeats)) if x.size else 0


def _taken_size(x: Traced, indices: Any, axis: Any = None, mode: str = "raise") -> int:
    return np.size(indices) * (1 if axis is None else x.size // max(x.shape[axis], 1))


def _diag_size(x: Traced, k: int = 0) -> int:
    return (x.size + abs(k)) ** 2 if x.ndim == 1 else 0


def _padded_size(x: Traced, pad_width: Any, mode: str = "constant", **options: Any) -> int:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric") or options:
        raise InvalidArgumentError("np.pad only copies entries or adds zeros; write np.concatenate")
    return math.prod((np.broadcast_to(pad_width, (x.ndim, 2)).sum(1) + x.shape).tolist())


_MOVES = """
    transpose matrix_transpose linalg.matrix_transpose swapaxes moveaxis rollaxis squeeze
    expand_dims broadcast_to flip fliplr flipud rot90 roll diagonal tril triu delete take_along_axis
    split array_split hsplit vsplit dsplit unstack copy
"""
_GROWING_MOVES: dict[str, Function] = {
    "tile": _tiled_size,
    "repeat": _repeated_size,
    "take": _taken_size,
    "diag": _diag_size,
    "pad": _padded_size,
}


def _move(name: str, x: Any, /, *args: Any, **options: Any) -> Any:
    _check_constant(name, args, *options.values())
    if name in _GROWING_MOVES:
        check_entries(_GROWING_MOVES[name](x, *args, **options))
    ids = getattr(np, name.removeprefix("linalg."))(x.ids, *args, **options)
    return type(ids)(map(x.like, ids)) if isinstance(ids, list | tuple) else x.like(ids)


def _join(name: str, arrays: Any, /, *args: Any, dtype: Any = None, **options: Any) -> Traced:
    recorder = recorder_of([arrays])
    parts: list[Traced] = []

    def ids_of(item: Any) -> Any:
        if name == "block" and isinstance(item, list):
            return [ids_of(inner) for inner in item]
        parts.append(traced(recorder, item))
        return parts[-1].ids

    ids = ids_of(arrays) if name == "block" else [ids_of(item) for item in arrays]
    check_entries(sum(part.size for part in parts))
    common = np.result_type(*{part.dtype for part in parts})
    joined = Traced(recorder, getattr(np, name)(ids, *args, **options), common)
    return joined if dtype is None else joined.astype(dtype)


def _move_each(name: str, /, *arrays: Any) -> Any:
    parts = [traced(recorder_of(arrays), array) for array in arrays]
    moved = getattr(np, name)(*(part.ids for part in parts))
    if isinstance(moved, np.ndarray):
        return parts[0].like(moved)
    return tuple(part.like(ids) for part, ids in zip(parts, moved, strict=True))


def _filled_like(entry: int, x: Traced, dtype: Any = None, *, shape: Any = None) -> Traced:
    shape = x.shape if shape is None else shape
    check_entries(math.prod(np.ravel(shape).tolist()))
    ids = np.full(shape, entry, np.int64)
    return Traced(x.recorder, ids, x.dtype if dtype is None else type_of(np.dtype(dtype)))


@_traces("full_like")
def _full_like(x: Traced, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    result = _filled_like(UNSET, x, dtype, shape=shape)
    result.fill(fill_value)
    return result


@_traces("where")
def _where(condition: Any, *choices: Any) -> Traced:
    if len(choices) != 2:
        raise InvalidArgumentError(
            "np.where(condition) has a shape that depends on data; write np.where(condition, x, y)"
        )
    condition, x, y = map(as_value, (condition, *choices))
    dtype = type_of(np.result_type(x.dtype, y.dtype))
    chosen = record("where", condition, x, y, dtype=dtype)
    return chosen.like(np.asarray(chosen.ids))


@_traces("clip")
def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for bound, ufunc in (
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ):
        x = x if bound is None else ufunc(x, bound)
    return x.copy()


@_traces("round", "around")
def _round(x: Any, decimals: int = 0) -> Any:
    scale = 10.0 ** abs(decimals)
    return (np.rint(x * scale) / scale if decimals >= 0 else np.rint(x / scale) * scale).cast(
        x.dtype
    )


@_traces("mean")
def _mean(x: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    total = reduce(np.add, x, axis, dtype, keepdims=keepdims)
    return total / (x.size // max(total.size, 1))


@_traces("diff")
def _diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    x = np.moveaxis(x, axis, -1)
    for _ in range(n):
        x = (np.not_equal if x.dtype.kind == "b" else np.subtract)(x[..., 1:], x[..., :-1])
    return np.moveaxis(x, -1, axis)


@_traces("dot")
def _dot(a: Any, b: Any) -> Any:
    a, b = as_value(a), as_value(b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return contraction.tensordot(a, b, (-1, max(b.ndim - 2, 0)))


@_traces("inner")
def _inner(a: Any, b: Any) -> Any:
    a, b = as_value(a), as_value(b)
    return contraction.tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


@_traces("trace")
def _trace(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return np.diagonal(x, offset, axis1, axis2).sum(-1)


@_traces("cross", "linalg.cross")
def _cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Any:
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = as_value(a), as_value(b)
    x, y = list(np.moveaxis(a, axisa, 0)), list(np.moveaxis(b, axisb, 0))
    if len(x) == len(y) == 2:
        return x[0] * y[1] - x[1] * y[0]
    if len(x) != 3 or len(y) != 3:
        raise InvalidArgumentError(
            f"np.cross is given vectors of {len(x)} and {len(y)} components, but needs 3; give "
            "the components' axis, as in axis=0"
        )
    return np.stack([x[i] * y[j] - x[j] * y[i] for i, j in ((1, 2), (2, 0), (0, 1))], axisc)


def _cofactors(a: Any, name: str) -> list[list[Any]]:
    """Of each matrix in the last two axes."""
    order = a.shape[-1] if a.ndim >= 2 and a.shape[-1] == a.shape[-2] else 0
    if order not in (2, 3):
        raise InvalidArgumentError(
            f"np.linalg.{name} is given the shape {a.shape}, but is traced only for 2 x 2 and "
            "3 x 3 matrices in the last two axes; move those there, as with np.moveaxis(J, -1, 0)"
        )
    if order == 2:
        return [[a[..., 1, 1], -a[..., 1, 0]], [-a[..., 0, 1], a[..., 0, 0]]]
    return [
        [
            a[..., i - 2, j - 2] * a[..., i - 1, j - 1]
            - a[..., i - 2, j - 1] * a[..., i - 1, j - 2]
            for j in range(3)
        ]
        for i in range(3)
    ]


@_traces("linalg.det")
def _det(a: Any) -> Any:
    terms = (a[..., 0, j] * cofactor for j, cofactor in enumerate(_cofactors(a, "det")[0]))
    return functools.reduce(np.add, terms)


@_traces("linalg.inv")
def _inv(a: Any) -> Any:
    cofactors, scale = _cofactors(a, "inv"), 1 / _det(a)
    return np.stack([np.stack([x * scale for x in row], -1) for row in cofactors], -1)


@_traces("linalg.norm")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    axes = tuple(range(x.ndim)) if axis is None else tuple(np.ravel(axis).tolist())
    x = x.cast(REAL)
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2)):
        return np.sqrt((x * x).sum(axes, keepdims=keepdims))
    if len(axes) == 1 and not isinstance(ord, str):
        if abs(ord) == math.inf:
            return (np.max if ord > 0 else np.min)(abs(x), axes, keepdims=keepdims)
        if ord == 0:
            return (x != 0).sum(axes, keepdims=keepdims).cast(REAL)
        return (abs(x) ** ord).sum(axes, keepdims=keepdims) ** (1 / ord)
    if len(axes) == 2 and ord in (1, -1, math.inf, -math.inf):
        sums = abs(x).sum(axes[0] if abs(ord) == 1 else axes[1], keepdims=True)
        return (np.max if ord > 0 else np.min)(sums, axes, keepdims=keepdims)
    raise InvalidArgumentError(
        f"the norm {ord!r} over {len(axes)} axes is not traced; use a vector's, or a matrix's with "
        "1, inf or 'fro'"
    )


def _reshape(x: Traced, shape: Any = None, order: str = "C", *, newshape: Any = None) -> Traced:
    return x.reshape(newshape if shape is None else shape, order=order)


def _append(x: Any, values: Any, axis: Any = None) -> Traced:
    return _join("concatenate", [x, values], axis)


_OTHERS: dict[str, Function] = {
    **{name: functools.partial(_move, name) for name in (*_MOVES.split(), *_GROWING_MOVES)},
    **{
        name: functools.partial(_join, name)
        for name in ("stack", "concatenate", "hstack", "vstack", "dstack", "column_stack", "block")
    },
    **{
        name: functools.partial(_move_each, name)
        for name in ("atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays")
    },
    "append": _append,
    "reshape": _reshape,
    "ravel": Traced.ravel,
    "astype": Traced.astype,
    "shape": lambda x: x.shape,
    "ndim": lambda x: x.ndim,
    "size": lambda x, axis=None: np.size(x.ids, axis),
    "real": lambda x: x,
    "imag": functools.partial(_filled_like, ZERO),
    "zeros_like": functools.partial(_filled_like, ZERO),
    "empty_like": functools.partial(_filled_like, UNSET),
    "ones_like": lambda x, *args, **options: _full_like(x, 1, *args, **options),
    "sum": functools.partial(reduce, np.add),
    "prod": functools.partial(reduce, np.multiply),
    "max": functools.partial(reduce, np.maximum),
    "amax": functools.partial(reduce, np.maximum),
    "min": functools.partial(reduce, np.minimum),
    "amin": functools.partial(reduce, np.minimum),
    "any": functools.partial(reduce, np.logical_or),
    "all": functools.partial(reduce, np.logical_and),
    "einsum": contraction.einsum,
    "tensordot": contraction.tensordot,
    "vdot": lambda a, b: _dot(as_value(a).ravel(), as_value(b).ravel()),
    "outer": lambda a, b: as_value(a).ravel()[:, None] * as_value(b).ravel(),
}
for _name, _function in _OTHERS.items():
    _traces(_name)(_function)
