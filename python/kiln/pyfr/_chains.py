"""Finds the runs of element-local kernels in a graph that can become one kernel.

Two such kernels belong together if one writes memory that the other touches. To join them keeps
every order that the graph asks for, unless some other kernel has to run between them.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kiln.pyfr._memory import may_touch, overlap
from kiln.pyfr._recording import Recording
from kiln.pyfr._steps import Step

Pool = Mapping[Any, list[Step]]  # Element-local kernels, and the steps of each.


@dataclass(frozen=True, eq=False)
class Chain:
    kernels: Pool  # In an order in which they may run.
    temporaries: set[Any]  # The matrices whose new contents nothing else reads.
    feeds: Mapping[Any, Sequence[Any]] = field(default_factory=dict)  # Read in a matrix's place.
    absorbed: tuple[str, ...] = ()  # The kernels whose work those do.

    def __str__(self) -> str:
        names = itertools.groupby([*self.absorbed, *(step.name for step in self.steps)])
        return f"[{', '.join(name for name, _ in names)}]"

    @property
    def steps(self) -> list[Step]:
        return [step for steps in self.kernels.values() for step in steps]

    @property
    def halves(self) -> list[Pool]:
        items = list(self.kernels.items())
        return [dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])]

    @property
    def written(self) -> set[Any]:
        return {matrix for step in self.steps for matrix in step.written}


def conflict(first: Iterable[Step], second: Iterable[Step]) -> bool:
    return any(
        overlap(written, touched)
        for steps in itertools.product(first, second)
        for writer, other in (steps, steps[::-1])
        for written, touched in itertools.product(writer.written, other.touched)
    )


class _Groups:
    """A graph in which some kernels have been joined. It stays free of cycles."""

    def __init__(self, graph: Recording) -> None:
        self._after = graph.after
        self.of = {kernel: frozenset([kernel]) for kernel in graph.kernels}

    def join(self, first: Any, second: Any) -> None:
        x, y = self.of[first], self.of[second]
        if (
            x != y
            and not self._waits_through_another(x, y)
            and not self._waits_through_another(y, x)
        ):
            self.of.update(dict.fromkeys(x | y, x | y))

    def _awaited_by(self, group: frozenset[Any]) -> set[frozenset[Any]]:
        return {self.of[earlier] for kernel in group for earlier in self._after[kernel]} - {group}

    def _waits_through_another(self, late: frozenset[Any], early: frozenset[Any]) -> bool:
        reached = frontier = self._awaited_by(late) - {early}
        while frontier:
            frontier = set().union(*map(self._awaited_by, frontier)) - reached
            reached = reached | frontier
        return early in reached


def find_chains(
    graph: Recording,
    pools: Sequence[Pool],
    schedule: Sequence[Recording],
    report: Callable[[str], None],
) -> list[Chain]:
    """Kernels join only within a pool. `schedule` is the graphs that run together.

    A matrix is a temporary if PyFR declares it one, which rules out its plugins and writers, and
    if no other kernel of the schedule may touch it.
    """
    steps = {kernel: found for pool in pools for kernel, found in pool.items()}
    local = [kernel for kernel in graph.kernels if kernel in steps]
    pairs = [
        (early, late)
        for place, late in enumerate(local)
        for early in reversed(local[:place])
        if any(early in pool and late in pool for pool in pools)
        and conflict(steps[early], steps[late])
    ]
    groups = _Groups(graph)
    for _ in range(2):  # What lay between two kernels may since have joined one of them.
        for pair in pairs:
            groups.join(*pair)
    for early, late in pairs:
        if groups.of[early] != groups.of[late]:
            names = f"{steps[early][0].name} with {steps[late][0].name}"
            report(f"did not fuse {names}: another kernel has to run between them")

    chains = []
    for group in dict.fromkeys(groups.of[kernel] for kernel in local):
        if len(group) > 1:
            others = [k for each in schedule for k in each.kernels if k not in group]
            chain = Chain({kernel: steps[kernel] for kernel in local if kernel in group}, set())
            for matrix in chain.written & graph.temporaries:
                if not any(may_touch(other, matrix) for other in others):
                    chain.temporaries.add(matrix)
            chains.append(chain)
    return chains
