"""The mass and Poisson operators on a lattice of cubes, which libCEED also has."""

import itertools
from typing import Any, NamedTuple

import kiln
import numpy as np

from kilnbench.elements import bases
from kilnbench.elements.bases import Array, Basis
from kilnbench.elements.cases import SMALL, Case
from kilnbench.elements.work import Work

TETRAHEDRAL_POINTS = {2: 14, 3: 24, 4: 46, 5: 81}


class Operator(NamedTuple):
    is_mass: bool
    basis: Basis  # On a hexahedron, that of one axis.
    # On a hexahedron, the derivative along one axis at the points themselves.
    derivative: Array | None = None

    @property
    def is_collocated(self) -> bool:
        return np.array_equal(self.basis.values, np.eye(len(self.basis.values)))


def operator_of(case: Case) -> Operator:
    p, is_mass = case.order, case.family in ("bp1", "tet-mass")
    if case.family.startswith("tet"):
        return Operator(is_mass, bases.simplex(3, p, TETRAHEDRAL_POINTS[p]))
    nodes = bases.lobatto(p + 1)
    points = nodes if case.family == "bp5" else bases.gauss(p + 2)
    return Operator(is_mass, bases.line(nodes, points), bases.line(points, points).slopes[0])


def along_axes(matrix: Array) -> tuple[Any, Any, Any]:
    """Along x, y and z of a hexahedron, whose fastest axis is x."""
    same = np.eye(len(matrix))
    return (
        kiln.kron(same, same, matrix),
        kiln.kron(same, matrix, same),
        kiln.kron(matrix, same, same),
    )


def flux(g: Any, x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    """`g` is a symmetric matrix in Voigt's order, as libCEED's Poisson operator reads it."""
    return (
        g[0] * x + g[5] * y + g[4] * z,
        g[5] * x + g[1] * y + g[3] * z,
        g[4] * x + g[3] * y + g[2] * z,
    )


def work_of(operator: Operator) -> Work:
    b = operator.basis.values
    if operator.derivative is None:
        B: Any = b
        Dx, Dy, Dz = operator.basis.slopes
    else:
        B = kiln.kron(b, b, b)
        Dx, Dy, Dz = along_axes(operator.derivative)

    def mass(u: Any, weights: Any) -> Any:
        return B.T @ (weights * (B @ u))

    def poisson(u: Any, g: Any) -> Any:
        x, y, z = flux(g, Dx @ u, Dy @ u, Dz @ u)
        return Dx.T @ x + Dy.T @ y + Dz.T @ z

    def poisson_at_gauss_points(u: Any, g: Any) -> Any:
        return B.T @ poisson(B @ u, g)

    points, nodes = B.shape
    if operator.is_mass:
        return Work(mass, [(nodes,), (points,)])
    is_direct = operator.derivative is None or operator.is_collocated
    return Work(poisson if is_direct else poisson_at_gauss_points, [(nodes,), (6, points)])


class Lattice:
    """Cubes that share their nodes. Each is a hexahedron, or six tetrahedra."""

    def __init__(self, case: Case) -> None:
        self._order = p = case.order
        is_cut = case.family.startswith("tet")
        if case.part == SMALL:
            self._cubes = round((case.size / (6 if is_cut else 1)) ** (1 / 3))
        else:
            self._cubes = max(round((case.size ** (1 / 3) - 1) / p), 1)
        self._side = self._cubes * p + 1
        zyx = np.indices((p + 1,) * 3, dtype=np.int32).reshape(3, -1)
        xyz = zyx[::-1]
        offsets = self._number(*xyz)
        if is_cut:  # One for each order that x, y and z can be in.
            orders = itertools.permutations(xyz)
            self._offsets = np.array([offsets[(a >= b) & (b >= c)] for a, b, c in orders])
        else:
            self._offsets = offsets[None]
        self.size = self._side**3
        self.elements = self._cubes**3 * len(self._offsets)
        if max(self.size, self.elements * self._offsets.shape[1]) > np.iinfo(np.int32).max:
            raise ValueError(
                f"{case.name} with {case.size} unknowns is too large for 32-bit indices"
            )

    def index(self) -> Array:
        """(elements, nodes)"""
        corners = np.arange(self._cubes, dtype=np.int32) * self._order
        firsts = self._number(corners, corners[:, None], corners[:, None, None])
        return np.reshape(firsts.reshape(-1, 1, 1) + self._offsets, (self.elements, -1))

    def _number(self, x: Array, y: Array, z: Array) -> Array:
        return np.asarray(x + self._side * (y + self._side * z))
