"""A stand-in for PyFR's graph, which can be read and changed before the real one is built."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from kiln.pyfr._memory import leaves, whole


class Transfer(NamedTuple):
    """An MPI request. The host starts it after its kernels, and awaits it at the graph's end."""

    request: Any
    after: list[Any]


def _once(kernels: Iterable[Any]) -> list[Any]:
    """CUDA refuses a node that has an edge twice."""
    return list(dict.fromkeys(kernels))


def _in_order(waiting: dict[Any, list[Any]]) -> dict[Any, list[Any]]:
    """Each after all that it waits for, and otherwise as they stand."""
    ordered: dict[Any, list[Any]] = {}
    while waiting:
        ready = next(k for k, after in waiting.items() if ordered.keys() >= set(after))
        ordered[ready] = waiting.pop(ready)
    return ordered


class Recording:
    def __init__(self) -> None:
        self.after: dict[Any, list[Any]] = {}  # What each kernel waits for, all of it earlier here.
        self.transfers: list[Transfer] = []
        self.temporaries: set[Any] = set()  # Matrices whose contents PyFR does not need afterwards.
        self._rather_after: dict[Any, list[Any]] = {}  # Priorities, which only some backends keep.

    @property
    def kernels(self) -> list[Any]:
        return list(self.after)

    def is_awaited(self, kernels: Collection[Any]) -> bool:
        """Whether another kernel waits for one of these, or they may overlap an exchange."""
        others = (after for kernel, after in self.after.items() if kernel not in kernels)
        return bool(self.transfers) or any(
            kernel in after for after in others for kernel in kernels
        )

    def replace(self, kernels: Collection[Any], stand_in: Any) -> None:
        """The stand-in waits for all that these did, and is awaited as they were.

        No path may lead from one of these to another through a kernel that stays.
        """
        stand_ins = dict.fromkeys(kernels, stand_in)

        def renamed(olds: Iterable[Any]) -> list[Any]:
            return _once(stand_ins.get(old, old) for old in olds)

        def joined(edges: dict[Any, list[Any]]) -> dict[Any, list[Any]]:
            new: dict[Any, list[Any]] = {kernel: [] for kernel in renamed(edges)}
            for old, earlier in edges.items():
                kernel = stand_ins.get(old, old)
                new[kernel] = [k for k in renamed(new[kernel] + earlier) if k is not kernel]
            return new

        self.after = _in_order(joined(self.after))
        self._rather_after = joined(self._rather_after)
        self.transfers = [Transfer(request, renamed(after)) for request, after in self.transfers]

    def remove(self, kernel: Any) -> None:
        """What waited for it waits for all that it did. No transfer may."""
        earlier = self.after.pop(kernel)
        for other, after in self.after.items():
            if kernel in after:
                self.after[other] = _once(k for k in after + earlier if k is not kernel)

    def insert(self, kernel: Any, after: Collection[Any], before: Collection[Any]) -> None:
        """Of those, only the kernels of this graph count."""
        self.add(kernel, [other for other in after if other in self.after])
        for other in self.after.keys() & before:
            self.after[other].append(kernel)
        self.after = _in_order(self.after)

    def replay(self, graph: Any) -> Any:
        added = set()
        for kernel, after in self.after.items():
            # A priority that would now lead backwards is dropped.
            rather = [k for k in self._rather_after[kernel] if k in added and k not in after]
            graph.add(kernel, after, rather)
            added.add(kernel)
        for request, after in self.transfers:
            graph.add_mpi_req(request, after)
        graph.commit()
        return graph

    # The rest is the interface of pyfr.backends.base.Graph, with its names.

    def add(self, kern: Any, deps: Sequence[Any] = (), pdeps: Sequence[Any] = ()) -> None:
        self.after[kern] = _once(deps)
        self._rather_after[kern] = _once(pdeps)

    def add_all(
        self, kerns: Iterable[Any], deps: Sequence[Any] = (), pdeps: Sequence[Any] = ()
    ) -> None:
        for kern in kerns:
            self.add(kern, deps, pdeps)

    def add_mpi_req(self, req: Any, deps: Sequence[Any] = ()) -> None:
        self.transfers.append(Transfer(req, _once(deps)))

    def add_mpi_reqs(self, reqs: Iterable[Any], deps: Sequence[Any] = ()) -> None:
        for req in reqs:
            self.add_mpi_req(req, deps)

    def group(self, kerns: Iterable[Any], subs: Sequence[Any] = ()) -> None:
        """`subs` names the arguments that PyFR's CPU backend never writes to memory."""
        for kernel, name in (argument for sub in subs for argument in sub):
            for leaf in leaves(kernel):
                if isinstance(leaf.mats, dict) and name in leaf.mats:
                    self.temporaries.add(whole(leaf.mats[name][1]))

    def commit(self) -> None:
        """`replay` commits."""


def order_of(schedule: Sequence[Recording]) -> Callable[[Any, Any], bool]:
    """Tells whether one kernel has ended when another starts, if the graphs run in turn."""
    earlier: dict[Any, set[Any]] = {}
    for graph in schedule:
        done = set(earlier)
        for kernel, after in graph.after.items():
            earlier[kernel] = done.union(after, *(earlier[other] for other in after))
    return lambda first, second: first in earlier[second]
