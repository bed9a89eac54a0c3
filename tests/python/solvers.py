"""Element functions as solvers' authors write them, each with the shapes of its arguments.

The operators are random, since only their structure matters. A shape of None is a number.
"""

import kiln
import numpy as np
import scipy.sparse
from elements import reals

N, Q = 3, 4  # Nodes and quadrature points along a line.
b, d, eye = reals(Q, N), reals(Q, Q), np.eye(Q)
B = kiln.kron(b, b, b)
Dx, Dy, Dz = kiln.kron(eye, eye, d), kiln.kron(eye, d, eye), kiln.kron(d, eye, eye)
B2 = np.kron(b, b)
GRADIENT2 = np.stack([np.kron(b, d @ b), np.kron(d @ b, b)])  # (2, points, nodes)
PRISM = np.kron(b, reals(7, 6))
K = reals(3, 20, 20)  # A tetrahedron's stiffness matrices.
LIFT = scipy.sparse.csr_array(reals(20, 24) * (reals(20, 24, seed=1) > 0.6))
FACES = np.arange(24) * 7 % 20
MASS, WEIGHTS = reals(20, 20), 1.5 + reals(20)

SOLVERS = {}


def solver(*shapes):
    def enter(f):
        SOLVERS[f.__name__] = f, shapes
        return f

    return enter


def arguments_for(shapes, elements, dtype=np.float64):
    return [
        0.3 if shape is None else reals(elements, *shape, seed=k, dtype=dtype)
        for k, shape in enumerate(shapes)
    ]


@solver((N**3,), (6, Q**3), None)
def poisson(u, g, nu):
    w = B @ u
    x, y, z = Dx @ w, Dy @ w, Dz @ w
    along_x = Dx.T @ (g[0] * x + g[1] * y + g[2] * z)
    along_y = Dy.T @ (g[1] * x + g[3] * y + g[4] * z)
    along_z = Dz.T @ (g[2] * x + g[4] * y + g[5] * z)
    return nu * (B.T @ (along_x + along_y + along_z))


@solver((3, N**3), (Q**3,))
def vector_mass(u, w):
    return (u @ B.T * w) @ B


@solver((N, N, N), (Q, Q, Q))
def mass_on_a_grid(u, w):
    at_points = np.einsum("ai,bj,ck,ijk->abc", b, b, b, u)
    return np.einsum("ai,bj,ck,abc->ijk", b, b, b, w * at_points)


@solver((N**2,), (2, 2, Q**2))
def stacked_gradient(u, g):
    return np.einsum("dqn,dq->n", GRADIENT2, np.einsum("deq,eq->dq", g, GRADIENT2 @ u))


@solver((2, N**2), (2, 2, Q**2), (Q**2,), None, None)
def elasticity(u, inverse, w, lame, mu):
    gradient = np.einsum("rqn,cn,rdq->cdq", GRADIENT2, u, inverse)
    strain = (gradient + gradient.transpose(1, 0, 2)) / 2
    stress = lame * np.trace(strain) * np.eye(2)[:, :, None] + 2 * mu * strain
    return np.einsum("rqn,rdq,cdq,q->cn", GRADIENT2, inverse, stress, w)


@solver((N * 6,), (Q * 7,))
def prism(u, w):
    at_points = PRISM @ u
    return PRISM.T @ (w * at_points), (w * at_points**2).sum()


@solver((20, 9), (3, 9, 9))
def seissol(q, a):
    return sum(K[k] @ q @ a[k] for k in range(3))


@solver((9, 20), (3, 9, 9, 1))
def seissol_with_points_last(q, a):
    return sum((a[k] * (q @ K[k].T)).sum(1) for k in range(3))


@solver((9, 20), (9, 9, 1), None)
def ader(q, a, dt):
    total, derivative = dt * q, q
    for order in (2, 3):
        derivative = -np.einsum("pq,qn->pn", a[..., 0], derivative @ K[0].T)
        total += dt**order / order * derivative
    return total


@solver((4, 20), (4, 24), (24,))
def upwind_lift(u, outside, speed):
    inside = u[:, FACES]
    flux = np.where(speed > 0, inside, outside) * speed
    return u @ MASS.T - (LIFT @ flux.T).T


@solver((4, N**2), (2, 2, Q**2), None)
def navier_stokes(u, metric, mu):
    state = np.tanh(u @ B2.T)
    gradient = np.einsum("rqn,cn,rdq->dcq", GRADIENT2, u, metric)
    rho, energy = 2 + state[0], 9 + state[3]
    v = state[1:3] / rho
    p = 0.4 * (energy - 0.5 * rho * (v * v).sum(0))
    dv = (gradient[:, 1:3] - v * gradient[:, :1]) / rho
    viscosity = mu * (p / rho) ** 1.5 / (p / rho + 0.4)
    tau = viscosity * (dv + dv.swapaxes(0, 1) - 2 / 3 * np.eye(2)[..., None] * np.trace(dv))
    flux = np.zeros_like(u, shape=(2, 4, Q**2))
    for k in range(2):
        flux[k, 0] = rho * v[k]
        flux[k, 1:3] = rho * v[k] * v - tau[k]
        flux[k, 1 + k] += p
        flux[k, 3] = (energy + p) * v[k] - np.sum(tau[k] * v, axis=0)
    speed = np.linalg.norm(v, axis=0) + np.sqrt(1.4 * p / rho)
    return np.einsum("rqn,rdq,dcq->cn", GRADIENT2, metric, flux), speed.max()


@solver((3, 20), (2,))
def limiter(u, bounds):
    mean = (u @ WEIGHTS / WEIGHTS.sum())[:, None]
    room = 0.5 + np.abs(bounds)
    high, low = u.max(axis=1, keepdims=True) - mean, mean - u.min(axis=1, keepdims=True)
    theta = np.minimum(1, np.minimum(room[0] / high, room[1] / low)).min()
    return np.where(theta < 1, mean + theta * (u - mean), u), theta, (u > mean).sum(1)


@solver((3, N**3))
def geometry(x):
    at_points = x @ B.T
    jacobian = np.stack([at_points @ D.T for D in (Dx, Dy, Dz)], axis=1)
    normal = np.cross(jacobian[:, 0], jacobian[:, 1], axis=0)
    return normal, (normal * jacobian[:, 2]).sum(0)


@solver((12, 12), (12,), ())
def block_jacobi(inverse, r, damping):
    z = damping * (inverse @ r)
    return z, r @ z
