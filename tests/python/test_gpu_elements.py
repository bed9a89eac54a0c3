"""Element functions on PyTorch's and CuPy's arrays, on each backend that reaches a GPU."""

import gc

import kiln
import numpy as np
import pytest
from elements import as_tuple, assembled, assert_close, by_numpy, gathered, reals
from numpy.testing import assert_array_equal
from random_functions import check_random_function
from solvers import SOLVERS, arguments_for

A, ELEMENTS, SIZE = reals(8, 8), 301, 500
INDEX = np.random.default_rng(0).integers(-3, SIZE, (ELEMENTS, 8))
U, W = reals(ELEMENTS, 8), reals(ELEMENTS, 8, seed=1)


def plain(u, w, nu):
    return A @ (nu * w * u)


def expected_for(u, nu):
    return assembled(INDEX, SIZE, *by_numpy(plain, gathered(INDEX, u), W, nu))


@pytest.fixture(params=["ptx", "cuda", "hip"])
def backend(request, gpu):
    try:
        kiln.device_of(gpu.array(np.zeros(1)), request.param)
    except kiln.UnavailableError as error:
        pytest.skip(str(error))
    return request.param


@pytest.fixture
def op(backend):
    return kiln.per_element(plain, device=backend)


@pytest.mark.parametrize("name", SOLVERS)
def test_solver(gpu, backend, name):
    f, shapes = SOLVERS[name]
    for dtype, order in (np.float64, "C"), (np.float32, "F"):
        hosts = arguments_for(shapes, 67, dtype)
        arrays = [gpu.array(np.asarray(x, order=order)) if np.ndim(x) else x for x in hosts]
        results = as_tuple(kiln.per_element(f, device=backend)(*arrays))
        assert_close(tuple(map(gpu.host, results)), by_numpy(f, *hosts), dtype)


@pytest.mark.parametrize("seed", range(100, 112))
def test_random_function(gpu, backend, seed):
    check_random_function(seed, gpu, device=backend)


def test_any_strides_with_no_copy(gpu, op, monkeypatch):
    wide, transposed = gpu.array(np.repeat(U, 2, axis=1)), gpu.array(np.ascontiguousarray(U.T))
    w, out = gpu.array(W), gpu.array(np.zeros((2 * ELEMENTS, 11)))
    monkeypatch.setattr(kiln._libraries.library_of(w, "w"), "packed_copy", None)
    for u in wide[:, ::2], transposed.T:
        op(u, w[:1], 0.5, out=out[::2, 3:])
        assert_close(gpu.host(out)[::2, 3:], by_numpy(plain, U, W[:1], 0.5))
        assert np.count_nonzero(gpu.host(out)) == U.size
    if hasattr(gpu, "cupy"):  # PyTorch has no negative strides.
        op(w[::-1, ::-1], w, 0.5, out=out[::-2, :2:-1])
        assert_close(gpu.host(out)[::-2, :2:-1], by_numpy(plain, W[::-1, ::-1], W, 0.5))

    v = op(transposed.T, transposed.T, 0.5)
    assert kiln.view_of(v).strides == (1, ELEMENTS)
    assert_close(gpu.host(v), by_numpy(plain, U, U, 0.5))


def test_a_number_may_stay_on_the_gpu(gpu, op):
    v = op(gpu.array(U), gpu.array(W), gpu.array(np.array([0.25, 0.5])).sum())
    assert_close(gpu.host(v), by_numpy(plain, U, W, 0.75))


def test_repeated_calls_take_new_numbers_and_arrays(gpu, op):
    mesh, w = kiln.Restriction(INDEX, SIZE), gpu.array(W)
    hosts = [reals(SIZE, seed=nu) for nu in range(4)]
    with gpu.new_stream():
        gpu.synchronize()
        results = [
            op(mesh(gpu.array(host)), w, nu, out=mesh(gpu.array(0 * host)))
            for nu, host in enumerate(hosts)
        ]
        again = op(mesh(gpu.array(hosts[3])), w, 3, out=mesh(gpu.array(hosts[0])))
        for nu, v in enumerate(results):
            assert_close(gpu.host(v), expected_for(hosts[nu], nu))
        assert_array_equal(gpu.host(again), gpu.host(results[3]))


@pytest.mark.parametrize("atomic", [False, True])
def test_a_captured_graph_outlives_its_operation_and_its_mesh(gpu, backend, atomic):
    host = reals(SIZE)
    u, v, w = gpu.array(host), gpu.array(0 * host), gpu.array(W)

    def work():
        mesh = kiln.Restriction(INDEX, SIZE, atomic)
        kiln.per_element(plain, device=backend)(mesh(u), w, 0.5, out=mesh(v))

    replay = gpu.capture(work)
    gc.collect()
    for scale in 1, 2:
        u *= scale
        replay()
        assert_close(gpu.host(v), expected_for(scale * host, 0.5))


def test_a_bound_launch_keeps_its_arrays(gpu, op, backend):
    host, mesh = reals(SIZE), kiln.Restriction(INDEX, SIZE)
    v = gpu.array(0 * host)
    launch = op.bind(mesh(gpu.array(host)), gpu.array(W), 0.5, out=mesh(v))
    gc.collect()
    squatters = [gpu.array(np.full_like(x, np.nan)) for x in (host, W) * 4]
    stream = kiln.stream_of(v, backend)
    stream.launch(launch)
    assert_close(gpu.host(v), expected_for(host, 0.5))

    u, w, out = (kiln.view_of(x, backend) for x in (gpu.array(-host), gpu.array(W), v))
    stream.launch(launch.rebind(mesh(u), w, 2, mesh(out)))
    assert_close(gpu.host(v), expected_for(-host, 2))
    del squatters


def test_no_elements(gpu, op):
    assert tuple(op(gpu.array(U[:0]), gpu.array(W[:1]), 1).shape) == (0, 8)


def test_refuses_an_output_that_overlaps(gpu, op):
    u, w = gpu.array(U), gpu.array(W)
    with pytest.raises(kiln.InvalidArgumentError, match="overlaps"):
        op(u[1:], w[1:], 1, out=u[:-1])
    assert_array_equal(gpu.host(u), U)
