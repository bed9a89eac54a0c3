"""Arguments that would otherwise be misread, or be refused in the words of the bindings."""

import kiln
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal
from support import A, integers, uploaded

B = integers(3, 4)
K = np.stack([np.eye(2), 4 * np.eye(2)])


def masked(array):
    return np.ma.array(array, mask=array > 0)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("A", lambda: kiln.Matmul(masked(A))),
        ("B", lambda: kiln.Matmul(A)(masked(B))),
        ("out", lambda: kiln.Matmul(A)(B, out=masked(A @ B))),
        ("x", lambda: kiln.Reduce()(masked(B))),
        ("y", lambda: kiln.Reduce("dot")(B, masked(B))),
        ("A", lambda: kiln.Cholesky().factor(masked(K))),
        ("B", lambda: kiln.Cholesky().solve(K, masked(K))),
    ],
)
def test_a_mask_is_refused(name, call):
    with pytest.raises(TypeError, match=rf"^{name} is a masked array.*\.filled\("):
        call()


def test_a_mask_is_not_uploaded(device):
    with pytest.raises(TypeError, match=r"masked array.*\.filled\("):
        uploaded(device, masked(B))


@pytest.mark.parametrize(
    "strides", [(0, 16, 8), (24, 16, 8), (8, 32, 8), (16, 24, 8), (64, 16, 12)]
)
def test_an_output_that_overlaps_itself_is_refused(device, strides):
    memory = np.zeros(16)
    out = as_strided(memory, K.shape, strides)
    cholesky = kiln.Cholesky(device=device)
    for call in (lambda: cholesky.factor(K, out=out), lambda: cholesky.solve(K, K, out=out)):
        with pytest.raises(
            kiln.InvalidArgumentError, match=r"^(out|L|X) (has|overlaps itself).*strides"
        ):
            call()
    assert not memory.any()


def test_an_outputs_matrices_may_lie_side_by_side(device):
    out = np.zeros(K.shape).transpose(1, 0, 2)
    assert_array_equal(kiln.Cholesky(device=device).factor(K, out=out), np.sqrt(K))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("variant", lambda: kiln.Matmul(A, variant=None)),
        ("tune", lambda: kiln.Matmul(A, tune=True)),
        ("alpha", lambda: kiln.Matmul(A, alpha="2")),
        ("alpha", lambda: kiln.Matmul(A, alpha=np.complex64(1j))),
        ("beta", lambda: kiln.Matmul(A, beta=None)),
        ("min_pivot", lambda: kiln.Cholesky(min_pivot=1j)),
        ("atol", lambda: kiln.Reduce("error-norm")(B, B, atol="1")),
        ("all", lambda: kiln.Reduce(all="no")),
        ("op", lambda: kiln.Reduce(None)),
        ("device", lambda: kiln.Matmul(A).plan(None)),
        ("device", lambda: kiln.from_dlpack(B, None)),
        ("columns", lambda: kiln.Matmul(A).plan("auto", columns=1e6)),
        ("rows", lambda: kiln.Reduce().plan("auto", rows=None)),
        ("step", lambda: kiln.Cholesky().plan("auto", order=2, step=1)),
        ("order", lambda: kiln.Cholesky().plan("auto", order="2")),
    ],
)
def test_a_wrong_type_is_named(name, call):
    with pytest.raises(TypeError, match=f"^{name} is .*, but must be"):
        call()


@pytest.mark.parametrize("alignment", [-1, 2**64])
def test_a_size_that_does_not_fit_is_named(alignment):
    with pytest.raises(kiln.InvalidArgumentError, match=f"^alignment is {alignment}"):
        kiln.Matmul(A).plan("auto", alignment=alignment)


def test_a_scalar_may_be_an_array_with_no_axes(device):
    assert_array_equal(kiln.Matmul(A, alpha=np.array(1.0), device=device)(B), A @ B)


@pytest.mark.parametrize("backend", ["cpu", "auto"])
def test_a_launch_follows_a_number_that_is_in_a_kiln_array(backend):
    u, factor = kiln.asarray(B, device=backend), kiln.zeros((), "f64", device=backend)
    scale = kiln.per_element(lambda u, factor: factor * u).bind(u, factor, out=u)
    for value in 2, 3:
        factor[...] = value
        kiln.stream_of(u).launch(scale)
    assert_array_equal(u.numpy(), 6 * B)


def test_a_plan_takes_a_devices_name(opencl):
    c = opencl.allocate("f64", 2, 4)
    stream = opencl.create_stream()
    stream.launch(kiln.Matmul(A).plan("opencl", columns=np.int64(4)).bind(uploaded(opencl, B), c))
    assert_array_equal(stream.download(c), A @ B)
    assert isinstance(kiln.Reduce().plan("opencl", np.float64), kiln.ReducePlan)
    assert isinstance(kiln.Cholesky().plan("opencl", order=2, batch=2), kiln.CholeskyPlan)


def test_opencl_refuses_what_is_not_its_handle(opencl):
    for borrow in (opencl.borrow_stream, opencl.borrow_event):
        for native in (2, B.ctypes.data):
            with pytest.raises(kiln.InvalidArgumentError, match="is not a cl_"):
                borrow(native)
