"""Solves a nonlinear Poisson problem by Newton's method, and plots how the error falls.

The problem is -div (k grad u) = f in the pipe of poisson.py, where k = sqrt(1 + |grad u|^2). Only
the residual is written here. kiln derives the Jacobian's product and its diagonal from that, so
Newton's equations are solved by conjugate gradients with no matrix and no algebra by hand.

It needs SciPy and Matplotlib, and writes convergence.png to the current folder.
"""

import kiln
import numpy as np
from hexahedra import (
    DEGREE,
    Array,
    B,
    Pipe,
    against_gradients,
    conjugate_gradients,
    gradient,
    refine,
)

WAVE = np.array([1.0, 0.5, 1.0])


def exact(x: Array) -> Array:
    return np.sin(np.tensordot(WAVE, x, 1))


def source(x: Array) -> Array:
    slope_squared = WAVE @ WAVE * (1 - exact(x) ** 2)
    return WAVE @ WAVE * exact(x) * (1 + 2 * slope_squared) / np.sqrt(1 + slope_squared)


@kiln.per_element
def residual(u: Array, f: Array, volume: Array, metric: Array) -> Array:
    """The integral of k grad u . grad v - f v, for each basis function v."""
    slopes = gradient(u)
    flux = np.einsum("ijq,jq->iq", metric, slopes)
    k = np.sqrt(1 + (slopes * flux).sum(axis=0) / volume)
    return against_gradients(k * flux) - B.T @ (volume * f)


def solve(pipe: Pipe) -> tuple[float, int]:
    """Returns the error, and the iterations of conjugate gradients in all of Newton's steps."""
    u = np.where(pipe.is_fixed, exact(pipe.positions), 0)
    inputs = pipe.mesh(u), source(pipe.x), pipe.volume, pipe.metric
    # The state has its boundary values, but a step has none. The operator follows u as it changes.
    jacobian = residual.linear_operator(inputs, restriction=pipe.free)

    iterations = 0
    for _ in range(20):
        r = pipe.assembled(residual(*inputs, out=pipe.free(np.empty_like(u))))
        if pipe.dot(r, r) < 1e-20:
            return pipe.error(u, exact), iterations
        step, taken = conjugate_gradients(pipe, jacobian.dot, r, jacobian.diagonal(), 1e-3)
        u -= step
        iterations += taken
    raise ArithmeticError("Newton's method did not converge")


def plot(errors: dict[int, float], file: str) -> None:
    from matplotlib.figure import Figure

    n, error = np.array([*errors]), np.array([*errors.values()])
    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    axes.loglog(n, error, "o-", label=f"Degree {DEGREE}")
    axes.loglog(n, error[-1] / 2 * (n[-1] / n) ** (DEGREE + 1), "k--", label=f"Order {DEGREE + 1}")
    axes.set(title="Nonlinear Poisson", xlabel="Elements along a side", ylabel="L2 error")
    axes.set_xticks(n, map(str, n))
    axes.set_xticks([], minor=True)
    axes.legend()
    figure.savefig(file, dpi=150)


if __name__ == "__main__":
    plot(refine(solve), "convergence.png")
