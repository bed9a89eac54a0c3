"""Kronecker products that are kept as their factors."""

import functools
import math
import numbers
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from kiln._checks import check_unmasked
from kiln._errors import InvalidArgumentError
from kiln._tracing.array import Traced, is_sparse
from kiln._tracing.products import Scaled, operator_product


def _dense(matrix: Any) -> NDArray[Any]:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


@final
class Kron:
    """What `kiln.kron` gives. It never changes."""

    __array_ufunc__ = None  # NumPy then leaves `u @ A` to this class.
    ndim = 2

    def __init__(self, factors: tuple[Any, ...]) -> None:
        self._factors = factors

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = zip(*(factor.shape for factor in self._factors), strict=True)
        return math.prod(rows), math.prod(columns)

    @property
    def T(self) -> "Kron":
        return Kron(tuple(factor.T for factor in self._factors))

    def toarray(self) -> NDArray[Any]:
        """The whole matrix."""
        return functools.reduce(np.kron, map(_dense, self._factors)).copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a kron keeps only its factors, so its array is always a new one")
        return np.asarray(self.toarray(), dtype)

    def __repr__(self) -> str:
        return f"<kiln.kron of {', '.join('{} x {}'.format(*f.shape) for f in self._factors)}>"

    def __mul__(self, scale: Any) -> Any:
        if isinstance(scale, Traced) and scale.ndim == 0:
            return Scaled(scale, self)
        if not isinstance(scale, numbers.Real):
            raise TypeError(
                f"a kron is scaled only by a number, but is given {scale!r}; write w * (A @ u)"
            )
        return Kron((self._factors[0] * scale, *self._factors[1:]))

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Any:
        return self * (1 / divisor)

    def __neg__(self) -> Any:
        return self * -1

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Traced):
            return operator_product(self._factors, other, from_left=True)
        if isinstance(other, Kron):
            inner = [factor.shape[1] for factor in self._factors]
            if inner == [factor.shape[0] for factor in other._factors]:
                pairs = zip(self._factors, other._factors, strict=True)
                return kron(*(left @ right for left, right in pairs))
        x = _dense(other)
        return self._along(x, max(x.ndim - 2, 0))

    dot = __matmul__

    def __rmatmul__(self, other: Any) -> Any:
        if isinstance(other, Traced):
            return operator_product(self._factors, other, from_left=False)
        x = _dense(other)
        return self.T._along(x, x.ndim - 1)

    def _along(self, x: NDArray[Any], axis: int) -> NDArray[Any]:
        rows, columns = self.shape
        if x.ndim == 0 or x.shape[axis] != columns:
            raise InvalidArgumentError(
                f"an operator that takes {columns} values meets an array of shape {x.shape}; "
                "`A @ u` works along the first of two axes, and `u @ A.T` along the last"
            )
        x = np.moveaxis(x, axis, 0)
        others = x.shape[1:]
        for factor in self._factors:  # Each takes the slowest index, and leaves it the fastest.
            x = (factor @ x.reshape(factor.shape[1], x.size // factor.shape[1])).T
        return np.moveaxis(x.reshape(*others, rows), -1, axis)


def _copy_of(factor: Any, name: str) -> Any:
    check_unmasked(factor, name)
    matrix = factor.tocsr(copy=True) if is_sparse(factor) else np.array(factor)
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"{name} holds {matrix.dtype}, but must be an array of real numbers")
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InvalidArgumentError(
            f"{name} has shape {matrix.shape}, but must have 2 axes, neither of them empty"
        )
    return matrix if matrix.dtype.kind == "f" else matrix.astype(np.float64)


def kron(factor: Any, /, *more: Any) -> Kron:
    """The Kronecker product, as an operator with `shape`, `T` and `@` that is applied by factors.

    A factor is a NumPy array, a SciPy sparse one or another product, and is copied. As in
    `np.kron`, the first factor's index is the slowest.
    """
    factors: list[Any] = []
    for number, part in enumerate((factor, *more), 1):
        factors += part._factors if isinstance(part, Kron) else [_copy_of(part, f"factor {number}")]
    return Kron(tuple(factors))
