"""A kernel that only copies each lower triangle, which is a factor's real limit out of place.

A row of a triangle ends within a sector of 32 bytes, and to write part of one, the GPU must first
read it. A second copy shows what that costs: it widens each row to whole sectors.
"""

from ctypes import c_uint32, c_void_p
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from kilnbench.cases import DTYPES, round_up
from kilnbench.cholesky.systems import Batch
from kilnbench.compilers import compile_cuda
from kilnbench.gpu.contest import Contest
from kilnbench.gpu.device import call, device, driver
from kilnbench.gpu.scratch import fill
from kilnbench.gpu.timer import Launch
from kilnbench.results import Outcome

SECTOR_BYTES = 32
WARPS = 4
ROWS = 4, 8, 16
SHARED_KB = 0, 20, 36  # Unused, but fewer blocks at once can be faster.


def source_of(case: Batch, rows: int, in_sectors: bool) -> str:
    size = np.dtype(DTYPES[case.dtype]).itemsize
    grain = SECTOR_BYTES // size if in_sectors else 1
    return (
        f"using Real = {'double' if size == 8 else 'float'};\n"
        f"constexpr int ORDER = {case.order}, ROWS = {rows}, GRAIN = {grain};\n"
        + Path(__file__).with_suffix(".cu").read_text()
    )


def measure(case: Batch, in_sectors: bool) -> Outcome:
    size = round_up(case.batch * case.order**2 * np.dtype(DTYPES[case.dtype]).itemsize, 256)
    a = device().pool(2 * size)
    fill(a, size, case.dtype)
    kernels = {}
    for rows in ROWS:
        binary = compile_cuda(source_of(case, rows, in_sectors), device().capability)
        module = call(driver.cuModuleLoadData, binary)
        kernels[rows] = call(driver.cuModuleGetFunction, module, b"triangle_copy")

    def bind(rows: int, shared_kb: int) -> list[Launch]:
        blocks = round_up(case.batch * round_up(case.order, rows) // rows, WARPS) // WARPS
        config = blocks, 1, 1, 32 * WARPS, 1, 1, 1024 * shared_kb, device().stream
        parameters = (a, a + size, case.batch), (c_void_p, c_void_p, c_uint32)
        return [partial(call, driver.cuLaunchKernel, kernels[rows], *config, parameters, 0)]

    shapes = product(ROWS, SHARED_KB)
    return Contest((f"{r} rows, {kb} KB", partial(bind, r, kb)) for r, kb in shapes).decide()
