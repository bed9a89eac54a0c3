"""What the operations have in common."""

from collections.abc import Callable, Hashable
from typing import Generic, Literal, TypeVar

from kiln import _core
from kiln._calls import Launches
from kiln._checks import check_device, check_sizes, check_text
from kiln._core import Device
from kiln._errors import InvalidArgumentError
from kiln._libraries import Array, Shape

Tune = Literal["model", "stored", "cached", "fresh"]
ArrayT = TypeVar("ArrayT")
PlanT = TypeVar("PlanT")


class Operation(Generic[PlanT]):
    """Plans when it first meets a device, type, alignment and power of two of a size."""

    def __init__(self, device: Device | str, tune: Tune, variant: str) -> None:
        check_device(device)
        check_text(tune, "tune")
        check_text(variant, "variant")
        _core.PlanOptions(tune, variant)  # For its checks.
        self._device = device
        self._tune = tune
        self._variant = variant
        self._plans: dict[Hashable, PlanT] = {}
        self._launches = Launches()

    def _options(self, alignment: int = 128) -> _core.PlanOptions:
        check_sizes(alignment=alignment)
        return _core.PlanOptions(self._tune, self._variant, alignment)

    def _plan_once(self, key: Hashable, plan: Callable[[], PlanT]) -> PlanT:
        known = self._plans.get(key)
        return self._plans.setdefault(key, plan()) if known is None else known


def size_class(size: int) -> int:
    return (size - 1).bit_length()


def check_axes(array: Array, name: str, *allowed: int) -> Shape:
    """Returns the shape."""
    shape = tuple(array.shape)
    if len(shape) not in allowed:
        raise InvalidArgumentError(
            f"{name} has shape {shape}, but must have {' or '.join(map(str, allowed))} axes"
        )
    return shape


def check_shape(array: Array, name: str, expected: Shape) -> None:
    if tuple(array.shape) != expected:
        raise InvalidArgumentError(
            f"{name} has shape {tuple(array.shape)}, but must have shape {expected}"
        )
