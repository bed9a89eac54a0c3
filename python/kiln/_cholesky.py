"""Cholesky factors of many small matrices, and solves with them."""

from typing import Any, Literal, cast

from kiln import _core
from kiln._calls import Call, start_call
from kiln._checks import check_sizes, check_text, to_optional_real
from kiln._core import CholeskyPlan, Device, MatrixBatch
from kiln._dlpack import find_device
from kiln._errors import InvalidArgumentError, NotPositiveDefiniteError
from kiln._libraries import Array, Shape
from kiln._operation import ArrayT, Operation, Tune, check_axes, check_shape, size_class

Step = Literal["factor", "solve", "factor-solve", "solve-lower", "solve-upper"]

_DTYPES = "f64", "f32"


class Cholesky(Operation[CholeskyPlan]):
    """`A = L @ L.T` for symmetric positive definite matrices, and solves with L.

    A and L have the shape (batch, order, order), and only their lower triangles are used. B and X
    have the shape (batch, order) or (batch, order, right-hand sides). All may lack the batch axis.
    An output may be its input. A pivot below `min_pivot` is raised to it.

    Without `status`, a call that factors waits for its result, and raises if a matrix is not
    positive definite. With it, that int32 array gets a 0 for each matrix or, as in LAPACK, the
    position from 1 of the pivot that failed.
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
        order: int,
        step: Step = "factor",
        right_hand_sides: int = 1,
        batch: int = 0,
    ) -> CholeskyPlan:
        """Chooses, compiles and loads kernels, which serve any batch, strides and alignment."""
        check_text(step, "step")
        check_sizes(order=order, right_hand_sides=right_hand_sides, batch=batch)
        options = self._options()
        device = find_device(device, dtype)
        return _core.plan_cholesky(
            device, order, dtype, step, right_hand_sides, self._min_pivot, batch, options
        )

    def factor(
        self, a: ArrayT, /, *, out: ArrayT | None = None, status: ArrayT | None = None
    ) -> ArrayT:
        """Returns L. The upper triangle of `out` is left alone; that of a new array is zero."""
        call = start_call(self._device, _DTYPES, {"A": a}, out=out, status=status)
        shape = _check_square(a, "A")
        factor = call.zeros(shape, call.dtype) if out is None else out
        views = _factor_views(call, a, factor, "out")
        self._run_factor(call, "factor", views, shape[:-2], status)
        return cast(ArrayT, factor)

    def factor_solve(
        self,
        a: ArrayT,
        b: ArrayT,
        /,
        *,
        out: ArrayT | None = None,
        factor: ArrayT | None = None,
        status: ArrayT | None = None,
    ) -> ArrayT:
        """Returns the X of `A @ X = B`, from one kernel. L goes to `factor`, if that is given."""
        inputs = {"A": a, "B": b}
        call = start_call(self._device, _DTYPES, inputs, out=out, factor=factor, status=status)
        shape = _check_square(a, "A")
        factor = call.empty(shape, call.dtype) if factor is None else factor
        views = _factor_views(call, a, factor, "factor")
        x, sides = _solve_views(call, shape, b, out)
        self._run_factor(call, "factor-solve", views + sides, shape[:-2], status)
        return cast(ArrayT, x)

    def solve(self, factor: ArrayT, b: ArrayT, /, *, out: ArrayT | None = None) -> ArrayT:
        """Returns the X of `L @ L.T @ X = B`."""
        return self._solve("solve", factor, b, out)

    def solve_lower(self, factor: ArrayT, b: ArrayT, /, *, out: ArrayT | None = None) -> ArrayT:
        """Returns the X of `L @ X = B`."""
        return self._solve("solve-lower", factor, b, out)

    def solve_upper(self, factor: ArrayT, b: ArrayT, /, *, out: ArrayT | None = None) -> ArrayT:
        """Returns the X of `L.T @ X = B`."""
        return self._solve("solve-upper", factor, b, out)

    def _solve(self, step: Step, factor: ArrayT, b: ArrayT, out: ArrayT | None) -> ArrayT:
        call = start_call(self._device, _DTYPES, {"L": factor, "B": b}, out=out)
        shape = _check_square(factor, "L")
        views = [call.read(_batched(factor), "L")]
        x, sides = _solve_views(call, shape, b, out)
        self._run(call, step, views + sides, sides[0].columns)
        return cast(ArrayT, x)

    def _run_factor(
        self, call: Call, step: Step, views: list[MatrixBatch], batch: Shape, status: Array | None
    ) -> None:
        codes = call.empty(batch, "i32") if status is None else status
        check_shape(codes, "status", batch)
        sides = 1 if step == "factor" else views[-1].columns
        self._run(call, step, [*views, call.write(codes[None, ...], "status")], sides)
        with call.library.on_device_of(codes):
            if status is None and codes.any():
                _raise_failure(codes.reshape(-1).tolist())

    def _run(self, call: Call, step: Step, views: list[Any], right_hand_sides: int) -> None:
        order, batch = views[0].rows, views[0].count
        plan = self._plan_once(
            (call.device, call.dtype, step, order, right_hand_sides, size_class(batch)),
            lambda: self.plan(
                call.device,
                call.dtype,
                order=order,
                step=step,
                right_hand_sides=right_hand_sides,
                batch=batch,
            ),
        )
        call.run(self._launches, plan, lambda: plan.bind(*views))


def _check_square(array: Array, name: str) -> Shape:
    shape = check_axes(array, name, 2, 3)
    if shape[-2] != shape[-1]:
        raise InvalidArgumentError(f"{name} has shape {shape}, but its matrices must be square")
    return shape


def _batched(matrices: Array) -> Array:
    return matrices if matrices.ndim == 3 else matrices[None]


def _factor_views(call: Call, a: Array, factor: Array, name: str) -> list[MatrixBatch]:
    check_shape(factor, name, tuple(a.shape))
    return [call.read(_batched(a), "A", may_be=name), call.write(_batched(factor), name, keep=True)]


def _solve_views(
    call: Call, square: Shape, b: Array, out: Array | None
) -> tuple[Array, list[MatrixBatch]]:
    """Returns X, and the views of B and X."""
    shape = check_axes(b, "B", len(square) - 1, len(square))
    check_shape(b, "B", square[:-1] + shape[len(square) - 1 :])
    x = call.empty(shape, call.dtype) if out is None else out
    check_shape(x, "out", shape)
    b_matrices, x_matrices = (
        _batched(m if m.ndim == len(square) else m[..., None]) for m in (b, x)
    )
    return x, [call.read(b_matrices, "B", may_be="out"), call.write(x_matrices, "out")]


def _raise_failure(codes: list[int]) -> None:
    failed = [index for index, code in enumerate(codes) if code != 0]
    raise NotPositiveDefiniteError(
        f"{len(failed)} of {len(codes)} matrices are not positive definite, the first being "
        f"A[{failed[0]}], at pivot {codes[failed[0]]} counted from 1: pass status= to go on, or "
        "set min_pivot"
    )
