"""Checks of arguments' Python types, which name the argument as its caller knows it."""

import operator
import sys
from typing import Any

from kiln._core import Device
from kiln._errors import InvalidArgumentError


def check_text(value: object, name: str) -> None:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {value!r}, but must be a string")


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
