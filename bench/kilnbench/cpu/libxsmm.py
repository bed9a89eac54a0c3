"""libxsmm's `fsspmdm` as a peer, with the width of call and the stores that suit it best."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_int, c_void_p
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from kilnbench.cases import Array, Case
from kilnbench.cpu.loops import loops
from kilnbench.cpu.timing import Multiply, judge, time_calls
from kilnbench.results import Outcome
from kilnbench.timing import HEAT

CALL_COLUMNS = (16, 48, 192, 960)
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

    def measure(self, case: Case, b: Array, c: Array) -> Outcome:
        with ExitStack() as handles:
            ways = dict(self._ways(case, b, c, handles))
            if not ways:
                return Outcome("unsupported", "it made no kernel")
            best = min(ways, key=lambda name: time_calls(ways[name], HEAT).seconds)
            return judge(case, b, c, ways[best], best)

    def _create(self, case: Case, columns: int, streams: bool, handles: ExitStack) -> int | None:
        """Given a clock, libxsmm times its sparse and dense kernels, and keeps the fastest."""
        a, scalars = np.ascontiguousarray(case.a), np.array([1, case.beta], case.a.dtype)
        handle: int | None = self._library.libxsmm_fsspmdm_create(
            *(DATATYPES[case.dtype], case.m, columns, case.k, case.k, case.n, case.n),
            *(scalars.ctypes.data, scalars[1:].ctypes.data, a.ctypes.data, streams),
            self._library.libxsmm_timer_tick,
        )
        if handle:
            handles.callback(self._library.libxsmm_fsspmdm_destroy, handle)
        return handle

    def _ways(
        self, case: Case, b: Array, c: Array, handles: ExitStack
    ) -> Iterator[tuple[str, Multiply]]:
        def run(handle: int, columns: int, first: int, calls: int) -> None:
            places = (x.ctypes.data + first * x.itemsize for x in (b, c))
            execute = self._library.libxsmm_fsspmdm_execute
            loops().products(execute, handle, *places, calls, columns * b.itemsize, self._threads)

        def multiply(bulk: int, columns: int, rest: int) -> None:
            calls, left = divmod(case.n, columns)
            run(bulk, columns, 0, calls)
            run(rest, CALL_COLUMNS[0], case.n - left, left // CALL_COLUMNS[0])

        rest = self._create(case, CALL_COLUMNS[0], False, handles)
        for columns, streams in product(CALL_COLUMNS, [False] if case.beta else [False, True]):
            if rest and (bulk := self._create(case, columns, streams, handles)):
                name = f"fsspmdm:columns={columns},streaming={streams:d}"
                yield name, partial(multiply, bulk, columns, rest)
