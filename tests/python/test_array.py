"""kiln's own array, and those of libraries that it knows only by a protocol."""

import gc

import kiln
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import A, integers


@pytest.fixture(params=["device", "opencl"])
def home(request):
    return request.getfixturevalue(request.param)


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_views_are_numpys(home):
    host = integers(4, 5, 6, dtype=np.float32)
    x = kiln.asarray(host, device=home)
    assert (x.shape, x.dtype, x.device, len(x)) == ((4, 5, 6), np.float32, home, 4)
    for view in (
        lambda x: x,
        lambda x: x.T[1:, ::-2],
        lambda x: x[2, None, ..., 1],
        lambda x: x[1, 2, 3, ...],
        lambda x: x[:0],
        lambda x: x[1:].reshape(-1, 3, 2).transpose(1, 0, 2),
    ):
        assert_array_equal(view(x).numpy(), view(host), strict=True)
    x[1:, ::-2] = host[1:, ::-2] = np.arange(6)
    assert_array_equal(x, host)
    assert float(x[1, 2, 3]) == 3


def test_every_operation_takes_and_returns_it(home):
    host = integers(20, 3)
    u = kiln.asarray(host, device=home)
    k, f = (kiln.asarray(x, device=home) for x in ([[4.0, 2], [2, 5]], [8.0, 12]))
    mesh = kiln.Restriction([[0, 1], [1, 1]], 2)
    twice = kiln.per_element(lambda x: 2 * x)
    for result, expected in (
        (kiln.Matmul(A)(u, axis=1), host @ A.T),
        (kiln.Reduce("sum")(u.T), host.sum(0)),
        (kiln.Cholesky().factor(k), [[2, 0], [1, 2]]),
        (kiln.Cholesky().factor_solve(k, f), [1, 2]),
        (twice(u.T), 2 * host.T),
        (twice(mesh(f), out=mesh(kiln.empty(2, device=home))), [16, 72]),
    ):
        assert (type(result), result.device) == (kiln.Array, home)
        assert_allclose(result.numpy(), expected, rtol=1e-15)
    with pytest.raises(kiln.NotPositiveDefiniteError):
        kiln.Cholesky().factor(kiln.zeros((2, 2), device=home))


def test_dlpack_shares_its_memory_and_keeps_it(cpu):
    x = kiln.asarray(integers(3, 4), device=cpu)
    shared = np.from_dlpack(x.T[::-1])
    x[0] = 7
    expected = x.numpy().T[::-1]
    del x
    gc.collect()
    assert_array_equal(shared, expected)
    assert (shared[:, 0] == 7).all()


def test_dlpack_copies_from_a_device_only_if_asked(opencl):
    x = kiln.asarray(integers(3, 4), device=opencl)
    assert_array_equal(np.from_dlpack(x, device="cpu"), integers(3, 4))
    with pytest.raises(BufferError, match="copy on the host"):
        x.__dlpack__()


def test_it_wraps_a_matrix(home):
    matrix = home.allocate("f64", 2, 3)
    home.create_stream().upload(matrix, A)
    assert_array_equal(kiln.asarray(matrix, device=home).numpy(), A)


def test_bad_use_is_refused_before_anything_is_written(cpu, opencl):
    b, out = kiln.asarray(integers(3, 4), device=opencl), kiln.zeros((2, 4), device=opencl)
    product = kiln.Matmul(A)
    for error, message, action in (
        (
            ValueError,
            "out is on opencl:., but B is on cpu",
            lambda: product(kiln.asarray(b, device=cpu), out=out),
        ),
        (
            ValueError,
            "the operation is for another device",
            lambda: kiln.Matmul(A, device=cpu)(b, out=out),
        ),
        (ValueError, "B overlaps C", lambda: product(b, out=b[1:])),
        (TypeError, "must be of one library", lambda: product(integers(3, 4), out=out)),
        (IndexError, "out of bounds", lambda: b[3]),
        (TypeError, "not by list", lambda: b[[0, 1]]),
        (ValueError, r"no view of shape \(12,\)", lambda: b.T.reshape(-1)),
        (ValueError, "axis 1 is -1", lambda: kiln.empty((2, -1))),
        (ValueError, "the type is int64", lambda: kiln.asarray([1, 2])),
    ):
        with pytest.raises(error, match=message):
            action()
    assert not out.numpy().any()
    assert_array_equal(b.numpy(), integers(3, 4))


@pytest.mark.usefixtures("device")
def test_any_array_with_dlpack_is_taken():
    b, c = integers(3, 20), np.zeros((2, 20))
    out = OnlyDlpack(c)
    assert kiln.Matmul(A)(OnlyDlpack(b), out=out) is out
    assert_array_equal(c, A @ b)
    assert_array_equal(kiln.Reduce("sum")(OnlyDlpack(b)), b.sum(1))
    assert_array_equal(kiln.per_element(lambda x: 2 * x)(OnlyDlpack(b)), 2 * b)
    assert_array_equal(kiln.Cholesky().factor(OnlyDlpack(4 * np.eye(2))), 2 * np.eye(2))


def test_the_cuda_array_interface_is_read(cpu, monkeypatch):
    """The CPU stands in for the GPU. test_gpu_arrays.py has the order of streams."""
    monkeypatch.setattr(kiln._asarray, "device_at", lambda *_: cpu)

    def described(host, **changes):
        interface = host.__array_interface__ | changes
        return type("Described", (), {"__cuda_array_interface__": interface, "host": host})()

    b, c, product = integers(3, 40)[::-1, ::2], np.zeros((2, 20)), kiln.Matmul(A, device=cpu)
    assert_array_equal(product(described(b)).numpy(), A @ b)
    for error, message, changes in (
        (TypeError, "has a mask", {"mask": b}),
        (ValueError, "names the stream 0", {"stream": 0}),
        (ValueError, "multiples of 8", {"strides": (164, 8)}),
        (ValueError, "read-only", {"data": (c.ctypes.data, True)}),
    ):
        with pytest.raises(error, match=message):
            product(described(b), out=described(c, **changes))
    assert not c.any()
