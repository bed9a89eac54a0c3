"""What a call of an element function was given: arrays, restricted vectors and numbers."""

import itertools
import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kiln._array import Array, Shape
from kiln._asarray import adopted
from kiln._calls import Binding, Call, start_call
from kiln._checks import as_tuple
from kiln._core import Device, Matrix, MatrixBatch, Port, View, overlap, overlaps_itself
from kiln._dlpack import place_of
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray, find_library
from kiln._restriction import Restricted, Restriction
from kiln._strides import broadcast_view, with_an_axis

DTYPES = ("f64", "f32")


class Cost(NamedTuple):
    """The work of one call, on all elements."""

    flops: int  # Those that kiln does, once it has factorised the operators.
    bytes: int  # The least traffic to device memory: each array, vector and index once.


class Operand(NamedTuple):
    """An array of (elements, ...). Under a restriction, `array` is the vector."""

    name: str
    array: AnyArray
    shape: Shape
    restriction: Restriction | None = None

    def view(self, call: Call | Binding, elements: int, *, is_written: bool) -> View:
        view = call.view(self.array, self.name, is_written=is_written)
        if self.restriction is not None:
            return self.restriction._native.view(view)
        return (
            view if self.shape[0] == elements else broadcast_view(view, (elements, *self.shape[1:]))
        )


def to_operand(value: Any, name: str) -> Operand | None:
    """None for what is not an array."""
    if isinstance(value, Restricted):
        return Operand(name, value.vector, value.shape, value.restriction)
    value = adopted(value, name=name)
    if isinstance(value, Matrix | MatrixBatch):
        value = View(value)
    if isinstance(value, View) or find_library(value):
        return Operand(name, value, tuple(value.shape))
    return None


def to_argument(value: Any, name: str) -> Operand | float:
    if isinstance(value, float | int):
        return float(value)
    if operand := to_operand(value, name):
        if operand.shape:
            return operand
        value = operand.array
        # To read a device's array here would be to wait for it, and to fix its value in a launch.
        if isinstance(value, Array) or place_of(value, name) != "cpu":
            return Operand(name, value[None], (1,))
        if library := find_library(value):
            library.check_plain(value, name)
        value = value.item() if not np.ma.is_masked(value) else value
    if not isinstance(value, numbers.Real | np.bool_):
        raise TypeError(
            f"{name} is of type {type(value).__name__}, but must be a real number or a NumPy, "
            "PyTorch or CuPy array; let the function close over any other value"
        )
    return float(value)


def to_outputs(out: Any, results: Sequence[Port], returns_tuple: bool) -> list[Operand | None]:
    """None stands for a result that needs a new array."""
    if out is None:
        return [None] * len(results)
    given = as_tuple(out)
    if len(given) != len(results):
        raise InvalidArgumentError(
            f"out has {len(given)} array{'s' * (len(given) != 1)}, but the function returns "
            + (f"a tuple of {len(results)}" if returns_tuple else "one")
        )
    outputs = []
    for value, result in zip(given, results, strict=True):
        output = to_operand(value, result.name)
        if output is None and value is not None:
            raise TypeError(
                f"{result.name} is of type {type(value).__name__}, but must be a NumPy, PyTorch "
                "or CuPy array"
            )
        if output and (not output.shape or output.shape[1:] != result.shape):
            through = " through its restriction" * (output.restriction is not None)
            raise InvalidArgumentError(
                f"{result.name} has shape {output.shape}{through}, but must have shape "
                f"({', '.join(map(str, ('elements', *result.shape)))})"
            )
        outputs.append(output)
    return outputs


def check_outputs(device: Device | str, first: Operand, outputs: Iterable[Operand | None]) -> None:
    """What a launch checks of its outputs, ahead of work that writes them one after another."""
    arrays = {output.name: output.array for output in outputs if output}
    call = start_call(device, DTYPES, {first.name: first.array}, **arrays)
    views = {name: call.view(with_an_axis(x), name, is_written=True) for name, x in arrays.items()}
    for name, view in views.items():
        if overlaps_itself(view):
            raise InvalidArgumentError(f"{name} overlaps itself, but is written")
    for (name, view), (other, other_view) in itertools.combinations(views.items(), 2):
        if overlap(view, other_view):
            raise InvalidArgumentError(f"{name} overlaps {other}: give each memory of its own")


def count_elements(inputs: Sequence[Operand], outputs: Sequence[Operand | None]) -> int:
    """An input array of one element is shared by all, and so does not count."""
    if not inputs and not any(outputs):
        raise InvalidArgumentError("there is no array to give the number of elements: pass out")
    counted = [x for x in inputs if x.shape[0] != 1 or x.restriction] + [x for x in outputs if x]
    for operand in counted[1:]:
        if operand.shape[0] != counted[0].shape[0]:
            raise InvalidArgumentError(
                f"{operand.name} has {operand.shape[0]} elements, but {counted[0].name} has "
                f"{counted[0].shape[0]}. An array's first axis is the elements: pass (points, "
                "elements) data as U.T, and an array that all elements share as c[None]"
            )
    return counted[0].shape[0] if counted else 1


def new_result(call: Call, inputs: Sequence[View], elements: int, port: Port) -> Operand:
    """An array that lies as most of the inputs' values do."""
    balance, is_transposed = 0, True
    for view in inputs:
        if view.layout != "shared" and (entries := math.prod(view.shape[1:])) > 1:
            if view.layout in ("interleaved", "blocked"):
                balance += entries
                is_transposed &= view.strides[1] <= view.strides[-1]
            else:
                balance -= entries

    shape = (elements, *port.shape)
    axes = list(range(len(shape)))  # From the slowest in memory.
    if balance > 0:
        axes = axes[::-1] if is_transposed else [*axes[1:], 0]
    array = call.empty(tuple(shape[axis] for axis in axes), call.dtype)
    if balance > 0:
        array = call.library.moveaxis(array, sorted(axes), axes)
    return Operand(port.name, array, shape)
