"""SciPy's OpenBLAS as a peer, checked and timed as kiln is."""

# mypy: disable-error-code="import-not-found, import-untyped"

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.linalg import get_blas_funcs
from threadpoolctl import threadpool_info, threadpool_limits

from kilnbench.cases import ALIGNMENT, DTYPES, Array, Case
from kilnbench.checking import WINDOW_COLUMNS, WINDOWS, pattern, worst_error
from kilnbench.results import Outcome
from kilnbench.timing import FINAL, MAX_REPEATS, Timing


def claim(threads: int) -> str:
    """Fixes the number of threads, and returns the library's version and its choice of kernels."""
    threadpool_limits(threads, user_api="blas")
    libraries = [each for each in threadpool_info() if each["user_api"] == "blas"]
    # The wheels of NumPy and SciPy bring a copy each.
    own = [each for each in libraries if Path(each["filepath"]).parent.name == "scipy.libs"]
    libraries = own or libraries
    if {each["internal_api"] for each in libraries} != {"openblas"}:
        raise ValueError("SciPy's BLAS is not OpenBLAS: install SciPy's wheel from PyPI")
    library = libraries[0]
    if library["num_threads"] != threads:
        raise ValueError(f"OpenBLAS runs {library['num_threads']} threads, not {threads}")
    return f"{library['version']}, {library['architecture']} kernels"


def operands(case: Case) -> list[Array]:
    """B and C, aligned and adjacent as kiln has them. A standard n needs no padding."""
    count, dtype = (case.k + case.m) * case.n, DTYPES[case.dtype]
    storage = np.resize(pattern(case.dtype), count + ALIGNMENT)
    first = -storage.ctypes.data % ALIGNMENT // dtype.itemsize
    return np.split(storage[first : first + count].reshape(-1, case.n), [case.k])


def check(case: Case, b: Array, c: Array, multiply: Callable[[], object]) -> float:
    """The worst error in windows of C itself, so a call that worked on a copy is wrong."""
    starts = np.linspace(0, case.n - WINDOW_COLUMNS, WINDOWS, dtype=int)
    columns = (starts[:, None] + np.arange(WINDOW_COLUMNS)).ravel()
    old_c = c[:, columns]
    if not case.beta:
        c[:, columns] = np.nan
    multiply()
    with threadpool_limits(1):  # Or NumPy's threads would still be spinning during the timing.
        return worst_error(case, b[:, columns], old_c, c[:, columns])


def time_calls(multiply: Callable[[], object]) -> Timing:
    def sample(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            multiply()
        return (time.perf_counter() - start) / repeats

    multiply()
    repeats = min(math.ceil(FINAL.seconds_each / sample(1)), MAX_REPEATS)
    sample(repeats)  # To warm up.
    return Timing.of([sample(repeats) for _ in range(FINAL.samples)])


def measure(case: Case) -> Outcome:
    b, c = operands(case)
    gemm = get_blas_funcs("gemm", dtype=c.dtype)
    a = np.asfortranarray(case.a.T)

    def multiply() -> None:
        # To column-major BLAS, the row-major C = A*B is C' = B'*A', and nothing is copied.
        gemm(1, b.T, a, beta=case.beta, c=c.T, overwrite_c=True)

    variant = f"{gemm.typecode}gemm"
    error = check(case, b, c, multiply)
    if not error <= 1:
        return Outcome("wrong", f"the error is {error:.3g} times its bound", variant, error=error)
    seconds, spread = time_calls(multiply)
    return Outcome("ok", variant=variant, time_us=1e6 * seconds, spread=spread, error=error)
