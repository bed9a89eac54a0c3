"""libxsmm's `fsspmdm` as a peer, with the kernel, width of call and stores that suit it best."""

import ctypes
import math
import os
import timeit
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_int, c_void_p
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from kilnbench.cases import Array, Case
from kilnbench.cpu.loops import loops
from kilnbench.cpu.timing import FAR_BEHIND, Way, time_calls
from kilnbench.timing import HEAT

CALL_COLUMNS = (960, 192, 48, 16)
KERNELS = {"sparse": 1, "wide": 2, "widest": 3, "dense": 4}  # LIBXSMM_FSSPMDM_HINT.
FINALISTS = 4
OPENMP_SPIN_SECONDS = 0.02
DATATYPES = {"f64": 0, "f32": 1}  # libxsmm_datatype.


class Libxsmm:
    def __init__(self, path: Path, threads: int) -> None:
        self._threads = threads
        self._library = library = ctypes.CDLL(str(path.resolve()))
        library.libxsmm_fsspmdm_create.argtypes = [*[c_int] * 7, *[c_void_p] * 3, c_int, c_void_p]
        library.libxsmm_fsspmdm_create.restype = c_void_p
        library.libxsmm_fsspmdm_destroy.argtypes = [c_void_p]
        library.libxsmm_get_target_arch.restype = ctypes.c_char_p
        library.libxsmm_init()
        self.version = (
            f"{path.resolve().name}, {library.libxsmm_get_target_arch().decode()} kernels"
        )

    def way(self, case: Case, b: Array, c: Array, handles: ExitStack) -> Way | None:
        """Its own choice of kernel is timed in the cache, and can be several times slower."""
        times: dict[Way, float] = {}
        for kernel in KERNELS:
            for way in self._ways(case, b, c, kernel, handles):
                best = min(times.values(), default=math.inf)
                times[way] = timeit.timeit(way.multiply, number=1)
                if times[way] > FAR_BEHIND * best:
                    break
        finalists = sorted(times, key=times.__getitem__)[:FINALISTS]
        return min(finalists, key=lambda way: time_calls(way.multiply, HEAT).seconds, default=None)

    def _create(
        self, case: Case, kernel: str, columns: int, streams: bool, handles: ExitStack
    ) -> int | None:
        os.environ["LIBXSMM_FSSPMDM_HINT"] = str(KERNELS[kernel])
        a, scalars = np.ascontiguousarray(case.a), np.array([1, case.beta], case.a.dtype)
        handle: int | None = self._library.libxsmm_fsspmdm_create(
            *(DATATYPES[case.dtype], case.m, columns, case.k, case.k, case.n, case.n),
            *(scalars.ctypes.data, scalars[1:].ctypes.data, a.ctypes.data, streams),
            None,
        )
        if handle:
            handles.callback(self._library.libxsmm_fsspmdm_destroy, handle)
        return handle

    def _ways(
        self, case: Case, b: Array, c: Array, kernel: str, handles: ExitStack
    ) -> Iterator[Way]:
        def run(handle: int, columns: int, first: int, calls: int) -> None:
            places = (x.ctypes.data + first * x.itemsize for x in (b, c))
            execute = self._library.libxsmm_fsspmdm_execute
            loops().products(execute, handle, *places, calls, columns * b.itemsize, self._threads)

        def multiply(bulk: int, columns: int, rest: int) -> None:
            calls, left = divmod(case.n, columns)
            run(bulk, columns, 0, calls)
            run(rest, CALL_COLUMNS[-1], case.n - left, left // CALL_COLUMNS[-1])

        narrowest = (self._create(case, k, CALL_COLUMNS[-1], False, handles) for k in KERNELS)
        rest = next(filter(None, narrowest), None)
        for columns, streams in product(CALL_COLUMNS, [False] if case.beta else [True, False]):
            if rest and (bulk := self._create(case, kernel, columns, streams, handles)):
                name = f"fsspmdm:{kernel},columns={columns},streaming={streams:d}"
                yield Way(name, partial(multiply, bulk, columns, rest), OPENMP_SPIN_SECONDS)
