"""Reductions along any axes of arrays in any strides."""

import functools
import operator
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, Literal

import numpy as np

from kiln import _core
from kiln._array import Shape
from kiln._asarray import adopting
from kiln._calls import start_call
from kiln._checks import as_tuple, check_sizes, check_text, to_flag, to_optional_real, to_real
from kiln._core import Device, Function, ReducePlan, View
from kiln._dlpack import find_device
from kiln._element_functions import Forms, PythonFunction
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray
from kiln._operation import Operation, Tune, check_shape, size_class
from kiln._strides import broadcast_view, with_an_axis
from kiln._tracing import SCALAR

Reduction = Literal["sum", "min", "max", "max-abs", "sum-squares", "dot", "error-norm"]
Axis = int | Sequence[int] | None


def _to_axes(axis: Any) -> tuple[int, ...] | None:
    if axis is None:
        return None
    try:
        return tuple(map(operator.index, as_tuple(axis)))
    except TypeError:
        raise TypeError(f"axis is {axis!r}, but must be an integer, a tuple or None") from None


def _find_axes(axes: tuple[int, ...] | None, shape: Shape) -> set[int]:
    """Counted from 0."""
    if axes is None:
        return set(range(len(shape)))
    for axis in axes:
        if not -len(shape) <= axis < len(shape):
            raise InvalidArgumentError(f"there is no axis {axis} in the input's shape, {shape}")
    found = {axis % len(shape) for axis in axes}
    if len(found) < len(axes):
        raise InvalidArgumentError(f"axis is {axes}, which names an axis of {shape} twice")
    return found


def _common_shape(inputs: dict[str, AnyArray]) -> Shape:
    shapes = {name: tuple(array.shape) for name, array in inputs.items()}
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} has {shape}" for name, shape in shapes.items())
        raise InvalidArgumentError(f"the shapes do not broadcast together: {listed}") from None


def _is_number(value: object) -> bool:
    return isinstance(value, float | int | np.generic)


class Reduce(Operation[ReducePlan]):
    """Reduces arrays along `axis`: by default the last, and with None or `all` every one.

    "dot" is `sum(x * y)`, and "error-norm" is `sum((x / (atol + rtol * abs(y)))**2)`. A `term` is a
    NumPy function of single values, which is reduced in place of x. A call then takes its
    arguments: arrays, and numbers that never recompile. Inputs are f64, f32, f16 or bf16; the
    arithmetic and the result are f64 for f64, and otherwise f32.

    The other reductions are "sum", "min", "max", "max-abs" and "sum-squares". A pinned `variant`
    holds for the layouts that its family takes.
    """

    def __init__(
        self,
        op: Reduction = "sum",
        *,
        term: Callable[..., Any] | None = None,
        axis: Axis = -1,
        all: bool = False,
        device: Device | str = "auto",
        tune: Tune = "stored",
        variant: str = "",
    ) -> None:
        super().__init__(device, tune, variant)
        if callable(op):
            raise TypeError('op is a function, but must be a name: write Reduce("sum", term=f)')
        check_text(op, "op")
        self._op, self._input_count = op, _core.input_count(op)
        if to_flag(all, "all") and _to_axes(axis) not in (None, (-1,)):
            raise InvalidArgumentError(f"axis is {axis}, but all=True reduces every axis")
        self._axes = None if all else _to_axes(axis)
        if term is not None and not callable(term):
            raise TypeError(f"term is {term!r}, but must be a function")
        if term is not None and self._input_count > 1:
            raise InvalidArgumentError(f'{op} has its own term: reduce yours by "sum"')
        self._term = None if term is None else PythonFunction(term)

    def plan(
        self,
        device: Device | str,
        dtype: object = "f64",
        *,
        rows: int = 0,
        columns: int = 0,
        alignment: int = 128,
        like: Sequence[View | float] = (),
    ) -> ReducePlan:
        """Chooses, compiles and loads kernels, which serve any shape and alignment.

        They take matrices or, given the arguments and then the result in `like`, any views that lie
        as those do. That result has the inputs' shape, but a length of 1 along the reduced axes.
        """
        check_sizes(rows=rows, columns=columns)
        if not like and (self._term or self._axes not in (None, (-1,), (1,))):
            raise InvalidArgumentError("with a term or an axis, a plan needs its views, as like=")
        term = self._trace(like[:-1])[0]
        views = [view for view in like if isinstance(view, View)]
        device, options = find_device(device, dtype), self._options(alignment)
        is_all = self._axes is None
        return _core.plan_reduce(
            device, self._op, term, dtype, is_all, rows, columns, views, options
        )

    @adopting
    def __call__(
        self,
        x: Any,
        /,
        *more: Any,
        out: Any = None,
        axis: Axis | EllipsisType = ...,
        keepdims: bool = False,
        atol: float | None = None,
        rtol: float | None = None,
    ) -> Any:
        """Returns `out` or a new array. Inputs broadcast, and `axis` replaces the operation's."""
        term, inputs, scalars = self._sort_arguments((x, *more), atol, rtol)
        call = start_call(self._device, ("f64", "f32", "f16", "bf16"), inputs, out=out)
        shape = _common_shape(inputs)
        axes = self._axes if axis is ... else _to_axes(axis)
        reduced = _find_axes(axes, shape)
        is_shown = [to_flag(keepdims, "keepdims") or k not in reduced for k in range(len(shape))]
        narrow = tuple(1 if k in reduced else length for k, length in enumerate(shape))
        result_shape = tuple(n for n, shown in zip(narrow, is_shown, strict=True) if shown)
        dtype = "f64" if call.dtype == "f64" else "f32"
        result = call.empty(result_shape, dtype) if out is None else out
        check_shape(result, "out", result_shape)

        inputs = {name: call.apart(array, result) for name, array in inputs.items()}
        views = [
            broadcast_view(call.view(with_an_axis(array), name, is_written=False), shape or (1,))
            for name, array in inputs.items()
        ]
        widened = result[(*(slice(None) if shown else None for shown in is_shown), ...)]
        views.append(call.view(with_an_axis(widened), "out", is_written=True, dtype=dtype))

        plan = self._plan_for(call.device, term, views, axes is None)
        key = plan, views[0].shape, *(view.strides for view in views), views[-1].shape
        bind = functools.partial(plan.bind, views[:-1], views[-1], scalars=scalars)
        call.run_on((*views, *scalars), self._launches, key, bind)
        return result

    def _trace(self, arguments: Sequence[Any]) -> tuple[Function | None, Sequence[str]]:
        """The term for such arguments, and their names."""
        if self._term is None:
            return None, "xy"
        if self._term.forget_if_changed():
            self._plans.clear()
            self._launches.clear()
        names, values, positional = self._term.arrange(tuple(arguments), {})
        forms: Forms = tuple(SCALAR if _is_number(value) else () for value in values)
        return self._term.trace(names, forms, positional).function, names

    def _sort_arguments(
        self, arguments: Sequence[Any], atol: float | None, rtol: float | None
    ) -> tuple[Function | None, dict[str, AnyArray], list[float]]:
        """Returns the term, the arrays by their names, and the numbers."""
        term, names = self._trace(arguments)
        if term is None and len(arguments) != self._input_count:
            wanted = "only x" if self._input_count == 1 else "x and y"
            raise InvalidArgumentError(f"{self._op} takes {wanted}")
        inputs, scalars = dict(zip(names, arguments, strict=False)), []
        if term is not None:
            scalars = [to_real(inputs.pop(k), k) for k in names if _is_number(inputs[k])]
        if not inputs:
            raise InvalidArgumentError("the term is given only numbers, but needs an array")
        tolerances = to_optional_real(atol, "atol"), to_optional_real(rtol, "rtol")
        if tolerances != (None, None):
            scalars += [tolerance or 0.0 for tolerance in tolerances]
        return term, inputs, scalars

    def _plan_for(
        self, device: Device, term: Function | None, views: list[View], is_all: bool
    ) -> ReducePlan:
        layout, rows, columns, alignment = _core.reduce_expectations(views, is_all)
        dtype = views[0].dtype

        def plan() -> ReducePlan:
            # No family takes both kinds of layout, so a pinned one holds for its own kind alone.
            suits = layout[0] == self._variant.startswith("reduce-strided")
            options = _core.PlanOptions(self._tune, self._variant * suits, alignment)
            return _core.plan_reduce(device, self._op, term, dtype, is_all, 0, 0, views, options)

        sizes = size_class(rows), size_class(columns)
        return self._plan_once((device, dtype, term, layout, alignment, *sizes), plan)
