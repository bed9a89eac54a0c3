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


def test_reads_host_arrays_with_any_strides():
    product = kiln.Matmul(A)
    wide = integers(3, 128)
    for b in (integers(64, 3).T, wide[::-1, ::2], np.broadcast_to(wide[0, :64], (3, 64))):
        assert_array_equal(product(b), A @ b)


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
        ([integers(3)], ValueError, "must have 2 axes"),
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
        (np.ones((64, 2)).T, r"strides \(1, 2\), in elements, but must be row-major"),
        (np.ones((2, 128))[:, ::2], "must be row-major"),
        (np.ones((2, 64))[::-1], "must be row-major"),
        (np.lib.stride_tricks.as_strided(np.ones(128), (2, 64), (8, 8)), "must be row-major"),
        (np.broadcast_to(np.ones((2, 64)), (2, 64)), "out is read-only"),
    ],
)
def test_refuses_a_bad_output_and_leaves_it(out, message):
    with pytest.raises(kiln.InvalidArgumentError, match=message):
        kiln.Matmul(A)(integers(3, 64), out=out)
    assert (out == 1).all()
