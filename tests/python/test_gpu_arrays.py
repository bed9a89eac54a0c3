"""PyTorch's and CuPy's arrays on a GPU."""

import gc
import os
import subprocess
import sys
import weakref

import kiln
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import A2, A, integers

DELAY = """
extern "C" __global__ void delay(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}"""
SCALE = """
extern "C" __global__ void scale(float* x, float factor) {
  x[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}"""
CLEAR = b"""
.version 8.0
.target sm_75
.address_size 64
.visible .entry clear(.param .u64 x) {
  .reg .u64 %address;
  ld.param.u64 %address, [x];
  st.f32 [%address], 0f00000000;
  ret;
}"""


def delay_stream_of(array):
    """Holds up the current stream for some 50 ms, so that work on another would overtake it."""
    device = kiln.device_of(array, "cuda")
    kernel = device.compile(DELAY).kernel("delay")
    launch = kernel.bind(kiln.LaunchConfig(1, 1), np.int64(100_000_000))
    kiln.stream_of(array, device).launch(launch)
    return launch


@pytest.mark.parametrize("backend", ["auto", "cuda"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_result_is_of_the_inputs_kind(gpu, backend, dtype):
    product = kiln.Matmul(A, device=backend)
    for n in (0, 1, 65, 4096, 4096):
        host = integers(3, n, dtype=dtype, seed=n)
        b = gpu.array(host)
        c = product(b)
        assert (type(c), c.device) == (type(b), b.device)
        assert_array_equal(gpu.host(c), (A @ host).astype(dtype), strict=True)


def test_works_in_place_on_views_of_any_alignment(gpu):
    product = kiln.Matmul(A, A2, alpha=2, beta=0.5)
    for first in (0, 1, 2, 0):
        host = integers(6, 80)
        whole, columns = gpu.array(host), slice(first, first + 64)
        out = whole[4:, columns]
        assert product(whole[:3, columns], whole[3:4, columns], out=out) is out
        host[4:, columns] *= 0.5
        host[4:, columns] += 2 * np.hstack([A, A2]) @ host[:4, columns]
        assert_array_equal(gpu.host(whole), host)


def test_takes_elements_by_nodes_and_batches(gpu):
    a = integers(35, 20)
    product = kiln.Matmul(a)
    for shape, axis in (((4099, 20), 1), ((300, 5, 20), -1), ((7, 20, 1000), 1), ((20,), 0)):
        host = integers(*shape)
        expected = np.moveaxis(np.tensordot(a, host, (1, axis)), 0, axis)
        assert_array_equal(gpu.host(product(gpu.array(host), axis=axis)), expected)
    host = integers(4099, 20)
    assert_array_equal(gpu.host(product @ gpu.array(host).T), a @ host.T)
    assert_array_equal(gpu.host(gpu.array(host) @ product.T), host @ a.T)


def test_a_shortcut_keeps_the_checks(gpu, monkeypatch):
    product, host = kiln.Matmul(integers(3, 3)), integers(4, 3, 64)
    x = gpu.array(host)
    product(x[0], out=x[1], alpha=1.0)
    with monkeypatch.context() as patch:
        patch.setattr(product, "_check_and_run", None)
        product(x[2], out=x[3], alpha=2.0)
    with pytest.raises(kiln.InvalidArgumentError, match="B overlaps C"):
        product(x[2], out=x[2], alpha=2.0)
    assert_array_equal(gpu.host(x[2:]), [host[2], 2 * integers(3, 3) @ host[2]])


class OnlyInterface:
    """As Numba's and PyCUDA's arrays are."""

    def __init__(self, array, stream):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | {"stream": stream}


def test_an_array_with_only_the_interface_is_read_after_its_streams_work(gpu):
    product, host = kiln.Matmul(A), integers(3, 4096)
    with gpu.new_stream():
        b, c = gpu.array(host), gpu.array(np.zeros((2, 4096)))
        given = [OnlyInterface(x, kiln.stream_of(b).native) for x in (b, c)]
        b += 1
        assert_array_equal(product(given[0]).numpy(), A @ (host + 1))
        delay = delay_stream_of(b)
        b += 1
        assert product(given[0], out=given[1]) is given[1]
        assert_array_equal(gpu.host(c), A @ (host + 2))
    del delay


def test_kilns_own_array_is_shared_in_place(gpu):
    module = gpu.torch if hasattr(gpu, "torch") else gpu.cupy
    host = integers(3, 64)
    b = gpu.array(host)
    c = kiln.Matmul(A)(kiln.asarray(b))
    shared = module.from_dlpack(c)
    assert_array_equal(gpu.host(shared), A @ host)
    shared += 1
    assert_array_equal(c.numpy(), A @ host + 1)
    assert c.__cuda_array_interface__["data"] == shared.__cuda_array_interface__["data"]


def test_takes_jaxs_arrays():
    jax = pytest.importorskip("jax", reason="needs JAX")
    host = integers(64, 3, dtype=np.float32)
    u = jax.numpy.asarray(host) + 1
    v = kiln.Matmul(A)(u, axis=1)
    assert_array_equal(jax.numpy.from_dlpack(v), (host + 1) @ A.T)
    with pytest.raises(kiln.InvalidArgumentError, match="read-only"):
        kiln.Matmul(np.eye(3))(u + 1, axis=1, out=u)


def test_is_ordered_on_the_current_stream_without_waiting(gpu):
    product, host = kiln.Matmul(A), integers(3, 4096)
    with gpu.new_stream():
        b = gpu.array(host)
        c = product(b)
        b += 1
        c += 1
        delay = delay_stream_of(b)
        b += 1
        product(b, out=c)
        c += 1
        assert gpu.is_busy()
        assert_array_equal(gpu.host(c), A @ (host + 2) + 1)
    del delay


def test_an_operation_can_be_dropped_before_its_work_is_done(gpu):
    a, host = integers(64, 64), integers(64, 4096)
    with gpu.new_stream():
        b, product = gpu.array(host), kiln.Matmul(a)
        product(b)
        delay = delay_stream_of(b)
        c = product(b + 1)
        del product
        assert_array_equal(gpu.host(c), a @ (host + 1))
    del delay


def test_can_be_captured_in_the_callers_graph(gpu):
    a, host = integers(64, 64), integers(64, 4096)
    b, c, product = gpu.array(host), gpu.array(0 * host), kiln.Matmul(a, beta=1)
    replay = gpu.capture(lambda: product(b, out=c))
    replay()
    replay()
    assert_array_equal(gpu.host(c), 2 * a @ host)


@pytest.mark.parametrize("backend", ["ptx", "cuda"])
def test_a_captured_graph_outlives_its_operations(gpu, backend):
    a, host = integers(96, 96), integers(96, 40_000)
    b, c, total = gpu.array(host), gpu.array(0 * host), gpu.array(np.array(np.nan))

    def work():
        kiln.Matmul(a, device=backend)(b, out=c)
        kiln.Reduce(all=True, device=backend)(c, out=total)

    replay = gpu.capture(work)
    gc.collect()
    kiln.Matmul(2 * a, device=backend)(b)  # It would take over memory that had been freed.
    replay()
    replay()
    assert_array_equal(gpu.host(c), a @ host)
    assert gpu.host(total) == (a @ host).sum()


ALLOCATE_IN_CAPTURE = """
import kiln, torch
product, b = kiln.Matmul([[1.0, 2.0]]), torch.ones(2, 4096, device="cuda")
product(b * 2)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    c = product(b * 2)
for value in 1, 5:
    b.fill_(value)
    graph.replay()
    assert (c == 6 * value).all()
"""


@pytest.mark.usefixtures("torch")
def test_arrays_that_a_capture_allocates():
    environment = os.environ | {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
    subprocess.run([sys.executable, "-c", ALLOCATE_IN_CAPTURE], env=environment, check=True)


def test_one_operation_on_streams_that_come_and_go(gpu):
    a, hosts = integers(96, 96), [integers(96, 40_000, seed=seed) for seed in range(2)]
    product, total, inputs = kiln.Matmul(a), kiln.Reduce(all=True), list(map(gpu.array, hosts))
    outputs = [(gpu.array(0 * hosts[0]), gpu.array(np.array(np.nan))) for _ in range(20)]
    gpu.synchronize()
    for turn, (c, out) in enumerate(outputs):
        with gpu.new_stream():
            total(product(inputs[turn % 2], out=c), out=out)
    gpu.synchronize()
    expected = [a @ host for host in hosts]
    for turn, (c, out) in enumerate(outputs):
        assert_array_equal(gpu.host(c), expected[turn % 2])
        assert gpu.host(out) == expected[turn % 2].sum()


def test_a_call_keeps_no_array(gpu):
    product, b = kiln.Matmul(A), gpu.array(integers(3, 64))
    arrays = [weakref.ref(b), weakref.ref(product(b))]
    del b
    assert [alive() for alive in arrays] == [None, None]


def test_a_bound_launch_keeps_its_arrays(gpu):
    host = integers(3, 4096)
    b, c = gpu.array(host), gpu.array(np.zeros((2, 4096)))
    plan = kiln.Matmul(A).plan(kiln.device_of(b), b.dtype)
    launch = plan.bind(kiln.from_dlpack(b), kiln.from_dlpack(c))
    del b, plan
    gc.collect()
    squatters = [gpu.array(np.full_like(host, np.nan)) for _ in range(8)]
    kiln.stream_of(c).launch(launch)
    assert_array_equal(gpu.host(c), A @ host)
    del squatters


def test_own_kernels_from_source_and_from_ptx(gpu):
    x = gpu.array(np.ones(64, np.float32))
    device = kiln.device_of(x, "cuda")
    view, stream = kiln.from_dlpack(x, device), kiln.stream_of(x, device)
    scale, clear = device.compile(SCALE).kernel("scale"), device.load(CLEAR).kernel("clear")
    stream.launch(scale.bind(kiln.LaunchConfig(2, 32), view, np.float32(3)))
    stream.launch_kernel(clear, kiln.LaunchConfig(1, 1), view)
    assert_array_equal(gpu.host(x), [0] + 63 * [3])
    with pytest.raises(TypeError, match="from_dlpack"):
        scale.bind(kiln.LaunchConfig(2, 32), x, np.float32(3))


def test_refuses_bad_arrays(gpu):
    product, b, out = kiln.Matmul(A), gpu.array(integers(3, 64)), gpu.array(np.ones((2, 128)))
    for message, action in {
        "axis is 2": lambda: product(b, out=out[:, :64], axis=2),
        "B overlaps C": lambda: product(b, out=b[:2]),
        "C is f32": lambda: product(b, out=gpu.array(np.ones((2, 64), np.float32))),
        "B holds .*int64": lambda: product(gpu.array(integers(3, 64, dtype=np.int64))),
    }.items():
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()
    with pytest.raises(TypeError, match="must be of one library"):
        product(b, out=np.ones((2, 64)))
    assert (gpu.host(out) == 1).all()


def test_refuses_a_device_that_cannot_reach_the_array(gpu, opencl):
    with pytest.raises(kiln.InvalidArgumentError, match=r"B is on cuda:0, .* opencl:\d cannot use"):
        kiln.Matmul(A, device=opencl)(gpu.array(integers(3, 64)))


def test_tensors_on_the_host(torch):
    product, host = kiln.Matmul(A), integers(3, 64)
    c = product(torch.tensor(host))
    assert (type(c), c.device.type) == (torch.Tensor, "cpu")
    assert_array_equal(c.numpy(), A @ host)
    with pytest.raises(kiln.InvalidArgumentError, match="out is on cpu, but B is on cuda:0"):
        product(torch.tensor(host).cuda(), out=c)


def test_autograd_is_not_deceived(torch):
    b, c = torch.ones(3, 64, device="cuda"), torch.ones(2, 64, device="cuda")
    loss = (c * torch.ones_like(c, requires_grad=True)).sum()
    kiln.Matmul(A)(b, out=c)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        assert kiln.Matmul(A)(b)[0, 0] == 3
    with pytest.raises(kiln.InvalidArgumentError, match=r"use x.detach\(\)"):
        kiln.Reduce()(b.requires_grad_())
