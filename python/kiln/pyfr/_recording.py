"""A stand-in for PyFR's graph, which can be read and changed before the real one is built."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class Node:
    kernel: Any
    after: list["Node"]
    rather_after: list["Node"]  # PyFR's priorities, which only some backends keep to.

    def follows(self, other: "Node") -> bool:
        """Whether this waits, directly or not, for a node of its own graph."""
        return any(node is other or node.follows(other) for node in self.after)


@dataclass(eq=False)
class Transfer:
    """An MPI request. The host starts it after its nodes, and awaits it at the end of the graph."""

    request: Any
    after: list[Node]


class Recording:
    def __init__(self) -> None:
        self._steps: list[Node | Transfer] = []
        self._nodes: dict[Any, Node] = {}

    @property
    def nodes(self) -> list[Node]:
        return list(self._nodes.values())

    @property
    def has_transfers(self) -> bool:
        return any(isinstance(step, Transfer) for step in self._steps)

    def replay(self, graph: Any) -> Any:
        for step in self._steps:
            after = [node.kernel for node in step.after]
            if isinstance(step, Transfer):
                graph.add_mpi_req(step.request, after)
            else:
                graph.add(step.kernel, after, [node.kernel for node in step.rather_after])
        graph.commit()
        return graph

    # The rest is the interface of pyfr.backends.base.Graph, with its names.

    def add(self, kern: Any, deps: Sequence[Any] = (), pdeps: Sequence[Any] = ()) -> None:
        node = Node(kern, [self._nodes[k] for k in deps], [self._nodes[k] for k in pdeps])
        self._nodes[kern] = node
        self._steps.append(node)

    def add_all(
        self, kerns: Iterable[Any], deps: Sequence[Any] = (), pdeps: Sequence[Any] = ()
    ) -> None:
        for kern in kerns:
            self.add(kern, deps, pdeps)

    def add_mpi_req(self, req: Any, deps: Sequence[Any] = ()) -> None:
        self._steps.append(Transfer(req, [self._nodes[k] for k in deps]))

    def add_mpi_reqs(self, reqs: Iterable[Any], deps: Sequence[Any] = ()) -> None:
        for req in reqs:
            self.add_mpi_req(req, deps)

    def group(self, kerns: Iterable[Any], subs: Sequence[Any] = ()) -> None:
        """Groups mean nothing to the CUDA and OpenCL backends."""

    def commit(self) -> None:
        """`replay` commits."""
