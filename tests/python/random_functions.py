"""Seeded random element functions. Every step is continuous and keeps its values near 1.

As a program, it checks the seeds that it is given on OpenCL.
"""

import sys

import kiln
import numpy as np
import scipy.sparse
from elements import assembled, assert_close, by_numpy, gathered
from libraries import NumPy


def _operator(rng, columns):
    def dense(rows, columns):
        return rng.uniform(-1, 1, (rows, columns)) / np.sqrt(columns)

    side = int(rng.choice([k for k in range(1, 7) if columns % k == 0]))
    factors = dense(rng.integers(1, 6), side), dense(rng.integers(1, 9), columns // side)
    match rng.integers(5):
        case 0:
            return kiln.kron(*factors)
        case 1:
            return np.kron(*factors)
        case 2:
            return kiln.kron(np.eye(side), dense(columns // side, columns // side))
        case 3:
            return scipy.sparse.csr_array(dense(20, columns) * (rng.random((20, columns)) < 0.3))
    return dense(rng.integers(1, 40), columns)


def _step(rng, x, y):
    """A function of two earlier arrays of (components, points), and of a number."""
    components, points = x.shape
    a, mixer = _operator(rng, points), rng.uniform(-1, 1, (rng.integers(1, 4), components))
    bridge = rng.uniform(-1, 1, (points, y.shape[1])) / y.shape[1]
    picks = rng.integers(points, size=rng.integers(1, 30))
    weights = rng.uniform(-1, 1, points)

    def fitted(y):
        row = y[: 1 if len(y) != components else None]
        return row if y.shape[1] in (1, points) else row @ bridge.T

    steps = [
        lambda x, y, t: x @ a.T,
        lambda x, y, t: (a @ x.T).T,
        lambda x, y, t: np.tanh(x @ a.T) @ a,
        lambda x, y, t: mixer @ x,
        lambda x, y, t: x * fitted(y) + t,
        lambda x, y, t: np.sin(x) - t * fitted(y),
        lambda x, y, t: weights * x / (2 + np.cos(fitted(y))),
        lambda x, y, t: np.where(x > fitted(y), x, fitted(y)),
        lambda x, y, t: np.sqrt(1 + x * x) - np.abs(fitted(y)),
        lambda x, y, t: x[:, picks],
        lambda x, y, t: x[::-1, ::-2],
        lambda x, y, t: np.concatenate([x[0], y[-1]])[None, :48],
        lambda x, y, t: np.stack([x[-1], np.exp(-(x[0] ** 2))]),
        lambda x, y, t: x - x.mean(axis=1, keepdims=True) + y.max(),
        lambda x, y, t: x.min(axis=0, keepdims=True) + x.sum(0) / components,
        lambda x, y, t: np.einsum("ab,bp->ap", np.tanh(x @ x.T), x) / components,
    ]
    return steps[rng.integers(len(steps))]


def random_function(rng, steps=7):
    """Returns it, and the shapes of its two arrays. Its last argument is a number."""
    shapes = [(rng.integers(1, 4), rng.choice([1, 5, 8, 12, 16, 27, 36])) for _ in range(2)]
    samples, program = [np.ones(shape) for shape in shapes], []
    for _ in range(steps):
        sources = len(samples) - 1 - rng.integers(2), rng.integers(len(samples))
        operands = [samples[k] for k in sources]
        program.append((_step(rng, *operands), sources))
        samples.append(program[-1][0](*operands, 1.0))

    def f(u, w, t):
        values = [u, w]
        for step, (i, j) in program:
            values.append(step(values[i], values[j], t))
        return values[-1] + 1, values[-2] + 1  # A result of zeros would have no scale.

    return f, shapes


def check_random_function(seed, library=NumPy, **options):
    """In a random type and layout, with or without restrictions."""
    rng = np.random.default_rng(seed)
    f, shapes = random_function(rng)
    dtype, elements = rng.choice([np.float64, np.float32]), rng.integers(2, 40)
    u, w = (
        np.asarray(rng.uniform(-1, 1, (count, *shape)), dtype, order=rng.choice(["C", "F"]))
        for count, shape in zip((elements, rng.choice([1, elements])), shapes, strict=True)
    )
    op = kiln.per_element(f, **options)
    if rng.random() < 0.5:
        results, expected = op(library.array(u), library.array(w), 0.25), by_numpy(f, u, w, 0.25)
    else:
        size, atomic = 50, rng.random() < 0.5
        vector = rng.uniform(-1, 1, (shapes[0][0], size)).astype(dtype)
        source = kiln.Restriction(rng.integers(-2, size, (elements, shapes[0][1])), size, atomic)
        first, second = by_numpy(f, gathered(source.index, vector), w, 0.25)
        target = kiln.Restriction(rng.integers(-2, size, first[:, 0].shape), size, atomic)
        expected = assembled(target.index, size, first), second
        out = target(library.array(np.full(expected[0].shape, np.nan, dtype))), None
        results = op(source(library.array(vector)), library.array(w), 0.25, out=out)
    assert_close(tuple(map(library.host, results)), expected, dtype)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check_random_function(int(argument), device="opencl")
