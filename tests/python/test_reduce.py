"""Reductions, of each library's arrays."""

import kiln
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import integers, uploaded

X, Y = integers(5, 33), integers(5, 33, seed=1)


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
        r"y has shape \(5,\), but must have shape \(5, 33\)": lambda: kiln.Reduce("dot")(
            X, Y[:, 0]
        ),
        "must have 1 or 2 axes": lambda: total(X[None]),
        "x is i32, but must be f64 or f32 or f16": lambda: total(X.astype(np.int32)),
        r"out has shape \(4,\), but must have shape \(5,\)": lambda: total(X, out=np.ones(4)),
        "the result is f32, but must be f64": lambda: total(X, out=np.ones(5, np.float32)),
    }.items():
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()
