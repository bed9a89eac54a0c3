"""What kiln and its peers each offer to be timed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol


class Skipped(Exception):
    """A peer is not there."""


class Way(NamedTuple):
    name: str
    launch: Callable[[], object]
    results: Callable[[], list[Any]]  # Those of the last launch, as the machine's arrays.
    # Waits for work that is not on the machine's stream, which the host's clock then times.
    wait: Callable[[], object] | None = None
    notes: Mapping[str, Any] = {}
    rotation: Sequence[Any] = ()  # kiln's launches, which are then timed in a graph.


class Contender(Protocol):
    """Making one compiles it, while others are being made. The rest has the device to itself."""

    version: str

    def ways(self) -> Iterable[Way]:
        """The fastest counts."""

    def close(self) -> None: ...
