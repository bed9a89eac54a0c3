"""Lets fused kernels gather what PyFR would first copy for them.

PyFR forms the common solution in two moves: it copies each element's values on its faces, and then
a kernel on the faces overwrites one side's with the other's. Such a mover only copies. So if the
originals stay as they are, the kernel that reads the result can take each value from its original.
The result's array must be one that this kernel overwrites, which proves that nothing else needs it.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from kiln.pyfr._catalogue import Catalogue
from kiln.pyfr._faces import FaceKernel
from kiln.pyfr._functions import Port
from kiln.pyfr._kernels import FusedKernel, Rivalry
from kiln.pyfr._memory import Slot, elements_in, may_touch, overlap, whole
from kiln.pyfr._program import UntraceableError
from kiln.pyfr._recording import Recording, order_of
from kiln.pyfr._routes import Routes
from kiln.pyfr._steps import Step


def _steps_of(kernel: Any, catalogue: Catalogue) -> list[Step]:
    is_fused = isinstance(kernel, FusedKernel)
    return kernel.chain.steps if is_fused else catalogue.steps_of(kernel) or []


def _reads_and_overwrites(kernel: Any, slot: Slot) -> bool:
    if not isinstance(kernel, FusedKernel):
        return False
    regions, port = [part.region for part in kernel.parts], Port(slot.matrix, slot.rows)
    return sum(len(region.elements) for region in regions) == elements_in(slot.matrix) and all(
        [p for p in region.arguments if p.matrix is slot.matrix] == [port]
        and port in region.results
        for region in regions
    )


class Gathering:
    """What would replace movers, their copies and their readers. Only `apply` changes graphs."""

    def __init__(
        self,
        movers: Sequence[Any],
        schedule: Sequence[Recording],
        catalogue: Catalogue,
        routes_for: Callable[[tuple[tuple[Slot, Slot], ...], tuple[FaceKernel, ...]], Routes],
    ) -> None:
        self._movers = movers
        self._schedule = schedule
        self._catalogue = catalogue
        self._kernels = [kernel for graph in schedule for kernel in graph.kernels]
        self._precedes = order_of(schedule)
        self._copies: dict[Slot, Slot] = {}
        self._copiers: dict[Any, list[Any]] = {}  # With what each does before it copies.
        self._writers: dict[Any, FaceKernel] = {}
        self._readers: list[FusedKernel] = []
        views = [view for mover in movers for view in catalogue.faces[mover].outputs]
        for matrix in dict.fromkeys(whole(matrix) for view in views for matrix in view._mats):
            self._follow(matrix)
        pairs = itertools.product([*movers, *self._writers], self._readers)
        if not all(itertools.starmap(self._precedes, pairs)):
            raise UntraceableError("the work on faces does not all come before its readers")
        self._check_originals()

        routes = routes_for(tuple(self._copies.items()), tuple(self._writers.values()))
        names = "copy", *(self._writers[mover].template.name for mover in movers)
        chains = (replace(r.chain, feeds=routes.feeds, absorbed=names) for r in self._readers)
        self._gatherers = [FusedKernel(chain, routes.bridge) for chain in chains]
        self._relays = [routes.relay] if routes.relay else []

    def _follow(self, matrix: Any) -> None:
        """An array must be copied, then written on the faces, then read, and else left alone."""
        users = [kernel for kernel in self._kernels if may_touch(kernel, matrix)]
        if not (copies := list(self._copies_into(matrix, users))):
            raise UntraceableError("no copy comes before it")
        copier, copy = copies[0]
        slot = copy.writes[0]
        reader = next((kernel for kernel in users if _reads_and_overwrites(kernel, slot)), None)
        if reader is None:
            raise UntraceableError("no fused kernel reads and then overwrites its results")
        for kernel in users:
            if kernel in (copier, reader) or self._precedes(reader, kernel):
                continue
            is_between = self._precedes(copier, kernel) and self._precedes(kernel, reader)
            face = self._catalogue.faces.get(kernel)
            if not (is_between and face and not face.may_read(matrix)):
                raise UntraceableError("another kernel uses its results")
            self._writers[kernel] = face
        self._copies[slot] = copy.reads[0]
        is_fused = isinstance(copier, FusedKernel)
        self._copiers[copier] = list(copier.chain.kernels)[:-1] if is_fused else []
        if reader not in self._readers:
            self._readers.append(reader)

    def _copies_into(self, matrix: Any, kernels: Sequence[Any]) -> Iterator[tuple[Any, Step]]:
        """Each is its kernel's last step, and follows at most one other."""
        for kernel in kernels:
            steps = _steps_of(kernel, self._catalogue)
            if (
                len(steps) == (2 if isinstance(kernel, FusedKernel) else 1)
                and steps[-1].name == "copy"
            ):
                touched = (other for step in steps[:-1] for other in step.touched)
                if steps[-1].written == {matrix} and not any(overlap(m, matrix) for m in touched):
                    yield kernel, steps[-1]

    def _may_write(self, kernel: Any, matrix: Any) -> bool:
        if face := self._catalogue.faces.get(kernel):
            return face.may_write(matrix)
        if steps := _steps_of(kernel, self._catalogue):
            return any(overlap(written, matrix) for step in steps for written in step.written)
        return may_touch(kernel, matrix)

    def _check_originals(self) -> None:
        """They must not change from when they would have been copied until they are read."""
        views = [view for face in self._writers.values() for view in face.outputs.values() if view]
        copiers = {
            _steps_of(kernel, self._catalogue)[-1].reads[0].matrix: [kernel]
            for kernel in self._copiers
        }
        for matrix in {*copiers, *(whole(matrix) for view in views for matrix in view._mats)}:
            takers = [*self._writers, *copiers.get(matrix, [])]
            for kernel in self._kernels:
                is_early = all(
                    self._precedes(kernel, taker) or (kernel is taker and kernel in self._copiers)
                    for taker in takers
                )
                is_late = all(self._precedes(reader, kernel) for reader in self._readers)
                if not (is_early or is_late) and self._may_write(kernel, matrix):
                    raise UntraceableError("what it copies changes before that is read")

    def rivalry(self) -> Rivalry:
        kept = [kernel for before in self._copiers.values() for kernel in before]
        return Rivalry(
            self._gatherers,
            together=[*kept, *self._relays, *self._gatherers],
            apart=[*self._copiers, *self._movers, *self._readers],
        )

    def apply(self) -> None:
        homes = {kernel: graph for graph in self._schedule for kernel in graph.kernels}
        for copier, before in self._copiers.items():
            if before:
                homes[copier].replace([copier], *before)
            else:
                homes[copier].remove(copier)
        for mover in self._movers:
            homes[mover].remove(mover)
        for reader, gatherer in zip(self._readers, self._gatherers, strict=True):
            homes[reader].replace([reader], gatherer)
        for relay in self._relays:
            graph = min((homes[reader] for reader in self._readers), key=self._schedule.index)
            graph.insert(relay, after=self._writers, before=self._gatherers)


def movers_in(schedule: Sequence[Recording], catalogue: Catalogue) -> list[Any]:
    """The kernels that only copy, into an array that is also copied to whole.

    There are none if halos are exchanged, since the first exchange has no other work to overlap.
    """
    if any(graph.transfers for graph in schedule):
        return []
    kernels = [kernel for graph in schedule for kernel in graph.kernels]
    steps = [step for kernel in kernels for step in _steps_of(kernel, catalogue)]
    copied = [matrix for step in steps if step.name == "copy" for matrix in step.written]
    faces = {kernel: catalogue.faces[kernel] for kernel in kernels if kernel in catalogue.faces}
    return [k for k, face in faces.items() if any(map(face.may_write, copied)) and face.only_copies]
