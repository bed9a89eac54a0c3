"""Reductions of a matrix's rows, or of all its elements."""

from typing import Literal, cast

from kiln import _core
from kiln._calls import start_call
from kiln._checks import check_sizes, check_text, to_flag, to_optional_real
from kiln._core import Device, ReducePlan
from kiln._dlpack import find_device
from kiln._errors import InvalidArgumentError
from kiln._libraries import Array
from kiln._operation import ArrayT, Operation, Tune, check_axes, check_shape, size_class

Reduction = Literal["sum", "min", "max", "max-abs", "sum-squares", "dot", "error-norm"]


class Reduce(Operation[ReducePlan]):
    """A value for each row of a matrix or, with `all`, one for the whole of it.

    "dot" is `sum(x * y)`, and "error-norm" is `sum((x / (atol + rtol * abs(y)))**2)`. Inputs are
    f64, f32, f16 or bf16; the arithmetic and the result are f64 for f64, and otherwise f32.
    """

    def __init__(
        self,
        op: Reduction = "sum",
        *,
        all: bool = False,
        device: Device | str = "auto",
        tune: Tune = "stored",
        variant: str = "",
    ) -> None:
        super().__init__(device, tune, variant)
        check_text(op, "op")
        self._input_count = _core.input_count(op)
        self._op = op
        self._all = to_flag(all, "all")

    def plan(
        self,
        device: Device | str,
        dtype: object = "f64",
        *,
        rows: int = 0,
        columns: int = 0,
        alignment: int = 128,
    ) -> ReducePlan:
        """Chooses, compiles and loads kernels, which serve any shape and alignment."""
        check_sizes(rows=rows, columns=columns)
        options = self._options(alignment)
        device = find_device(device, dtype)
        return _core.plan_reduce(device, self._op, dtype, self._all, rows, columns, options)

    def __call__(
        self,
        x: ArrayT,
        y: ArrayT | None = None,
        /,
        *,
        out: ArrayT | None = None,
        atol: float | None = None,
        rtol: float | None = None,
    ) -> ArrayT:
        """Returns `out` or a new array like x. It has no axes with `all`, or if x is a vector."""
        atol, rtol = to_optional_real(atol, "atol"), to_optional_real(rtol, "rtol")
        inputs: dict[str, Array] = {"x": x} if y is None else {"x": x, "y": y}
        call = start_call(self._device, ("f64", "f32", "f16", "bf16"), inputs, out=out)
        if len(inputs) != self._input_count:
            raise InvalidArgumentError(f"{self._op} takes {'x and y' if y is None else 'only x'}")
        x_shape = check_axes(x, "x", 1, 2)
        if y is not None:
            check_shape(y, "y", x_shape)
        shape = () if self._all else x_shape[:-1]
        dtype = "f64" if call.dtype == "f64" else "f32"
        result: Array = call.empty(shape, dtype) if out is None else out
        check_shape(result, "out", shape)

        views = [call.read(array, name) for name, array in inputs.items()]
        rows, columns, alignment = views[0].rows, views[0].columns, call.alignment
        result_view = call.write(result[None, ...], "out")
        plan = self._plan_once(
            (call.device, call.dtype, alignment, size_class(rows), size_class(columns)),
            lambda: self.plan(
                call.device, call.dtype, rows=rows, columns=columns, alignment=alignment
            ),
        )
        call.run(
            self._launches,
            (plan, atol, rtol),
            lambda: plan.bind(views, result_view, atol=atol, rtol=rtol),
        )
        return cast(ArrayT, result)
