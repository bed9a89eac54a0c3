"""The cotangent of what all elements share. It is the sum of the shares that a kernel gives."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from kiln._autograd import detached, is_tracked
from kiln._calls import start_call
from kiln._core import Device, Port, overlap, overlaps_itself
from kiln._element_arguments import Operand, to_operand
from kiln._errors import InvalidArgumentError
from kiln._libraries import Array, Shape
from kiln._reduce import Reduce
from kiln._restriction import Restricted


class Total(NamedTuple):
    name: str
    shape: Shape  # The input's own: none for a number, and else one element's.
    out: Array | None

    def of(self, shares: Array, summation: Reduce) -> Array:
        if is_tracked([shares, self.out]):
            total = shares.sum(0).reshape(self.shape)
            return total if self.out is None else self.out.copy_(total)
        total = summation(shares.reshape(-1, math.prod(self.shape)).T).reshape(self.shape)
        if self.out is None:
            return total
        self.out[...] = total
        return self.out


def total_for(given: Any, port: Port, elements: int, out: Any) -> Total | None:
    """None if the kernel writes the whole cotangent, or if `out` is for the shares themselves."""
    name = f"the cotangent of {port.name}"
    shape = tuple(getattr(given, "shape", ()))
    if shape[:1] == (elements,):
        return None
    if (output := to_operand(out, name)) is not None:
        if output.shape == (elements, *port.shape):
            return None
        if output.shape != shape or output.restriction:
            raise InvalidArgumentError(f"{name} has shape {output.shape}, but must have {shape}")
    return Total(name, shape, out)


def check_totals(device: Device | str, first: Operand, outputs: Mapping[str, Any]) -> None:
    """The sums come after the kernel has written, so all the outputs are checked ahead of both."""
    arrays = {}
    for name, output in outputs.items():
        array = detached(output.vector if isinstance(output, Restricted) else output)
        if array is not None:
            arrays[name] = array
    call = start_call(device, ("f64", "f32"), {first.name: first.array}, **arrays)
    views = {name: call.view(x[None], name, is_written=True) for name, x in arrays.items()}
    for name, view in views.items():
        if overlaps_itself(view):
            raise InvalidArgumentError(f"{name} overlaps itself, but is written")
    for (name, view), (other, other_view) in itertools.combinations(views.items(), 2):
        if overlap(view, other_view):
            raise InvalidArgumentError(f"{name} overlaps {other}: give each memory of its own")
