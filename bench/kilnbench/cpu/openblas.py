"""SciPy's OpenBLAS as a peer."""

# mypy: disable-error-code="import-not-found, import-untyped"

import os
import sys
from pathlib import Path

import numpy as np
from scipy.linalg import get_blas_funcs
from threadpoolctl import threadpool_info, threadpool_limits

from kilnbench.cases import Array, Case
from kilnbench.cpu.timing import SPIN_SECONDS, Way


def claim(threads: int) -> str:
    """Fixes the number of threads, and returns the library's version and its choice of kernels."""
    if forced := os.environ.get("OPENBLAS_CORETYPE"):
        print(f"warning: OPENBLAS_CORETYPE={forced} may slow OpenBLAS", file=sys.stderr)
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


def way(case: Case, b: Array, c: Array) -> Way:
    gemm = get_blas_funcs("gemm", dtype=c.dtype)
    a = np.asfortranarray(case.a.T)

    def multiply() -> None:
        # To column-major BLAS, the row-major C = A*B is C' = B'*A', and nothing is copied.
        gemm(1, b.T, a, beta=case.beta, c=c.T, overwrite_c=True)

    return Way(f"{gemm.typecode}gemm", multiply, SPIN_SECONDS)
