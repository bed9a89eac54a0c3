"""How products are checked, and timed in turns."""

# mypy: disable-error-code="import-not-found, import-untyped"

import math
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from kilnbench.cases import ALIGNMENT, DTYPES, Array, Case
from kilnbench.checking import WINDOW_COLUMNS, WINDOWS, pattern, worst_error
from kilnbench.results import Outcome
from kilnbench.timing import FINAL, MAX_REPEATS, Effort, Timing

Multiply = Callable[[], object]

TURNS = 15
FAR_BEHIND = 2  # What takes so many times as long as the leaders gets no more samples.
SPIN_SECONDS = 0.15  # The idle threads of OpenBLAS and OpenMP have gone to sleep by then.


class Way(NamedTuple):
    variant: str
    multiply: Multiply
    spin_seconds: float = 0  # For which its threads hold their cores after a call.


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


def contest(case: Case, b: Array, c: Array, ways: Mapping[str, Way]) -> dict[str, Outcome]:
    """They take their samples in turns, since the speed of memory can drift by tens of percent."""
    errors = {name: check(case, b, c, way.multiply) for name, way in ways.items()}
    samples: dict[str, list[float]] = {name: [] for name in ways if errors[name] <= 1}
    time.sleep(SPIN_SECONDS)
    for _ in range(TURNS):
        leaders = sorted(min(own, default=math.inf) for own in samples.values())[:2]
        for name, own in samples.items():
            if min(own, default=0) < FAR_BEHIND * leaders[-1]:
                own.append(time_calls(ways[name].multiply, FINAL._replace(samples=1)).seconds)
                time.sleep(ways[name].spin_seconds)

    def outcome(name: str) -> Outcome:
        variant, error = ways[name].variant, errors[name]
        if name not in samples:
            reason = f"the error is {error:.3g} times its bound"
            return Outcome("wrong", reason, variant, error=error)
        seconds, spread = Timing.of(samples[name])
        return Outcome("ok", variant=variant, time_us=1e6 * seconds, spread=spread, error=error)

    return {name: outcome(name) for name in ways}
