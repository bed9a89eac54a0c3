"""Products with a small constant operator."""

import copy
import functools
import math
import operator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kiln import _core
from kiln._array import Shape
from kiln._asarray import adopting
from kiln._autograd import call_matmul, detached, is_tracked
from kiln._calls import check_dtype, dtype_of, start_call
from kiln._checks import check_sizes, check_unmasked, to_real
from kiln._core import Device, MatmulPlan, View
from kiln._dlpack import find_device
from kiln._errors import InvalidArgumentError
from kiln._kron import Kron
from kiln._libraries import AnyArray, find_library
from kiln._operation import ArrayT, Operation, Tune, check_shape, size_class

# The arguments of `_core.Operator`, which unlike it can be pickled.
_Matrix = tuple[int, int, NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]


def _to_matrix(a: Any, name: str) -> _Matrix:
    check_unmasked(a, name)
    is_sparse = hasattr(a, "tocoo")
    a = a.tocoo() if is_sparse else np.asarray(a)
    if a.ndim != 2 and a.dtype.kind in "biuf":
        raise InvalidArgumentError(
            f"{name} has shape {a.shape}, but must have 2 axes; a sum is Matmul(A1, A2)"
        )
    if a.dtype.kind not in "biuf":
        raise TypeError(f"{name} holds {a.dtype}, but must be an array of real numbers")
    rows, columns = (a.row, a.col) if is_sparse else np.nonzero(a)
    values = a.data if is_sparse else a[rows, columns]
    entries = rows.astype(np.int32), columns.astype(np.int32), values.astype(np.float64)
    matrix = int(a.shape[0]), int(a.shape[1]), *entries
    _core.Operator(*matrix)  # For its checks.
    return matrix


def _to_term(a: Any, name: str, is_factored: bool) -> list[_Matrix]:
    """Its factors, of which a plain operator has one."""
    if is_factored:
        return [_to_matrix(factor, f"a factor of {name}") for factor in a._factors]
    if isinstance(a, Kron) and max(a.shape) > _core.MOST_OPERATOR_SIZE:
        raise InvalidArgumentError(
            f"{name} is {a.shape[0]} x {a.shape[1]}, but in a sum with plain operators it is "
            f"multiplied out, and the limit is {_core.MOST_OPERATOR_SIZE}: make two products, "
            "or give every operator as a kiln.kron"
        )
    return [_to_matrix(a, name)]


def _numbered(letter: str, items: tuple[Any, ...]) -> dict[str, Any]:
    if len(items) == 1:
        return {letter: items[0]}
    return {f"{letter}{number}": item for number, item in enumerate(items, 1)}


def _to_factor(value: object, name: str) -> float:
    if type(value) is float:
        return value
    if library := find_library(value):
        library.check_plain(value, name)
    return to_real(value, name)


def _to_axis(axis: Any) -> int:
    try:
        return operator.index(axis)
    except TypeError:
        raise TypeError(f"axis is {axis!r}, but must be an integer") from None


def _find_axis(axis: int | None, shape: Shape, name: str) -> int:
    """The axis that A is applied along, counted from 0."""
    if not shape:
        raise InvalidArgumentError(f"{name} has no axes, but must have at least one")
    if axis is None:
        return max(len(shape) - 2, 0)
    if not -len(shape) <= axis < len(shape):
        raise InvalidArgumentError(
            f"axis is {axis}, but {name} has shape {shape}, so it must be from {-len(shape)} to "
            f"{len(shape) - 1}"
        )
    return axis % len(shape)


def _with_axis_last(view: View, axis: int) -> View:
    shape, strides = ((*x[:axis], *x[axis + 1 :], x[axis]) for x in (view.shape, view.strides))
    return View(view.buffer, view.dtype, shape, strides, view.origin)


class Matmul(Operation[MatmulPlan]):
    """`C = alpha * (A1 @ B1 + A2 @ B2 + ...) + beta * C`, in one pass, on arrays in any strides.

    Each A is a NumPy array, a SciPy sparse one or a `kiln.kron`, and is copied. `device` is where
    host arrays are sent, or the backend for GPU arrays. `tune` and `variant` say how the kernel is
    chosen.

    `op @ B` and `U @ op.T` act as they do in NumPy, and a new result is row-major. A `kron` has an
    element kernel's accuracy. In a sum with a plain operator it is multiplied out, so that the sum
    keeps the product's bound.
    """

    __array_ufunc__ = None  # NumPy then leaves `U @ op.T` to this class.

    _shortcuts: _core.Shortcuts
    _transposes: list[Self]

    def __init__(
        self,
        a: Any,
        /,
        *more: Any,
        alpha: float = 1.0,
        beta: float = 0.0,
        device: Device | str = "auto",
        tune: Tune = "stored",
        variant: str = "",
    ) -> None:
        super().__init__(device, tune, variant)
        operators = _numbered("A", (a, *more))
        # An element kernel is less accurate than a plain operator is promised to be.
        self._is_factored = all(isinstance(each, Kron) for each in operators.values())
        self._terms = [_to_term(each, name, self._is_factored) for name, each in operators.items()]
        self._alpha = to_real(alpha, "alpha")
        self._beta = to_real(beta, "beta")

    @property
    def shape(self) -> tuple[int, int]:
        """Of A. A sum's operators stand side by side."""
        return self._sides(0)[0], sum(self._sides(1))

    @property
    def T(self) -> Self:
        """The same operation with the transpose of A. It keeps its own plans. A sum has none."""
        if len(self._terms) > 1:
            raise InvalidArgumentError(
                f"a sum of {len(self._terms)} products has no transpose: make a Matmul of each A.T"
            )
        return self._transpose_of(0)

    def plan(
        self,
        device: Device | str,
        dtype: object = "f64",
        *,
        columns: int = 0,
        alignment: int = 128,
        like: tuple[View, ...] = (),
        scalars: int = 0,
    ) -> MatmulPlan:
        """Chooses, compiles and loads kernels, which serve any n and alignment.

        They are chosen for n = `columns`, or for one that fills the device, and for rows that start
        at multiples of `alignment` bytes. They take row-major matrices or, given a view of each B
        and of C in `like`, any views that lie as those do. With `scalars` at 1, alpha comes at
        bind, and at 2 beta does too.
        """
        check_sizes(columns=columns, scalars=scalars)
        options = self._options(alignment)
        device = find_device(device, dtype)
        terms = [[_core.Operator(*factor) for factor in term] for term in self._terms]
        factors = self._alpha, self._beta, scalars
        return _core.plan_matmul(
            device, terms, self._is_factored, dtype, *factors, columns, list(like), options
        )

    def __call__(
        self,
        b: ArrayT,
        /,
        *more: ArrayT,
        out: ArrayT | None = None,
        axis: int | None = None,
        alpha: float | None = None,
        beta: float | None = None,
    ) -> ArrayT:
        """Returns C, which is `out` or else a new array like B. It takes a B for each A.

        A is applied along `axis`, by default as `A @ B` does. An `alpha` or a `beta` replaces the
        operation's own for this call, and a new value compiles nothing.

        Unless beta is 0, `out` is needed. A call with `out` is cheap once an earlier one has had
        the same shapes, strides and alignments: native code then checks only what the addresses and
        factors change.
        """
        scalars: tuple[float, ...] = ()
        if beta is not None:
            first = self._alpha if alpha is None else _to_factor(alpha, "alpha")
            scalars = first, _to_factor(beta, "beta")
        elif alpha is not None:
            scalars = (_to_factor(alpha, "alpha"),)
        options = None if axis is None else _to_axis(axis), len(scalars)
        if out is not None and self._shortcuts.take((b, *more, out), options, scalars):
            return out
        c: ArrayT = self._check_and_run(b, *more, out=out, axis=options[0], scalars=scalars)
        return c

    def __matmul__(self, b: ArrayT) -> ArrayT:
        return self(b)

    def __rmatmul__(self, u: ArrayT) -> ArrayT:
        return self.T(u, axis=-1)

    def __repr__(self) -> str:
        shapes = zip(self._sides(0), self._sides(1), strict=True)
        return f"<kiln.Matmul of {' + '.join(f'{m} x {k}' for m, k in shapes)}>"

    @adopting
    def _check_and_run(
        self, *b: AnyArray, out: AnyArray | None, axis: int | None, scalars: tuple[float, ...]
    ) -> AnyArray:
        inputs = _numbered("B", tuple(map(detached, b)))
        call = start_call(self._device, ("f64", "f32"), inputs, out=detached(out))
        along, shape = self._check_inputs(inputs, axis)
        beta = scalars[1] if len(scalars) == 2 else self._beta
        if out is None and beta != 0:
            raise InvalidArgumentError(f"beta is {beta}, so C must be given, as out")
        if is_tracked((*b, out)):
            return call_matmul(self, b, out, axis, scalars)
        c = call.empty(shape, call.dtype) if out is None else out
        check_shape(c, "out", shape)
        check_dtype(dtype_of(c, "out"), "C", call.dtype)

        inputs = {name: call.apart(array, c) for name, array in inputs.items()}
        given = [call.view(array, name, is_written=False) for name, array in inputs.items()]
        given.append(call.view(c, "out", is_written=True, keep=beta != 0))
        views = tuple(_with_axis_last(view, along) for view in given)
        layout, n, alignment = _core.matmul_expectations(views)
        plan = self._plan_once(
            (call.device, call.dtype, layout, alignment, size_class(n), len(scalars)),
            lambda: self.plan(
                call.device,
                call.dtype,
                columns=n,
                alignment=alignment,
                like=views,
                scalars=len(scalars),
            ),
        )
        key = plan, views[-1].shape, *(view.strides for view in views)
        bind = functools.partial(plan.bind, views[:-1], views[-1], scalars)
        launch = call.run_on((*views, *scalars), self._launches, key, bind)
        if out is not None:
            options = axis, len(scalars)
            self._shortcuts.add(call.library, (*b, c), options, scalars, call.device, launch, views)
        return c

    def _check_inputs(self, inputs: dict[str, AnyArray], axis: int | None) -> tuple[int, Shape]:
        """Returns the axis, counted from 0, and the shape of C."""
        if len(inputs) != len(self._terms):
            raise InvalidArgumentError(
                f"the product has {len(self._terms)} operators, but was given {len(inputs)} B"
            )
        name, first = next(iter(inputs.items()))
        shape = tuple(first.shape)
        along = _find_axis(axis, shape, name)
        before, after = shape[:along], shape[along + 1 :]
        for (name, array), k in zip(inputs.items(), self._sides(1), strict=True):
            if tuple(array.shape) != (*before, k, *after):
                raise InvalidArgumentError(
                    f"{name} has shape {tuple(array.shape)}, but must have shape "
                    f"{(*before, k, *after)}, since A is applied along axis {along}"
                    + "; axis= names another"
                    * (axis is None and k in array.shape)
                )
        return along, (*before, self._sides(0)[0], *after)

    def _sides(self, side: int) -> list[int]:
        """Each operator's rows for 0, and its columns for 1."""
        return [math.prod(factor[:2][side] for factor in term) for term in self._terms]

    def _transpose_of(self, term: int) -> Self:
        if not self._transposes:
            self._transposes[:] = map(self._with_transposed, self._terms)
        return self._transposes[term]

    def _with_transposed(self, term: list[_Matrix]) -> Self:
        twin = copy.copy(self)
        twin._terms = [[(k, m, columns, rows, values) for m, k, rows, columns, values in term]]
        vars(twin).update(self._new_caches())
        return twin

    def _new_caches(self) -> dict[str, Any]:
        return super()._new_caches() | {"_shortcuts": _core.Shortcuts(), "_transposes": []}
