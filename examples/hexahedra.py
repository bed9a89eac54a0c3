"""What the Poisson examples share: a basis, a curved mesh of hexahedra, and conjugate gradients.

The arrays are NumPy's, which a GPU has to copy. CuPy's or PyTorch's would stay on it, and the
element functions would be the same.
"""

from collections.abc import Callable
from typing import Any

import kiln
import numpy as np
from numpy.polynomial import legendre

Array = Any

DEGREE = 3

# Along a line: Lobatto nodes, Gauss points, and the basis and its derivative at those points.
nodes = np.r_[-1, legendre.Legendre.basis(DEGREE).deriv().roots().real, 1]
points, weights = legendre.leggauss(DEGREE + 2)
lagrange = np.linalg.inv(legendre.legvander(nodes, DEGREE))
b = legendre.legval(points, lagrange).T
d = legendre.legval(points, legendre.legder(lagrange)).T

# On a hexahedron, each is a Kronecker product.
B = kiln.kron(b, b, b)
GRADIENT = kiln.kron(d, b, b), kiln.kron(b, d, b), kiln.kron(b, b, d)
WEIGHTS = np.kron(weights, np.kron(weights, weights))


def gradient(u: Array) -> Array:
    """From an element's nodes to its points, along its own three axes."""
    return np.stack([D @ u for D in GRADIENT])


def against_gradients(flux: Array) -> Array:
    """Its transpose: the sum of flux . grad v over the points, for each basis function v."""
    return sum(D.T @ component for D, component in zip(GRADIENT, flux, strict=True))


@kiln.per_element
def geometry(x: Array) -> tuple[Array, Array, Array]:
    """From the nodes' positions (3, nodes): the points' positions, volumes and metric."""
    t = [x @ D.T for D in GRADIENT]
    normals = np.stack([np.cross(t[i - 2], t[i - 1], axis=0) for i in range(3)])
    jacobian = (t[0] * normals[0]).sum(axis=0)
    metric = np.einsum("ikq,jkq->ijq", normals, normals) * (WEIGHTS / jacobian)
    return x @ B.T, WEIGHTS * jacobian, metric


@kiln.per_element
def squared_error(u: Array, exact: Array, volume: Array) -> Array:
    return (volume * (B @ u - exact) ** 2).sum()


class Pipe:
    """A twisted quarter of a thick pipe, in n x n x n elements, or some of its n layers."""

    def __init__(self, n: int, layers: range | None = None) -> None:
        line = np.r_[(np.arange(n)[:, None] + (nodes[:-1] + 1) / 2).ravel() / n, 1]
        own = line if layers is None else line[DEGREE * layers.start : DEGREE * layers.stop + 1]
        cube = np.stack(np.meshgrid(own, line, line, indexing="ij"))
        r, s, t = cube.reshape(3, -1)
        radius, angle = 1 + r, np.pi / 2 * s + 0.3 * t
        self.positions = np.stack([radius * np.cos(angle), radius * np.sin(angle), t])
        self.is_fixed = ((cube == 0) | (cube == 1)).any(axis=0).ravel()

        numbers = np.arange(r.size).reshape(cube[0].shape)
        windows = np.lib.stride_tricks.sliding_window_view(numbers, 3 * nodes.shape)
        index = windows[::DEGREE, ::DEGREE, ::DEGREE].reshape(-1, nodes.size**3)
        self.mesh = kiln.Restriction(index, r.size)
        # A negative index reads 0 and writes nothing, which leaves the boundary out of a system.
        self.free = kiln.Restriction(np.where(self.is_fixed[index], -1, index), r.size)

        x, self.volume, self.metric = geometry(self.mesh(self.positions))
        self.x = x.swapaxes(0, 1)  # (3, elements, points)

    # Several ranks that share a pipe have their own versions of these three.

    def assembled(self, v: Array) -> Array:
        return v

    def dot(self, v: Array, w: Array) -> float:
        return float(v @ w)

    def total(self, by_element: Array) -> float:
        return float(by_element.sum())

    def error(self, u: Array, exact: Callable[[Array], Array]) -> float:
        """In the L2 norm."""
        return float(np.sqrt(self.total(squared_error(self.mesh(u), exact(self.x), self.volume))))


def conjugate_gradients(
    pipe: Pipe, apply: Callable[[Array], Array], r: Array, diagonal: Array, tolerance: float
) -> tuple[Array, int]:
    """Solves `apply(u) = r`, with Jacobi's preconditioner. Returns u, and the iterations taken."""
    inverse = 1 / np.where(pipe.is_fixed, 1, pipe.assembled(diagonal))
    u, direction = np.zeros_like(r), inverse * r
    norm = start = pipe.dot(r, direction)
    for iteration in range(1, 1000):
        image = pipe.assembled(apply(direction))
        step = norm / pipe.dot(direction, image)
        u, r = u + step * direction, r - step * image
        norm, previous = pipe.dot(r, inverse * r), norm
        if norm < tolerance**2 * start:
            return u, iteration
        direction = inverse * r + norm / previous * direction
    raise ArithmeticError("conjugate gradients did not converge")


def refine(solve: Callable[[Pipe], tuple[float, int]]) -> dict[int, float]:
    """Prints the error on finer and finer meshes, and checks that it falls as h ** (DEGREE + 1)."""
    errors: dict[int, float] = {}
    print("elements  iterations  error     order")
    for n in 2, 4, 8:
        errors[n], iterations = solve(Pipe(n))
        order = np.log2(errors.get(n // 2, np.nan) / errors[n])
        row = f"{n**3:8}  {iterations:10}  {errors[n]:.2e}  {order:5.2f}"
        print(row.removesuffix("nan").rstrip())
    if not abs(order - (DEGREE + 1)) < 0.2:
        raise SystemExit(f"the order should be {DEGREE + 1}")
    return errors
