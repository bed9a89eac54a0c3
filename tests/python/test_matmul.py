"""Products of host arrays."""

import sys
import threading

import kiln
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from support import A2, A, integers

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("n", [0, 1, 64, 65])
def test_needs_no_set_up(dtype, n):
    b = integers(3, n, dtype=dtype)
    c = kiln.Matmul(A)(b)
    assert type(c) is np.ndarray
    assert_array_equal(c, (A @ b).astype(dtype), strict=True)


@pytest.mark.parametrize(
    "a",
    [
        A.tolist(),
        A.astype(np.float32),
        A.astype(">f8"),
        np.asfortranarray(A),
        scipy.sparse.csr_array(A),
        scipy.sparse.csc_matrix(A),
        scipy.sparse.lil_array(A),
        scipy.sparse.coo_array(([1, 1.5, 0.5, -3, 0.5], ([0, 0, 0, 1, 1], [0, 2, 2, 1, 2]))),
    ],
    ids=lambda a: type(a).__name__,
)
def test_takes_any_form_of_operator(a):
    b = integers(3, 64)
    assert_array_equal(kiln.Matmul(a)(b), A @ b)


def test_copies_the_operator():
    a, b = A.copy(), integers(3, 64)
    product = kiln.Matmul(a)
    a[:] = 0
    assert_array_equal(product(b), A @ b)


def test_reads_and_writes_any_strides():
    product, wide = kiln.Matmul(A), integers(3, 128)
    for b in (integers(64, 3).T, wide[::-1, ::2], np.broadcast_to(wide[0, :64], (3, 64))):
        assert_array_equal(product(b), A @ b)
    for part in (lambda x: x.reshape(-1, 2)[:64].T, lambda x: x[::-1, ::2]):
        whole, expected = np.ones((2, 128)), np.ones((2, 128))
        product(wide[:, :64], out=part(whole))
        part(expected)[...] = A @ wide[:, :64]
        assert_array_equal(whole, expected)


@pytest.mark.parametrize("shape", [(3,), (5, 3, 20), (2, 4, 3, 1), (0, 3, 4)])
def test_acts_as_numpys_product(shape):
    b = integers(*shape)
    assert_array_equal(kiln.Matmul(A) @ b, A @ b, strict=True)


def test_applies_along_any_axis():
    product, u = kiln.Matmul(A), integers(3, 3, 3, 3)
    for axis in (0, 1, -1):
        expected = np.moveaxis(np.tensordot(A, u, (1, axis)), 0, axis)
        assert_array_equal(product(u, axis=axis), expected)


def test_is_an_operator():
    product, u = kiln.Matmul(A, alpha=2), integers(70, 3)
    assert (product.shape, product.T.shape, kiln.Matmul(A, A2).shape) == ((2, 3), (3, 2), (2, 4))
    assert product.T is product.T
    assert_array_equal(u @ product.T, 2 * u @ A.T)
    assert_array_equal(product.T @ u[:2], 2 * A.T @ u[:2])
    with pytest.raises(kiln.InvalidArgumentError, match="a sum of 2 products has no transpose"):
        _ = kiln.Matmul(A, A2).T


def test_a_kron_may_be_larger_than_an_operator():
    factors = integers(17, 2), scipy.sparse.csr_array(integers(16, 3, seed=1)), integers(16, 2)
    basis = kiln.kron(*factors)
    product, u, v = kiln.Matmul(basis), integers(5, 12), np.full((5, 4352), np.nan)
    assert product.shape == (4352, 12)
    assert_array_equal(product(u, axis=1, out=v, alpha=2, beta=0), 2 * u @ basis.T)
    assert_array_equal(product(u, axis=1, out=v, alpha=1, beta=-1), -u @ basis.T)
    with pytest.raises(kiln.InvalidArgumentError, match=r"A1 is 4352 x 12, .* make two products"):
        kiln.Matmul(basis, np.ones((3, 2)))


def test_a_plain_operator_is_never_factorised(device):
    """Not even beside a kron. An element kernel would drop the small entry."""
    nearly = np.kron(np.eye(3), np.ones((4, 4)))
    nearly[0, -1] = 1e-17
    u = np.eye(12)[-1]
    assert kiln.Matmul(nearly, kiln.kron(np.ones((12, 1))))(u, np.zeros(1))[0] == 1e-17


def test_new_factors_plan_nothing(monkeypatch):
    product, b, c = kiln.Matmul(A, alpha=7, beta=7), integers(3, 64), np.full((2, 64), np.nan)
    product(b, out=c, alpha=0.5, beta=0)
    assert_array_equal(c, 0.5 * A @ b)
    monkeypatch.setattr(product, "plan", None)
    product(b, out=c, alpha=np.float32(2), beta=3)
    product(b, out=c, beta=-1)
    assert_array_equal(c, 3.5 * A @ b)
    b[...] = np.nan
    before = c.copy()
    assert_array_equal(product(b, out=c, alpha=0, beta=2), 2 * before)


def test_a_plan_takes_views_and_factors(device):
    u, v = kiln.asarray(integers(70, 3), device=device), kiln.zeros((70, 2), device=device)
    views = kiln.view_of(u), kiln.view_of(v)
    launch = kiln.Matmul(A, beta=1).plan(device, like=views, scalars=1).bind(*views, [2])
    kiln.stream_of(v).launch(device.create_graph([launch, launch.rebind(*views, 0.5)]))
    assert_array_equal(v.numpy(), 2.5 * u.numpy() @ A.T)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"axis": 2}, ValueError, r"axis is 2, but B has shape \(3, 64\), .* from -2 to 1"),
        ({"axis": 1}, ValueError, r"must have shape \(3, 3\), since A is applied along axis 1"),
        ({"axis": 0.0}, TypeError, "axis is 0.0, but must be an integer"),
        ({"axis": [0]}, TypeError, r"axis is \[0\], but must be an integer"),
        ({"alpha": np.nan}, ValueError, "alpha is nan, but must be finite"),
        ({"beta": "1"}, TypeError, "beta is '1', but must be a real number"),
    ],
)
def test_refuses_a_bad_call_after_a_good_one(options, error, message):
    product, b, out = kiln.Matmul(A), integers(3, 64), np.empty((2, 64))
    product(b, out=out, **dict.fromkeys(options, 0))
    out[...] = 1
    with pytest.raises(error, match=message):
        product(b, out=out, **options)
    assert (out == 1).all()


def test_fused_sum_adds_to_out_and_leaves_its_padding():
    b1, b2, whole = integers(3, 64), integers(1, 64, seed=1), integers(2, 70, seed=2)
    expected = whole.copy()
    expected[:, 3:67] = 2 * (A @ b1 + A2 @ b2) + 0.5 * whole[:, 3:67]
    out = whole[:, 3:67]
    assert kiln.Matmul(A, A2, alpha=2, beta=0.5)(b1, b2, out=out) is out
    assert_array_equal(whole, expected)


def test_plans_once(monkeypatch):
    product, planned = kiln.Matmul(A), []
    plan = product.plan
    monkeypatch.setattr(product, "plan", lambda *a, **k: planned.append(k) or plan(*a, **k))
    b, c = integers(3, 64), integers(2, 64)  # On a CPU, other arrays may be aligned otherwise.
    for n in (64, 64, 48):
        product(b[:, :n], out=c[:, :n])
    assert [each["columns"] for each in planned] == [64]


def test_other_threads_run_during_planning(device):
    """With no switch by the clock, this thread goes on only when the other lets go of the GIL."""
    product, plans = kiln.Matmul(A), []

    def plan_until_seen():
        while not seen and len(plans) < 1000:
            plans.append(product.plan(device, columns=64))

    seen = False
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        planner = threading.Thread(target=plan_until_seen)
        planner.start()
        seen = True
        planner.join()
    finally:
        sys.setswitchinterval(interval)
    assert 0 < len(plans) < 1000


@pytest.mark.parametrize(
    ("a", "error", "message"),
    [
        (np.ones(3), ValueError, r"A has shape \(3,\), but must have 2 axes"),
        ([A, A], ValueError, r"a sum is Matmul\(A1, A2\)"),
        (A * 1j, TypeError, "A holds complex128"),
        (scipy.sparse.csr_array(A * 1j), TypeError, "A holds complex128"),
        ("A.mtx", TypeError, "must be an array of real numbers"),
        (None, TypeError, "must be an array of real numbers"),
        (np.ones((0, 3)), ValueError, "0 x 3, but must be from 1 x 1"),
        (np.ones((1, 4097)), ValueError, "1 x 4097, but must be .* 4096"),
        (scipy.sparse.coo_array((2**33, 2)), ValueError, "8589934592 x 2"),
        ([[1, np.nan]], ValueError, r"entry \(0, 1\) .* must be finite"),
    ],
)
def test_refuses_a_bad_operator(a, error, message):
    with pytest.raises(error, match=message):
        kiln.Matmul(a)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"tune": "best"}, kiln.InvalidArgumentError, "tune is 'best', but must be 'model'"),
        ({"device": 0}, TypeError, "device is 0, but must be a kiln.Device"),
        ({"device": "opncl"}, kiln.UnavailableError, "no backend 'opncl'"),
        ({"variant": "loped"}, kiln.InvalidArgumentError, "looped"),
        ({"alpha": np.inf}, kiln.InvalidArgumentError, "alpha is inf"),
        ({"beta": 1}, kiln.InvalidArgumentError, "C must be given, as out"),
    ],
)
def test_refuses_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        kiln.Matmul(A, **options)(integers(3, 64))


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ([[[1.0], [2.0], [3.0]]], TypeError, "B is of type list, but must be a NumPy"),
        ([None], TypeError, "B is of type NoneType"),
        ([np.array(1.0)], ValueError, "B has no axes"),
        ([integers(64, 3)], ValueError, "axis= names another"),
        ([integers(4, 64)], ValueError, r"B has shape \(4, 64\), but must have shape \(3, 64\)"),
        ([integers(3, 64, dtype=np.int64)], ValueError, "B holds int64"),
        ([integers(3, 64, dtype=">f8")], ValueError, "B holds >f8"),
        ([integers(3, 64, dtype=np.float16)], ValueError, "B is f16, but must be f64 or f32"),
        ([integers(3, 64)] * 2, ValueError, "has 1 operators, but was given 2 B"),
    ],
)
def test_refuses_a_bad_input(inputs, error, message):
    with pytest.raises(error, match=message):
        kiln.Matmul(A)(*inputs)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.ones((2, 63)), r"out has shape \(2, 63\), but must have shape \(2, 64\)"),
        (np.ones((2, 64), np.float32), "C is f32, but must be f64"),
        (np.lib.stride_tricks.as_strided(np.ones(128), (2, 64), (8, 8)), "overlaps itself"),
        (np.broadcast_to(np.ones((2, 64)), (2, 64)), "out is read-only"),
    ],
)
def test_refuses_a_bad_output_and_leaves_it(out, message):
    with pytest.raises(kiln.InvalidArgumentError, match=message):
        kiln.Matmul(A)(integers(3, 64), out=out)
    assert (out == 1).all()
