"""The device, its arrays and its clock: CuPy's on a GPU, and NumPy's on a CPU."""

import importlib
import math
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import kiln
import numpy as np

from kilnbench.elements.bases import Array
from kilnbench.elements.work import Shape
from kilnbench.timing import FINAL, MAX_REPEATS, MAX_SETS, Timing

GPU_COPY_BYTES, CPU_COPY_BYTES = 1 << 30, 1 << 27  # As in kiln.

Action = Callable[[], object]


def _as_row(buffer: kiln.Buffer) -> kiln.Matrix:
    return kiln.Matrix(buffer, "f64", 1, buffer.size // 8, buffer.size // 8)


class Machine:
    def __init__(self, device: str) -> None:
        self.device = kiln.open(device)
        info = self.device.info
        self.is_cpu = info.is_cpu
        if not self.is_cpu and (info.index or not info.architecture.startswith("sm_")):
            raise ValueError(f"the device is {info.name}, but must be a CPU or the first CUDA GPU")
        self.xp: Any = np if self.is_cpu else importlib.import_module("cupy")
        # CUDA's default stream is also CuPy's and libCEED's.
        self.stream = self.device.create_stream() if self.is_cpu else self.device.borrow_stream(0)

    def random(self, shape: Shape, seed: int) -> Any:
        """Between 0.5 and 1.5, which suits a density or a depth."""
        pattern = self.xp.asarray(np.random.default_rng(seed).uniform(0.5, 1.5, 1_000_003))
        array = self.xp.empty(shape)
        # Its length is prime, so that a value from the wrong place is another value.
        flat, (copies, rest) = array.reshape(-1), divmod(array.size, len(pattern))
        flat[:rest] = pattern[:rest]
        if copies:
            flat[rest:].reshape(copies, len(pattern))[...] = pattern
        return array

    def rows(self, array: Any, index: Array) -> Array:
        """`array[index]`, on the host."""
        return np.asarray(array[index] if self.is_cpu else array[self.xp.asarray(index)].get())

    def address(self, array: Any) -> int:
        return int(array.ctypes.data if self.is_cpu else array.data.ptr)

    def view(self, array: Any) -> kiln.View:
        """Of an array with no gaps: of its own memory on a GPU, and of a copy on a CPU."""
        if self.is_cpu:
            buffer = self.device.allocate(array.nbytes)
            self.stream.upload(_as_row(buffer), array.ravel("K")[None])
        else:
            buffer = self.device.borrow_buffer(self.address(array), 0, array.nbytes, owner=array)
        strides = [step // array.itemsize for step in array.strides]
        return kiln.View(buffer, "f64", array.shape, strides)

    def contents(self, view: kiln.View, array: Any) -> Any:
        """What the view of an array now holds."""
        if not self.is_cpu:
            return array
        flat = self.stream.download(_as_row(view.buffer))
        return np.ndarray(array.shape, array.dtype, flat, strides=array.strides)

    def free_bytes(self) -> int | None:
        return None if self.is_cpu else int(self.xp.cuda.runtime.memGetInfo()[0])

    def release_memory(self) -> None:
        if not self.is_cpu:
            self.xp.get_default_memory_pool().free_all_blocks()

    def copy_gb_s(self) -> float:
        """Counts the bytes read and the bytes written."""
        size = CPU_COPY_BYTES if self.is_cpu else GPU_COPY_BYTES
        to, source = (_as_row(self.device.allocate(size)) for _ in range(2))
        self.stream.copy(source, to)  # A CPU maps no page until it is written.
        return 2 * size / self.time(lambda: self.stream.copy(to, source)).seconds / 1e9

    def cold_sets(self, set_bytes: int) -> int:
        """How many sets of arrays the cache cannot serve."""
        size = (
            CPU_COPY_BYTES if self.is_cpu else 4 * self.xp.cuda.Device().attributes["L2CacheSize"]
        )
        return min(math.ceil(size / set_bytes), MAX_SETS)

    def time_graph(self, rotation: Sequence[kiln.Launch]) -> Timing:
        """`rotation` is the same work on each set of arrays."""
        rough = self._sample(lambda: self.stream.launch(rotation[0]), None, 1, 1).seconds
        wanted = min(math.ceil(FINAL.seconds_each / rough), MAX_REPEATS)
        launches = list(rotation) * math.ceil(wanted / len(rotation))
        graph = self.device.create_graph(launches)
        seconds, spread = self._sample(lambda: self.stream.launch(graph), None, FINAL.samples, 1)
        return Timing(seconds / len(launches), spread)

    def time(self, launch: Action, wait: Action | None = None) -> Timing:
        """By the device's events, or by the host's clock if there is a `wait`."""
        rough = self._sample(launch, wait, 1, 1).seconds
        seconds = FINAL.seconds_each * (3 if wait else 1)  # So that a wait is lost in it.
        repeats = min(math.ceil(seconds / rough), MAX_REPEATS)
        return self._sample(launch, wait, FINAL.samples, repeats)

    def _sample(self, launch: Action, wait: Action | None, samples: int, repeats: int) -> Timing:
        """Queues all samples before it reads an event, so that the device never waits."""
        clock, events = [], []
        for _ in range(samples + 1):  # The first is the warm-up.
            for _ in range(repeats):
                launch()
            if wait:
                wait()
                clock.append(time.perf_counter())
            else:
                events.append(self.stream.record())
        seconds = [end - start for start, end in pairwise(clock)]
        seconds += [end.seconds_since(start) for start, end in pairwise(events)]
        return Timing.of(each / repeats for each in seconds)
