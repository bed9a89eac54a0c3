"""The volume term of elastic waves on tetrahedra, in the form that SeisSol gives it.

The six stresses and three velocities obey dq/dt + A dq/dx + B dq/dy + C dq/dz = 0. An element
holds them as Q, with a row for each function of an orthonormal basis, and its rate of change is
-sum(K[d] @ Q @ A[d]). Each K is a sparse derivative that all elements share. Each element has its
own A, from its shape and its rock. kiln compiles K into the kernel, and reads A as data.

A pressure wave then checks the result: its rate of change is known exactly.
"""

import itertools
import math
from typing import Any

import kiln
import numpy as np

Array = Any

DEGREE, ELEMENTS = 3, 2000

# The basis is the monomials, made orthonormal on the unit tetrahedron. Column j of BASIS has the
# coefficients of function j.
POWERS = np.array(
    sorted((p for p in itertools.product(range(DEGREE + 1), repeat=3) if sum(p) <= DEGREE), key=sum)
)


def integral(powers: Array) -> float:
    return math.prod(map(math.factorial, powers)) / math.factorial(powers.sum() + 3)


def derivative(axis: int) -> Array:
    lowered = POWERS - np.eye(3, dtype=int)[axis]
    of_monomials = (POWERS[:, None] == lowered).all(axis=2) * POWERS[:, axis]
    matrix = np.linalg.solve(BASIS, of_monomials @ BASIS)
    return np.where(np.abs(matrix) > 1e-9, matrix, 0)


BASIS = np.linalg.inv(np.linalg.cholesky([[integral(p + q) for q in POWERS] for p in POWERS])).T
K = [derivative(axis) for axis in range(3)]


@kiln.per_element
def volume(Q: Array, A: Array) -> Array:  # Q: (basis functions, 9)   A: (3, 9, 9)
    return -sum(K[d] @ Q @ A[d] for d in range(3))


# The places in q of each stress, and of each velocity.
STRESS, VELOCITY = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2]]), np.array([6, 7, 8])


def wave_matrices(density: Array, lame: Array, shear: Array) -> Array:
    """A, B and C for each element, transposed since they act on the rows of Q."""
    A = np.zeros((ELEMENTS, 3, 9, 9))
    for d, i in np.ndindex(3, 3):
        A[:, d, STRESS[d, i], VELOCITY[i]] -= 1 / density  # Newton's law.
        A[:, d, VELOCITY[d], STRESS[i, i]] -= lame  # Hooke's.
        A[:, d, VELOCITY[i], STRESS[d, i]] -= shear * (1 + (d == i))
    return A


def modes(values: Array, at: Array) -> Array:
    """Of the polynomials that have these values at some points of the unit tetrahedron."""
    return np.linalg.pinv(np.prod(at[:, None] ** POWERS, axis=2) @ BASIS) @ values


def main() -> None:
    random = np.random.default_rng(0)
    density, lame, shear = random.uniform(1, 3, (3, ELEMENTS))
    edges = np.eye(3) + random.uniform(-0.2, 0.2, (ELEMENTS, 3, 3))  # From a corner, as columns.
    A = np.einsum("edx,expq->edpq", np.linalg.inv(edges), wave_matrices(density, lame, shear))

    # The wave is q = shape * (1 + x - speed * t) ** DEGREE, in each element's own rock.
    speed = np.sqrt((lame + 2 * shear) / density)
    shape = np.zeros((ELEMENTS, 1, 9))
    shape[:, 0, [0, 1, 2, 6]] = np.transpose([lame + 2 * shear, lame, lame, -speed])
    at = random.dirichlet(np.ones(4), 100)[:, :3]
    phase = 1 + (edges[:, 0] @ at.T)[:, :, None]
    Q = modes(shape * phase**DEGREE, at)
    exact = modes(-speed[:, None, None] * DEGREE * shape * phase ** (DEGREE - 1), at)

    error = np.abs(volume(Q, A) - exact).max() / np.abs(exact).max()
    flops, traffic = volume.cost(Q, A)
    print(f"An element takes {flops // ELEMENTS} flops and {traffic // ELEMENTS} bytes.")
    print(f"The pressure wave's rate of change has a relative error of {error:.0e}.")
    if not error < 1e-10:
        raise SystemExit("that should be rounding alone")


if __name__ == "__main__":
    main()
