"""The volume terms of various solvers, which have no restriction. Each takes the order."""

from collections.abc import Callable
from typing import Any

import kiln
import numpy as np
from numpy.polynomial import legendre

from kilnbench.elements import bases
from kilnbench.elements.restricted import TETRAHEDRAL_POINTS, along_axes, flux
from kilnbench.elements.work import Work

GAMMA = 1.4
PRANDTL = 0.72
COMPLEX_STEP = 1e-30


def _derivative(points: bases.Array) -> bases.Array:
    return np.asarray(bases.line(points, points).slopes[0])


def _euler_flux(u: Any) -> Any:
    """(3, 5, points), of the conserved variables."""
    density, momentum, energy = u[0], u[1:4], u[4]
    velocity = momentum * (1 / density)
    pressure = (GAMMA - 1) * (energy - 0.5 * (momentum * velocity).sum(0))
    fluxes = []
    for axis in range(3):
        stress = [m * velocity[axis] for m in momentum]
        stress[axis] = stress[axis] + pressure
        fluxes.append(np.stack([momentum[axis], *stress, (energy + pressure) * velocity[axis]]))
    return np.stack(fluxes)


def _slope(work: Work, u: Any, rest: tuple[Any, ...], du: Any) -> Any:
    """By a complex step, which has no cancellation and owes nothing to kiln."""
    return work.function(u + COMPLEX_STEP * 1j * du, *rest).imag / COMPLEX_STEP


def _jvp_of(work: Work) -> Work:
    """By the first argument, whose tangent comes last."""
    operation = kiln.per_element(work.function)

    def jvp(u: Any, *rest: Any) -> Any:
        return operation.jvp((u, *rest[:-1]), (rest[-1], *[None] * len(rest[:-1])))

    def reference(u: Any, *rest: Any) -> Any:
        return _slope(work, u, rest[:-1], rest[-1])

    return Work(jvp, [*work.arguments, work.shapes[0]], reference=reference)


def _vjp_of(work: Work) -> Work:
    """By the first argument, of a result that has its shape. The cotangent comes last."""
    operation = kiln.per_element(work.function)

    def vjp(u: Any, *rest: Any) -> Any:
        return operation.vjp((u, *rest[:-1]), rest[-1], wrt=0)[0]

    def reference(u: Any, *rest: Any) -> Any:
        units = np.eye(u.size).reshape(-1, *u.shape)
        sums = [np.vdot(rest[-1], _slope(work, u, rest[:-1], unit)) for unit in units]
        return np.reshape(sums, u.shape)

    return Work(vjp, [*work.arguments, work.shapes[0]], reference=reference)


def hex_diffusion(p: int) -> Work:
    """Poisson's operator at Gauss points, times a run-time number."""
    points = bases.gauss(p + 2)
    b = bases.line(bases.lobatto(p + 1), points).values
    B, (Dx, Dy, Dz) = kiln.kron(b, b, b), along_axes(_derivative(points))

    def diffusion(u: Any, g: Any, nu: Any) -> Any:
        w = B @ u
        x, y, z = flux(g, Dx @ w, Dy @ w, Dz @ w)
        return nu * (B.T @ (Dx.T @ x + Dy.T @ y + Dz.T @ z))

    return Work(diffusion, [(B.shape[1],), (6, B.shape[0]), 0.1])


def hex_euler(p: int) -> Work:
    """The divergence of the flux on a curved element, which has a metric at each node."""
    D, n = along_axes(_derivative(bases.gauss(p + 1))), (p + 1) ** 3

    def euler(u: Any, metric: Any) -> Any:
        f = np.einsum("ijn,jcn->icn", metric, _euler_flux(u))
        return -sum(f[axis] @ D[axis].T for axis in range(3))

    return Work(euler, [(5, n), (3, 3, n)])


def _viscous_flux(u: Any, gradient: Any, mu: Any) -> Any:
    """(3, 5, points), of the conserved variables and their gradient, which has that shape too."""
    inverse = 1 / u[0]
    velocity, energy = u[1:4] * inverse, u[4] * inverse
    dv = (gradient[:, 1:4] - gradient[:, :1] * velocity) * inverse
    heat = (gradient[:, 4] - gradient[:, 0] * energy) * inverse - (dv * velocity).sum(1)
    bulk = 2 / 3 * np.trace(dv)
    fluxes = []
    for axis in range(3):
        shear = list(dv[axis] + dv[:, axis])
        shear[axis] = shear[axis] - bulk
        stress = mu * np.stack(shear)
        work = (stress * velocity).sum(0) + GAMMA / PRANDTL * mu * heat[axis]
        fluxes.append(np.stack([np.zeros_like(work), *stress, work]))
    return np.stack(fluxes)


def hex_navier_stokes(p: int) -> Work:
    """The gradient, both fluxes and their divergence, on a curved element."""
    D, n = along_axes(_derivative(bases.gauss(p + 1))), (p + 1) ** 3

    def navier_stokes(u: Any, metric: Any, jacobian: Any, mu: Any) -> Any:
        slopes = np.stack([u @ each.T for each in D])
        gradient = np.einsum("ijn,icn->jcn", metric, slopes) * (1 / jacobian)
        f = np.einsum("ijn,jcn->icn", metric, _euler_flux(u) - _viscous_flux(u, gradient, mu))
        return -sum(f[axis] @ D[axis].T for axis in range(3))

    return Work(navier_stokes, [(5, n), (3, 3, n), (n,), 0.01])


def hex_navier_stokes_jvp(p: int) -> Work:
    """Its derivative by the variables, as a Newton-Krylov solver needs it."""
    return _jvp_of(hex_navier_stokes(p))


def hex_navier_stokes_vjp(p: int) -> Work:
    """The transpose of that, as an adjoint solver needs it."""
    return _vjp_of(hex_navier_stokes(p))


def tet_euler(p: int) -> Work:
    """The weak form at quadrature points, on a straight element, which has one metric."""
    B, D = bases.simplex(3, p, TETRAHEDRAL_POINTS[p])

    def euler(u: Any, metric: Any) -> Any:
        f = (metric[:, :, None] * _euler_flux(u @ B.T)).sum(1)
        return sum(f[axis] @ D[axis] for axis in range(3))

    return Work(euler, [(5, B.shape[1]), (3, 3, 1)])


def quad_advection(p: int) -> Work:
    """Over-integrated by the three-halves rule."""
    b, (d,) = bases.line(bases.lobatto(p + 1), bases.gauss(3 * (p + 1) // 2))
    B, Dx, Dy = kiln.kron(b, b), kiln.kron(b, d), kiln.kron(d, b)

    def advection(u: Any, velocity: Any) -> Any:
        w = B @ u
        return Dx.T @ (velocity[0] * w) + Dy.T @ (velocity[1] * w)

    return Work(advection, [(B.shape[1],), (2, B.shape[0])])


def tri_shallow_water(p: int) -> Work:
    """With a sloping bed."""
    Dr, Ds = bases.simplex(2, p).slopes

    def shallow_water(q: Any, bed: Any, metric: Any, gravity: Any) -> Any:
        (rx, ry), (sx, sy) = metric
        h, hu, hv = q
        u, v, pressure = hu / h, hv / h, 0.5 * gravity * h**2
        f = np.stack([hu, hu * u + pressure, hu * v])
        g = np.stack([hv, hv * u, hv * v + pressure])
        r, s = Dr @ bed, Ds @ bed
        source = gravity * h * np.stack([np.zeros_like(h), rx * r + sx * s, ry * r + sy * s])
        return -source - (rx * f + ry * g) @ Dr.T - (sx * f + sy * g) @ Ds.T

    return Work(shallow_water, [(3, len(Dr)), (len(Dr),), (2, 2, 1), 9.81])


def prism_helmholtz(p: int) -> Work:
    """The operators are plain dense arrays, whose structure kiln has to find."""
    t, (tr, ts) = bases.simplex(2, p, (p + 1) ** 2)
    b, (d,) = bases.line(bases.lobatto(p + 1), bases.gauss(p + 2))
    B, Dx, Dy, Dz = np.kron(b, t), np.kron(b, tr), np.kron(b, ts), np.kron(d, t)

    def helmholtz(u: Any, g: Any, weights: Any, shift: Any) -> Any:
        x, y, z = flux(g, Dx @ u, Dy @ u, Dz @ u)
        return Dx.T @ x + Dy.T @ y + Dz.T @ z + B.T @ (shift * weights * (B @ u))

    return Work(helmholtz, [(B.shape[1],), (6, len(B)), (len(B),), 2.5])


def tet_seissol(p: int) -> Work:
    """Elastic waves in a modal basis, with three 9 x 9 matrices for each element."""
    K = bases.modal_derivatives(p)

    def volume(q: Any, star: Any) -> Any:
        return sum((star[axis] * (q @ K[axis])).sum(1) for axis in range(3))

    return Work(volume, [(9, K.shape[1]), (3, 9, 9, 1)])


def hex_elasticity(p: int) -> Work:
    """Linear and isotropic, with Lame's two parameters for each element."""
    D, n = along_axes(_derivative(bases.lobatto(p + 1))), (p + 1) ** 3

    def elasticity(u: Any, inverse: Any, weights: Any, lame: Any) -> Any:
        gradient = np.einsum("kin,kjn->ijn", np.stack([u @ each.T for each in D]), inverse)
        trace = gradient[0, 0] + gradient[1, 1] + gradient[2, 2]
        shear = lame[1] * (gradient + gradient.transpose(1, 0, 2))
        stress = shear + np.eye(3)[:, :, None] * (lame[0] * trace)
        f = weights * np.einsum("kjn,ijn->kin", inverse, stress)
        return sum(f[axis] @ D[axis] for axis in range(3))

    return Work(elasticity, [(3, n), (3, 3, n), (n,), (2, 1)])


def hex_shock_sensor(p: int) -> Work:
    """A viscosity from the share of the highest modes, and the element's time step."""
    scales = np.sqrt(np.arange(p + 1) + 0.5)
    modes = np.linalg.inv(legendre.legvander(bases.gauss(p + 1), p) * scales)
    V = kiln.kron(modes, modes, modes)
    is_highest = (np.indices((p + 1,) * 3) == p).any(0).ravel()

    def sensor(w: Any, size: Any, threshold: Any) -> tuple[Any, Any]:
        density, velocity, pressure = w[0], w[1:4], w[4]
        energy = (V @ (density * pressure)) ** 2
        roughness = np.log10(np.where(is_highest, energy, 0).sum() / energy.sum())
        speed = np.sqrt((velocity**2).sum(0)) + np.sqrt(GAMMA * pressure / density)
        fastest = speed.max()
        viscosity = size / p * fastest * (1 + np.tanh(roughness - threshold)) / 2
        return density * viscosity, size / (p**2 * fastest)

    return Work(sensor, [(5, (p + 1) ** 3), (1,), -1.5])


def hex_burgers_transposed(p: int) -> Work:
    """The split form on a box, on (nodes, elements) arrays."""
    D = along_axes(_derivative(bases.lobatto(p + 1)))

    def burgers(u: Any, scales: Any) -> Any:
        return sum(scales[k] * (D[k] @ (u * u) + u * (D[k] @ u)) for k in range(3)) / -3

    return Work(burgers, [((p + 1) ** 3,), (3, 1)], is_transposed=True)


def tet_advection_transposed(p: int) -> Work:
    """With a velocity at each node, on (nodes, elements) arrays."""
    D = bases.simplex(3, p).slopes

    def advection(u: Any, velocity: Any) -> Any:
        return -sum(velocity[axis] * (D[axis] @ u) for axis in range(3))

    return Work(advection, [D.shape[1:2], D.shape[:2]], is_transposed=True)


FAMILIES: dict[str, Callable[[int], Work]] = {
    each.__name__.replace("_", "-"): each
    for each in (
        hex_diffusion,
        hex_euler,
        hex_navier_stokes,
        hex_navier_stokes_jvp,
        hex_navier_stokes_vjp,
        tet_euler,
        quad_advection,
        tri_shallow_water,
        prism_helmholtz,
        tet_seissol,
        hex_elasticity,
        hex_shock_sensor,
        hex_burgers_transposed,
        tet_advection_transposed,
    )
}
