"""Errors that show the user's line."""

import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from kiln._errors import InvalidArgumentError

_LIBRARIES = {"kiln", "numpy", "scipy", *sys.stdlib_module_names}


def is_library(module_name: object) -> bool:
    return str(module_name).partition(".")[0] in _LIBRARIES


def located(message: str, file: str, line: int, function: str) -> InvalidArgumentError:
    text = linecache.getline(file, line).strip()
    place = f'  File "{file}", line {line}, in {function}'
    return InvalidArgumentError(f"{message}\n{place}\n    {text}".rstrip())


@contextmanager
def showing_the_users_line() -> Iterator[None]:
    """Adds the innermost line that is no library's to an error about a type, a shape or a value."""
    try:
        yield
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        frames = [
            (frame.f_code.co_filename, line, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if not is_library(frame.f_globals.get("__name__"))
        ]
        if not frames:
            raise
        # NumPy puts a vaguer error over one that it gets from converting a value.
        reason = error.__cause__ if isinstance(error.__cause__, InvalidArgumentError) else error
        raise located(str(reason).strip(), *frames[-1]) from error
