"""Cholesky factors and solves, of each library's arrays."""

import kiln
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import integers, uploaded

L = np.tril(integers(6, 4, 4), -1) / 8 + 2 * np.eye(4)
U = L.transpose(0, 2, 1)
A = L @ U
X = integers(6, 4, 2)
UPPER = np.triu(np.full((4, 4), 7.0), 1)


def assert_close(actual, expected):
    """A's condition number is below 10, and no value is above 8."""
    assert actual.shape == expected.shape
    assert_allclose(actual, expected, rtol=0, atol=1e-13)


def test_factor_has_a_zero_upper_triangle(library):
    cholesky = kiln.Cholesky()
    assert_close(library.host(cholesky.factor(library.array(A))), L)
    assert_close(library.host(cholesky.factor(library.array(A[0]))), L[0])
    assert_close(library.host(cholesky.factor(library.array(A[:0]))), L[:0])


def test_factor_in_place_leaves_the_upper_triangle(library):
    a = library.array(np.tril(A) + UPPER)
    assert kiln.Cholesky().factor(a, out=a) is a
    assert_close(library.host(a), L + UPPER)


@pytest.mark.parametrize(("step", "matrix"), [("solve", A), ("solve_lower", L), ("solve_upper", U)])
def test_solves(library, step, matrix):
    x = getattr(kiln.Cholesky(), step)(library.array(L), library.array(matrix @ X))
    assert_close(library.host(x), X)


def test_factor_solve_of_vectors(library):
    cholesky, factor, b = kiln.Cholesky(), library.array(0 * L), (A @ X)[..., 0].copy()
    x = cholesky.factor_solve(library.array(A), library.array(b), factor=factor)
    assert_close(library.host(x), X[..., 0])
    assert_close(library.host(factor), L)
    one = library.array(b[0])
    assert cholesky.factor_solve(library.array(A[0]), one, out=one) is one
    assert_close(library.host(one), X[0, :, 0])


def test_any_batch_axes(library):
    cholesky, a = kiln.Cholesky(), library.array(A.reshape(2, 3, 4, 4))
    assert_close(library.host(cholesky.factor(a)), L.reshape(2, 3, 4, 4))

    # These axes do not merge.
    b, factor = library.array((A @ X).reshape(2, 3, 4, 2)), library.array(np.zeros((2, 2, 4, 4)))
    status = library.array(np.full((2, 4), -1, np.int32))
    x = cholesky.factor_solve(a[:, ::2], b[:, ::2], factor=factor, status=status[:, 1:3])
    assert_close(library.host(x), X.reshape(2, 3, 4, 2)[:, ::2])
    assert_close(library.host(factor), L.reshape(2, 3, 4, 4)[:, ::2])
    assert_array_equal(library.host(status), [[-1, 0, 0, -1]] * 2)


def test_one_factor_for_a_batch(library):
    cholesky, b = kiln.Cholesky(), library.array(A[0] @ X)
    assert_close(library.host(cholesky.solve(library.array(L[0]), b)), X)
    assert_close(library.host(cholesky.factor_solve(library.array(A[0]), b)), X)
    assert_close(library.host(cholesky.solve(library.array(L[:1]), b[..., 0])), X[..., 0])
    # One for each row of the batch, and then one B for them all.
    grid = library.array(A[:2, None] @ X.reshape(2, 3, 4, 2))
    assert_close(
        library.host(cholesky.solve(library.array(L[:2, None]), grid)), X.reshape(2, 3, 4, 2)
    )
    assert_close(
        library.host(cholesky.solve(library.array(L), b[:1])), np.linalg.solve(A, A[0] @ X[0])
    )


@pytest.mark.parametrize("variant", ["cholesky-serial", "cholesky-tiled:threads=32"])
def test_batch_axes_that_do_not_merge_in_place(opencl, variant):
    a = kiln.asarray(A.reshape(2, 3, 4, 4), device=opencl)
    corners = a[::-1, ::2]
    kiln.Cholesky(variant=variant).factor(corners, out=corners)
    assert_close(np.tril(a.numpy()[:, ::2]), L.reshape(2, 3, 4, 4)[:, ::2])
    assert_array_equal(a.numpy()[:, 1], A[[1, 4]])


def test_a_failure_is_raised_or_left_in_status(library):
    host = A.copy()
    host[4, 2, 2] = -1
    with pytest.raises(np.linalg.LinAlgError, match=r"1 of 6 .* A\[4\], at pivot 3"):
        kiln.Cholesky().factor(library.array(host))
    status = library.array(np.full(6, -1, np.int32))
    factor = kiln.Cholesky().factor(library.array(host), status=status)
    assert_array_equal(library.host(status), [0, 0, 0, 0, 3, 0])
    assert_close(library.host(factor)[:4], L[:4])


@pytest.mark.usefixtures("device")
def test_min_pivot():
    assert_close(kiln.Cholesky(min_pivot=4).factor(-np.eye(4)), 2 * np.eye(4))


def test_plan_and_bind(device):
    stream, stacked = device.create_stream(), uploaded(device, A.reshape(24, 4))
    a = kiln.MatrixBatch(stacked.buffer, "f64", 6, 4, 4, stacked.ld, 4 * stacked.ld)
    plan = kiln.Cholesky().plan(device, order=4, batch=6)
    stream.launch(plan.bind(a, a, device.allocate("i32", 1, 6)))
    assert_close(np.tril(stream.download(a.at(5))), L[5])
    with pytest.raises(kiln.InvalidArgumentError, match="'invert', but must be one of factor, "):
        kiln.Cholesky().plan(device, order=4, step="invert")


@pytest.mark.usefixtures("device")
def test_refuses_bad_input():
    cholesky, both = kiln.Cholesky(), A.copy()
    factor, solve, factor_solve = cholesky.factor, cholesky.solve, cholesky.factor_solve
    for message, action in {
        "must be square": lambda: factor(X),
        "for a batch of vectors, pass L.None.": lambda: solve(L[0], X[..., 0]),
        "call factor and then solve": lambda: factor_solve(A[0], X, factor=both[0]),
        "the order is 513": lambda: factor(np.eye(513)),
        "out has .* must be row-major": lambda: factor(A, out=np.asfortranarray(A)),
        r"status has shape \(5,\)": lambda: factor(A, status=np.zeros(5, np.int32)),
        "status is f64, but must be i32": lambda: factor(A, status=np.zeros(6)),
        r"B has shape \(5, 4, 2\) and L has \(6, 4, 4\), but .* broadcast": lambda: solve(L, X[:5]),
        "out overlaps another output": lambda: factor_solve(A, A, out=both, factor=both),
        "B is f32, but must be f64": lambda: solve(L, X.astype(np.float32)),
    }.items():
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()


ORDERS = np.array([4, 0, 2, 3, 1, 4], np.int32)
ROWS = np.arange(4)[:, None] < ORDERS[:, None, None]
RAGGED = np.where(ROWS, A, np.nan)


def test_each_matrix_has_its_own_order(library):
    cholesky, orders = kiln.Cholesky(), library.array(ORDERS)
    factor = cholesky.factor(library.array(RAGGED), orders=orders)
    assert_close(library.host(factor), L * ROWS)

    b = library.array(np.where(ROWS, A @ (X * ROWS), np.nan))
    assert_close(library.host(cholesky.solve(factor, b, orders=orders)), X * ROWS)
    out = library.array(np.full_like(X, 9))
    cholesky.factor_solve(library.array(RAGGED), b, out=out, orders=orders)
    assert_close(library.host(out), np.where(ROWS, X, 9))


def test_orders_broadcast_with_their_matrices(library):
    b = np.stack([A @ (X * ROWS)] * 3)
    x = kiln.Cholesky().factor_solve(*map(library.array, (RAGGED, b)), orders=library.array(ORDERS))
    assert_close(library.host(x), np.stack([X * ROWS] * 3))


def test_an_order_out_of_range_is_that_matrix_alone(library):
    cholesky, orders = kiln.Cholesky(), library.array(np.array([4, 5, 4, -1, 4, 4], np.int32))
    status = library.array(np.zeros(6, np.int32))
    factor = cholesky.factor(library.array(A), orders=orders, status=status)
    assert_array_equal(library.host(status), [0, -1, 0, -1, 0, 0])
    assert_close(library.host(factor), L * (library.host(status) == 0)[:, None, None])
    with pytest.raises(
        kiln.InvalidArgumentError, match=r"2 of 6 orders are not from 0 to 4.*\[1\]"
    ):
        cholesky.solve(factor, library.array(X), orders=orders)
    with pytest.raises(kiln.InvalidArgumentError, match="only with orders="):
        cholesky.solve(factor, library.array(X), status=status)
