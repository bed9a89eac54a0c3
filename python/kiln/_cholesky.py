"""Cholesky factors of many small matrices, and solves with them."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from kiln import _core
from kiln._array import Shape
from kiln._asarray import adopting
from kiln._calls import Call, start_call
from kiln._checks import check_sizes, check_text, to_optional_real
from kiln._core import CholeskyPlan, Device, View
from kiln._dlpack import find_device
from kiln._errors import InvalidArgumentError, NotPositiveDefiniteError
from kiln._libraries import AnyArray, Library
from kiln._operation import ArrayT, Operation, Tune, check_shape, size_class
from kiln._strides import broadcast_view, with_an_axis

Step = Literal["factor", "solve", "factor-solve", "solve-lower", "solve-upper"]

_DTYPES = "f64", "f32"


class _Matrices(NamedTuple):
    """An operand of (batch axes..., rows, columns)."""

    name: str
    array: AnyArray
    is_written: bool = False
    is_partial: bool = False  # Then the rest of a written one must stay as it is.


class Cholesky(Operation[CholeskyPlan]):
    """`A = L @ L.T` for symmetric positive definite matrices, and solves with L.

    A and L have the shape (batch axes..., order, order), and only their lower triangles are used.
    B and X are (batch axes..., order, right-hand sides) or, with an axis fewer than A or L has,
    (batch axes..., order). Batch axes broadcast, so one factor can serve a whole batch.
    An output may be its input. A pivot below `min_pivot` is raised to it.

    Without `status`, a call that factors waits for its result, and raises if a matrix is not
    positive definite. With it, that int32 array gets a 0 for each matrix or, as in LAPACK, the
    position from 1 of the pivot that failed.

    `orders`, an int32 array with the batch axes of A or L, gives each matrix an order of its own.
    Only so many of its rows and columns are read or written, and a new result has zeros beyond
    them. An order that is negative or too large raises, or makes that matrix's `status` -1.
    """

    def __init__(
        self,
        *,
        min_pivot: float | None = None,
        device: Device | str = "auto",
        tune: Tune = "stored",
        variant: str = "",
    ) -> None:
        super().__init__(device, tune, variant)
        self._min_pivot = to_optional_real(min_pivot, "min_pivot")

    def plan(
        self,
        device: Device | str,
        dtype: object = "f64",
        *,
        order: int = 0,
        step: Step = "factor",
        right_hand_sides: int = 1,
        batch: int = 0,
        like: Sequence[View] = (),
    ) -> CholeskyPlan:
        """Chooses, compiles and loads kernels, which serve any batch, strides and alignment.

        They take batches of matrices or, given a view of each operand in `like`, any views that lie
        as those do.
        """
        check_text(step, "step")
        check_sizes(order=order, right_hand_sides=right_hand_sides, batch=batch)
        options = self._options()
        device = find_device(device, dtype)
        return _core.plan_cholesky(
            device,
            order,
            dtype,
            step,
            right_hand_sides,
            self._min_pivot,
            batch,
            list(like),
            options,
        )

    @adopting
    def factor(
        self,
        a: ArrayT,
        /,
        *,
        out: ArrayT | None = None,
        status: ArrayT | None = None,
        orders: ArrayT | None = None,
    ) -> ArrayT:
        """Returns L. The upper triangle of `out` is left alone; that of a new array is zero."""
        call = start_call(self._device, _DTYPES, {"A": a}, out=out, status=status, orders=orders)
        shape = _check_square(a, "A")
        factor = call.zeros(shape, call.dtype) if out is None else out
        self._run_checked(call, "factor", _factor_operands(a, factor, "out"), status, orders)
        return cast(ArrayT, factor)

    @adopting
    def factor_solve(
        self,
        a: ArrayT,
        b: ArrayT,
        /,
        *,
        out: ArrayT | None = None,
        factor: ArrayT | None = None,
        status: ArrayT | None = None,
        orders: ArrayT | None = None,
    ) -> ArrayT:
        """Returns the X of `A @ X = B`, from one kernel. L goes to `factor`, if that is given."""
        others = {"out": out, "factor": factor, "status": status, "orders": orders}
        call = start_call(self._device, _DTYPES, {"A": a, "B": b}, **others)
        shape = _check_square(a, "A")
        x, sides = _solve_operands(call, "A", shape, b, out, orders is not None)
        if sides[-1].array.shape[:-2] != shape[:-2]:
            if factor is not None or status is not None:
                raise InvalidArgumentError(
                    f"A, of shape {shape}, serves several matrices of B, so it is factored by a "
                    "kernel of its own: for factor= or status=, call factor and then solve"
                )
            return cast(ArrayT, self.solve(self.factor(a, orders=orders), b, out=x, orders=orders))
        factor = call.empty(shape, call.dtype) if factor is None else factor
        operands = _factor_operands(a, factor, "factor") + sides
        self._run_checked(call, "factor-solve", operands, status, orders)
        return cast(ArrayT, x)

    @adopting
    def solve(
        self,
        factor: ArrayT,
        b: ArrayT,
        /,
        *,
        out: ArrayT | None = None,
        status: ArrayT | None = None,
        orders: ArrayT | None = None,
    ) -> ArrayT:
        """Returns the X of `L @ L.T @ X = B`. A solve has a `status` only with `orders`."""
        return self._solve("solve", factor, b, out, status, orders)

    @adopting
    def solve_lower(
        self,
        factor: ArrayT,
        b: ArrayT,
        /,
        *,
        out: ArrayT | None = None,
        status: ArrayT | None = None,
        orders: ArrayT | None = None,
    ) -> ArrayT:
        """Returns the X of `L @ X = B`."""
        return self._solve("solve-lower", factor, b, out, status, orders)

    @adopting
    def solve_upper(
        self,
        factor: ArrayT,
        b: ArrayT,
        /,
        *,
        out: ArrayT | None = None,
        status: ArrayT | None = None,
        orders: ArrayT | None = None,
    ) -> ArrayT:
        """Returns the X of `L.T @ X = B`."""
        return self._solve("solve-upper", factor, b, out, status, orders)

    def _solve(
        self,
        step: Step,
        factor: ArrayT,
        b: ArrayT,
        out: ArrayT | None,
        status: ArrayT | None,
        orders: ArrayT | None,
    ) -> ArrayT:
        others = {"out": out, "status": status, "orders": orders}
        call = start_call(self._device, _DTYPES, {"L": factor, "B": b}, **others)
        x, sides = _solve_operands(
            call, "L", _check_square(factor, "L"), b, out, orders is not None
        )
        operands = [_Matrices("L", factor), *sides]
        if orders is not None:
            self._run_checked(call, step, operands, status, orders)
        elif status is None:
            self._run(call, step, _views_of(call, operands))
        else:
            raise InvalidArgumentError("a solve takes status= only with orders=")
        return cast(ArrayT, x)

    def _run_checked(
        self,
        call: Call,
        step: Step,
        operands: list[_Matrices],
        status: AnyArray | None,
        orders: AnyArray | None,
    ) -> None:
        batch = tuple(operands[-1].array.shape[:-2])
        codes = call.empty(batch, "i32") if status is None else status
        check_shape(codes, "status", batch)
        last = []
        if orders is not None:
            check_shape(orders, "orders", tuple(operands[0].array.shape[:-2]))
            view = call.view(with_an_axis(orders), "orders", is_written=False, dtype="i32")
            last.append(broadcast_view(view, batch or (1,)))
        views = _views_of(call, operands)
        views.append(call.view(with_an_axis(codes), "status", is_written=True, dtype="i32"))
        self._run(call, step, views + last)
        with call.library.on_device_of(codes):
            if status is None and (not hasattr(codes, "any") or codes.any()):
                _check_codes(call.library.to_host(codes), operands[0].array.shape[-1])

    def _run(self, call: Call, step: Step, views: list[View]) -> None:
        *sizes, batch = _core.cholesky_expectations(views, step)
        plan = self._plan_once(
            (call.device, call.dtype, step, len(views), *sizes, size_class(batch)),
            lambda: self.plan(call.device, call.dtype, step=step, like=views),
        )
        key = plan, views[0].shape, *(view.strides for view in views)
        call.run_on(views, self._launches, key, functools.partial(plan.bind, views))


def _check_square(array: AnyArray, name: str) -> Shape:
    shape = tuple(array.shape)
    if len(shape) < 2 or shape[-2] != shape[-1]:
        raise InvalidArgumentError(f"{name} has shape {shape}, but its matrices must be square")
    return shape


def _factor_operands(a: AnyArray, factor: AnyArray, name: str) -> list[_Matrices]:
    check_shape(factor, name, tuple(a.shape))
    return [_Matrices("A", a), _Matrices(name, factor, is_written=True, is_partial=True)]


def _solve_operands(
    call: Call, name: str, square: Shape, b: AnyArray, out: AnyArray | None, is_ragged: bool
) -> tuple[AnyArray, list[_Matrices]]:
    """Returns X, and B and X as matrices."""
    given = tuple(b.shape)
    are_vectors = len(given) in (1, len(square) - 1)
    own = given[-1 if are_vectors else -2 :]
    if own[:1] != square[-1:]:
        raise InvalidArgumentError(
            f"B has shape {given}, but {name} has shape {square}, so its "
            f"{'vectors' if are_vectors else 'columns'} must have {square[-1]} entries"
            + f"; for a batch of vectors, pass {name}[None]"
            * (given[1:] == square[1:])
        )
    try:
        batch = np.broadcast_shapes(square[:-2], given[: -len(own)])
    except ValueError:
        raise InvalidArgumentError(
            f"B has shape {given} and {name} has {square}, but their batch axes must broadcast"
        ) from None
    make = call.zeros if is_ragged else call.empty
    x = make((*batch, *own), call.dtype) if out is None else out
    check_shape(x, "out", (*batch, *own))
    columns = (..., None) if are_vectors else ...
    return x, [
        _Matrices("B", b[columns]),
        _Matrices("out", x[columns], is_written=True, is_partial=is_ragged),
    ]


def _is_row_major(library: Library, array: AnyArray, name: str) -> bool:
    *_, rows, columns = shape = array.shape
    *_, ld, step = library.strides(array, name)
    return bool(0 in shape or ((columns == 1 or step == 1) and (rows == 1 or ld >= columns)))


def _place_of(library: Library, array: AnyArray) -> tuple[object, ...]:
    strides = zip(array.shape, library.strides(array, "an operand"), strict=True)
    return library.address(array), *(axis for axis in strides if axis[0] > 1)


def _readable(call: Call, operands: Sequence[_Matrices], place: int) -> AnyArray:
    """An input, or a copy where a kernel could not read it. The next operand may be the same."""
    name, array, *_ = operands[place]
    library = call.library
    with suppress(InvalidArgumentError):  # Strides that are not whole entries.
        if _is_row_major(library, array, name):
            for k, other in enumerate(operands):
                in_place = k == place + 1 and _place_of(library, array) == _place_of(
                    library, other.array
                )
                if other.is_written and not in_place:
                    array = call.apart(array, other.array)
            return array
    return call.copy(array)


def _views_of(call: Call, operands: Sequence[_Matrices]) -> list[View]:
    """With the batch axes of the last, which is written."""
    views = []
    for place, (name, array, is_written, is_partial) in enumerate(operands):
        if not is_written:
            array = _readable(call, operands, place)
        elif not _is_row_major(call.library, array, name):
            raise InvalidArgumentError(
                f"{name} has shape {tuple(array.shape)} and strides "
                f"{call.library.strides(array, name)}, in elements, but its matrices must be "
                "row-major. Use a contiguous array"
            )
        view = call.view(array, name, is_written=is_written, keep=is_partial)
        views.append(broadcast_view(view, (*operands[-1].array.shape[:-2], *view.shape[-2:])))
    return views


def _check_codes(codes: NDArray[np.int32], order: int) -> None:
    if len(stray := np.argwhere(codes < 0)) > 0:
        raise InvalidArgumentError(
            f"{len(stray)} of {codes.size} orders are not from 0 to {order}, the first being that "
            f"of matrix {list(map(int, stray[0])) or [0]}"
        )
    if len(failed := np.argwhere(codes)) > 0:
        first = tuple(failed[0])
        raise NotPositiveDefiniteError(
            f"{len(failed)} of {codes.size} matrices are not positive definite, the first being "
            f"A[{', '.join(map(str, first or [0]))}], at pivot {codes[first]} counted from 1: pass "
            "status= to go on, or set min_pivot"
        )
