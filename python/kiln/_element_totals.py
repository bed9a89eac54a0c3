"""The cotangent of what all elements share. It is the sum of the shares that a kernel gives."""

from typing import Any, NamedTuple

from kiln._array import Shape
from kiln._autograd import is_tracked
from kiln._core import Port
from kiln._element_arguments import to_operand
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray
from kiln._reduce import Reduce


class Total(NamedTuple):
    name: str
    shape: Shape  # The input's own: none for a number, and else one element's.
    out: AnyArray | None

    def of(self, shares: AnyArray, summation: Reduce) -> AnyArray:
        if is_tracked([shares, self.out]):
            total = shares.sum(0).reshape(self.shape)
            return total if self.out is None else self.out.copy_(total)
        return summation(shares, axis=0, keepdims=bool(self.shape), out=self.out)


def total_for(given: Any, port: Port, elements: int, out: Any) -> Total | None:
    """None if the kernel writes the whole cotangent, or if `out` is for the shares themselves."""
    name = f"the cotangent of {port.name}"
    shape = tuple(getattr(given, "shape", ()))
    if shape[:1] == (elements,):
        return None
    if out is not None:
        if (output := to_operand(out, name)) is None:
            raise TypeError(f"{name} is of type {type(out).__name__}, but must be an array")
        if output.shape == (elements, *port.shape):
            return None
        if output.shape != shape or output.restriction:
            raise InvalidArgumentError(f"{name} has shape {output.shape}, but must have {shape}")
    return Total(name, shape, out)
