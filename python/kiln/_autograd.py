"""PyTorch's autograd, through kiln's own derivatives."""

import sys
from collections.abc import Iterable
from typing import Any

from kiln._restriction import Restricted


def _array_of(value: Any) -> Any:
    return value.vector if isinstance(value, Restricted) else value


def _like(value: Any, array: Any) -> Any:
    return value.restriction(array) if isinstance(value, Restricted) else array


def is_tracked(values: Iterable[Any]) -> bool:
    """Whether autograd follows any of them, in either direction."""
    torch = sys.modules.get("torch")
    return torch is not None and any(
        isinstance(x, torch.Tensor)
        and (x.requires_grad or torch.autograd.forward_ad.unpack_dual(x).tangent is not None)
        for x in map(_array_of, values)
    )


def detached(value: Any) -> Any:
    return _like(value, _array_of(value).detach()) if is_tracked([value]) else value
