"""How a peer's product is checked and timed: as kiln's is."""

# mypy: disable-error-code="import-not-found, import-untyped"

import math
import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from kilnbench.cases import ALIGNMENT, DTYPES, Array, Case
from kilnbench.checking import WINDOW_COLUMNS, WINDOWS, pattern, worst_error
from kilnbench.results import Outcome
from kilnbench.timing import FINAL, MAX_REPEATS, Effort, Timing

Multiply = Callable[[], object]

SPIN_SECONDS = 0.15  # The idle threads of OpenBLAS and OpenMP have gone to sleep by then.


def operands(case: Case) -> list[Array]:
    """B and C, aligned and adjacent as kiln has them. A standard n needs no padding."""
    count, dtype = (case.k + case.m) * case.n, DTYPES[case.dtype]
    storage = np.resize(pattern(case.dtype), count + ALIGNMENT)
    first = -storage.ctypes.data % ALIGNMENT // dtype.itemsize
    return np.split(storage[first : first + count].reshape(-1, case.n), [case.k])


def check(case: Case, b: Array, c: Array, multiply: Multiply) -> float:
    """The worst error in windows of C itself, so a call that worked on a copy is wrong."""
    starts = np.linspace(0, case.n - WINDOW_COLUMNS, WINDOWS, dtype=int)
    columns = (starts[:, None] + np.arange(WINDOW_COLUMNS)).ravel()
    old_c = c[:, columns]
    if not case.beta:
        c[:, columns] = np.nan
    multiply()
    with threadpool_limits(1, user_api="blas"):  # Or NumPy's threads would spin during the timing.
        return worst_error(case, b[:, columns], old_c, c[:, columns])


def time_calls(multiply: Multiply, effort: Effort) -> Timing:
    def sample(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            multiply()
        return (time.perf_counter() - start) / repeats

    repeats = min(math.ceil(effort.seconds_each / sample(1)), MAX_REPEATS)
    return Timing.of([sample(repeats) for _ in range(effort.samples)])


def judge(case: Case, b: Array, c: Array, multiply: Multiply, variant: str) -> Outcome:
    error = check(case, b, c, multiply)
    if not error <= 1:
        return Outcome("wrong", f"the error is {error:.3g} times its bound", variant, error=error)
    seconds, spread = time_calls(multiply, FINAL)
    time.sleep(SPIN_SECONDS)
    return Outcome("ok", variant=variant, time_us=1e6 * seconds, spread=spread, error=error)
