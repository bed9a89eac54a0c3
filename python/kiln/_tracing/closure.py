"""Notices when a name that a function closes over is given a new value."""

import dis
import functools
import operator
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kiln._tracing.errors import is_library

_ABSENT = object()
_PLAIN = {bool, int, float, str, np.float64, np.int64, np.ndarray}  # They lead to no other names.


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _contents(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


def _is_same(old: object, new: object) -> bool:
    """A number that is computed afresh is no new value. Its text tells 0.0 from -0.0."""
    return old is new or (
        type(old) is type(new) and isinstance(old, int | float) and repr(old) == repr(new)
    )


class Closure:
    """What a function's outside names stand for now.

    Those are its cells, globals and defaults, the items of lists and dictionaries among them, the
    attributes that its code names, and the same for the user's functions that it can reach. Arrays
    are compared by identity, so a write into one is no change. Take it after each trace, since a
    function may itself assign to such names.
    """

    def __init__(self, f: Callable[..., Any]) -> None:
        self._names: list[tuple[Callable[[], object], object]] = []
        self._collections: list[tuple[Any, list[object]]] = []
        self._found: list[object] = [f]
        self._attributes = {"__call__", "__matmul__", "__rmatmul__", "__getitem__", "__wrapped__"}

        owners: dict[int, tuple[object, set[str]]] = {}
        while self._found:
            while self._found:
                value = self._found.pop()
                if type(value) not in _PLAIN and id(value) not in owners:
                    owners[id(value)] = value, set()
                    self._open(value)
            # Any function's code may name an attribute of any object, which it may be passed.
            for owner, watched in owners.values():
                if self._has_users_attributes(owner):
                    for name in self._attributes - watched:
                        self._watch_attribute(owner, name)
                    watched |= self._attributes

    def has_changed(self) -> bool:
        for read, old in self._names:
            if (new := read()) is not old and not _is_same(old, new):
                return True
        for items, olds in self._collections:
            if len(items) != len(olds) or not (
                all(map(operator.is_, olds, items)) or all(map(_is_same, olds, items))
            ):
                return True
        return False

    def _watch(self, read: Callable[..., object], *arguments: object) -> None:
        value = read(*arguments)
        self._names.append((functools.partial(read, *arguments), value))
        self._found.append(value)

    def _open(self, value: object) -> None:
        if isinstance(value, types.FunctionType):
            if not is_library(value.__globals__.get("__name__")):
                self._open_function(value)
        elif isinstance(value, types.MethodType):
            self._found += value.__func__, value.__self__
        elif isinstance(value, functools.partial):
            self._found += value.func, value.args, value.keywords
        elif type(value).__module__.partition(".")[0] == "kiln" and hasattr(value, "__wrapped__"):
            self._found.append(value.__wrapped__)  # Another element function, or its derivative.
        elif isinstance(value, property):
            self._found.append(value.fget)
        elif isinstance(value, tuple):
            self._found += value
        elif isinstance(value, list | dict):
            for items in (value.keys(), value.values()) if isinstance(value, dict) else (value,):
                self._collections.append((items, list(items)))
                self._found += items
        if isinstance(value, staticmethod | classmethod):
            self._found.append(value.__func__)
        elif self._has_users_attributes(value) and not isinstance(value, types.ModuleType):
            self._found += (value if isinstance(value, type) else type(value)).__mro__

    def _open_function(self, f: types.FunctionType) -> None:
        for name in "__code__", "__defaults__", "__kwdefaults__":
            self._watch(getattr, f, name)
        for cell in f.__closure__ or ():
            self._watch(_contents, cell)
        names = {
            (step.opname, step.argval)
            for step in _instructions(f.__code__)
            if step.opcode in dis.hasname
        }
        for operation, name in names:
            if operation in ("LOAD_GLOBAL", "LOAD_NAME"):
                self._watch(f.__globals__.get, name, _ABSENT)
            elif operation.startswith("LOAD"):
                self._attributes.add(name)

    @staticmethod
    def _has_users_attributes(value: object) -> bool:
        if isinstance(value, types.ModuleType):
            return not is_library(value.__name__)
        if isinstance(value, type):
            return not is_library(value.__module__)
        return (
            not is_library(type(value).__module__)
            or isinstance(value, types.SimpleNamespace | types.FunctionType)
            or type(value).__name__ == "Namespace"
        )

    def _watch_attribute(self, owner: object, name: str) -> None:
        """Runs none of the user's code, such as a property's."""
        inherited = getattr(type(owner), name, None)
        if isinstance(inherited, types.MemberDescriptorType):
            self._watch(getattr, owner, name, _ABSENT)
        elif hasattr(owner, "__dict__") and (name in vars(owner) or inherited is not None):
            self._watch(vars(owner).get, name, _ABSENT)
