"""On the CPU, the host's arrays are used where they lie."""

import multiprocessing
import tracemalloc

import kiln
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import integers

SQUARE = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, 2.0], [3.0, 0.0, 0.0]])


@pytest.fixture
def allocations(cpu, monkeypatch):
    """The sizes of the copies that calls make on the device."""
    sizes, allocate = [], kiln.Device.allocate
    monkeypatch.setattr(
        kiln.Device, "allocate", lambda self, n: sizes.append(n) or allocate(self, n)
    )
    return sizes


def misaligned(values):
    array = np.frombuffer(bytearray(values.nbytes + 1), values.dtype, offset=1).reshape(
        values.shape
    )
    array[...] = values
    return array


def test_no_operation_copies(cpu, allocations):
    b, c = integers(3, 50_001), np.ones((3, 50_003))
    a = np.tile([[4.0, 2.0], [2.0, 5.0]], (20_000, 1, 1))
    sums, doubled = np.empty(3), np.empty((3, 50_001))
    operations = (
        lambda: kiln.Matmul(SQUARE, beta=1, device=cpu)(b, out=c[:, 1:-1]),
        lambda: kiln.Reduce("sum", device=cpu)(b, out=sums),
        lambda: kiln.Cholesky(device=cpu).factor(a, out=a),
        lambda: kiln.per_element(lambda u: 2 * u, device=cpu)(b.T[::-1], out=doubled.T),
    )
    for operation in operations:
        tracemalloc.start()
        operation()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert not allocations and peak < a.nbytes
    assert_array_equal(c, 1 + np.pad(SQUARE @ b, ((0, 0), (1, 1))))
    assert_array_equal(sums, b.sum(1))
    assert_array_equal(a, np.broadcast_to([[2, 2], [1, 2]], a.shape))
    assert_array_equal(doubled, 2 * b[:, ::-1])


def test_a_tensor_is_used_in_place(cpu, allocations):
    torch = pytest.importorskip("torch")
    b, c = torch.ones(3, 100, dtype=torch.float64), torch.zeros(3, 100, dtype=torch.float64)
    kiln.Matmul(SQUARE, device=cpu)(b, out=c)
    assert not allocations
    assert_array_equal(c.numpy(), SQUARE @ b.numpy())


def test_an_input_that_no_kernel_can_read_is_copied(cpu, allocations):
    b = misaligned(integers(3, 100))
    assert_array_equal(kiln.Matmul(SQUARE, device=cpu)(b), SQUARE @ b)
    assert allocations == [b.nbytes]


def test_a_product_copies_in_no_layout(cpu, allocations):
    product, u = kiln.Matmul(SQUARE, device=cpu), integers(100, 3, 20)
    for b in (u, u[::-1, :, 0].T, np.asfortranarray(u)):
        assert_array_equal(product(b), SQUARE @ b)
    assert not allocations


def test_a_repeated_call_takes_the_shortcut(cpu, monkeypatch):
    product, x = kiln.Matmul(SQUARE, device=cpu), integers(4, 3, 64)
    product(x[0], out=x[1], alpha=1.0)
    expected = [x[2].copy(), 3 * SQUARE @ x[2]]
    with monkeypatch.context() as patch:
        patch.setattr(product, "_check_and_run", None)
        product(x[2], out=x[3], alpha=2.0)
        product(x[2], out=x[3], alpha=3.0)
    assert_array_equal(x[2:], expected)

    assert_array_equal(product(x[2], out=x[2], alpha=3.0), expected[1])  # It needs a copy.
    locked = x[1]
    locked.flags.writeable = False
    with pytest.raises(kiln.InvalidArgumentError, match="out is read-only"):
        product(x[0], out=locked, alpha=1.0)


def test_a_misaligned_output_is_written(cpu):
    b, c = integers(3, 100), misaligned(np.ones((3, 100)))
    kiln.Matmul(SQUARE, beta=1, device=cpu)(b, out=c)
    assert_array_equal(c, SQUARE @ b + 1)
    kiln.per_element(lambda u: 2 * u, device=cpu)(misaligned(b), out=c)
    assert_array_equal(c, 2 * b)


@pytest.mark.parametrize("shift", [0, 1])
def test_an_output_may_overlap_an_input(cpu, shift):
    x = integers(4, 1000)
    expected = SQUARE @ x[:3]
    assert_array_equal(kiln.Matmul(SQUARE, device=cpu)(x[:3], out=x[shift : shift + 3]), expected)


def test_a_solution_may_overwrite_its_right_hand_sides(cpu, allocations):
    a, b = np.tile([[4.0, 2.0], [2.0, 5.0]], (9, 1, 1)), np.tile([6.0, 7.0], (9, 1))
    kiln.Cholesky(device=cpu).factor_solve(a, b, out=b, factor=a)
    assert not allocations
    assert_allclose(b, 1, rtol=1e-15)


def test_a_launch_sees_the_arrays_that_it_was_bound_to(cpu):
    u, v = np.zeros((100, 3)), np.empty((100, 3))
    launch = kiln.per_element(lambda x: x + 1, device=cpu).bind(u, out=v)
    u[...] = 5
    kiln.stream_of(u, cpu).launch(launch)
    assert np.all(v == 6)
    u.flags.writeable = False
    with pytest.raises(kiln.InvalidArgumentError, match="read-only"):
        kiln.per_element(lambda x: x + 1, device=cpu).bind(v, out=u)


PRODUCT = kiln.Matmul(SQUARE, device="cpu")


def total(value):
    return PRODUCT(np.full((3, 100_000), value)).sum()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_go_on_with_their_parents_operation(cpu):
    assert total(1.0) == 600_000
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(total, [2.0, 3.0]).get(60) == [1_200_000, 1_800_000]
