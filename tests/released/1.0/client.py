"""A user's program, which calls all that the package has. It runs under pytest."""

import ctypes
import pickle
import subprocess
import sys
from types import SimpleNamespace

import kiln
import kiln.pyfr
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

A = np.array([[1.0, 0.0, 2.0], [0.0, -3.0, 0.5]])
A2 = np.array([[4.0], [-1.0]])
B = np.arange(192.0).reshape(3, 64)
L = np.array([[2.0, 0.0], [1.0, 2.0]])
K = L @ L.T
X = np.array([1.0, 2.0])

# The classes that rest on a backend's own handles and language are tried on OpenCL.
SOURCE = "kernel void scale(global float* x, float factor) { x[get_global_id(0)] *= factor; }"


@pytest.fixture(scope="module")
def device():
    return kiln.open("example:0", dtype="f64")


@pytest.fixture(scope="module")
def opencl():
    try:
        return kiln.open("opencl")
    except kiln.UnavailableError as error:
        pytest.skip(str(error))


def uploaded(device, array):
    matrix = device.allocate(array.dtype, *array.shape)
    device.create_stream().upload(matrix, array)
    return matrix


def test_devices(device):
    assert int(kiln.__version__.split(".")[0]) >= 1
    (backend,) = [found for found in kiln.backends() if found.name == "example"]
    assert backend.path.endswith("libkiln_example.so") and backend.unavailable == ""
    for info in (backend.devices[0], device.info):
        assert (info.backend, info.index, info.name) == ("example", 0, "one core of the host")
        assert (info.architecture, info.driver) == ("host", "example")
        assert info.is_cpu and info.has_f64 and info.memory_bytes > 0


def test_matmul(device):
    assert_array_equal(kiln.Matmul(A)(B), A @ B)
    b, c = B.astype(np.float32), np.ones((2, 64), np.float32)
    step = kiln.Matmul(A, A2, alpha=2, beta=0.5, device=device, tune="model", variant="")
    assert step(b, b[:1], out=c) is c
    assert_array_equal(c, 2 * (A @ B + A2 @ B[:1]) + 0.5)


def test_reduce():
    assert_array_equal(kiln.Reduce("sum", device="example")(B), B.sum(axis=1))
    norm, out = kiln.Reduce("error-norm", all=True, device="example"), np.empty(())
    assert norm(B, B, out=out, atol=1, rtol=0.5) is out
    assert_allclose(out, np.sum((B / (1 + 0.5 * B)) ** 2), rtol=1e-13)


def test_cholesky(device):
    cholesky = kiln.Cholesky(min_pivot=None, device=device)
    assert_array_equal(cholesky.factor(K), L)
    factor, out, status = np.zeros((1, 2, 2)), np.empty((1, 2)), np.ones(1, np.int32)
    cholesky.factor_solve(K[None], (K @ X)[None], out=out, factor=factor, status=status)
    assert (out.tolist(), factor.tolist(), status.tolist()) == ([X.tolist()], [L.tolist()], [0])
    assert_array_equal(cholesky.solve(L, K @ X), X)
    assert_array_equal(cholesky.solve_lower(L, L @ X), X)
    assert_array_equal(cholesky.solve_upper(L, L.T @ X), X)
    with pytest.raises(kiln.NotPositiveDefiniteError):
        cholesky.factor(-K)


def test_plans_and_launches(device):
    plan = kiln.Matmul(A).plan(device, np.float64, columns=64, alignment=128)
    stream, b = device.create_stream(), uploaded(device, B)
    c, other, copy = (device.allocate("f64", 2, 64) for _ in range(3))
    launch = plan.bind(b, c)
    stream.launch(launch)
    stream.launch(device.create_graph([launch.rebind(b, other)]))
    stream.copy(copy, other)
    stream.synchronize()
    for result in (c, copy):
        assert_array_equal(stream.download(result), A @ B)

    explanation = plan.explain()
    assert explanation.origin == "model" and explanation.fallback != explanation.variant
    (trial,) = [trial for trial in explanation.trials if trial.outcome == "chosen"]
    assert (trial.variant, trial.reason, trial.seconds) == (explanation.variant, "", None)
    for figure in (trial.registers, trial.spill_bytes, trial.shared_bytes, trial.local_bytes):
        assert figure is None or figure >= 0

    sums = device.allocate("f64", 1, 3)
    stream.launch(kiln.Reduce().plan("example", "f64", rows=3, columns=64).bind(b, sums))
    assert_array_equal(stream.download(sums)[0], B.sum(axis=1))

    k, status = uploaded(device, np.tril(K)), device.allocate("i32", 1, 1)
    batch = kiln.MatrixBatch(k.buffer, "f64", 1, 2, 2, k.ld, 2 * k.ld)
    plan = kiln.Cholesky().plan(device, order=2, step="factor", right_hand_sides=1, batch=1)
    stream.launch(plan.bind(batch, batch, status))
    assert_array_equal(stream.download(batch.at(0)), L)


def test_views(device):
    whole = device.allocate(256)
    part = whole.slice(64, 96)
    assert (part.native, part.offset - whole.offset, part.size) == (whole.native, 64, 96)
    matrix, stream = kiln.Matrix(part, "f32", 4, 5, 6), device.create_stream()
    assert (matrix.dtype, matrix.rows, matrix.columns, matrix.ld) == ("f32", 4, 5, 6)
    host = np.arange(20, dtype=np.float32).reshape(4, 5)
    stream.upload(matrix, host)
    assert_array_equal(stream.download(matrix.slice_rows(1, 2).slice_columns(2, 3)), host[1:3, 2:])
    batch = kiln.MatrixBatch(matrix.buffer, "f32", 2, 1, 5, 6, 12)
    assert (batch.count, batch.rows, batch.columns, batch.ld, batch.stride) == (2, 1, 5, 6, 12)
    assert (batch.dtype, batch.buffer.offset) == ("f32", part.offset)
    assert_array_equal(stream.download(batch.at(1)), host[2:3])


def test_launch_config():
    options = {"cluster": 2, "shared_bytes": 16, "cooperative": True, "dependent_launch": True}
    config = kiln.LaunchConfig((4, 2), 32, **options)
    assert (config.grid, config.block, config.cluster) == ((4, 2, 1), (32, 1, 1), (2, 1, 1))
    assert (config.shared_bytes, config.cooperative, config.dependent_launch) == (16, True, True)
    assert config in {kiln.LaunchConfig(grid=[4, 2, 1], block=32, **options)}


def context_of(stream):
    queue_context, context = 0x1090, ctypes.c_void_p()
    get_info, size = ctypes.CDLL("libOpenCL.so.1").clGetCommandQueueInfo, ctypes.c_size_t(8)
    queue = ctypes.c_void_p(stream.native)
    assert get_info(queue, queue_context, size, ctypes.byref(context), None) == 0
    return context.value


def test_own_kernel_on_borrowed_handles(opencl):
    theirs, x = opencl.create_stream(), uploaded(opencl, np.ones((1, 64), np.float32))
    device = kiln.adopt("opencl", context_of(theirs), device_id=0, owner=opencl)
    stream = device.borrow_stream(theirs.native, owner=theirs)
    memory = device.borrow_buffer(x.buffer.native, 0, 256, owner=x)
    scale, config = device.compile(SOURCE).kernel("scale"), kiln.LaunchConfig(2, 32)

    start = theirs.record()
    stream.wait(device.borrow_event(start.native, owner=start))
    stream.launch(scale.bind(config, memory, np.float32(2)))
    stream.launch_kernel(scale, config, memory, ctypes.c_float(3))
    end = theirs.record()
    end.synchronize()
    assert end.seconds_since(start) >= 0
    assert_array_equal(theirs.download(x), 6)

    with pytest.raises(kiln.UnsupportedError):
        scale.max_cooperative_blocks(config)
    with pytest.raises(kiln.Error):
        device.load(b"no binary")


def test_gpu_arrays():
    cupy = pytest.importorskip("cupy", reason="needs CuPy and a GPU")
    if not cupy.cuda.is_available():
        pytest.skip("CuPy finds no GPU")
    b, c = cupy.array(B), cupy.zeros((2, 64))
    device = kiln.device_of(b)
    launch = (
        kiln.Matmul(A)
        .plan(device, b.dtype, columns=64)
        .bind(kiln.from_dlpack(b, device), kiln.from_dlpack(c, device))
    )
    kiln.stream_of(b, device).launch(launch)
    assert_array_equal(c.get(), A @ B)
    assert_array_equal(kiln.Matmul(A)(b).get(), A @ B)


def test_errors(device):
    for error, base, action in [
        (kiln.InvalidArgumentError, ValueError, lambda: kiln.Matmul(A)(B[:2])),
        (kiln.InvalidArgumentError, ValueError, lambda: kiln.device_of(B)),
        (kiln.UnsupportedError, RuntimeError, lambda: device.borrow_stream(1)),
        (kiln.UnavailableError, RuntimeError, lambda: kiln.open("absent")),
        (kiln.OutOfMemoryError, MemoryError, lambda: device.allocate(2**60)),
    ]:
        with pytest.raises(error) as caught:
            action()
        assert isinstance(caught.value, kiln.Error) and isinstance(caught.value, base)
    assert issubclass(kiln.NotPositiveDefiniteError, np.linalg.LinAlgError)
    assert type(pickle.loads(b"ckiln\nUnavailableError\n(Vwhy\ntR.")) is kiln.UnavailableError


def test_pyfr():
    """A backend of PyFR's that kiln lacks is refused, as is the lack of PyFR."""
    with pytest.raises((kiln.InvalidArgumentError, kiln.UnavailableError)):
        kiln.pyfr.attach(SimpleNamespace(name="none"), fuse=True, tune="cached", compare=False)
    command = [sys.executable, "-m", "kiln.pyfr", "--help"]
    usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for flag in ("--no-fuse", "--compare", "--tune", "--without-kiln"):
        assert flag in usage
