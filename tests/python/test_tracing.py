"""What traces, against the same function called by NumPy. Nothing here compiles a kernel."""

import math
import tracemalloc

import kiln
import numpy as np
import pytest
import scipy.sparse
from elements import check_trace, count, reals
from solvers import SOLVERS, arguments_for

A, S, C = reals(5, 7), reals(7, 7), reals(3, 3)
WIDE = scipy.sparse.csr_array(reals(40, 7) * (reals(40, 7, seed=1) > 0))
KRON = kiln.kron(reals(2, 3), reals(4, 7))

# Of u: (7,), v: (3, 7), m: (3, 3, 1), s: () and a number t.
EXPRESSIONS = """
u + v - 2 * v / (3 + u) * t
-u, +v, abs(v), u**2, v**3, (2 + u) ** -2, (2 + u) ** 0.5, (2 + u) ** v, 2**u, u**0, u**1
5 * u // 0.7, 5 * u % 0.7, 5 * v % -0.7, *divmod(5 * u, t)
u < v, u <= 0, u > t, 0 >= v, u == u[2], u != v
(u > 0) & (v > 0), (u > 0) | (v > 0), (u > 0) ^ (v > 0), ~(u > 0), (u > 0) + (v > 0)
(u > 0) * 3 - 1, (u > 0).sum() / 2, (u > 0).astype(float) + (v > 0), (5 * u).astype(int) // 2
u * s, s, t, s * t, 1.5, np.ones(4), np.float32(2) * u, u * np.arange(7), u * [1, 2, 3, 4, 5, 6, 7]
u[:, None] * u, v[:, None] * v, m * v, m * v[:, None], C[..., None] * v, np.outer(u, v)
np.where(u > 0, v, t), np.where(v > 0, 1, -1), np.where(A[0] > 0, u, 0), np.where(t, u, -u)
np.clip(v, -0.2, t), v.clip(min=u), np.clip(u, None, 0.1), np.round(9 * u, 1)
np.stack([u, v[0]]), np.stack([u, 2 * u], axis=-1), np.stack([s, t, 1.0]), np.stack([u, A[0]])
np.concatenate([u, v[1], [s]]), np.concatenate([v, u[None]]), np.concatenate([v, m[0]], axis=1)
np.vstack([u, v]), np.hstack([u, s]), np.column_stack([u, u]), np.block([[v, m[0]], [v, m[1]]])
u[0], u[-1], u[1:5], u[::-2], v[1], v[:, 2], v[1:, ::3], v[..., None, 3], v[-1, -1]
u[[0, 0, 6]], v[:, np.array([[1, 2], [3, 4]])], v[[0, 2], [1, 5]]
u[A[0] > 0], v[np.ix_([0], [1, 2])], v.sum(1, where=v > 0), np.einsum("ji", v)
np.sin(v)[::-1, 1:] - np.cos(v)[:, :-1], np.exp(u)[[3, 3, 1]] * v[:, 0]
v.reshape(-1), v.reshape(7, 3) * s, np.sin(v).reshape(7, 3).T + v, v.ravel("F"), v.T.flatten()
v.T, np.moveaxis(m, 0, -1), m.squeeze(), np.swapaxes(m, 0, 1), np.expand_dims(u, 0)
np.roll(u, 2), np.flip(v), np.tile(u, 2), np.repeat(v, 2, axis=1), np.pad(u, 1), np.diff(v)
np.broadcast_to(u, (2, 7)), np.take(v, [1, 0], axis=1), np.diag(u), np.tril(v), *np.split(u, [2])
u.sum(), v.sum(), v.sum(0), v.sum(-1), np.sum(v * v, axis=1, keepdims=True), sum(v), m.sum((0, 1))
u.max(), v.min(), v.max(0), np.min(np.sin(v), axis=1), np.max(v, initial=0.9)
v.mean(), v.mean(1), (1 + v).prod(0), (v > 0).any(0), np.all(v > -0.9, axis=1)
np.add.reduce(v), np.maximum.reduce(v, 1), np.subtract.outer(u, u)
np.linalg.norm(u), np.linalg.norm(v, axis=0), np.linalg.norm(v, np.inf), np.linalg.norm(u, 3)
A @ u, u @ A.T, v @ A.T, A @ v.T, C @ v, S @ (S @ u), np.dot(v, A.T), A[0] @ u
u @ u, v @ u, v @ v.T, v.T @ v, m[..., 0] @ v, np.inner(v, v), np.vdot(v, v), np.trace(m)
np.stack([S, S.T]) @ u, np.stack([S, S.T]) @ v.T, v @ np.stack([S, S.T]), np.tensordot(A, v, (1, 1))
WIDE @ u, WIDE @ v.T, v @ WIDE.T, WIDE.tocoo() @ u, scipy.sparse.csc_matrix(WIDE) @ u, WIDE.dot(u)
scipy.sparse.eye(7) @ u, scipy.sparse.csr_array(C) @ v, WIDE.T @ np.sin(WIDE @ u)
KRON @ v.ravel(), KRON.T @ (KRON @ v.ravel()), v.reshape(1, -1) @ KRON.T, (2 * KRON) @ v.ravel()
KRON.dot(v.ravel()), (KRON.T @ KRON) @ v.ravel(), (KRON / 2) @ v.ravel(), np.dot(KRON, v.ravel())
t * A @ u, A * s @ v.T, u @ (t * S), -t * WIDE @ u, t * KRON @ v.ravel(), KRON / t @ v.ravel()
t * A, (t * A).T @ A, t * A @ S, (t * S) @ (s * S) @ u, t * C + m[..., 0], np.sin(s * A).sum(0)
np.einsum("ij,j", A, u), np.einsum("ij,cj->ic", A, v), np.einsum("cp,cp->p", v, v)
np.einsum("abp,bp->ap", m, v), np.einsum("ab...,b...->a...", m, v), np.einsum("iij->j", m)
np.einsum("ab,ij,bj->ai", C, A, v, optimize=True), np.einsum("p,p,cp", A[0], u, v)
np.einsum("cp,cp->c", A[:3], v), np.einsum("i,j->ij", u, u), np.einsum(v, [0, 1], u, [1], [0])
np.cross(v, np.sin(v), axis=0), np.cross(v.T, C[0]), np.zeros_like(v), np.full_like(u, t)
np.linalg.det((m + v + 4 * np.eye(3)[..., None]).T), np.linalg.det(v[:2, :2])
np.linalg.inv((m + v + 4 * np.eye(3)[..., None]).T), np.linalg.inv(v[:2, :2] + 4 * np.eye(2))
np.polynomial.polynomial.polyval(u, A[0])
""".strip().splitlines()


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(expression):
    f = eval(f"lambda u, v, m, s, t: ({expression},)")
    parts = len(f(reals(7), reals(3, 7), reals(3, 3, 1), 0.5, 0.3))
    arguments = reals(2, 7), reals(2, 3, 7), reals(2, 3, 3, 1), reals(2), 0.3
    for part in range(parts):
        check_trace(lambda *x, part=part: f(*x)[part], *arguments)


def is_real(ufunc):
    return (
        isinstance(ufunc, np.ufunc)
        and not ufunc.signature
        and "d" * ufunc.nin in (types.partition("->")[0] for types in ufunc.types)
    )


# These two are of the bits of one type, and a traced function has no type.
UFUNCS = set(filter(is_real, vars(np).values())) - {np.nextafter, np.spacing}
ORDINARY = np.array([-2.5, -1.0, -0.75, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0])
SPECIAL = np.array([-np.inf, -1.0, -0.0, 0.0, 1.0, np.inf, np.nan])


@pytest.mark.parametrize("ufunc", sorted(UFUNCS, key=str), ids=lambda ufunc: ufunc.__name__)
def test_every_real_ufunc(ufunc):
    for values in ORDINARY, SPECIAL:
        grids = np.meshgrid(*[values] * ufunc.nin)
        check_trace(lambda *x: ufunc(*x), *(grid.reshape(1, -1) for grid in grids))


@pytest.mark.parametrize("name", SOLVERS)
def test_solver(name):
    f, shapes = SOLVERS[name]
    check_trace(f, *arguments_for(shapes, 2))


@pytest.mark.parametrize(
    ("name", "products"),
    [("poisson", 8), ("vector_mass", 6), ("mass_on_a_grid", 6), ("stacked_gradient", 4)],
)
def test_threads_exchange_values_only_in_products(name, products):
    f, shapes = SOLVERS[name]
    text = kiln.per_element(f).save(*arguments_for(shapes, 1))
    assert (count("apply", text), count("gather", text)) == (products, 0)


def test_a_number_before_an_operator_leaves_it_constant():
    text = kiln.per_element(lambda u, t: t * WIDE @ (t * S @ u)).save(reals(1, 7), 0.3)
    assert (count("apply", text), count("multiply", text)) == (2, 2)


def test_a_scaled_matrix_is_an_array_like_any_other():
    def f(u, t):
        a = S.copy()
        scaled = t * a
        a[0] = 0
        before = scaled @ u
        scaled[1] = u
        return before, scaled @ u

    check_trace(f, reals(2, 7), 0.3)


def test_assignment_follows_numpys_views():
    def f(u, v):
        w = v.copy()
        row, before = w[1], w.sum()
        row += u
        w[0, ::2] = 1
        w[2][[1, 3]] = u[:2]
        np.multiply(w, 2, out=w, where=v > 0)
        total = before
        total += 1
        u *= 2
        return w, row, before, total, u

    check_trace(f, reals(2, 7), reals(2, 3, 7))


def test_a_constant_is_copied_where_it_is_used():
    def f(u):
        a = S.copy()
        first = a @ u
        a *= 2
        return first, a @ u

    check_trace(f, reals(2, 7))


def test_one_element_function_can_call_another():
    inner = kiln.per_element(lambda u, scale: scale * (A @ u))
    outer = kiln.per_element(lambda u: inner(u, 2.0) + inner(u, scale=u[0]))
    plain = kiln.per_element(lambda u: 2.0 * (A @ u) + u[0] * (A @ u))
    assert outer.save(reals(1, 7)) == plain.save(reals(1, 7))


MISTAKES = {
    "u if u[0] > 0 else -u": "cannot branch on data.*np.where",
    "max(u[0], u[1])": "np.maximum",
    "(u > 0) and (u < 1)": "write &",
    "math.sin(u[0])": "np.sin for math.sin",
    "u[u > 0]": "np.where",
    "S[u[0]]": "np.where",
    "[u for _ in range(u[0])]": "must be a constant",
    "np.array([u, u])": "np.stack",
    "np.zeros(7).__iadd__(u)": "x = x \\+ y",
    "np.zeros(7).__setitem__(0, u[0])": "np.zeros_like",
    "A.dot(u)": "write A @ u",
    "u.__setitem__(u < 0, 0)": "np.where",
    "np.sort(u)": "np.sort is not traced",
    "np.fft.fft(u)": "np.fft.fft is not traced",
    "np.linalg.eigvals(v[:, :3])": "np.linalg.eigvals is not traced",
    "np.linalg.inv(u[:, None] * u)": "only for 2 x 2 and 3 x 3",
    "np.nextafter(u, 0)": "nextafter is not traced",
    "u.argmax()": "no .argmax",
    "1j * u": "real and imaginary parts",
    "u.astype(np.float32)": "leave the conversion out",
    "u + v[:, 0]": r"broadcast.*\(7,\).*\(3,\)",
    "A @ v": r"\(5, 7\) and \(3, 7\).*u @ A.T",
    "KRON @ u": "takes 21 values",
    "WIDE @ v": "takes 7 values",
    "WIDE * u": "toarray",
    "u.reshape(2, 4)": "size 7",
    "v[3]": "out of bounds",
    "np.einsum('ij,j', A, v[:, 0])": "lengths 7 and 3",
    "np.stack([u, v])": "same shape",
    "v.sum(2)": "axis 2",
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_shows_the_users_line(mistake, tmp_path):
    source = tmp_path / "solver.py"
    source.write_text(f"def f(u, v):\n    w = 2 * u\n    return {mistake}\n")
    scope = {"np": np, "math": math, "A": A, "S": S, "KRON": KRON, "WIDE": WIDE}
    exec(compile(source.read_text(), source, "exec"), scope)
    with pytest.raises(kiln.InvalidArgumentError, match=MISTAKES[mistake]) as caught:
        kiln.per_element(scope["f"]).save(reals(1, 7), reals(1, 3, 7))
    assert f'solver.py", line 3, in f\n    return {mistake}' in str(caught.value)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda u: None, "returns None"),
        (lambda u: [u, u], "np.stack"),
        (lambda u: (), "result"),
        (lambda u: u[:0], "shape"),
        (lambda u: np.empty_like(u), "no certain value"),
        (lambda u: "u", "cannot be traced"),
    ],
)
def test_a_bad_result_shows_the_function(f, message):
    with pytest.raises(kiln.InvalidArgumentError, match=f"(?s){message}.*test_tracing.py"):
        kiln.per_element(f).save(reals(1, 7))


def test_a_traced_array_cannot_be_kept():
    kept = []
    kiln.per_element(lambda u: kept.append(u) or u).save(reals(1, 7))
    with pytest.raises(kiln.InvalidArgumentError, match="kept from another trace"):
        kiln.per_element(lambda u: u + kept[0]).save(reals(1, 7))


def test_an_endless_loop_meets_a_limit():
    def endless(u):
        while True:
            u = np.sin(u)

    with pytest.raises(kiln.InvalidArgumentError, match=r"(?s)limit.*u = np.sin\(u\)"):
        kiln.per_element(endless).save(reals(1, 4096))


HUGE = 10**5
TOO_LARGE = {
    "outer product": lambda u: u[:, None, None] * u[:, None] * u,
    "einsum": lambda u: np.einsum("i,j,k->ijk", u, u, u),
    "tile": lambda u: np.tile(u, (HUGE, 10)),
    "repeat": lambda u: np.repeat(u, HUGE),
    "broadcast": lambda u: np.broadcast_to(u, (HUGE, 1000)) + 1,
    "zeros": lambda u: np.zeros_like(u, shape=(HUGE, HUGE)),
    "stack": lambda u: np.stack([u] * HUGE),
    "index": lambda u: u[:, None][:, np.zeros(HUGE, int)],
    "constant": lambda u: u + np.broadcast_to(1.0, (HUGE, 1000)),
    "matrix": lambda u: np.broadcast_to(1.0, (60_000, 1000)) @ u,
    "kron": lambda u: kiln.kron(*[np.ones((1000, 10))] * 3) @ u,
    "results": lambda u: (u,) * 16,
    "axes": lambda u: u.reshape(1, 1, 1, 1, 1, 1, 1, -1),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_limit_is_refused_in_little_memory(name):
    tracemalloc.start()
    try:
        with pytest.raises(kiln.InvalidArgumentError, match=r"limit|at most"):
            kiln.per_element(TOO_LARGE[name]).save(reals(1, 1000))
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()


def test_an_argument_past_the_limit_is_refused():
    with pytest.raises(kiln.InvalidArgumentError, match="1048576"):
        kiln.per_element(np.sin).save(np.broadcast_to(1.0, (2, HUGE, HUGE)))
