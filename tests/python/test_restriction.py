"""Gathering from a vector, and summing into one."""

import copy
import pickle
import weakref

import kiln
import numpy as np
import pytest
from elements import assembled, assert_close, by_numpy, gathered, reals
from numpy.testing import assert_array_equal
from support import uploaded

A, SIZE = reals(4, 4), 25
# With fixed nodes, entries that one element names twice, and some that none names.
INDEX = np.random.default_rng(0).integers(-3, SIZE - 2, (40, 4))
W = reals(40, 4)


def plain(u, w):
    return (w * u + 1) @ A.T


def expected_for(u, index=INDEX, w=W):
    return assembled(index, SIZE, *by_numpy(plain, gathered(index, u), w))


@pytest.fixture(scope="module")
def op(device):
    return kiln.per_element(plain)


@pytest.mark.parametrize("atomic", [False, True])
@pytest.mark.parametrize("components", [(), (3,)])
def test_gathers_and_sums(op, library, atomic, components):
    mesh, host = kiln.Restriction(library.array(INDEX), SIZE, atomic), reals(*components, SIZE)
    u, v = library.array(host), library.array(np.full_like(host, np.nan))
    for _ in range(2):
        assert op(mesh(u), library.array(W), out=mesh(v)) is v
        assert_close(library.host(v), expected_for(host))
    assert (library.host(v)[..., -2:] == 0).all()


def test_sums_come_in_the_elements_order(op):
    mesh, u, v = kiln.Restriction(INDEX, SIZE), reals(SIZE), np.empty(SIZE)
    local = op(mesh(u), W)
    assert_close(local, by_numpy(plain, gathered(INDEX, u), W))
    assert_array_equal(kiln.per_element(np.copy)(local, out=mesh(v)), assembled(INDEX, SIZE, local))


def test_vectors_in_any_strides_and_two_meshes(op):
    u, v, other = reals(SIZE, 3).T, np.zeros((3, 2 * SIZE)), INDEX[::-1] - 1
    op(kiln.Restriction(INDEX, SIZE)(u), W, out=kiln.Restriction(other, SIZE)(v[:, ::-2]))
    assert_close(v[:, ::-2], assembled(other, SIZE, *by_numpy(plain, gathered(INDEX, u), W)))
    assert (v[:, ::2] == 0).all()


@pytest.mark.parametrize("atomic", [False, True])
def test_with_no_elements_the_sum_is_zero(op, atomic):
    mesh = kiln.Restriction(INDEX[:0], SIZE, atomic=atomic)
    assert_array_equal(op(mesh(reals(SIZE)), W[:0], out=mesh(np.ones(SIZE))), np.zeros(SIZE))
    nothing = kiln.Restriction(np.full((40, 4), -1), 0, atomic=atomic)
    assert op(nothing(np.ones(0)), W, out=nothing(np.ones(0))).shape == (0,)


def test_a_launch_on_kilns_own_memory(device):
    op, mesh = kiln.per_element(plain, device=device), kiln.Restriction(INDEX, SIZE)
    hosts, stream = [reals(1, SIZE, seed=seed) for seed in range(2)], device.create_stream()
    u, other = (uploaded(device, host) for host in hosts)
    w, v = kiln.View(uploaded(device, W)).T, device.allocate("f64", 1, SIZE)
    launch = op.bind(mesh(u), w, out=mesh(v))
    for work, host in zip((launch, launch.rebind(mesh(other), w, mesh(v))), hosts, strict=True):
        stream.launch(work)
        assert_close(stream.download(v)[0], expected_for(host[0]))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4", ">u8"])
def test_the_index_is_of_any_integer_type_and_is_copied(dtype):
    index = np.asfortranarray(np.abs(INDEX), dtype)
    mesh = kiln.Restriction(index, np.int64(SIZE))
    index[0, 0] = 99
    assert_array_equal(mesh.index, np.abs(INDEX))


@pytest.mark.parametrize("duplicate", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_a_copy_is_the_same(duplicate):
    twin = duplicate(kiln.Restriction(INDEX.tolist(), SIZE, atomic=True))
    assert (twin.elements, twin.points, twin.size, twin.atomic) == (40, 4, SIZE, True)
    assert_array_equal(twin.index, np.maximum(INDEX, -1))


def test_refuses_a_bad_index():
    for arguments, error, message in [
        (
            ([[0, 1], [2, 3]], 3),
            ValueError,
            "point 1 of element 1 is 3, but must be below the size",
        ),
        (([[2**32]], 3), ValueError, "is 4294967296"),
        ((np.array([[2**64 - 1]], np.uint64), 3), ValueError, "holds 18446744073709551615"),
        (([0, 1], 3), ValueError, "must have 2 axes"),
        ((INDEX[:, :0], 3), ValueError, "0 points"),
        ((np.broadcast_to(0, (2**30, 4)), 3), ValueError, "the limit is 2147483647"),
        ((INDEX, 2**31), ValueError, "from 0 to 2147483647"),
        ((INDEX, -1), ValueError, "cannot be negative"),
        ((INDEX, 25.0), TypeError, "must be an integer"),
        ((1.0 * INDEX, SIZE), TypeError, "holds float64"),
        ((INDEX > 0, SIZE), TypeError, "holds bool"),
        ((np.ma.array(INDEX), SIZE), TypeError, "masked"),
    ]:
        with pytest.raises(error, match=message):
            kiln.Restriction(*arguments)


def test_refusals_write_nothing(op, library):
    mesh, fewer = kiln.Restriction(INDEX, SIZE), kiln.Restriction(INDEX[:1], SIZE)
    both, w = library.array(np.ones(2 * SIZE)), library.array(W)
    u, v = both[:SIZE], both[SIZE:]
    for message, action in {
        r"shape \(24,\), but the restriction's size is 25": lambda: op(mesh(u[1:]), w, out=mesh(v)),
        r"shape \(50,\)": lambda: op(mesh(u), w, out=mesh(both)),
        "w has 39 elements, but u has 40": lambda: op(mesh(u), w[1:], out=mesh(v)),
        "w has 40 elements, but u has 1": lambda: op(fewer(u), w, out=mesh(v)),
        r"\(40, 1, 4\) through its restriction": lambda: op(mesh(u), w, out=mesh(v[None])),
        "u.? overlaps .?out": lambda: op(mesh(v), w, out=mesh(v)),
        "overlaps": lambda: op(mesh(both[1 : SIZE + 1]), w, out=mesh(v)),
    }.items():
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()
    assert (library.host(both) == 1).all()


def test_numpy_is_told_how_to_gather():
    mesh, u = kiln.Restriction(INDEX, SIZE), reals(SIZE)
    with pytest.raises(TypeError, match=r"kiln.per_element\(lambda u: u\)"):
        np.asarray(mesh(u))
    assert_array_equal(kiln.per_element(lambda u: u)(mesh(u)), np.where(INDEX < 0, 0, u[INDEX]))


def test_an_operation_keeps_no_mesh(op, library):
    mesh, u = kiln.Restriction(INDEX, SIZE), library.array(reals(SIZE))
    op(mesh(u), library.array(W), out=mesh(library.array(np.empty(SIZE))))
    alive = weakref.ref(mesh)
    del mesh
    assert alive() is None
