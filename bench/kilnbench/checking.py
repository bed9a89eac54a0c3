"""The inputs that peers are checked on, and kiln's bound on their error."""

from functools import cache

import numpy as np

from kilnbench.cases import DTYPES, Array, Case

WINDOWS = 4
WINDOW_COLUMNS = 64


@cache
def pattern(dtype: str) -> Array:
    """Of prime length, so that a row or a tile read from the wrong place holds other values."""
    return np.random.default_rng(1).uniform(-1, 1, 65_521).astype(DTYPES[dtype])


def worst_error(case: Case, b: Array, old_c: Array, c: Array) -> float:
    if not np.isfinite(c).all():
        return np.inf
    # The bound is twice what rounding can reach, which leaves room for the reference's own.
    a, b, added = (x.astype(np.float64) for x in (case.a, b, case.beta * old_c))
    limits = np.finfo(case.a.dtype)
    terms = np.count_nonzero(a, axis=1, keepdims=True) + 3
    bound = terms * (limits.eps * (abs(a) @ abs(b) + abs(added)) + limits.tiny)
    return float(np.max(abs(c - (a @ b + added)) / bound))
