"""Turns `C = A1*B1`, and a later `C += A2*B2`, into one pass at the place of the second.

That delays the first product. The result is the same if each other kernel that may touch C, or may
write B1, is ordered before the first or after the second. This is proved for each sequence of
graphs anew: PyFR uses one kernel in many graphs, beside different ones in each.
"""

from collections.abc import Sequence

from kiln.pyfr._footprint import may_touch, may_write
from kiln.pyfr._kernels import ProductKernel
from kiln.pyfr._recording import Node, Recording


class Schedule:
    """Graphs that run one after another, with nothing between them."""

    def __init__(self, graphs: Sequence[Recording]) -> None:
        self._graphs = graphs
        self._stage = {node: stage for stage, graph in enumerate(graphs) for node in graph.nodes}
        self.nodes = list(self._stage)

    def precedes(self, first: Node, second: Node) -> bool:
        return self._stage[first] < self._stage[second] or second.follows(first)

    def awaits_mpi_between(self, first: Node, second: Node) -> bool:
        ended = self._graphs[self._stage[first] : self._stage[second]]
        return any(graph.has_transfers for graph in ended)

    def beside(self, first: Node, second: Node) -> list[Node]:
        """The other nodes that can run between the start of `first` and the end of `second`."""
        return [
            node
            for node in self.nodes
            if node not in (first, second)
            and not (self.precedes(node, first) or self.precedes(second, node))
        ]


def obstacle(schedule: Schedule, first: Node, second: Node) -> str | None:
    """Why `first` must stay where it is, if it must."""
    early, late = first.kernel, second.kernel
    if early.alpha != late.alpha:
        return "their alphas differ"
    if schedule.awaits_mpi_between(first, second):
        return "the first overlaps an MPI exchange"
    if any("xchg" in matrix.tags for matrix in early.mats):
        return "MPI may touch an operand of the first"
    for node in schedule.beside(first, second):
        if may_touch(node.kernel, early.out):
            return "another kernel may use the result of the first"
        if any(may_write(node.kernel, product.b) for product in early.products):
            return "another kernel may change the input of the first"
    return None


def is_single_product(node: Node) -> bool:
    return isinstance(node.kernel, ProductKernel) and len(node.kernel.products) == 1


def fuse(graphs: Sequence[Recording]) -> list[tuple[ProductKernel, str]]:
    """Fuses each pair that it can. Returns the sums that it left apart, each with the reason."""
    schedule = Schedule(graphs)
    left_apart = []
    for second in schedule.nodes:
        if not is_single_product(second) or second.kernel.beta != 1:
            continue
        earlier = [
            node
            for node in schedule.nodes
            if is_single_product(node)
            and node.kernel.out is second.kernel.out
            and schedule.precedes(node, second)
        ]
        if not earlier:
            continue
        first = earlier[-1]
        both = first.kernel.plus(second.kernel)
        if reason := obstacle(schedule, first, second):
            left_apart.append((both, reason))
        else:
            first.kernel, second.kernel = first.kernel.placeholder(), both
    return left_apart
