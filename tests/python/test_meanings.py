"""What an array means beyond its memory: that it is read-only, negated or reversed."""

import sys
from types import SimpleNamespace

import kiln
import numpy as np
import pytest
from kiln._dlpack import export
from numpy.testing import assert_array_equal
from support import A, integers, uploaded


class Foreign:
    """An array of a library that kiln does not know."""

    def __init__(self, host):
        self.host = host

    def __dlpack__(self, **options):
        return self.host.__dlpack__(**options)


class Unversioned(Foreign):
    def __dlpack__(self, stream=None):
        return self.host.__dlpack__(stream=stream)


def is_read_only(array):
    tensor, _ = export(array, "x")
    return tensor.is_read_only


def test_dlpack_tells_what_is_read_only(monkeypatch):
    host = np.ones(4)
    assert not is_read_only(Foreign(host))
    assert not is_read_only(Unversioned(host))
    monkeypatch.setitem(sys.modules, "jax", SimpleNamespace(Array=Unversioned))
    assert is_read_only(Unversioned(host))
    host.flags.writeable = False
    assert is_read_only(Foreign(host))


def frozen(matrix):
    return kiln.Matrix(
        matrix.buffer.read_only(), matrix.dtype, matrix.rows, matrix.columns, matrix.ld
    )


def test_a_read_only_buffer_is_not_copied_to(device):
    stream, x = device.create_stream(), uploaded(device, np.ones((2, 4)))
    with pytest.raises(kiln.InvalidArgumentError, match="read-only"):
        stream.upload(frozen(x), np.zeros((2, 4)))
    with pytest.raises(kiln.InvalidArgumentError, match="read-only"):
        stream.copy(frozen(x).slice_rows(1, 1), uploaded(device, np.zeros((1, 4))))
    assert_array_equal(stream.download(frozen(x)), np.ones((2, 4)))


def test_a_read_only_buffer_is_no_output(device):
    b, c = uploaded(device, integers(3, 64)), device.allocate("f64", 2, 64)
    plan = kiln.Matmul(A).plan(device)
    launch = plan.bind(frozen(b), c)
    for bind in plan.bind, launch.rebind:
        with pytest.raises(kiln.InvalidArgumentError, match="C is read-only"):
            bind(b, frozen(c))


def test_a_jax_array_is_an_input_but_no_output(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax", reason="needs JAX and a GPU")
    if jax.default_backend() != "gpu":
        pytest.skip("JAX finds no GPU")
    b, c = jax.block_until_ready((jax.numpy.ones((3, 64)), jax.numpy.ones((2, 64))))
    device = kiln.device_of(b)
    plan, stream = kiln.Matmul(A).plan(device, "f32"), device.create_stream()
    with pytest.raises(kiln.InvalidArgumentError, match="C is read-only"):
        plan.bind(kiln.from_dlpack(b), kiln.from_dlpack(c))
    result = device.allocate("f32", 2, 64)
    stream.launch(plan.bind(kiln.from_dlpack(b), result))
    assert_array_equal(stream.download(result), A @ np.ones((3, 64)))


@pytest.fixture(params=["cpu", "cuda"])
def tensor(request, device):
    """Makes PyTorch's tensors, in each place."""
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    return lambda values: torch.tensor(values, device=request.param)


def test_a_lazily_negated_tensor_is_read_with_its_sign_and_not_written(tensor):
    negated = tensor([[1 + 2j], [3 + 4j]]).conj().imag
    assert kiln.Reduce("sum")(negated).tolist() == [-2, -4]
    with pytest.raises(kiln.InvalidArgumentError, match="out is a lazily negated"):
        kiln.Matmul(np.eye(2))(tensor([[1.0], [1.0]]), out=negated)
    if negated.is_cuda:
        with pytest.raises(kiln.InvalidArgumentError, match="lazily negated"):
            kiln.from_dlpack(negated)
    else:
        device = kiln.open()
        stream, x = device.create_stream(), device.allocate("f32", 1, 1)
        stream.upload(x, negated[:1])
        assert stream.download(x) == -2


@pytest.mark.filterwarnings("ignore")
def test_a_tensor_that_is_more_than_its_values_is_refused(tensor):
    torch, x = sys.modules["torch"], tensor([[1.0, 2.0]])
    with pytest.raises(TypeError, match="x is a MaskedTensor"):
        kiln.Reduce()(torch.masked.masked_tensor(x, x > 1))
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(kiln.InvalidArgumentError, match="gradient"):
        kiln.Reduce()(forward.make_dual(x, x))
    assert kiln.Reduce()(torch._efficientzerotensor((1, 2), device=x.device)).tolist() == [0]


def test_an_input_may_have_any_strides(library):
    host = integers(6, 64)
    views = [lambda x: x.T, lambda x: x[:, ::2], lambda x: x[::2]]
    if not hasattr(library, "torch"):  # It has no negative strides.
        views += [
            lambda x: x[::-1],
            lambda x: x[:, ::-1],
            lambda x: x[0, ::-1],
            lambda x: x[:1][::-1],
        ]
    for view in views:
        sums = kiln.Reduce("sum")(view(library.array(host)))
        assert_array_equal(library.host(sums), view(host).sum(-1))


def test_a_reversed_factor_is_refused(library):
    if hasattr(library, "torch"):
        pytest.skip("PyTorch has no negative strides")
    a, out = library.array(np.eye(2)), library.array(np.ones((2, 2)))
    with pytest.raises(kiln.InvalidArgumentError, match=r"strides \(-2, 1\).* must be row-major"):
        kiln.Cholesky().factor(a, out=out[::-1])
