"""cuSolverDx's candidates and their cubins, which need no GPU.

NVIDIA's libmathdx instantiates the device function, and link-time optimisation inlines it into the
kernel of cusolverdx.cu. The constants are from libcusolverdx.h and libcommondx.h.
"""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import byref, c_longlong, c_size_t, create_string_buffer
from pathlib import Path
from typing import NamedTuple

from kilnbench.cases import DTYPES
from kilnbench.compilers import CompileError, link_cuda
from kilnbench.gpu.blas_library import library
from kilnbench.results import Target, replace_file

SIZE, TYPE, PRECISION, SM, EXECUTION, BLOCK_DIM, API, FUNCTION, ARRANGEMENT, FILL_MODE = range(10)
LEADING_DIMENSION, BATCHES_PER_BLOCK = 13, 14
REAL, BLOCK, IN_SHARED_MEMORY, POTRF, LOWER = 0, 1, 0, 2, 1
PRECISIONS = {"f32": 5, "f64": 6}
SYMBOL_NAME, TARGET_SM = 0, 1

# Among them are all that cuSolverDx 0.6 suggests for sm_90 at the benchmark's orders.
THREADS = (32, 64, 128, 256, 320, 512, 1024)
SHARED_BLOCKS = ((32, 2), (64, 2), (128, 4))  # Threads and matrices, for orders up to 64.


class Candidate(NamedTuple):
    order: int
    dtype: str
    threads: int
    matrices: int  # In a block.
    is_row_major: bool  # In shared memory.
    ld: int

    @property
    def name(self) -> str:
        layout = "rows" if self.is_row_major else "columns"
        return f"potrf-x{self.threads}-b{self.matrices}-{layout}-ld{self.ld}"

    @property
    def shared_bytes(self) -> int:
        return self.matrices * self.order * self.ld * DTYPES[self.dtype].itemsize

    def source(self) -> str:
        steps = (self.ld, 1) if self.is_row_major else (1, self.ld)
        macros = {
            "Real": "double" if self.dtype == "f64" else "float",
            "ORDER": self.order,
            "THREADS": self.threads,
            "MATRICES": self.matrices,
            "MATRIX_STEP": self.order * self.ld,
            "ROW_STEP": steps[0],
            "COLUMN_STEP": steps[1],
        }
        head = "".join(f"#define {name} {value}\n" for name, value in macros.items())
        return head + Path(__file__).with_name("cusolverdx.cu").read_text()

    def cubin(self, target: Target, cache: Path) -> Path:
        digest = hashlib.sha256(f"{target.capability}{self.source()}".encode()).hexdigest()
        return cache / f"{self.dtype}-{self.order}-{self.name}-{digest[:8]}.cubin"


def candidates(order: int, dtype: str, target: Target) -> Iterator[Candidate]:
    """Those that fit in shared memory. An odd leading dimension avoids conflicts of its banks."""
    blocks = [(threads, 1) for threads in THREADS if order <= 2 * threads <= max(14 * order, 64)]
    blocks += SHARED_BLOCKS if order <= 64 else ()
    layouts = sorted({(True, order), (True, order | 1), (False, order | 1)})
    for block in blocks:
        for layout in layouts:
            if (
                each := Candidate(order, dtype, *block, *layout)
            ).shared_bytes <= target.shared_bytes:
                yield each


def _call(function: str, *arguments: object) -> None:
    if status := getattr(library("mathdx"), function)(*arguments):
        raise CompileError(f"{function}: status {status}")


def _describe(solver: c_longlong, candidate: Candidate, sm: c_longlong) -> None:
    numbers = {
        TYPE: REAL,
        PRECISION: PRECISIONS[candidate.dtype],
        SM: sm.value,
        EXECUTION: BLOCK,
        API: IN_SHARED_MEMORY,
        FUNCTION: POTRF,
        FILL_MODE: LOWER,
        BATCHES_PER_BLOCK: candidate.matrices,
    }
    lists: dict[int, list[int]] = {
        SIZE: [candidate.order],
        BLOCK_DIM: [candidate.threads, 1, 1],
        ARRANGEMENT: [candidate.is_row_major],
        LEADING_DIMENSION: [candidate.ld],
    }
    for operator, number in numbers.items():
        _call("cusolverdxSetOperatorInt64", solver, operator, c_longlong(number))
    for operator, values in lists.items():
        array = (c_longlong * len(values))(*values)
        _call("cusolverdxSetOperatorInt64s", solver, operator, c_size_t(len(values)), array)
    _call("cusolverdxSetOptionStr", solver, SYMBOL_NAME, b"potrf")


def _instantiate(candidate: Candidate, capability: tuple[int, int]) -> list[bytes]:
    """The device function, and the library of routines that it calls."""
    solver, code, size = c_longlong(), c_longlong(), c_size_t()
    sm = c_longlong(100 * capability[0] + 10 * capability[1])
    with ExitStack() as handles:
        _call("cusolverdxCreateDescriptor", byref(solver))
        handles.callback(_call, "cusolverdxDestroyDescriptor", solver)
        _call("commondxCreateCode", byref(code))
        handles.callback(_call, "commondxDestroyCode", code)
        _describe(solver, candidate, sm)
        _call("commondxSetCodeOptionInt64", code, TARGET_SM, sm)
        _call("cusolverdxFinalizeCode", code, solver)

        def read(getter: str, handle: c_longlong) -> bytes:
            _call(f"{getter}Size", handle, byref(size))
            _call(getter, handle, size, buffer := create_string_buffer(size.value))
            return buffer.raw

        return [read("commondxGetCodeLTOIR", code), read("cusolverdxGetUniversalFATBIN", solver)]


def build(candidate: Candidate, target: Target, cache: Path) -> None:
    parts = _instantiate(candidate, target.capability)
    cubin = link_cuda(candidate.source(), parts, target.capability)
    cache.mkdir(parents=True, exist_ok=True)
    replace_file(candidate.cubin(target, cache), cubin)
