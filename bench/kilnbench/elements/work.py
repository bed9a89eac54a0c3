"""What a case computes on one element."""

from collections.abc import Callable
from typing import Any, NamedTuple

Shape = tuple[int, ...]
Function = Callable[..., Any]


class Work(NamedTuple):
    function: Function
    arguments: list[Shape | float]  # An array's shape for one element, or a run-time number.
    is_transposed: bool = False  # Whether the elements are the fastest axis in memory.
    reference: Function | None = None  # What NumPy runs, if only kiln can run the function.

    @property
    def shapes(self) -> list[Shape]:
        return [each for each in self.arguments if isinstance(each, tuple)]

    def with_numbers(self, arrays: list[Any]) -> list[Any]:
        """All the arguments, given the arrays among them."""
        rest = iter(arrays)
        return [next(rest) if isinstance(each, tuple) else each for each in self.arguments]
