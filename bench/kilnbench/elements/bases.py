"""Points, and the matrices that interpolate and differentiate between them."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

Array = NDArray[Any]


class Basis(NamedTuple):
    values: Array  # (points, nodes)
    slopes: Array  # (dimensions, points, nodes)


def gauss(count: int) -> Array:
    return legendre.leggauss(count)[0]


def lobatto(count: int) -> Array:
    slope = legendre.Legendre.basis(count - 1).deriv()
    x: Array = slope.roots().real
    x -= slope(x) / slope.deriv()(x)  # One step of Newton's method gains the last digits.
    return np.concatenate([[-1], (x - x[::-1]) / 2, [1]])


def line(nodes: Array, points: Array) -> Basis:
    """Lagrange's polynomials as products, in extended precision, so that each is rounded once."""
    nodes, points = nodes.astype(np.longdouble), points.astype(np.longdouble)
    values, slopes = np.zeros((2, len(points), len(nodes)))
    for j, node in enumerate(nodes):
        others = np.delete(nodes, j)
        factors, scale = points[:, None] - others, np.prod(node - others)
        values[:, j] = factors.prod(1) / scale
        slopes[:, j] = sum(np.delete(factors, k, 1).prod(1) for k in range(len(others))) / scale
    return Basis(values, slopes[None])


def _degrees(dimensions: int, order: int) -> Array:
    """The exponents of the monomials, lowest total first."""
    every = itertools.product(range(order + 1), repeat=dimensions)
    return np.array(sorted((powers for powers in every if sum(powers) <= order), key=sum))


def _monomials(degrees: Array, points: Array) -> Basis:
    x = points[:, None] - 1 / (points.shape[1] + 1)  # From the centroid, for their condition.
    slopes = [
        degrees[:, axis] * (x ** np.maximum(degrees - step, 0)).prod(2)
        for axis, step in enumerate(np.eye(points.shape[1], dtype=int))
    ]
    return Basis((x**degrees).prod(2), np.array(slopes))


def simplex(dimensions: int, order: int, count: int | None = None) -> Basis:
    """Lagrange's polynomials of a lattice, at `count` points inside, or else at the nodes.

    The points are drawn at random. Like those of a quadrature rule, they make the matrices dense.
    """
    degrees = _degrees(dimensions, order)
    nodes = degrees / order
    drawn = np.random.default_rng(order).dirichlet(np.ones(dimensions + 1), count or 0)
    inverse = np.linalg.inv(_monomials(degrees, nodes).values)
    values, slopes = _monomials(degrees, drawn[:, 1:] if count else nodes)
    return Basis(values @ inverse, slopes @ inverse)


def modal_derivatives(order: int) -> Array:
    """(3, modes, modes), of an orthonormal basis on a tetrahedron. Each lowers a mode's degree."""
    degrees = _degrees(3, order)

    def integral(powers: Array) -> float:
        return math.prod(map(math.factorial, powers)) / math.factorial(powers.sum() + 3)

    factor = np.linalg.cholesky([[integral(a + b) for b in degrees] for a in degrees]).T
    of_monomials = [
        degrees[:, axis] * (degrees[:, None] + step == degrees).all(2)
        for axis, step in enumerate(np.eye(3, dtype=int))
    ]
    derivatives = factor @ np.array(of_monomials) @ np.linalg.inv(factor)
    return np.where(abs(derivatives) < 1e-7, 0, derivatives)  # A solver's tables have true zeros.
