"""NumPy's ufuncs. Those that the graph lacks are written with those that it has."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kiln._errors import InvalidArgumentError
from kiln._tracing import contraction, reduction
from kiln._tracing.array import (
    BOOL,
    INTEGER,
    REAL,
    UFUNC_METHODS,
    WHAT_TRACES,
    Traced,
    as_value,
    is_sparse,
    record,
    recorder_of,
    traced,
    type_of,
)
from kiln._tracing.products import Scaled

_IN_THE_GRAPH = """
    add subtract multiply divide negative absolute sign copysign minimum maximum fmin fmax less
    less_equal greater greater_equal equal not_equal signbit floor ceil trunc rint fmod sqrt cbrt
    hypot exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan arctan2 sinh cosh
    tanh arcsinh arccosh arctanh
"""


def _power(x: Any, y: Any) -> Any:
    if isinstance(y, np.ndarray) and y.ndim == 0 and y in (0.5, -1):
        return np.sqrt(x) if y == 0.5 else 1.0 / x
    return record("power", x, y)


def _divmod(x: Any, y: Any) -> tuple[Any, Any]:
    """The remainder has the sign of y, and the quotient is whole despite rounding."""
    rest = np.fmod(x, y)
    wraps = (rest != 0) & ((y < 0) != (rest < 0))
    quotient = np.rint((x - rest) / y - wraps)
    return (
        np.where(y == 0, x / y, np.copysign(quotient, x / y)),
        np.copysign(np.where(wraps, rest + y, rest), y),
    )


def _log_of_sum(x: Any, y: Any, exp: np.ufunc, scale: float) -> Any:
    distance = np.where(x == y, 0.0, np.abs(x - y))  # Equal infinities have no difference.
    return np.maximum(x, y) + scale * np.log1p(exp(-distance))


def _ldexp(x: Any, exponent: Any) -> Any:
    half = np.trunc(0.5 * exponent)  # The whole power may overflow where the result does not.
    return x * np.exp2(half) * np.exp2(exponent - half)


def _frexp(x: Any) -> tuple[Any, Any]:
    is_ordinary = np.isfinite(x) & (x != 0)
    guess = np.where(is_ordinary, np.floor(np.log2(np.abs(x))) + 1, 0.0)
    size = np.abs(_ldexp(x, -guess))  # The logarithm may have been rounded across a whole number.
    exponent = np.where(is_ordinary, guess + (size >= 1) - (size < 0.5), 0.0)
    return _ldexp(x, -exponent), exponent


def _modf(x: Any) -> tuple[Any, Any]:
    return np.copysign(np.where(np.isinf(x), 0.0, x - np.trunc(x)), x), np.trunc(x)


_ON_REALS: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(record, name) for name in _IN_THE_GRAPH.split()},
    "positive": lambda x: x.copy(),
    "conjugate": lambda x: x.copy(),
    "fabs": np.absolute,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1.0 / x,
    "power": _power,
    "float_power": _power,
    "divmod": _divmod,
    "floor_divide": lambda x, y: _divmod(x, y)[0],
    "remainder": lambda x, y: _divmod(x, y)[1],
    "modf": _modf,
    "ldexp": _ldexp,
    "frexp": _frexp,
    "logaddexp": lambda x, y: _log_of_sum(x, y, np.exp, 1.0),
    "logaddexp2": lambda x, y: _log_of_sum(x, y, np.exp2, 1 / math.log(2)),
    "heaviside": lambda x, y: np.where(x == 0, y, np.where(x < 0, 0.0, np.sign(x))),
    "deg2rad": lambda x: x * (math.pi / 180),
    "radians": np.deg2rad,
    "rad2deg": lambda x: x * (180 / math.pi),
    "degrees": np.rad2deg,
    "isnan": lambda x: x != x,
    "isinf": lambda x: np.abs(x) == math.inf,
    "isfinite": lambda x: np.abs(x) < math.inf,
    "logical_not": lambda x: x == 0,
    "logical_and": lambda x, y: (x != 0) & (y != 0),
    "logical_or": lambda x, y: (x != 0) | (y != 0),
    "logical_xor": lambda x, y: (x != 0) ^ (y != 0),
}

# These take over where NumPy's result has such a type.
_ON_OTHER_TYPES: dict[tuple[np.dtype[Any], str], Callable[..., Any]] = {
    (BOOL, "add"): functools.partial(record, "maximum"),
    (BOOL, "bitwise_or"): functools.partial(record, "maximum"),
    (BOOL, "bitwise_and"): functools.partial(record, "multiply"),
    (BOOL, "bitwise_xor"): functools.partial(record, "not_equal"),
    (BOOL, "invert"): lambda x: x == 0,
    (INTEGER, "reciprocal"): lambda x: np.trunc(1.0 / x),
    (INTEGER, "floor_divide"): lambda x, y: np.where(y == 0, 0.0, x // y),
    (INTEGER, "remainder"): lambda x, y: np.where(y == 0, 0.0, x % y),
    (INTEGER, "fmod"): lambda x, y: np.where(y == 0, 0.0, np.fmod(x, y)),
}

_CONTRACTIONS: dict[str, Callable[..., Any]] = {
    "matmul": contraction.matmul,
    "vecdot": functools.partial(contraction.einsum, "...i,...i->..."),
    "matvec": functools.partial(contraction.einsum, "...ij,...j->...i"),
    "vecmat": functools.partial(contraction.einsum, "...i,...ij->...j"),
}


@functools.cache
def _result_types(ufunc: np.ufunc, *types: np.dtype[Any]) -> list[np.dtype[Any]]:
    """NumPy decides, and refuses what it has no rule for, such as a difference of booleans."""
    return [type_of(t) for t in ufunc.resolve_dtypes((*types, *[None] * ufunc.nout))[ufunc.nin :]]


def _scaled(scale: Any, matrix: Any) -> Scaled | None:
    is_matrix = is_sparse(matrix) or (type(matrix) is np.ndarray and matrix.ndim == 2)
    if not is_matrix or not isinstance(scale, Traced) or scale.dtype != REAL or scale.ndim > 0:
        return None
    type_of(matrix.dtype)
    return Scaled(scale, matrix.copy() if is_sparse(matrix) else as_value(matrix).copy())


def _results(ufunc: np.ufunc, inputs: tuple[Any, ...]) -> list[Traced]:
    name = ufunc.__name__
    if name in _CONTRACTIONS:
        return [_CONTRACTIONS[name](*inputs)]
    if ufunc is np.multiply:
        for operands in inputs, inputs[::-1]:
            if (scaled := _scaled(*operands)) is not None:
                return [scaled]
    values = [as_value(value) for value in inputs]
    recorder = recorder_of(values)
    types = _result_types(ufunc, *(type_of(value.dtype) for value in values))
    formula = _ON_OTHER_TYPES.get((types[0], name)) or _ON_REALS.get(name)
    if formula is None or getattr(np, name, None) is not ufunc:
        raise InvalidArgumentError(f"the ufunc {name} is not traced; {WHAT_TRACES}")
    reals = [x.cast(REAL) if isinstance(x, Traced) else x.astype(REAL, copy=False) for x in values]
    with np.errstate(all="ignore"):
        results = formula(*reals)
    results = results if ufunc.nout > 1 else [results]
    return [Traced(recorder, x.ids[()], dtype) for x, dtype in zip(results, types, strict=True)]


def assign(out: Any, result: Traced, where: Any = True) -> Traced:
    """Does what `out=` asks for, if it was given."""
    if out is None:
        return result
    if not isinstance(out, Traced):
        raise InvalidArgumentError(
            "a NumPy array cannot take traced values in place. For `x += y` write `x = x + y`, or "
            "make x with np.zeros_like(u, shape=...)"
        )
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise InvalidArgumentError(f"a result of {result.dtype} cannot be stored as {out.dtype}")
    if np.broadcast_shapes(result.shape, out.shape) != out.shape:
        raise InvalidArgumentError(f"a result of shape {result.shape} does not fit {out.shape}")
    out[...] = result if where is True else np.where(where, result, out)
    return out


def _call(ufunc: np.ufunc, *inputs: Any, out: Any = None, where: Any = True, **others: Any) -> Any:
    if others or (where is not True and out is None):
        option = next(iter(others), "where")
        raise InvalidArgumentError(f"{option}= of np.{ufunc.__name__} is not traced; leave it out")
    recorder = recorder_of([inputs, out, where])
    if not any(isinstance(value, Traced | list | tuple) for value in inputs):
        inputs = tuple(traced(recorder, value) for value in inputs)
    pairs = zip(out or [None] * ufunc.nout, _results(ufunc, inputs), strict=True)
    results = tuple(assign(target, result, where) for target, result in pairs)
    return results if ufunc.nout > 1 else results[0]


def _outer(ufunc: np.ufunc, x: Any, y: Any) -> Any:
    x, y = as_value(x), as_value(y)
    return ufunc(x[(..., *[None] * y.ndim)], y)


def _reduce(ufunc: np.ufunc, x: Any, axis: Any = 0, **options: Any) -> Traced:
    return reduction.reduce(ufunc, x, axis, **options)


UFUNC_METHODS.update(__call__=_call, outer=_outer, reduce=_reduce)
