"""Lets fused kernels gather what PyFR would first copy for them.

PyFR forms the common solution in two moves: it copies each element's values on its faces, and then
a kernel on the faces overwrites one side's with the other's. Such a mover only copies. So if the
originals stay as they are, the kernel that reads the result can take each value from its original.
The result's array must be one that this kernel overwrites, which proves that nothing else needs it.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from kiln.pyfr._bridges import Bridge
from kiln.pyfr._catalogue import Catalogue
from kiln.pyfr._faces import FaceKernel
from kiln.pyfr._functions import Port
from kiln.pyfr._kernels import FusedKernel, Rivalry
from kiln.pyfr._memory import Slot, elements_in, may_touch, overlap, whole
from kiln.pyfr._program import UntraceableError
from kiln.pyfr._recording import Recording, order_of
from kiln.pyfr._routes import Routes
from kiln.pyfr._steps import Step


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
        self, movers: Sequence[Any], schedule: Sequence[Recording], catalogue: Catalogue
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
        self._readers += [reader] * (reader not in self._readers)

    def _steps_of(self, kernel: Any) -> list[Step]:
        is_fused = isinstance(kernel, FusedKernel)
        return kernel.chain.steps if is_fused else self._catalogue.steps_of(kernel) or []

    def _copies_into(self, matrix: Any, kernels: Sequence[Any]) -> Iterator[tuple[Any, Step]]:
        """Each is its kernel's last step, and follows at most one other."""
        for kernel in kernels:
            steps = self._steps_of(kernel)
            if len(steps) == 1 + isinstance(kernel, FusedKernel) and steps[-1].name == "copy":
                touched = (other for step in steps[:-1] for other in step.touched)
                if steps[-1].written == {matrix} and not any(overlap(m, matrix) for m in touched):
                    yield kernel, steps[-1]

    def _may_write(self, kernel: Any, matrix: Any) -> bool:
        if face := self._catalogue.faces.get(kernel):
            return face.may_write(matrix)
        if steps := self._steps_of(kernel):
            return any(overlap(written, matrix) for step in steps for written in step.written)
        return may_touch(kernel, matrix)

    def _check_originals(self) -> None:
        """They must not change from when they would have been copied until they are read."""
        views = [view for face in self._writers.values() for view in face.outputs.values() if view]
        copiers = {self._steps_of(kernel)[-1].reads[0].matrix: kernel for kernel in self._copiers}
        for matrix in {*copiers, *(whole(matrix) for view in views for matrix in view._mats)}:
            takers = [*self._writers, *[copiers[matrix]] * (matrix in copiers)]
            for kernel in self._kernels:
                is_early = all(
                    self._precedes(kernel, taker) or (kernel is taker and kernel in self._copiers)
                    for taker in takers
                )
                is_late = all(self._precedes(reader, kernel) for reader in self._readers)
                if not (is_early or is_late) and self._may_write(kernel, matrix):
                    raise UntraceableError("what it copies changes before that is read")

    def propose(self, bridge: Bridge, known: dict[Any, Routes]) -> Rivalry:
        """`known` keeps routes, which are large, for the graphs of other register banks."""
        key = (*self._copies.items(), *self._writers)
        if key not in known:
            known[key] = Routes(bridge, self._copies, list(self._writers.values()))
        routes = known[key]
        names = "copy", *(self._writers[mover].template.name for mover in self._movers)
        self._relay = [routes.relay] if routes.relay else []
        self._gatherers = [
            FusedKernel(
                dataclasses.replace(reader.chain, feeds=routes.feeds, absorbed=names), bridge
            )
            for reader in self._readers
        ]
        kept = [kernel for before in self._copiers.values() for kernel in before]
        return Rivalry(
            self._gatherers,
            together=[*kept, *self._relay, *self._gatherers],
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
        for relay in self._relay:
            graph = min((homes[reader] for reader in self._readers), key=self._schedule.index)
            graph.insert(relay, after=self._writers, before=self._gatherers)


def movers_in(schedule: Sequence[Recording], catalogue: Catalogue) -> list[Any]:
    """None if halos are exchanged, since the first exchange has no other work to overlap."""
    if any(graph.transfers for graph in schedule):
        return []
    kernels = [kernel for graph in schedule for kernel in graph.kernels]
    return [k for k in kernels if k in catalogue.faces and catalogue.faces[k].only_copies]
