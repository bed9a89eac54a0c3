"""The solver of nonlinear_poisson.py, on several ranks: mpirun -n 2 python3 poisson_mpi.py

Each rank has some layers of the pipe, and runs the same kernels on them, on a device of its own.
All that MPI adds is in this one class: neighbours add up what they have summed into the plane of
nodes between them, and a dot product counts that plane once.
"""

import numpy as np
from hexahedra import DEGREE, Array, Pipe
from mpi4py import MPI
from nonlinear_poisson import solve

WORLD = MPI.COMM_WORLD


class Slab(Pipe):
    """One rank's layers. Its first and last planes of nodes are its neighbours' too."""

    def __init__(self, n: int) -> None:
        rank, ranks = WORLD.rank, WORLD.size
        super().__init__(n, range(n * rank // ranks, n * (rank + 1) // ranks))
        self.plane = (DEGREE * n + 1) ** 2
        self.below = rank - 1 if rank > 0 else MPI.PROC_NULL
        self.above = rank + 1 if rank + 1 < ranks else MPI.PROC_NULL

    def assembled(self, v: Array) -> Array:
        first, last = v[: self.plane], v[-self.plane :]
        from_below, from_above = np.zeros((2, self.plane))
        WORLD.Sendrecv(last, self.above, recvbuf=from_below, source=self.below)
        WORLD.Sendrecv(first, self.below, recvbuf=from_above, source=self.above)
        first += from_below
        last += from_above
        return v

    def dot(self, v: Array, w: Array) -> float:
        own = slice(self.plane if WORLD.rank > 0 else 0, None)
        return float(WORLD.allreduce(v[own] @ w[own]))

    def total(self, by_element: Array) -> float:
        return float(WORLD.allreduce(by_element.sum()))


def main() -> None:
    n = max(4, WORLD.size)
    error, iterations = solve(Slab(n))
    if WORLD.rank == 0:
        print(f"{WORLD.size} ranks: {iterations} iterations, and an error of {error:.6e}")
        alone, iterations = solve(Pipe(n))
        print(f"1 rank:  {iterations} iterations, and an error of {alone:.6e}")
        if not abs(error - alone) < 1e-6 * alone:
            raise SystemExit("the errors should agree")


if __name__ == "__main__":
    main()
