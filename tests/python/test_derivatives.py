"""jvp and vjp. Most tests interpret the derived function, and so compile nothing."""

import functools
import pickle

import kiln
import numpy as np
import pytest
from elements import (
    as_tuple,
    assembled,
    assert_close,
    by_numpy,
    check_trace,
    count,
    gathered,
    interpret,
    reals,
)
from numpy.testing import assert_allclose, assert_array_equal
from random_functions import random_function
from solvers import SOLVERS, arguments_for

K = reals(6, 6)


def interpreted(text, *arguments):
    return by_numpy(functools.partial(interpret, text), *(x for x in arguments if x is not None))


def jvp(f, inputs, tangents):
    return interpreted(kiln.per_element(f).jvp.save(inputs, tangents), *inputs, *tangents)


def vjp(f, inputs, cotangents, **options):
    text = kiln.per_element(f).vjp.save(inputs, cotangents, **options)
    return interpreted(text, *inputs, *cotangents)


def like(values, seed):
    return [reals(*np.shape(x), seed=seed + k)[()] for k, x in enumerate(values)]


def differences(f, inputs, tangents, h=1e-6):
    def at(step):
        moved = (x if t is None else x + step * t for x, t in zip(inputs, tangents, strict=True))
        return by_numpy(f, *moved)

    return [(ahead - behind) / (2 * h) for ahead, behind in zip(at(h), at(-h), strict=True)]


def dot(xs, ys):
    products = np.concatenate([np.ravel(x * y) for x, y in zip(xs, ys, strict=True)])
    return products.sum(), np.abs(products).sum()


def check_derivatives(f, *inputs):
    """Forward mode against central differences, and reverse mode as its transpose."""
    tangents = like(inputs, 100)
    forward = jvp(f, inputs, tangents)
    for got, wanted in zip(forward, differences(f, inputs, tangents), strict=True):
        assert_allclose(got, wanted, rtol=0, atol=1e-7 * max(np.abs(wanted).max(), 1))
    cotangents = like(forward, 200)
    (left, size), (right, other) = (
        dot(cotangents, forward),
        dot(tangents, vjp(f, inputs, cotangents)),
    )
    assert abs(left - right) <= 1e-13 * (size + other)


UNARY = """negative absolute sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos
    arctan sinh cosh tanh arcsinh arctanh reciprocal square deg2rad"""
BINARY = """add subtract multiply divide power hypot arctan2 fmod remainder copysign minimum maximum
    fmin fmax logaddexp logaddexp2"""


@pytest.mark.parametrize("name", UNARY.split() + BINARY.split())
def test_each_rule(name):
    ufunc = getattr(np, name)
    positive = [0.5 + 0.4 * reals(2, 9, seed=k) for k in range(ufunc.nin)]
    check_derivatives(lambda *x: ufunc(*x), *positive)
    if name not in ("sqrt", "log", "log2", "log10", "power"):
        signed = [x * np.sign(reals(2, 9, seed=k + 5)) for k, x in enumerate(positive)]
        check_derivatives(lambda *x: ufunc(*x), *signed)


@pytest.mark.parametrize(
    "f",
    [
        lambda u, w: np.arccosh(3 + u) * np.floor(3 * w) + np.sign(u) * w + (u > 0) * u,
        lambda u, w: u**2 + u**3 + u**5 + (2 + u) ** -1.5 + u**0 + 2**w,
        lambda u, w: np.clip(u, -0.3, w[0] ** 2) + np.linalg.norm(w, axis=0) + u.prod(),
        lambda u, w: u[:, [0, 0, 5, 0]] * u[1, 2] + u[::-1, 1:5],  # Entries read many times.
        lambda u, w: (u, u[0, :2], w.T, np.sin(w[0, 0]) + np.zeros(4)),  # And some never.
        lambda u, w: np.sin(u)[:, :, None] * np.cos(w)[:, None, :],
        lambda u, w: np.diff(np.pad(np.exp(u), 1)) * np.roll(np.exp(u[0]), 1).max(),
        lambda u, w: np.linalg.inv(u[:, :2] + 3 * np.eye(2)) @ w,
    ],
)
def test_arrangements(f):
    check_derivatives(f, reals(2, 2, 6), reals(2, 2, 6, seed=1))


@pytest.mark.parametrize("name", SOLVERS)
def test_solvers(name):
    f, shapes = SOLVERS[name]
    check_derivatives(f, *arguments_for(shapes, 1))


def test_random_functions():
    for seed in range(40):
        f, shapes = random_function(np.random.default_rng(seed))
        check_derivatives(f, *(reals(1, *s, seed=k) for k, s in enumerate(shapes)), 0.25)


@pytest.mark.parametrize(
    ("f", "at", "slope"),
    [
        (lambda x: np.where(x > 0, np.sqrt(x) * np.log(x), 3 * x), [-1, 0, 1], [3, 3, 1]),
        (lambda x: np.where(x == 0, 1, np.sin(x) / x), [0], [0]),
        (lambda x: np.where(x > 0, np.log(np.sqrt(x) + 1) ** 3, 0), [-1], [0]),
        (lambda x: np.sqrt(np.maximum(x, 0)), [-1, 4], [0, 0.25]),
        (lambda x: np.maximum(np.sqrt(x), 1), [0, 4], [0, 0.25]),
        (lambda x: np.fmax(np.log(x), x), [-1], [1]),
        (lambda x: np.pad(np.log(x)[:1], (0, 1)), [2, 0], [0.5, 0]),
        (np.sqrt, [0], [np.inf]),
        (np.abs, [-2, 0, 2], [-1, 0, 1]),
        (lambda x: np.maximum(x, 0), [-1, 0, 1], [0, 0.5, 1]),
        (lambda x: np.logaddexp(0, x), [0], [0.5]),
        (lambda x: x**1.5 + x**0 + x**1 + x**5, [0], [1]),
        (lambda x: x**0.25, [0], [np.inf]),
        (lambda x: 0**x, [2], [0]),
        (lambda x: x + np.linalg.norm(x), [0, 0], [1, 1]),
        (lambda x: x + np.hypot(x, 0), [0], [1]),
        (lambda x: x * np.sqrt(np.array([2, -1]) @ (x * x)), [0, 0], [0, 0]),
    ],
)
def test_kinks_and_branches_that_are_not_taken(f, at, slope):
    x = np.array([at], float)
    ones = np.ones_like(x)
    assert_array_equal(jvp(lambda x: f(x), [x], [ones])[0], [slope])
    assert_array_equal(vjp(lambda x: f(x), [x], [ones])[0], [slope])


def test_a_power_with_a_run_time_exponent_at_zero():
    x, ones = np.zeros((1, 2)), np.ones((1, 2))
    for exponent, slope in (0.0, 0), (0.5, np.inf), (1.0, 1), (2.0, 0):
        assert_array_equal(jvp(lambda x, p: x**p, [x, exponent], [ones, 1.0])[0], slope * ones)


def test_a_quotient_that_decides_a_branch_keeps_its_bits():
    x = np.full((1, 1), 49.0)  # 49 * (1 / 49) is not 1.
    assert jvp(lambda a, b: np.where(a / b == 1, a, 2 * a), [x, x], [x, x])[0] == 49


def test_the_derivative_is_lean():
    u, w = reals(1, 3, 6), reals(1, 6)
    linear = kiln.per_element(lambda u, w: -(w * u) @ K)
    assert linear.jvp.cost([u, w], [u, None]).flops == linear.cost(u, w).flops
    assert linear.vjp.cost([u, w], u, wrt=0).flops == linear.cost(u, w).flops
    quotients = kiln.per_element(lambda u, w: (u / w) ** 2 + np.log(w))
    assert count("divide", quotients.jvp.save([u, w], [u, w])) == 1
    assert count("divide", quotients.vjp.save([u, w], u)) == 1


def test_a_function_with_no_derivative_names_the_step():
    def rounded(u, w):
        whole = np.floor(K @ u)
        return whole * w

    op, u = kiln.per_element(rounded), reals(2, 6)
    message = r'(?s)depend on "u" only through floor.*whole = np.floor\(K @ u\)'
    with pytest.raises(kiln.InvalidArgumentError, match=message):
        op.jvp([u, u], [u, None])
    with pytest.raises(kiln.InvalidArgumentError, match=message):
        op.vjp([u, u], u, wrt="u")
    with pytest.raises(kiln.InvalidArgumentError, match="only through a comparison"):
        kiln.per_element(lambda u: np.where(u > 0, 1, 2)).jvp([u], [u])
    assert not vjp(rounded, [u, u], [u])[0].any()  # w has a derivative.


def test_derivatives_inside_element_functions():
    stiffness = 2.0
    energy = kiln.per_element(lambda u: (stiffness * (K @ u) ** 4).sum() / 4)
    force = kiln.per_element(lambda u: energy.vjp([u], 1)[0])
    hessian = kiln.per_element(lambda u, v: force.jvp([u], [v]))
    u, v = reals(2, 6), reals(2, 6, seed=1)
    for stiffness in 2.0, 5.0:
        expected = (3 * stiffness * (u @ K.T) ** 2 * (v @ K.T)) @ K
        assert_close(interpreted(hessian.save(u, v), u, v), (expected,))


def test_a_saved_function_has_derivatives_and_can_be_called_in_another():
    u = reals(2, 6)
    loaded = kiln.PerElement.load(check_trace(lambda u, t: t * np.sin(K @ u), u, 0.5))
    text = loaded.jvp.save([u, 0.5], [None, 1.0])
    assert_close(interpreted(text, u, 0.5, 1.0), (np.sin(u @ K.T),))
    text = kiln.per_element(lambda u: loaded(2 * u, u[0])).save(u)
    assert_close(interpreted(text, u), (u[:, :1] * np.sin(2 * u @ K.T),))


def mixed(u, shared, own, t):
    """Of (2, 6), (6,), (2, 1) and a number."""
    v = (u @ K.T) / (2 + shared)
    return t * own * v, (v * v).sum() + t * t


@pytest.fixture(scope="module")
def op(device):
    return kiln.per_element(mixed, device=device)


def mixed_inputs(dtype=np.float64):
    shapes = (11, 2, 6), (1, 6), (11, 2, 1)
    return [*(reals(*shape, dtype=dtype) for shape in shapes), 0.75]


def summed(shares):
    return shares[0], shares[1].sum(0, keepdims=True), shares[2], shares[3].sum(0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_kernels(op, library, dtype):
    inputs = mixed_inputs(dtype)
    tangents = [reals(11, 2, 6, seed=1, dtype=dtype), None, inputs[2], 0.5]
    cotangents = tangents[0], reals(11, dtype=dtype)

    def there(values):
        return [library.array(x) if np.ndim(x) else x for x in values]

    forward = op.jvp(there(inputs), there(tangents))
    assert_close(tuple(map(library.host, forward)), jvp(mixed, inputs, tangents), dtype)
    reverse = tuple(map(library.host, op.vjp(there(inputs), there(cotangents))))
    assert {x.dtype for x in reverse} == {np.dtype(dtype)}
    assert_close(reverse, summed(vjp(mixed, inputs, cotangents)), dtype)


def test_wrt_and_out(op):
    inputs, cotangents = mixed_inputs(), (reals(11, 2, 6, seed=1), reals(11))
    shares = vjp(mixed, inputs, cotangents)
    out = [np.empty((11, 2, 6)), np.empty((1, 6)), None, np.empty(())]
    results = op.vjp(inputs, cotangents, out=out)
    assert all(x is y for x, y in zip(results, out, strict=True) if y is not None)
    assert_close(results, summed(shares))
    assert_close(
        op.vjp(inputs, cotangents, out=[None, np.empty((11, 6)), None, None])[1], shares[1]
    )

    *others, by_time = op.vjp(inputs, (None, 1.0), wrt="t")
    assert others == [None] * 3 and by_time == pytest.approx(11 * 2 * 0.75)
    empty = [inputs[0][:0], inputs[1], inputs[2][:0], 0.75]
    assert not op.vjp(empty, [x[:0] for x in cotangents])[1].any()


def test_restrictions(device):
    def f(u, w):
        return ((u @ K.T) ** 2 * w)[:, :4]

    rng = np.random.default_rng(0)
    source, target = (kiln.Restriction(rng.integers(-1, 9, (7, n)), 9) for n in (6, 4))
    op, w = kiln.per_element(f, device=device), reals(7, 6)
    u, du, cotangent = (reals(2, 9, seed=k) for k in range(3))
    local = [gathered(source.index, u), w]

    forward = op.jvp([source(u), w], [du, None], out=target(np.empty((2, 9))))
    (expected,) = jvp(f, local, [gathered(source.index, du), None])
    assert_close(forward, assembled(target.index, 9, expected))
    by_u, by_w = vjp(f, local, [gathered(target.index, cotangent)])
    reverse = op.vjp([source(u), w], target(cotangent))
    assert_close(reverse, (assembled(source.index, 9, by_u), by_w))


def test_a_bound_derivative_and_a_pickle(cpu):
    op, u, out = kiln.per_element(np.square, device=cpu), reals(5, 6), np.empty((5, 6))
    stream = cpu.create_stream()
    stream.launch(op.jvp.bind([u], [u], out=out))
    stream.synchronize()
    assert_close(out, 2 * u * u)
    assert_close(as_tuple(pickle.loads(pickle.dumps(op)).vjp([u], u)), (out,))


def test_bad_input_writes_nothing(op):
    inputs, cotangents = mixed_inputs(), (reals(11, 2, 6), None)
    u, by_u = inputs[0], np.zeros((11, 2, 6))
    frozen = np.broadcast_to(np.zeros(6), (1, 6))

    def reverse(shared=None, time=None, **options):
        return lambda: op.vjp(inputs, cotangents, out=(by_u, shared, None, time), **options)

    for action, message in [
        (lambda: op.jvp(inputs, [u]), "tangents has 1 item, but must have one.*u, shared, own, t"),
        (lambda: op.jvp(inputs, [u[:, 0], None, None, None]), r"tangent of u has shape \(11, 6\)"),
        (lambda: op.jvp(inputs, [u[:3], None, None, None]), "tangent of u has 3 elements"),
        (lambda: op.jvp(inputs, [u.astype("f"), None, None, None]), "tangent of u is f32"),
        (lambda: op.jvp(inputs, [by_u, None, None, 1], out=(by_u[::-1], None)), "overlaps"),
        (lambda: op.vjp(inputs, u), "the cotangent has 1 item"),
        (lambda: op.vjp(inputs, cotangents, wrt=[]), "an argument that varies"),
        (reverse(wrt=4), "wrt has 4"),
        (reverse(wrt="t"), "out has an array for u, which wrt leaves out"),
        (reverse(np.zeros(6)), r"cotangent of shared has shape \(6,\)"),
        (reverse(np.zeros((1, 6), "f")), "cotangent of shared is f32"),
        (reverse(frozen), "cotangent of shared is read-only"),
        (reverse(time=by_u[0, 0, 0, ...]), "cotangent of t overlaps"),
    ]:
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()
    with pytest.raises(TypeError, match="inputs is of type ndarray, but must be a tuple"):
        op.jvp(u, u)
    assert not by_u.any()


def test_a_derivative_past_a_limit_says_so():
    arrays = [reals(1, 2)] * 8
    with pytest.raises(kiln.InvalidArgumentError, match=r"in the jvp of .* has 17 arrays"):
        kiln.per_element(lambda *x: sum(x)).jvp(arrays, arrays)
