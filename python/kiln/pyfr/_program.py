"""Straight-line programs, in which kiln keeps what one of PyFR's kernels does to an element."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


class UntraceableError(Exception):
    """Says why a kernel, or a chain of them, has to stay PyFR's own."""


@dataclass(frozen=True, eq=False)
class Value:
    """A "load" of a cell, a "number", a "product" by a matrix, or a NumPy ufunc by its name."""

    operation: str
    operands: tuple["Value", ...] = ()
    detail: Any = None  # The cell, the number or the matrix.


def load(cell: Hashable) -> Value:
    return Value("load", detail=cell)


def number(value: float) -> Value:
    return Value("number", detail=float(value))


def apply(operation: str, *operands: Value) -> Value:
    return Value(operation, operands)


class Program:
    """Gives new values to some cells. All its loads come before all its stores."""

    def __init__(self, stores: Mapping[Any, Value]) -> None:
        self.stores = stores
        self._values: dict[Value, None] = {}  # Those that are needed, each after its operands.
        pending = list(stores.values())[::-1]
        while pending:
            if missing := [x for x in pending[-1].operands if x not in self._values]:
                pending += missing[::-1]
            else:
                self._values[pending.pop()] = None
        self.loads = list(dict.fromkeys(x.detail for x in self._values if x.operation == "load"))

    def run(self, compute: Callable[[Value, list[T]], T]) -> dict[Any, T]:
        """What is stored, if `compute` gives each value from its operands."""
        known: dict[Value, T] = {}
        for value in self._values:
            known[value] = compute(value, [known[operand] for operand in value.operands])
        return {cell: known[value] for cell, value in self.stores.items()}
