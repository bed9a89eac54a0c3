"""Checks of arguments' Python types, which name the argument as its caller knows it."""

import operator
import sys
from typing import Any, SupportsFloat

import numpy as np

from kiln._core import Device
from kiln._errors import InvalidArgumentError


def check_text(value: object, name: str) -> None:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {value!r}, but must be a string")


def to_real(value: object, name: str) -> float:
    """`float` alone would also parse text, and drop the imaginary part of NumPy's numbers."""
    if not isinstance(value, SupportsFloat) or isinstance(value, str | np.complexfloating):
        raise TypeError(f"{name} is {value!r}, but must be a real number")
    return float(value)


def to_optional_real(value: object, name: str) -> float | None:
    return None if value is None else to_real(value, name)


def to_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} is {value!r}, but must be True or False")
    return bool(value)


def as_tuple(values: Any) -> tuple[Any, ...]:
    """Of one value, or of several in a tuple or a list."""
    return tuple(values) if isinstance(values, tuple | list) else (values,)


def check_sizes(**sizes: Any) -> None:
    for name, value in sizes.items():
        try:
            size = operator.index(value)
        except TypeError:
            raise TypeError(f"{name} is {value!r}, but must be an integer") from None
        if not 0 <= size < 2**63:
            limit = "negative" if size < 0 else "2**63 or more"
            raise InvalidArgumentError(f"{name} is {size}, but cannot be {limit}")


def check_device(device: object) -> None:
    if not isinstance(device, Device | str):
        raise TypeError(f"device is {device!r}, but must be a kiln.Device or a backend's name")


def check_unmasked(array: object, name: str) -> None:
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError(f"{name} is a masked array, but kiln has no masks: use its .filled(value)")


def check_pickle(version: int, known: int, what: str) -> None:
    if version != known:
        raise InvalidArgumentError(
            f"the {what} was pickled in format {version}, but this kiln reads format {known}: "
            "upgrade kiln"
        )
