"""What the operations have in common."""

import copy
from collections.abc import Callable, Hashable
from typing import Any, Generic, Literal, Self, TypeVar

from kiln import _core
from kiln._array import Shape
from kiln._calls import Launches
from kiln._checks import check_device, check_pickle, check_sizes, check_text
from kiln._core import Device
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray

Tune = Literal["model", "stored", "cached", "fresh"]
ArrayT = TypeVar("ArrayT")
PlanT = TypeVar("PlanT")

_PICKLE_VERSION = 1


class Operation(Generic[PlanT]):
    """Plans when it first meets a device, type, alignment and power of two of a size."""

    _plans: dict[Hashable, PlanT]
    _launches: Launches

    def __init__(self, device: Device | str, tune: Tune, variant: str) -> None:
        check_device(device)
        check_text(tune, "tune")
        check_text(variant, "variant")
        _core.PlanOptions(tune, variant)  # For its checks.
        self._device = device
        self._tune = tune
        self._variant = variant
        vars(self).update(self._new_caches())

    def _new_caches(self) -> dict[str, Any]:
        """The attributes that are of this process alone."""
        return {"_plans": {}, "_launches": Launches()}

    def _description(self) -> dict[str, Any]:
        caches = self._new_caches()
        return {name: value for name, value in vars(self).items() if name not in caches}

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        description = self._description()
        if isinstance(self._device, Device):
            description["_device"] = f"{self._device.info.backend}:{self._device.info.index}"
        return _PICKLE_VERSION, description

    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None:
        version, description = state
        check_pickle(version, _PICKLE_VERSION, "operation")
        vars(self).update(description, **self._new_caches())

    def __copy__(self) -> Self:
        """A copy keeps the device itself, which may be adopted, and shares the plans for it."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        memo[id(self._device)] = self._device
        vars(twin).update(copy.deepcopy(self._description(), memo))
        return twin

    def _options(self, alignment: int = 128) -> _core.PlanOptions:
        check_sizes(alignment=alignment)
        return _core.PlanOptions(self._tune, self._variant, alignment)

    def _plan_once(self, key: Hashable, plan: Callable[[], PlanT]) -> PlanT:
        known = self._plans.get(key)
        return self._plans.setdefault(key, plan()) if known is None else known


def size_class(size: int) -> int:
    return (size - 1).bit_length()


def check_shape(array: AnyArray, name: str, expected: Shape) -> None:
    if tuple(array.shape) != expected:
        raise InvalidArgumentError(
            f"{name} has shape {tuple(array.shape)}, but must have shape {expected}"
        )
