"""What kiln makes of the C text of a point-wise kernel. No kernel is compiled."""

import numpy as np
import pytest
from kiln.pyfr._c_tracer import trace_c
from kiln.pyfr._program import UntraceableError

X = np.array([-2.5, -1.0, 0.0, 0.5, 3.0])
U = np.array([X + 4, X * X, 1 - X])
SHAPES = {"x": (), "y": (), "u": (3,), "f": (2, 3)}
OLD = 7.0


def run(body):
    """The values that it stores, by cell."""
    memory = {"x": X, "y": np.full(5, OLD), "u": U, "f": np.full((2, 3, 5), OLD)}

    def compute(value, operands):
        if value.operation == "load":
            name, index = value.detail
            return memory[name][index]
        if value.operation == "number":
            return np.full(5, value.detail)
        return getattr(np, value.operation)(*operands).astype(float)

    with np.errstate(all="ignore"):
        return trace_c(body, SHAPES).run(compute)


RESULTS = {
    "y = -x*2 + 1.5e0f/u[0] - x/4;": -X * 2 + 1.5 / U[0] - X / 4,
    "y = 1/2 + 7/2*x + -7/2 + -7%2 + 1/2.;": 3 * X - 3.5,
    "y += x; y *= y; y -= 1; y /= 3;": ((OLD + X) ** 2 - 1) / 3,
    "fpdtype_t a, b = a = x; y = (a++, a + b);": 2 * X + 1,
    "y = pow(u[0], 1.5) + fabs(x) + max(x, 0.25);": U[0] ** 1.5 + abs(X) + np.fmax(X, 0.25),
    "y = atan2(x, 2.0) + asinh(x);": np.arctan2(X, 2) + np.arcsinh(X),
    "int k = x; y = k + (int) -1.9 + (fpdtype_t) 1/2;": np.trunc(X) - 0.5,
    "// y = 1;\n y = x; /* y = 2;\n */ (void) y;": X,
    "fpdtype_t a = 1; { fpdtype_t a = 2; a += x; } y = a;": 1,
    "fpdtype_t a[3] = {}, b[2][2] = {{0}}, c[3] = {x}; y = a[2] + b[1][1] + c[0] + c[1];": X,
    "const fpdtype_t a[][2] = {{x, 1}, {2, u[1]}}; y = a[1][1] - a[0][0];": U[1] - X,
    "y = 0;\n#pragma unroll\nfor (int i = 0; i < 3; i++) y += i*u[2 - i];": U[1] + 2 * U[0],
    "for (int i = 2; i >= 0; --i) if (i == 1) y = u[i]; else if (i > 5) y = u[9];": U[1],
    "y = x > 0 ? sqrt(x) : -1;": np.where(X > 0, np.sqrt(abs(X)), -1),
    "y = (1 ? 1 : 2.0)/2;": 0.5,
    "y = (x > -2 && x < 1) + 2*(x < -2 || x) + 4*!x;": [2, 3, 5, 3, 2],
    "y = (0 && u[9]) + (1 || u[9]) + (1 && x);": [2, 2, 1, 2, 2],
    "if (x > 0) y = x;": np.where(X > 0, X, OLD),
    "fpdtype_t a; if (x) a = 1/x; y = x ? a : 0;": [-0.4, -1, 0, 2, 1 / 3],
    "y = 1; if (x < 1) { y = 2; if (x < 0) y += 1; } else y = y - 1;": [3, 3, 2, 2, 0],
    "if (x > 0) { x = -1; y = 1; } else y = x;": np.where(X > 0, 1, X),
}


@pytest.mark.parametrize("body", RESULTS)
def test_it_computes_what_c_does(body):
    np.testing.assert_array_equal(run(body)["y", ()], RESULTS[body])


def test_it_loads_and_stores_only_what_the_text_does():
    body = "fpdtype_t unused = u[2]; f[1][2] = u[0]; if (x) y = f[1][2]; else y = 0;"
    program = trace_c(body, SHAPES)
    assert set(program.loads) == {("u", (0,)), ("x", ())}
    assert set(program.stores) == {("f", (1, 2)), ("y", ())}


def test_a_long_chain_of_values_needs_no_recursion():
    assert (run("for (int i = 0; i < 5000; i++) y += 1;")["y", ()] == OLD + 5000).all()


REFUSALS = {
    "while (x > 0) x -= 1;": "it has a 'while'",
    "if (x > 0) return;": "it has a 'return'",
    "for (int i = 0; i < 3; i++) if (x > i) break;": "it has a 'break'",
    "for (int i = 0; i < x; i++) y += 1;": "the length of a loop depends on data",
    "for (;;) ;": "its loops have over 16384 iterations",
    "int i = 0; if (x) i = 1; y = u[i];": "an index depends on data",
    "y = u[3];": "an index of u is out of range",
    "y = u[-1];": "an index of u is out of range",
    "y = (x > 0)/2;": "it applies / to integers",
    "y = 1 << 2;": "it applies << to integers",
    "y = 1/0;": "it divides an integer by zero",
    "y = 010;": "it has the constant 010",
    "uint32_t state = 1;": "it has a value of type uint32_t",
    "float a = x;": "it has a value of type float",
    "fpdtype_t *p = u;": "it has a pointer",
    "y = *u;": "it has the unary operator",
    "y = f[0];": "it uses f as a pointer",
    "static fpdtype_t a = 0;": "a is static",
    "y = erf(x);": "it calls erf",
    "y = SOA_SZ;": "it uses SOA_SZ, which it does not declare",
    "fpdtype_t a; y = a;": "it reads a before setting it",
    "fpdtype_t a[2][2] = {1, 2, 3, 4};": "the braces of a do not follow its shape",
    "x > 0 && (y = 1);": "it assigns within a conditional expression",
    "#define A 1\ny = A;": "it is not plain C",
    "y = fpdtype_t(1);": "it is not plain C",
    f"y = {'(' * 2000}x{' + 1)' * 2000};": "nested too deeply",
}


@pytest.mark.parametrize("body", REFUSALS, ids=lambda body: body[:40])
def test_what_it_cannot_follow_is_refused_with_the_reason(body):
    with pytest.raises(UntraceableError, match=REFUSALS[body]):
        trace_c(body, SHAPES)
