"""A driver for PyFR's CUDA backend that keeps memory and graphs, and runs no kernel."""

import ctypes
import itertools
from dataclasses import dataclass, replace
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
        assert len(set(after or [])) == len(after or [])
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
    """Stands for kiln's device, streams and plans of products, whose launch is their addresses."""

    info = SimpleNamespace(backend="ptx", index=0, name="mock", architecture="sm_90")

    def __init__(self, cuda):
        self._cuda = cuda
        self.planned = 0
        self.element_plans = []

    def borrow_buffer(self, native, offset, _):
        return native + offset

    def allocate(self, size):
        pointer = ctypes.c_void_p()
        self._cuda.cuMemAlloc(pointer, size)
        return pointer.value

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

    def plan_per_element(self, device, function, views, in_place, samples, options):
        self._cuda.require_no_capture()
        self.element_plans.append(ElementPlan(function, views, in_place))
        return self.element_plans[-1]

    def create_stream(self):
        return SimpleNamespace(download=str, upload=lambda *_: None, synchronize=str)


@dataclass
class ElementPlan:
    """It is its own launch too."""

    function: object
    views: list
    in_place: tuple
    scalars: tuple = ()

    explain = Device.explain

    def bind(self, *operands):
        count = len(self.views)
        return replace(self, views=operands[:count], scalars=operands[count:])

    rebind = bind


class View:
    def __init__(self, address, dtype, shape, strides, origin=0, **_):
        self.address = address + origin * np.dtype(dtype).itemsize
        self.dtype, self.shape = np.dtype(dtype).name, shape

    @classmethod
    def blocked(cls, *arguments, **layout):
        return cls(*arguments, **layout)


def restriction(index, size, atomic):
    assert index.max() < size
    return SimpleNamespace(view=lambda v: View(v.address, v.dtype, index.shape, None))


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
    monkeypatch.setattr(kiln, "View", View)
    monkeypatch.setattr(kiln._core, "Restriction", restriction)
    monkeypatch.setattr(kiln._core, "plan_per_element", device.plan_per_element)
    return cuda, device
