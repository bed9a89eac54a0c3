"""Holds back the end of a right-hand side, so that the stepper's updates can join its kernels.

A graph's tail is the fused kernels that nothing in it waits for. They run after the graph and not
in it. Within a step of one of PyFR's explicit steppers, the tail and the updates that follow it
wait here until anything else is about to happen. Those steppers read no result during a step.
"""

import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kiln.pyfr._steps import ignores_old_value


class Backlog:
    """All ranks hold back and release the same calls, so `fuse` may be collective."""

    def __init__(self, backend: Any, fuse: Callable[[list[Any]], list[Any]]) -> None:
        self.tails: weakref.WeakKeyDictionary[Any, list[Any]] = weakref.WeakKeyDictionary()
        self._fuse = fuse
        self._is_stepping = False
        self._graph: Any = None
        self._updates: list[Any] = []
        self._fused: dict[Hashable, list[Any]] = {}
        self._run_graph, backend.run_graph = backend.run_graph, self.run_graph
        self._run_kernels, backend.run_kernels = backend.run_kernels, self.run_kernels

    @contextmanager
    def stepping(self) -> Iterator[None]:
        self._is_stepping = True
        try:
            yield
            self.release()
        finally:
            self._is_stepping, self._graph, self._updates = False, None, []

    def run_graph(self, graph: Any, wait: bool = False) -> None:
        self.release()
        if graph.knodes or graph.mpi_reqs:
            self._run_graph(graph)
        if graph in self.tails:
            self._graph = graph
        if wait or not self._is_stepping:
            self.run_kernels([], wait)

    def run_kernels(self, kernels: Sequence[Any], wait: bool = False) -> None:
        are_updates = all(hasattr(kernel, "numbers") for kernel in kernels)
        if self._is_stepping and self._graph and are_updates and not wait:
            self._updates += kernels
        else:
            self.release()
            self._run_kernels(kernels, wait)

    def before_binding(self, kernel: Any) -> None:
        """An update that waits here has to run with the numbers that it has now."""
        if kernel in self._updates:
            self.release()

    def release(self) -> None:
        graph, updates = self._graph, self._updates
        if graph is None:
            return
        self._graph, self._updates = None, []
        kernels = self.tails[graph] + updates
        if updates and len(set(updates)) == len(updates):
            key = (graph, *((update, ignores_old_value(update.numbers)) for update in updates))
            if key not in self._fused:
                self._fused[key] = self._fuse(kernels)
            kernels = self._fused[key]
        self._run_kernels(kernels)
