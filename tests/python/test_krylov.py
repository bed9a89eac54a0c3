"""`linear_operator` and `diagonal`, against matrices that NumPy assembles."""

import kiln
import numpy as np
import pytest
import scipy.sparse.linalg
from elements import assembled, assert_close, by_numpy, gathered, reals

SIZE, ELEMENTS = 7, 6
K, MIXER = reals(4, 4), reals(2, 2)


def coupled(w, u, t):
    """Not linear, not symmetric, and with each component in the other's equation."""
    return t * (MIXER @ u @ K) ** 2 * w + u**3


@pytest.fixture(scope="module")
def op(device):
    return kiln.per_element(coupled, device=device)


def restriction(seed, repeats=True):
    """With fixed points. If it repeats, some elements name an unknown twice."""
    rng = np.random.default_rng(seed)
    rows = [rng.choice(np.arange(-1, SIZE - 1), 4, replace=repeats) for _ in range(ELEMENTS)]
    assert any(len({*row[row >= 0]}) < (row >= 0).sum() for row in rows) == repeats
    return kiln.Restriction(np.array(rows), SIZE)


def dense(w, u, mesh, columns, rows):
    """By complex steps."""
    found = []
    for unit in np.eye(u.size).reshape(-1, *u.shape):
        state = gathered(mesh.index, u) + 1e-30j * gathered(columns.index, unit)
        local = np.stack([coupled(*each, 0.5) for each in zip(w, state, strict=True)])
        found.append(assembled(rows.index, SIZE, local.imag * 1e30).ravel())
    return np.transpose(found)


W, U = reals(ELEMENTS, 4), reals(2, SIZE)


def test_products(op):
    mesh, columns, rows = map(restriction, range(3))
    matrix = op.linear_operator([W, mesh(U), 0.5], restriction=columns, out=rows)
    expected, x = dense(W, U, mesh, columns, rows), reals(14)
    assert isinstance(matrix, scipy.sparse.linalg.LinearOperator)
    assert (matrix.shape, matrix.dtype) == ((14, 14), np.float64)
    assert_close(matrix @ np.eye(14, dtype=int), expected)
    assert_close(matrix.T @ x, expected.T @ x)
    assert_close((matrix @ (x + 2j * x)).imag, 2 * expected @ x)


@pytest.mark.parametrize("case", ["distinct", "repeated", "three restrictions"])
def test_diagonal(op, library, case):
    mesh = restriction(0, repeats=case != "distinct")
    columns, rows = map(restriction, (1, 2)) if case == "three restrictions" else (mesh, mesh)
    inputs = library.array(W), mesh(library.array(U)), 0.5
    diagonal = library.host(op.diagonal(inputs, restriction=columns, out=rows))
    assert_close(diagonal, dense(W, U, mesh, columns, rows).diagonal().reshape(U.shape))


def test_kilns_own_arrays(op, device):
    mesh, x = restriction(0), reals(2, SIZE, seed=1)
    expected = dense(W, U, mesh, mesh, mesh)
    w, u, cotangent = (kiln.asarray(array, device=device) for array in (W, U, x))
    assert_close(op.diagonal([w, mesh(u), 0.5]).numpy().ravel(), expected.diagonal())
    _, by_u, by_t = op.vjp([w, mesh(u), 0.5], mesh(cotangent), wrt=["u", "t"])
    assert_close(by_u.numpy().ravel(), expected.T @ x.ravel())
    slopes = (MIXER @ gathered(mesh.index, U) @ K) ** 2 * W[:, None]
    assert_close(by_t.numpy(), np.vdot(slopes, gathered(mesh.index, x)))


def test_jacobi_preconditions_a_solver(library, device):
    if hasattr(library, "torch"):
        pytest.skip("PyTorch has no LinearOperator")
    solvers = pytest.importorskip(
        "cupyx.scipy.sparse.linalg" if hasattr(library, "cupy") else "scipy.sparse.linalg"
    )
    spring = np.array([[2.0, -1.0], [-1.0, 2.0]])
    op = kiln.per_element(lambda u, k: k * (spring @ u), device=device)
    index = np.arange(30)[:, None] + np.arange(2)
    mesh = kiln.Restriction(np.where(index > 0, index, -1), 31)
    k, x = np.geomspace(1, 1e6, 30), np.r_[0, reals(30)]
    b = assembled(mesh.index, 31, *by_numpy(op.__wrapped__, gathered(mesh.index, x), k))

    matrix = op.linear_operator([mesh(library.array(x)), library.array(k)])
    assert_close(library.host(matrix.diagonal())[:3], 2 * np.array([0, k[0] + k[1], k[1] + k[2]]))
    found, status = solvers.cg(matrix, library.array(b), M=matrix.jacobi(), rtol=1e-13, maxiter=35)
    assert status == 0 and np.abs(library.host(found) - x).max() < 1e-6


def test_bad_input(op):
    mesh, narrow = restriction(0), kiln.Restriction(np.zeros((ELEMENTS, 3), int), SIZE)
    inputs = W, mesh(U), 0.5
    for action, message in [
        (lambda: op.diagonal([W, reals(ELEMENTS, 2, 4), 0.5]), "restricted input.* there is none"),
        (lambda: op.linear_operator(inputs, wrt="w"), "restricted input.* w is not"),
        (lambda: op.linear_operator(inputs, out=narrow), r"out is .* shape \(6, 2, 4\)"),
        (lambda: op.diagonal(inputs, out=kiln.Restriction(mesh.index, 9)), "has no diagonal"),
        (lambda: kiln.per_element(lambda u: (u, u)).diagonal([mesh(U)]), "has 2 results"),
    ]:
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()
    with pytest.raises(TypeError, match=r"must be a kiln\.Restriction"):
        op.linear_operator(inputs, out=mesh(U))
