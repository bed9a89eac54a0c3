"""Solves Poisson's equation on a curved mesh of hexahedra, with no matrix.

The problem is -div grad u = f in a twisted quarter of a thick pipe, with u given on the boundary.
Every step is a NumPy function of one element, which kiln turns into one kernel. Conjugate
gradients then needs nothing but `poisson`, which gathers, differentiates, integrates and sums.
With elements of degree p, the error should fall as h ** (p + 1).
"""

import kiln
import numpy as np
from hexahedra import Array, B, Pipe, against_gradients, conjugate_gradients, gradient, refine


def exact(x: Array) -> Array:
    return np.sin(x[0]) * np.cos(2 * x[1]) * np.exp(x[2])


def source(x: Array) -> Array:
    return 4 * exact(x)


@kiln.per_element
def poisson(u: Array, metric: Array) -> Array:
    """The integral of grad u . grad v, for each basis function v."""
    return against_gradients(np.einsum("ijq,jq->iq", metric, gradient(u)))


@kiln.per_element
def residual(u: Array, f: Array, volume: Array, metric: Array) -> Array:
    return B.T @ (volume * f) - poisson(u, metric)


def solve(pipe: Pipe) -> tuple[float, int]:
    """Returns the error, and the number of iterations."""
    mesh, free, metric = pipe.mesh, pipe.free, pipe.metric

    def apply(v: Array) -> Array:
        return poisson(free(v), metric, out=free(np.empty_like(v)))

    u = np.where(pipe.is_fixed, exact(pipe.positions), 0)
    r = residual(mesh(u), source(pipe.x), pipe.volume, metric, out=free(np.empty_like(u)))
    diagonal = poisson.diagonal([free(u), metric])
    correction, iterations = conjugate_gradients(pipe, apply, r, diagonal, tolerance=1e-10)
    return pipe.error(u + correction, exact), iterations


if __name__ == "__main__":
    refine(solve)
