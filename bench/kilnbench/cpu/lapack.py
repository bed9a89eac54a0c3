"""The `potrf` of SciPy's OpenBLAS as a peer, in a compiled loop over a batch."""

# mypy: disable-error-code="import-not-found, import-untyped"

import ctypes
import time

import numpy as np
from scipy.linalg import cython_lapack
from threadpoolctl import threadpool_limits

from kilnbench.cholesky.systems import DISTINCT, Batch, random_systems, worst_error
from kilnbench.cpu.loops import loops
from kilnbench.results import Outcome
from kilnbench.timing import FINAL, Timing


def address_of(routine: str) -> int:
    capsule = ctypes.py_object(cython_lapack.__pyx_capi__[routine])
    name, pointer = ctypes.pythonapi.PyCapsule_GetName, ctypes.pythonapi.PyCapsule_GetPointer
    name.restype, pointer.restype = ctypes.c_char_p, ctypes.c_void_p
    return int(pointer(capsule, name(capsule)))


def measure_triangle(case: Batch, triangle: str, threads: int) -> Outcome:
    """It works in place, so the batch is restored before each sample, outside its time."""
    routine = "dpotrf" if case.dtype == "f64" else "spotrf"
    systems, no_sides = random_systems(case)
    given = systems[np.arange(case.batch) % DISTINCT]
    a = np.empty_like(given)
    arguments = address_of(routine), triangle.encode(), case.order, a.ctypes.data
    samples, failed = [], 0
    for _ in range(FINAL.samples + 1):
        a[...] = given
        start = time.perf_counter()
        failed += loops().factors(*arguments, case.batch, a[0].nbytes, threads)
        samples.append(time.perf_counter() - start)

    variant = f"{routine}:{triangle}"
    factor = a[-1] if triangle == "U" else a[-1].T  # LAPACK is column-major.
    error = np.inf if failed else worst_error(case, given[-1], factor, no_sides[0], no_sides[0])
    if not error <= 1:
        return Outcome("wrong", f"the error is {error:.3g} times its bound", variant)
    seconds, spread = Timing.of(samples[1:])
    return Outcome("ok", variant=variant, time_us=1e6 * seconds, spread=spread, error=error)


def measure(case: Batch, threads: int) -> Outcome:
    """The faster triangle, with a matrix on each thread."""
    with threadpool_limits(1, user_api="blas"):
        outcomes = [measure_triangle(case, triangle, threads) for triangle in "LU"]
    return min(outcomes, key=lambda outcome: outcome.time_us or np.inf)
