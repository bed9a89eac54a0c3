"""Reductions, of each library's arrays."""

import pickle

import kiln
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal
from support import integers, uploaded

X, Y = integers(5, 33), integers(5, 33, seed=1)
SUM = kiln.Reduce()


@pytest.mark.parametrize(
    ("op", "inputs", "expected"),
    [
        ("sum", [X], X.sum(1)),
        ("max-abs", [X], abs(X).max(1)),
        ("dot", [X, Y], (X * Y).sum(1)),
        ("sum", [X[0]], X[0].sum()),
        ("sum", [X[:0]], np.zeros(0)),
        ("sum", [X[:, :0]], np.zeros(5)),
        ("sum", [X.astype(np.float16)], X.sum(1).astype(np.float32)),
    ],
)
def test_rows(library, op, inputs, expected):
    result = kiln.Reduce(op)(*map(library.array, inputs))
    assert_array_equal(library.host(result), np.asarray(expected), strict=True)


CUBE = integers(70, 6, 130)
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T if isinstance(x, np.ndarray) else x.swapaxes(0, 2),
    "sliced": lambda x: x[1::3, :5, 2::2],
}


@pytest.mark.parametrize("axis", [0, -2, 2, (0, 2), None])
@pytest.mark.parametrize("view", VIEWS)
def test_axes_and_strides(library, view, axis):
    result = SUM(VIEWS[view](library.array(CUBE)), axis=axis)
    assert_array_equal(library.host(result), VIEWS[view](CUBE).sum(axis), strict=True)


@pytest.mark.parametrize("name", ["cpu", "opencl"])
def test_strided_kernels(request, name):
    """Several parts and passes, both ways for threads to go, reversals, and outputs with gaps."""
    device = request.getfixturevalue(name)
    narrow = {"device": device, "variant": f"reduce-strided:threads={1 if name == 'cpu' else 8}"}
    tall, out = integers(9001, 3), np.full((1, 6), np.nan)
    assert kiln.Reduce(axis=0, **narrow)(tall, keepdims=True, out=out[:, ::-2]).base is out
    assert_array_equal(out[0, ::-2], tall.sum(0))
    assert np.isnan(out[0, ::2]).all()

    spoilt = CUBE.astype(np.float16)[::-1, :, ::-1]
    spoilt[3, 4, 5] = np.nan
    least = kiln.Reduce("min", axis=(0, 2), **narrow)(spoilt)
    assert_array_equal(least, spoilt.min((0, 2)).astype(np.float32), strict=True)


def test_nothing_to_reduce(device):
    assert_array_equal(SUM(np.ones((0, 3, 4))[:, :, ::2], axis=0), np.zeros((3, 2)), strict=True)
    assert SUM(np.ones((3, 0, 4)), axis=0).shape == (0, 4)
    assert_array_equal(SUM(X, axis=()), X)


def test_rows_keep_their_kernels(cpu):
    """However many axes they come in, which is also what keeps their tuning records."""

    def variant(x, result):
        like = kiln.view_of(x, cpu), kiln.view_of(result, cpu)
        return kiln.Reduce().plan(cpu, like=like).explain().variant

    rows = kiln.Reduce().plan(cpu, rows=420, columns=130).explain().variant
    assert variant(CUBE, np.empty((70, 6, 1))) == variant(CUBE.T, np.empty((70, 6, 1)).T) == rows
    assert variant(CUBE, np.empty((1, 6, 130))) == "reduce-strided:default"


def scaled_distance(x, scale, y):
    return np.where(x > y, scale * (x - y) ** 2, np.array([1.0, 2.0]) @ np.stack([x, y]))


def test_a_term(library):
    op = pickle.loads(pickle.dumps(kiln.Reduce("max", term=scaled_distance)))
    for scale, y in (0.5, Y), (3, Y), (3, Y[0]):
        expected = np.vectorize(scaled_distance)(X, scale, y).max(1)
        assert_array_equal(library.host(op(library.array(X), scale, library.array(y))), expected)


def test_a_term_follows_its_constants(device):
    limit = 0
    count = kiln.Reduce(term=lambda x: x > limit, all=True)
    for limit in 0, 5:
        assert count(X.astype(np.float32)) == (limit < X).sum()


def test_error_norm_of_all_follows_its_tolerances(library):
    norm, out = kiln.Reduce("error-norm", all=True), library.array(np.array(np.nan))
    for atol, rtol in [(1, 0.5), (2, 0.5), (2, None)]:
        assert norm(library.array(X), library.array(Y), out=out, atol=atol, rtol=rtol) is out
        expected = ((X / (atol + (rtol or 0) * abs(Y))) ** 2).sum()
        assert_allclose(library.host(out), expected, rtol=X.size * np.finfo(float).eps)


def test_a_workspace_serves_call_after_call(gpu):
    total, hosts = kiln.Reduce(all=True), [integers(4, 1 << 18, seed=seed) for seed in range(3)]
    results = [total(gpu.array(host)) for host in hosts]
    x, out = gpu.array(hosts[0]), gpu.array(np.array(np.nan))
    replay = gpu.capture(lambda: total(x, out=out))
    replay()
    assert [gpu.host(r) for r in (*results, out)] == [h.sum() for h in (*hosts, hosts[0])]


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_bfloat16(torch, place):
    result = kiln.Reduce()(torch.tensor(X, dtype=torch.bfloat16, device=place))
    assert_array_equal(result.cpu().numpy(), X.sum(1).astype(np.float32), strict=True)


def test_plan_and_bind(device):
    stream, result = device.create_stream(), device.allocate("f64", 1, 5)
    plan = kiln.Reduce("sum").plan(device, rows=5, columns=33, alignment=8)
    stream.launch(plan.bind(uploaded(device, X), result).rebind(uploaded(device, Y), result))
    assert_array_equal(stream.download(result)[0], Y.sum(1))


@pytest.mark.usefixtures("device")
def test_refuses_bad_input():
    total = kiln.Reduce()
    for message, action in {
        "'mean', but must be one of sum, min, max": lambda: kiln.Reduce("mean"),
        "dot takes x and y": lambda: kiln.Reduce("dot")(X),
        "sum takes only x": lambda: total(X, Y),
        "sum takes 0 scalars": lambda: total(X, atol=1),
        r"do not broadcast together: x has \(5, 33\), y has \(5,\)": lambda: kiln.Reduce("dot")(
            X, Y[:, 0]
        ),
        r"no axis -3 in the input's shape, \(5, 33\)": lambda: total(X, axis=-3),
        "names an axis of .* twice": lambda: total(X, axis=(1, -1)),
        "all=True reduces every axis": lambda: kiln.Reduce(axis=0, all=True),
        "the min of no elements": lambda: kiln.Reduce("min")(X[:0], axis=0),
        "overlaps itself": lambda: total(X, out=as_strided(np.ones(1), (5,), (0,))),
        "dot has its own term": lambda: kiln.Reduce("dot", term=np.square),
        "a term takes and gives single values": lambda: kiln.Reduce(term=lambda x: x + Y[0])(X),
        "cannot branch on data": lambda: kiln.Reduce(term=lambda x: x if x > 0 else 0)(X),
        "given only numbers": lambda: kiln.Reduce(term=np.square)(2.0),
        "x is i32, but must be f64 or f32 or f16": lambda: total(X.astype(np.int32)),
        r"out has shape \(4,\), but must have shape \(5,\)": lambda: total(X, out=np.ones(4)),
        "out is f32, but must be f64": lambda: total(X, out=np.ones(5, np.float32)),
    }.items():
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()
