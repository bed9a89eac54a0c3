"""C's operators and functions, on integers that are known and on values that are not."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from kiln.pyfr._program import UntraceableError, Value, apply, number


class Whole(NamedTuple):
    """An integer that depends on data, such as the result of a comparison."""

    value: Value


Term = int | Whole | Value

_SUMS = {"+": "add", "-": "subtract", "*": "multiply"}
_COMPARISONS = {
    "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal",
    "==": "equal", "!=": "not_equal",
}  # fmt: skip


def _quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


_ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": _quotient, "%": lambda x, y: x - y * _quotient(x, y),
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip

# NumPy's name for each, by the number of operands.
_SAME = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil trunc"
_FUNCTIONS = {
    1: {name: name for name in _SAME.split()}
    | {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
    | {"fabs": "absolute", "abs": "absolute", "rint": "rint"},
    2: {name: name for name in ("fmin", "fmax", "fmod", "hypot", "copysign")}
    | {"min": "fmin", "max": "fmax", "pow": "power", "atan2": "arctan2"},
}
_KEEP_INTEGERS = {"abs", "min", "max"}


def to_real(term: Term) -> Value:
    if isinstance(term, Whole):
        return term.value
    return number(term) if isinstance(term, int) else term


def to_integer(term: Term) -> int | Whole:
    return Whole(apply("trunc", term)) if isinstance(term, Value) else term


def _typed_as(value: Value, *terms: Term) -> Term:
    return value if any(isinstance(term, Value) for term in terms) else Whole(value)


def literal(text: str, kind: str) -> Term:
    """`kind` is the type that pycparser gives it."""
    if kind == "int" and text.isdecimal() and (text == "0" or not text.startswith("0")):
        return int(text)
    if kind in ("double", "float") and "x" not in text.lower():
        return number(float(text.rstrip("fF")))
    raise UntraceableError(f"it has the constant {text}")


def negative(term: Term) -> Term:
    return -term if isinstance(term, int) else _typed_as(apply("negative", to_real(term)), term)


def binary(symbol: str, x: Term, y: Term) -> Term:
    if isinstance(x, int) and isinstance(y, int) and symbol in _ON_INTEGERS:
        if symbol in "/%" and y == 0:
            raise UntraceableError("it divides an integer by zero")
        return int(_ON_INTEGERS[symbol](x, y))
    left, right = to_real(x), to_real(y)
    if symbol in _COMPARISONS:
        return Whole(apply(_COMPARISONS[symbol], left, right))
    if symbol in _SUMS:
        return _typed_as(apply(_SUMS[symbol], left, right), x, y)
    if symbol != "/" or not (isinstance(x, Value) or isinstance(y, Value)):
        raise UntraceableError(f"it applies {symbol} to integers")
    if right.operation == "number" and math.frexp(right.detail)[0] == 0.5:
        return apply("multiply", left, number(1 / right.detail))  # This is exact.
    return apply("divide", left, right)


def call(name: str, terms: list[Term]) -> Term:
    if name not in _FUNCTIONS.get(len(terms), ()):
        raise UntraceableError(f"it calls {name}")
    value = apply(_FUNCTIONS[len(terms)][name], *map(to_real, terms))
    return _typed_as(value, *terms) if name in _KEEP_INTEGERS else value


def select(condition: Term, x: Term, y: Term) -> Term:
    return _typed_as(apply("where", to_real(condition), to_real(x), to_real(y)), x, y)
