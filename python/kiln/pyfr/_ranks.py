"""Lets one rank decide for all."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def decide_together(comm: Any, sizes: Mapping[K, int], decide: Callable[[K], V]) -> dict[K, V]:
    """Every rank of `comm` calls this. The one with the largest size for a key decides it."""
    everyones = comm.allgather(dict(sizes))

    def decider(key: K) -> int:
        return max(range(comm.size), key=lambda rank: everyones[rank].get(key, -1))

    mine = {key: decide(key) for key in sizes if decider(key) == comm.rank}
    decisions = {key: value for part in comm.allgather(mine) for key, value in part.items()}
    return {key: decisions[key] for key in sizes}
