"""The systems that peers are checked on, and kiln's bound on their error."""

from typing import NamedTuple

import numpy as np

from kilnbench.cases import DTYPES, Array

DISTINCT = 7  # As in core/src/plans/cholesky_scratch.cpp.


class Batch(NamedTuple):
    """A case of `kiln bench cholesky`. With no right-hand sides it is only the factor."""

    order: int
    batch: int
    nrhs: int
    dtype: str
    triangular: bool = False  # Whether it is only the solve of L*X = B, with a given L.


def random_systems(case: Batch) -> tuple[Array, Array]:
    """A few symmetric A, and for each the transpose of a B."""
    random, n = np.random.default_rng(1), case.order
    lower = np.tril(random.uniform(-1, 1, (DISTINCT, n, n)))
    a = lower + np.tril(lower, -1).transpose(0, 2, 1) + (2 + 2 * n**0.5) * np.eye(n)
    b = random.uniform(-1, 1, (DISTINCT, case.nrhs, n))
    return a.astype(DTYPES[case.dtype]), b.astype(DTYPES[case.dtype])


def worst_error(case: Batch, a: Array, factor: Array, b: Array, x: Array) -> float:
    """As a fraction of the bound. `factor` is L, and B and X are transposed."""
    bound = 4 * len(a) * float(np.finfo(a.dtype).eps)
    a, factor, b, x = (each.astype(np.longdouble) for each in (a, np.tril(factor), b, x))
    norm = np.linalg.norm
    errors = [norm(a - factor @ factor.T) / norm(a)]
    product, power = (x @ factor.T, 1) if case.triangular else (x @ factor @ factor.T, 2)
    errors += list(norm(b - product, axis=1) / norm(factor) ** power / norm(x, axis=1))
    return float(np.max(errors)) / bound if np.isfinite(errors).all() else np.inf
