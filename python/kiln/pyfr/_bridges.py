"""How kiln reaches the device, memory and queue of each of PyFR's backends."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import kiln
from kiln.pyfr._memory import variables_in
from kiln.pyfr._program import UntraceableError

Launches = Sequence[kiln.Launch]  # They may run in any order, or at once.


class Bridge(ABC):
    """Its last two methods are those of PyFR's kernels."""

    def __init__(self, device: kiln.Device) -> None:
        self.device = device
        self._streams: dict[Any, kiln.Stream] = {}

    def stream(self, theirs: Any) -> kiln.Stream:
        if theirs not in self._streams:
            self._streams[theirs] = self.device.borrow_stream(int(theirs), owner=theirs)
        return self._streams[theirs]

    def borrow(self, matrix: Any) -> kiln.Matrix:
        buffer = self._buffer(matrix)
        return kiln.Matrix(buffer, matrix.dtype, matrix.nrow, matrix.ncol, matrix.leaddim)

    def view(self, matrix: Any, rows: range, elements: range) -> kiln.View:
        """As (elements, variables, points). The first element must start a block."""
        variables, block = variables_in(matrix), matrix.backend.soasz
        return kiln.View.blocked(
            self._buffer(matrix),
            matrix.dtype,
            shape=(len(elements), variables, len(rows)),
            strides=(1, block, matrix.leaddim),
            block=block,
            block_stride=block * variables,
            origin=rows.start * matrix.leaddim + elements.start * variables,
        )

    def vector(self, matrices: Sequence[Any]) -> kiln.View:
        """As (variables, addresses), the allocation that these share, up to the end of the last."""
        first = matrices[0]
        variables, block = variables_in(first), first.backend.soasz
        if any(m.basedata is not first.basedata or variables_in(m) != variables for m in matrices):
            raise UntraceableError("its matrices differ in their allocation or their variables")
        size = max(matrix.offset + matrix.nbytes for matrix in matrices)
        buffer = self.device.borrow_buffer(int(first.basedata), 0, size)
        addresses = size // first.itemsize - (variables - 1) * block
        return kiln.View(buffer, first.dtype, (variables, addresses), (block, 1))

    def _buffer(self, matrix: Any) -> kiln.Buffer:
        size = ((matrix.nrow - 1) * matrix.leaddim + matrix.ncol) * matrix.itemsize
        return self.device.borrow_buffer(int(matrix.basedata), matrix.offset, size)

    @abstractmethod
    def add_to_graph(self, launches: Launches, graph: Any, after: list[Any]) -> Any: ...

    @abstractmethod
    def run(self, launches: Launches, *arguments: Any) -> Any: ...


def open_nvidia(index: int) -> kiln.Device:
    reasons = []
    for backend in ("ptx", "cuda"):
        try:
            return kiln.open(f"{backend}:{index}")
        except kiln.UnavailableError as error:
            reasons.append(str(error))
    raise kiln.UnavailableError("; ".join(reasons))


class CudaBridge(Bridge):
    def __init__(self, backend: Any) -> None:
        # PyFR works in the primary context, so opening its device shares that and retains it.
        super().__init__(open_nvidia(backend.cuda.dev))
        self._capture = backend.cuda.create_stream()

    def add_to_graph(self, launches: Launches, graph: Any, after: list[Any]) -> Any:
        nodes = [graph.graph.add_graph(self._captured(launch), after) for launch in launches]
        return nodes[0] if len(nodes) == 1 else graph.graph.add_empty(nodes)

    def _captured(self, launch: kiln.Launch) -> Any:
        stream = self.stream(self._capture)
        self._capture.begin_capture()
        try:
            stream.launch(launch)
        finally:
            child = self._capture.end_capture()
        return child

    def run(self, launches: Launches, *arguments: Any) -> None:
        (stream,) = arguments
        for launch in launches:
            self.stream(stream).launch(launch)


class OpenClBridge(Bridge):
    def __init__(self, backend: Any) -> None:
        cl = backend.cl
        super().__init__(kiln.adopt("opencl", cl.ctx, device_id=int(cl.dev), owner=cl))

    def add_to_graph(self, launches: Launches, graph: Any, after: list[Any]) -> None:
        """On OpenCL, PyFR's graph is a loop over `run`."""

    def run(self, launches: Launches, *arguments: Any) -> Any:
        return self._enqueue(launches, *arguments)

    def _enqueue(
        self, launches: Launches, queue: Any, after: Any = None, wants_event: bool = False
    ) -> Any:
        # A launch follows all that is ahead of it, on an out-of-order queue too.
        for launch in launches:
            self.stream(queue).launch(launch)
        return queue.marker() if wants_event else None


BRIDGES: dict[str, type[CudaBridge | OpenClBridge]] = {"cuda": CudaBridge, "opencl": OpenClBridge}


def require_backend(name: str) -> None:
    if name not in BRIDGES:
        raise kiln.InvalidArgumentError(
            f"kiln works with PyFR's backends {' and '.join(BRIDGES)}, not {name}; "
            "choose one of those, or run pyfr itself"
        )
