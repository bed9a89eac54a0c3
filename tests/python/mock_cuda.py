"""A driver for PyFR's CUDA backend that keeps memory and graphs, and runs no kernel."""

import ctypes
import itertools
from dataclasses import dataclass
from types import SimpleNamespace

import kiln
import numpy as np
from pyfr.backends.base import NotSuitableError
from pyfr.backends.cuda import compiler, cublaslt, driver, gimmik

Constants = driver.CUDAWrappers


@dataclass
class GraphNode:
    kind: str
    after: list[int]
    launches: list  # kiln's, in a child graph.


class Driver:
    def __init__(self):
        self.graphs = {}
        self.launched = []
        self._captures = {}
        self._memory = []
        self._handles = itertools.count(1)

    def __getattr__(self, name):
        if name.isupper():
            return getattr(Constants, name)
        if name.startswith("cuGraphAdd"):
            return lambda *arguments: self._add_node(name.removeprefix("cuGraphAdd"), *arguments)
        return self._make_handle

    def _make_handle(self, first, *_):
        if isinstance(first, ctypes.c_void_p) and not first.value:
            first.value = next(self._handles)

    def _add_node(self, kind, node, graph, after, _, *rest):
        self._make_handle(node)
        launches = self.graphs[int(rest[0])] if kind == "ChildGraphNode" else []
        nodes = self.graphs.setdefault(int(graph), {})
        assert all(earlier in nodes for earlier in after or [])
        nodes[node.value] = GraphNode(kind, list(after or []), launches)

    def cuMemAlloc(self, pointer, size):
        self._memory.append(np.zeros(size, np.uint8))
        pointer.value = self._memory[-1].ctypes.data

    cuMemAllocHost = cuMemAlloc

    def cuMemcpy(self, to, source, size):
        ctypes.memmove(to, source, size)

    def cuStreamBeginCapture(self, stream, _):
        self._captures[int(stream)] = []

    def cuStreamEndCapture(self, stream, graph):
        self._make_handle(graph)
        self.graphs[graph.value] = self._captures.pop(int(stream))

    def launch(self, stream, launch):
        self._captures.get(stream, self.launched).append(launch)

    def require_no_capture(self):
        assert not self._captures


class Device:
    """Stands for kiln's device, plans and streams. A launch is its operands' addresses."""

    info = SimpleNamespace(backend="ptx", index=0, name="mock")

    def __init__(self, cuda):
        self._cuda = cuda
        self.planned = 0

    def borrow_buffer(self, native, offset, _):
        return native + offset

    def borrow_stream(self, native, owner):
        self._cuda.require_no_capture()
        return SimpleNamespace(launch=lambda launch: self._cuda.launch(native, launch))

    def bind(self, b, c):
        self._cuda.require_no_capture()
        return (*b, c)

    def explain(self):
        return SimpleNamespace(variant="mock", origin="model")

    def plan(self):
        self._cuda.require_no_capture()
        self.planned += 1
        return self


class Declining:
    def __init__(self, _):
        pass

    def mul(self, *_, **__):
        raise NotSuitableError


def install(monkeypatch):
    cuda = Driver()
    device = Device(cuda)
    monkeypatch.setattr(driver, "CUDAWrappers", lambda: cuda)
    monkeypatch.setattr(compiler, "CUDACompiler", lambda _: SimpleNamespace(build=lambda *_: b""))
    monkeypatch.setattr(cublaslt, "CUDACUBLASLtKernels", Declining)
    monkeypatch.setattr(gimmik, "CUDAGiMMiKKernels", Declining)
    monkeypatch.setattr(kiln, "open", {"ptx:0": device}.__getitem__)
    monkeypatch.setattr(kiln, "Matrix", lambda address, *_: address)
    monkeypatch.setattr(kiln.Matmul, "plan", lambda *_, **__: device.plan())
    return cuda, device
