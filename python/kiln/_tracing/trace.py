"""Calls a function on traced arguments, and stores what it returns."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kiln._array import Shape
from kiln._core import MOST_POINTS, Field, Function, Port
from kiln._errors import InvalidArgumentError
from kiln._tracing.array import Traced, as_value, recorder_of, traced
from kiln._tracing.errors import Line, located, showing_the_users_line
from kiln._tracing.layout import MOST_COMPONENTS
from kiln._tracing.recorder import SOURCE_SHIFT, Ids, Recorder, group_places

# An argument is an array of some shape for one element, or a number for all elements.
Form = Shape | Literal["scalar"]
SCALAR: Final = "scalar"


class Trace(NamedTuple):
    function: Function
    results: list[Port]
    returns_tuple: bool
    steps: Sequence[tuple[str, Line]] = ()  # Those that have no derivative, for messages.


def argument_names(f: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(f).parameters.values())
    except ValueError:  # Some of NumPy's own functions have no signature.
        parameters = []
    names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return (names + [f"argument {k + 1}" for k in range(len(names), count)])[:count]


def _stores(recorder: Recorder, result: Ids) -> Iterator[tuple[Field, NDArray[np.intp]]]:
    """Fields and the entries that they fill. One that is there whole is stored as it lies."""
    ids = result.ravel()
    row_length = result.shape[-1] if result.ndim else 1
    if ids.size > MOST_COMPONENTS * row_length or not 1 < row_length <= MOST_POINTS:
        row_length = MOST_POINTS
    for places in group_places(ids >> SOURCE_SHIFT):
        field = recorder.field_of(ids[places[0]])
        copies, rest = divmod(len(places), field.points) if field and field.points > 1 else (0, 1)
        if field and not rest and copies <= MOST_COMPONENTS:
            table = places[np.argsort(ids[places], kind="stable")].reshape(-1, copies).T
            if (np.diff(ids[table]) == 1).all():
                yield from ((field, entries) for entries in table)
                continue
        for row in group_places(places // row_length):
            yield recorder.operand(ids[places[row]]), places[row]


def _store(recorder: Recorder, name: str, value: object) -> None:
    if value is None or isinstance(value, list | tuple | dict):
        raise InvalidArgumentError(
            f"the function returns {'None' if value is None else f'a {type(value).__name__}'} for "
            f"{name}, but must return an array or a tuple of arrays; join parts with np.stack"
        )
    result = traced(recorder, value)
    recorder_of([result, Traced(recorder, np.int64(0))])
    number = recorder.tracer.declare_result(name, result.shape)
    for field, entries in _stores(recorder, np.asarray(result.ids)):
        recorder.tracer.store(number, field, entries.astype(np.int32))


def trace(
    f: Callable[..., Any], names: Sequence[str], forms: Sequence[Form], positional: int
) -> Trace:
    """The first arguments are passed by position, and the others by their names.

    The function may change its arguments in place, but that is not among its results.
    """
    recorder = Recorder(getattr(f, "__name__", type(f).__name__))
    values = []
    for number, (name, shape) in enumerate(zip(names, forms, strict=True)):
        if shape == SCALAR:
            values.append(
                Traced(recorder, np.int64(recorder.computed(recorder.tracer.scalar(name))))
            )
        else:
            ids = recorder.argument(number, name, shape)
            values.append(Traced(recorder, ids if shape else ids[()]))

    try:
        with showing_the_users_line():
            keywords = zip(names[positional:], values[positional:], strict=True)
            returned = f(*values[:positional], **dict(keywords))
        try:
            if isinstance(returned, tuple):
                for number, value in enumerate(returned):
                    _store(recorder, f"out[{number}]", value)
            else:
                _store(recorder, "out", returned)
            function = recorder.tracer.finish()
            return Trace(function, function.results, isinstance(returned, tuple), recorder.steps)
        except InvalidArgumentError as error:
            if code := getattr(inspect.unwrap(f), "__code__", None):
                raise located(
                    str(error), (code.co_filename, code.co_firstlineno, code.co_name)
                ) from None
            raise
    finally:
        recorder.is_open = False


def shape_of(value: Any) -> Shape:
    """Of a traced array or a constant."""
    return tuple(as_value(value).shape)


def replay(function: Function, values: Sequence[Any]) -> tuple[Traced, ...]:
    """The results of a finished function, as part of the trace that its arguments are in."""
    recorder = recorder_of(values)
    arguments = [np.ravel(traced(recorder, value).ids) for value in values]
    results = [np.empty(port.shape, np.int64) for port in function.results]

    def read(argument: int, entries: list[int]) -> Field:
        return recorder.operand(arguments[argument][entries])

    def write(result: int, field: Field, entries: list[int]) -> None:
        results[result].flat[entries] = recorder.computed(field) + np.arange(field.points)

    recorder.tracer.replay(function, read, write)
    return tuple(Traced(recorder, ids[()]) for ids in results)
