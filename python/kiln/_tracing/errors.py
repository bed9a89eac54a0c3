"""Errors that show the user's line."""

import linecache
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

from kiln._errors import InvalidArgumentError

_LIBRARIES = {"kiln", "numpy", "scipy", *sys.stdlib_module_names}

# What core calls each operation that is constant between its jumps.
_COMPARISONS = "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"
_STEPS = dict.fromkeys(_COMPARISONS, "a comparison") | {
    name: name
    for name in ("floor", "ceil", "trunc", "rint", "sign", "signbit", "copysign", "where")
}

Line = tuple[str, int, str]  # A file, a line's number in it, and the function that it is in.


def is_library(module_name: object) -> bool:
    return str(module_name).partition(".")[0] in _LIBRARIES


def located(message: str, *lines: Line) -> InvalidArgumentError:
    for file, number, function in lines:
        text = linecache.getline(file, number).strip()
        message += f'\n  File "{file}", line {number}, in {function}\n    {text}'.rstrip()
    return InvalidArgumentError(message)


def _users_lines(frames: Iterable[tuple[FrameType, int]]) -> Iterator[Line]:
    for frame, number in frames:
        if not is_library(frame.f_globals.get("__name__")):
            yield frame.f_code.co_filename, number, frame.f_code.co_name


def note_if_step(name: str, steps: list[tuple[str, Line]]) -> None:
    if name in _STEPS and (line := next(_users_lines(traceback.walk_stack(None)), None)):
        steps.append((_STEPS[name], line))


@contextmanager
def showing_steps(steps: Iterable[tuple[str, Line]]) -> Iterator[None]:
    """Adds to an error about a step that has no derivative the lines that have such a step."""
    try:
        yield
    except InvalidArgumentError as error:
        lines = dict.fromkeys(line for step, line in steps if f"through {step}," in str(error))
        raise located(str(error), *lines) from None


@contextmanager
def showing_the_users_line() -> Iterator[None]:
    """Adds the innermost line that is no library's to an error about a type, a shape or a value."""
    try:
        yield
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        frames = list(_users_lines(traceback.walk_tb(error.__traceback__)))
        if not frames:
            raise
        # NumPy puts a vaguer error over one that it gets from converting a value.
        reason = error.__cause__ if isinstance(error.__cause__, InvalidArgumentError) else error
        raise located(str(reason).strip(), frames[-1]) from error
