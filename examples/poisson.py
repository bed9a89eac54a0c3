"""Solves Poisson's equation on a curved mesh of hexahedra, with no matrix.

The problem is -div grad u = f in a twisted quarter of a thick pipe, with u given on the boundary.
Every step is a NumPy function of one element, which kiln turns into one kernel. Conjugate
gradients then needs nothing but `poisson`, which gathers, differentiates, integrates and sums.
With elements of degree p, the error should fall as h ** (p + 1).

The arrays here are NumPy's, which kiln copies to the device and back. CuPy's or PyTorch's would
stay there, and the element functions would be the same.
"""

from collections.abc import Callable
from typing import Any

import kiln
import numpy as np
from numpy.polynomial import legendre

Array = Any

DEGREE = 3

# Along a line: Lobatto nodes, Gauss points, and the basis and its derivative at those points.
nodes = np.r_[-1, legendre.Legendre.basis(DEGREE).deriv().roots(), 1]
points, weights = legendre.leggauss(DEGREE + 2)
lagrange = np.linalg.inv(legendre.legvander(nodes, DEGREE))
b = legendre.legval(points, lagrange).T
d = legendre.legval(points, legendre.legder(lagrange)).T

# On a hexahedron, each is a Kronecker product.
B = kiln.kron(b, b, b)
GRADIENT = kiln.kron(d, b, b), kiln.kron(b, d, b), kiln.kron(b, b, d)
WEIGHTS = np.kron(weights, np.kron(weights, weights))


def exact(x: Array) -> Array:
    return np.sin(x[0]) * np.cos(2 * x[1]) * np.exp(x[2])


def source(x: Array) -> Array:
    return 4 * exact(x)


@kiln.per_element
def geometry(x: Array) -> tuple[Array, Array, Array]:
    """From the nodes' positions (3, nodes): the points' positions, volumes and metric."""
    t = [x @ D.T for D in GRADIENT]
    normals = np.stack([np.cross(t[i - 2], t[i - 1], axis=0) for i in range(3)])
    jacobian = (t[0] * normals[0]).sum(axis=0)
    metric = np.einsum("ikq,jkq->ijq", normals, normals) * (WEIGHTS / jacobian)
    return x @ B.T, WEIGHTS * jacobian, metric


@kiln.per_element
def poisson(u: Array, metric: Array) -> Array:
    """The integral of grad u . grad v, for each basis function v."""
    gradient = np.stack([D @ u for D in GRADIENT])
    flux = np.einsum("ijq,jq->iq", metric, gradient)
    return sum(D.T @ component for D, component in zip(GRADIENT, flux, strict=True))


@kiln.per_element
def residual(u: Array, x: Array, volume: Array, metric: Array) -> Array:
    return B.T @ (volume * source(x)) - poisson(u, metric)


@kiln.per_element
def squared_error(u: Array, x: Array, volume: Array) -> Array:
    return (volume * (B @ u - exact(x)) ** 2).sum()


def make_mesh(n: int) -> tuple[Array, Array, Array]:
    """Of n ** 3 elements: the nodes' positions, each element's nodes, and those on the boundary."""
    line = np.r_[(np.arange(n)[:, None] + (nodes[:-1] + 1) / 2).ravel() / n, 1]
    r, s, t = cube = np.reshape(np.meshgrid(line, line, line, indexing="ij"), (3, -1))
    radius, angle = 1 + r, np.pi / 2 * s + 0.3 * t
    positions = np.stack([radius * np.cos(angle), radius * np.sin(angle), t])

    numbers = np.arange(r.size).reshape(3 * line.shape)
    windows = np.lib.stride_tricks.sliding_window_view(numbers, 3 * nodes.shape)
    index = windows[::DEGREE, ::DEGREE, ::DEGREE].reshape(n**3, -1)
    return positions, index, ((cube == 0) | (cube == 1)).any(axis=0)


def conjugate_gradients(apply: Callable[[Array], Array], r: Array) -> tuple[Array, int]:
    u, direction, norm = np.zeros_like(r), r, r @ r
    target = 1e-20 * norm
    for iteration in range(1, r.size):
        image = apply(direction)
        step = norm / (direction @ image)
        u, r = u + step * direction, r - step * image
        norm, previous = r @ r, norm
        if norm < target:
            return u, iteration
        direction = r + norm / previous * direction
    raise ArithmeticError("conjugate gradients did not converge")


def solve(n: int) -> tuple[float, int]:
    """Returns the error's L2 norm, and the number of iterations."""
    positions, index, is_fixed = make_mesh(n)
    mesh = kiln.Restriction(index, is_fixed.size)
    # A negative index reads 0 and writes nothing, which leaves the boundary out of the system.
    free = kiln.Restriction(np.where(is_fixed[index], -1, index), is_fixed.size)

    x, volume, metric = geometry(mesh(positions))
    u = np.where(is_fixed, exact(positions), 0)
    r = residual(mesh(u), x, volume, metric, out=free(np.empty_like(u)))
    correction, iterations = conjugate_gradients(
        lambda v: poisson(free(v), metric, out=free(np.empty_like(v))), r
    )
    return np.sqrt(squared_error(mesh(u + correction), x, volume).sum()), iterations


def main() -> None:
    errors: list[float] = []
    print("elements  iterations  error     order")
    for n in 2, 4, 8:
        error, iterations = solve(n)
        order = np.log2(errors[-1] / error) if errors else np.nan
        errors.append(error)
        print(f"{n**3:8}  {iterations:10}  {error:.2e}  {order:5.2f}".removesuffix("nan").rstrip())
    if not abs(order - (DEGREE + 1)) < 0.2:
        raise SystemExit(f"the order should be {DEGREE + 1}")


if __name__ == "__main__":
    main()
