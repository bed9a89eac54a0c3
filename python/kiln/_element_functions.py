"""An element function's traces: one for each set of shapes, for as long as its constants stay."""

import importlib
import inspect
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kiln import _core
from kiln._errors import InvalidArgumentError
from kiln._tracing import SCALAR, Closure, Form, Trace, argument_names, trace

Forms = tuple[Form, ...]


def _text_of(names: Sequence[str], forms: Forms) -> str:
    return ", ".join(
        f"{name} {'a number' if form == SCALAR else f'of shape {form}'}"
        for name, form in zip(names, forms, strict=True)
    )


class SavedFunction:
    """Traces with no Python function behind them."""

    def __init__(self, functions: Sequence[_core.Function | str]) -> None:
        self._traces: dict[Forms, Trace] = {}
        for given in functions:
            function = _core.load_function(given) if isinstance(given, str) else given
            forms: Forms = tuple(
                SCALAR if port.is_scalar else port.shape for port in function.arguments
            )
            results = function.results
            self._traces[forms] = Trace(
                function, results, len(results) > 1 or results[0].name.endswith("out[0]")
            )
        self.name = function.name
        self._names = [port.name for port in function.arguments]

    def __reduce__(self) -> tuple[Any, ...]:
        return SavedFunction, ([found.function.save() for found in self._traces.values()],)

    def arrange(
        self, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> tuple[Sequence[str], Sequence[Any], int]:
        rest = self._names[len(args) :]
        if len(args) > len(self._names) or sorted(kwargs) != sorted(rest):
            raise TypeError(f"{self.name} takes the arguments {', '.join(self._names)}")
        return self._names, (*args, *(kwargs[name] for name in rest)), len(self._names)

    def forget_if_changed(self) -> bool:
        return False

    def trace(self, names: Sequence[str], forms: Forms, positional: int) -> Trace:
        if forms not in self._traces:
            saved = ", or ".join(_text_of(names, known) for known in self._traces)
            raise InvalidArgumentError(
                f"{self.name} was saved for one element's {saved}, but is given "
                f"{_text_of(names, forms)}"
            )
        return self._traces[forms]

    def trace_within(self, names: Sequence[str], shapes: Forms, positional: int) -> Trace:
        """Inside another function, any single value can be given for a number."""
        for forms, known in self._traces.items():
            if tuple(() if form == SCALAR else form for form in forms) == shapes:
                return known
        return self.trace(names, shapes, positional)


class PythonFunction:
    def __init__(self, f: Callable[..., Any]) -> None:
        self.f = f
        self.name: str = getattr(f, "__name__", type(f).__name__)
        self._names: dict[int, list[str]] = {}
        self._signature: inspect.Signature | None = None
        self._traces: dict[object, Trace] = {}
        self._closure: Closure | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Python pickles a function by its name. One that has none goes as its traces."""
        place = getattr(self.f, "__module__", ""), getattr(self.f, "__qualname__", "")
        try:
            if _decorated(*place).f is self.f:
                return _decorated, place
        except (AttributeError, ImportError, ValueError):
            pass
        if self._traces and not (self._closure and self._closure.has_changed()):
            try:
                pickle.dumps(self.f)
            except (AttributeError, TypeError, pickle.PicklingError):
                return SavedFunction, ([found.function.save() for found in self._traces.values()],)
        return PythonFunction, (self.f,)

    def arrange(
        self, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> tuple[Sequence[str], Sequence[Any], int]:
        """The names and values in the function's own order, and how many of them are positional."""
        if kwargs:
            self._signature = self._signature or inspect.signature(self.f)
            bound = self._signature.bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        if (names := self._names.get(len(args))) is None:
            names = self._names[len(args)] = argument_names(self.f, len(args))
        return (*names, *kwargs), (*args, *kwargs.values()), len(args)

    def forget_if_changed(self) -> bool:
        """Returns whether a name that the function closes over had a new value."""
        closure = self._closure
        if closure is None or not closure.has_changed():
            return False
        self._traces, self._closure = {}, None
        return True

    def trace(self, names: Sequence[str], forms: Forms, positional: int) -> Trace:
        key = names[positional:], forms
        if (known := self._traces.get(key)) is None:
            known = self._traces.setdefault(key, trace(self.f, names, forms, positional))
            self._closure = Closure(self.f)
        return known

    trace_within = trace


def _decorated(module: str, qualified_name: str) -> PythonFunction:
    """The function whose name a decorator has given to its operation. Pickles name this."""
    found: Any = importlib.import_module(module)
    for name in qualified_name.split("."):
        found = getattr(found, name)
    return PythonFunction(found.__wrapped__)
