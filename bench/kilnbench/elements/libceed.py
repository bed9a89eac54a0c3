"""libCEED's operators, with the point functions of its own gallery, through its C interface."""

import ctypes
import functools
import math
import os
import threading
import timeit
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from ctypes import byref, c_char_p, c_int, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from kilnbench.elements.machine import Machine
from kilnbench.elements.problem import Problem
from kilnbench.elements.way import Skipped, Way

# From ceed/types.h.
HOST, DEVICE = 0, 1
COPY_VALUES, USE_POINTER = 0, 1
LINE, TETRAHEDRON = 1 << 16, 3 << 16 | 3

GPU_RESOURCE = "/gpu/cuda/gen"
CPU_RESOURCES = [
    f"/cpu/self/{a}/{b}" for a in ("xsmm", "avx", "opt") for b in ("blocked", "serial")
]

# libCEED fills its tables of backends and point functions at their first use, with no lock.
_registry = threading.Lock()


@functools.cache
def _load(build: Path | None) -> ctypes.CDLL:
    if build is None:
        raise Skipped("give the folder of its build with --libceed")
    os.environ["CEED_ERROR_HANDLER"] = "store"
    try:
        return ctypes.CDLL(str(build.resolve() / "lib/libceed.so"))
    except OSError as error:
        raise Skipped(str(error)) from None


def _host(array: Any) -> Any:
    return np.ascontiguousarray(array).ctypes


class Ceed:
    """One library context, which one thread uses at a time, and the objects made in it."""

    def __init__(self, build: Path | None, machine: Machine, resource: str) -> None:
        self._library = _load(build)
        self._machine = machine
        self._made: list[tuple[str, c_void_p]] = []
        self.resource = resource
        self._handle = c_void_p()
        with _registry:
            if self._library.CeedInit(self.resource.encode(), byref(self._handle)):
                raise Skipped(f"its build has no {self.resource}")
        # A build that has been moved no longer finds the headers that it compiles at run time.
        self.call("AddJitSourceRoot", self._handle, os.fsencode(f"{build}/include/"))

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self._library, f"Ceed{name}")(*arguments):
            message = c_char_p()
            self._library.CeedGetErrorMessage(self._handle, byref(message))
            raise RuntimeError(f"Ceed{name}: {(message.value or b'').decode(errors='replace')}")

    def make(self, kind: str, how: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.call(f"{kind}Create{how}", self._handle, *arguments, byref(made))
        self._made.append((kind, made))
        return made

    def constant(self, name: str) -> c_void_p:
        return c_void_p.in_dll(self._library, f"CEED_{name}")

    def vector(self, array: Any) -> c_void_p:
        """On the array's own memory."""
        vector = self.make("Vector", "", c_ssize_t(array.size))
        place = HOST if self._machine.is_cpu else DEVICE
        address = c_void_p(self._machine.address(array))
        self.call("VectorSetArray", vector, place, USE_POINTER, address)
        return vector

    def point_data(self, data: Any) -> tuple[c_void_p, Any]:
        """A restriction of (elements, components, points), and a copy in the backend's layout."""
        elements, components, points = data.shape
        sizes = elements, points, components, c_ssize_t(data.size)
        rule = self.make(
            "ElemRestriction", "Strided", *sizes, byref(self.constant("STRIDES_BACKEND"))
        )
        strides = (c_int * 3)()  # Of the points, the components and the elements.
        self.call("ElemRestrictionGetLLayout", rule, strides)
        is_by_component = strides[1] > strides[2]
        return rule, self._machine.xp.ascontiguousarray(
            data.swapaxes(0, 1) if is_by_component else data
        )

    def version(self) -> str:
        parts = c_int(), c_int(), c_int()
        self.call("GetVersion", *map(byref, parts), None)
        return ".".join(str(part.value) for part in parts)

    def close(self) -> None:
        for kind, made in reversed(self._made):
            self.call(f"{kind}Destroy", byref(made))
        self._library.CeedDestroy(byref(self._handle))


class LibCeed:
    def __init__(self, problem: Problem, build: Path | None, resource: str = GPU_RESOURCE) -> None:
        self._problem = problem
        self._ceed = ceed = Ceed(build, problem.machine, resource)
        self.version = ceed.version()
        (u, data), (v,) = problem.inputs, problem.outputs
        elements, nodes = problem.index.shape
        sizes = elements, nodes, 1, 1, c_ssize_t(u.size)
        self._nodes = ceed.make(
            "ElemRestriction", "", *sizes, HOST, USE_POINTER, problem.index.ctypes
        )
        self._points, self._data = ceed.point_data(data.reshape(elements, -1, data.shape[-1]))
        self._vectors = ceed.vector(u), ceed.vector(v)
        self._applies = {name: self._operator(basis) for name, basis in self._bases().items()}
        for apply in self._applies.values():
            apply()  # The first call compiles.

    def ways(self) -> list[Way]:
        results, machine = self._problem.outputs, self._problem.machine
        wait = machine.stream.synchronize if machine.is_cpu else None
        return [Way(name, apply, lambda: results, wait) for name, apply in self._applies.items()]

    def close(self) -> None:
        self._ceed.close()

    def _bases(self) -> dict[str, c_void_p]:
        ceed, operator = self._ceed, self._problem.operator
        points, nodes = operator.basis.values.shape
        unused = _host(np.zeros(3 * points))  # The points and weights, which the data include.
        tables = nodes, points, *map(_host, operator.basis), unused, unused
        if operator.derivative is not None:
            return {ceed.resource: ceed.make("Basis", "TensorH1", 3, 1, *tables)}
        shapes = {ceed.resource: TETRAHEDRON}
        if operator.is_mass:  # libCEED fuses only if the gradient fits, even where it is unused.
            shapes[f"{ceed.resource}, as a line"] = LINE
        return {name: ceed.make("Basis", "H1", shape, 1, *tables) for name, shape in shapes.items()}

    def _operator(self, basis: c_void_p) -> Callable[[], None]:
        ceed, is_mass = self._ceed, self._problem.operator.is_mass
        with _registry:
            name = b"MassApply" if is_mass else b"Poisson3DApply"
            function = ceed.make("QFunction", "InteriorByName", name)
        none, active = ceed.constant("QFUNCTION_NONE"), ceed.constant("VECTOR_ACTIVE")
        operator = ceed.make("Operator", "", function, none, none)
        for field in (b"u", b"v") if is_mass else (b"du", b"dv"):
            ceed.call("OperatorSetField", operator, field, self._nodes, basis, active)
        data = self._points, ceed.constant("BASIS_NONE"), ceed.vector(self._data)
        ceed.call("OperatorSetField", operator, b"qdata", *data)
        now = ceed.constant("REQUEST_IMMEDIATE")
        return functools.partial(ceed.call, "OperatorApply", operator, *self._vectors, now)


class LibCeedOnCpu:
    """Each backend that the build has, one at a time, since most keep a copy of the point data."""

    def __init__(self, problem: Problem, build: Path | None) -> None:
        self._problem, self._build = problem, build
        with closing(Ceed(build, problem.machine, "/cpu/self")) as ceed:
            self.version = ceed.version()

    def ways(self) -> Iterator[Way]:
        """Leaves out those whose first time is far behind, since some take seconds."""
        best = math.inf
        for resource in CPU_RESOURCES:
            with suppress(Skipped), closing(LibCeed(self._problem, self._build, resource)) as one:
                for way in one.ways():
                    seconds = timeit.timeit(way.launch, number=1)
                    best = min(best, seconds)
                    if seconds < 1.5 * best:
                        yield way

    def close(self) -> None:
        pass
