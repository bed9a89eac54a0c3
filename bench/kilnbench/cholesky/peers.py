"""potrfBatched, then potrsBatched or trsmBatched, with either triangle and either side.

They work in place, and a factor is no valid input. So each call follows a copy that restores its
operands, and the time of those copies alone is taken off.
"""

from collections.abc import Iterator
from ctypes import byref, c_void_p
from functools import cache
from typing import NamedTuple

import numpy as np

from kilnbench.cases import DTYPES, Array, round_up
from kilnbench.cholesky.systems import DISTINCT, Batch, random_systems, worst_error
from kilnbench.gpu import blas_library, cublas
from kilnbench.gpu.device import CudaError, device
from kilnbench.gpu.scratch import repeat
from kilnbench.gpu.timer import time_launches
from kilnbench.results import Outcome
from kilnbench.timing import FINAL, HEAT, Effort, Timing

FILL_MODES = {"lower": 0, "upper": 1}
SIDES = {"left": 0, "right": 1}
NON_UNIT = 0


def cusolver(function: str, *arguments: object) -> None:
    if status := getattr(blas_library.library("cusolver"), f"cusolverDn{function}")(*arguments):
        raise CudaError(f"cusolverDn{function}: status {status}")


@cache
def handle() -> c_void_p:
    device()  # A handle belongs to the current context.
    handle = c_void_p()
    cusolver("Create", byref(handle))
    cusolver("SetStream", handle, blas_library.stream())
    return handle


class Operand:
    """A batch on the device: its pristine copy, the one that is worked on, and pointers to that."""

    def __init__(self, address: int, count: int, samples: Array) -> None:
        self.samples = samples
        self.size = count * samples[0].nbytes
        self.pristine = address
        self.work = self.pristine + round_up(self.size, 256)
        table = self.work + round_up(self.size, 256)
        self.pointers = c_void_p(table)
        self.end = round_up(table + 8 * count, 256)
        if self.size:
            repeat(self.pristine, self.size, samples.tobytes())
            starts = self.work + samples[0].nbytes * np.arange(count, dtype=np.uint64)
            device().write(table, starts.tobytes())

    def restore(self) -> None:
        if self.size:
            device().copy(self.work, self.pristine, self.size)

    def read(self, index: int) -> Array:
        matrix: Array = np.empty_like(self.samples[0])
        if self.size:
            address = self.work + index * matrix.nbytes
            device().read_rows(matrix, address, matrix.strides[0])
        return matrix


class Routines(NamedTuple):
    fill: str
    side: str | None  # Of trsmBatched, if that solves.


class Runner:
    def __init__(self, case: Batch, routines: Routines) -> None:
        self.case, self.routines = case, routines
        self.letter = "D" if case.dtype == "f64" else "S"
        self.fill = FILL_MODES[routines.fill]
        a, b = random_systems(case)
        elements = case.order * (case.order + case.nrhs)
        size = case.batch * (2 * elements * DTYPES[case.dtype].itemsize + 20) + 4096
        self.a = Operand(device().pool(size), case.batch, a)
        self.b = Operand(self.a.end, case.batch, self._as_stored(b))
        self.info = c_void_p(self.b.end)
        if case.triangular:
            self.a.restore()
            self._factor()

    @property
    def name(self) -> str:
        fill, side = self.routines
        if self.case.triangular:
            return f"trsmBatched-{fill}-{side}"
        solver = f"+trsmBatched-{side}" if side else "+potrsBatched" if self.case.nrhs else ""
        return f"potrfBatched-{fill}{solver}"

    def restore(self) -> None:
        if not self.case.triangular:
            self.a.restore()
        self.b.restore()

    def launch(self) -> None:
        self.restore()
        if not self.case.triangular:
            self._factor()
        if self.routines.side:
            self._substitute(self.routines.side)
        elif self.case.nrhs:
            n, a, b = self.case.order, self.a.pointers, self.b.pointers
            arguments = handle(), self.fill, n, 1, a, n, b, n, self.info, self.case.batch
            cusolver(f"{self.letter}potrsBatched", *arguments)

    def check(self) -> float:
        self.launch()
        errors = []
        for index in 0, self.case.batch - 1:
            factor = self.a.read(index)  # Transposed, since the routines are column-major.
            factor = factor.T if self.routines.fill == "lower" else factor
            a, b = self.a.samples[index % DISTINCT], self.b.samples[index % DISTINCT]
            b, x = self._as_stored(b), self._as_stored(self.b.read(index))
            errors.append(worst_error(self.case, a, factor, b, x))
        return max(errors)

    def time(self, effort: Effort) -> Timing:
        seconds, spread = time_launches([self.launch], effort)
        return Timing(seconds - time_launches([self.restore], effort).seconds, spread)

    def _factor(self) -> None:
        n = self.case.order
        arguments = handle(), self.fill, n, self.a.pointers, n, self.info, self.case.batch
        cusolver(f"{self.letter}potrfBatched", *arguments)

    def _substitute(self, side: str) -> None:
        n, count, nrhs, dtype, triangular = self.case
        shape = (n, nrhs) if side == "left" else (nrhs, n)
        first = self.fill ^ SIDES[side]  # Whether the solve with L transposes.
        for transposes in [first] if triangular else [first, 1 - first]:
            blas_library.call(
                f"cublas{self.letter}trsmBatched",
                *(cublas.handle(), SIDES[side], self.fill, transposes, NON_UNIT, *shape),
                blas_library.scalar(1, dtype),
                *(self.a.pointers, n, self.b.pointers, shape[0], count),
            )

    def _as_stored(self, transposed_b: Array) -> Array:
        """Its own inverse."""
        right = self.routines.side == "right"
        return np.ascontiguousarray(transposed_b.swapaxes(-1, -2) if right else transposed_b)


def candidates(case: Batch) -> Iterator[Routines]:
    for fill in FILL_MODES:
        if case.nrhs <= 1 and not case.triangular:  # potrsBatched takes no more.
            yield Routines(fill, None)
        if case.nrhs > 0:
            yield from (Routines(fill, side) for side in SIDES)


def measure(case: Batch) -> Outcome:
    """The fastest candidate, checked and timed afresh."""

    def heat(routines: Routines) -> float:
        runner = Runner(case, routines)
        runner.launch()  # The first call loads kernels, which a graph cannot record.
        return runner.time(HEAT).seconds

    runner = Runner(case, min(candidates(case), key=heat))
    error = runner.check()
    if not error <= 1:
        return Outcome("wrong", f"the error is {error:.3g} times its bound", runner.name)
    seconds, spread = runner.time(FINAL)
    return Outcome("ok", variant=runner.name, time_us=1e6 * seconds, spread=spread, error=error)
