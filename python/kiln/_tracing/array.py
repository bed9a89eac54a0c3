"""The stand-in for a NumPy array. What NumPy's functions do with it is in its two tables."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from kiln._array import Shape
from kiln._checks import check_unmasked
from kiln._core import MOST_NONZEROS
from kiln._errors import InvalidArgumentError
from kiln._tracing import layout
from kiln._tracing.errors import note_if_step
from kiln._tracing.recorder import UNSET, Ids, Recorder, check_entries

# Every value is a real in the graph. The type says which of NumPy's rules apply to it.
BOOL, INTEGER, REAL = np.dtype(np.bool_), np.dtype(np.int64), np.dtype(np.float64)
_TYPES = {"b": BOOL, "i": INTEGER, "u": INTEGER, "f": REAL}

FUNCTIONS: dict[object, Callable[..., Any]] = {}
UFUNC_METHODS: dict[str, Callable[..., Any]] = {}

WHAT_TRACES = (
    "write it with arithmetic, NumPy's ufuncs, where, stack, concatenate, indexing, reshape, sum, "
    "max, min, einsum and @"
)


def type_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind not in _TYPES:
        advice = "keep real and imaginary parts apart" if dtype.kind == "c" else "use real numbers"
        raise InvalidArgumentError(f"a value of type {dtype} cannot be traced; {advice}")
    return _TYPES[dtype.kind]


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args, **options: function(self, *args, **options)


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **options: object) -> NoReturn:
        raise InvalidArgumentError(message)

    return refuse


class Traced(NDArrayOperatorsMixin):
    """Its ids are a view wherever NumPy's values would be, and a scalar where they would be one."""

    __slots__ = ("dtype", "ids", "recorder")

    def __init__(self, recorder: Recorder, ids: Any, dtype: np.dtype[Any] = REAL) -> None:
        check_entries(ids.size)
        self.recorder = recorder
        self.ids: Ids = ids
        self.dtype = dtype

    def like(self, ids: Any) -> "Traced":
        return Traced(self.recorder, ids, self.dtype)

    @property
    def shape(self) -> Shape:
        return self.ids.shape

    @property
    def ndim(self) -> int:
        return self.ids.ndim

    @property
    def size(self) -> int:
        return self.ids.size

    def __repr__(self) -> str:
        return f"<traced array of shape {self.shape}>"

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator["Traced"]:
        return map(self.like, self.ids)

    def __getitem__(self, key: Any) -> "Traced":
        return self.like(self.ids[self._checked(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        key = self._checked(key)
        self.ids[key] = traced(recorder_of([self, value]), value).cast(self.dtype).ids
        self._unset_possible_aliases()

    def _checked(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        if any(find_traced(parts)):
            raise InvalidArgumentError(
                "an index must be a constant, but this one depends on data; write "
                "np.where(condition, x, y)"
            )
        parts = tuple(np.asarray(part) if isinstance(part, list) else part for part in parts)
        lists = [isinstance(part, np.ndarray) and part.dtype.kind in "iu" for part in parts]
        if any(lists) and self.size:
            pairs = list(zip(parts, lists, strict=True))
            picks = np.broadcast_shapes(*(part.shape for part, is_list in pairs if is_list))
            each = self.ids[tuple(0 if is_list else part for part, is_list in pairs)]
            if not any(isinstance(part, np.ndarray) and part.dtype == BOOL for part in parts):
                check_entries(math.prod(picks) * each.size)
        return key

    def _unset_possible_aliases(self) -> None:
        """After a write, what may or may not share this array's memory has no certain value."""
        pairs, written = self.recorder.possible_aliases, [self.ids]
        for ids in written:
            untouched = []
            for pair in pairs:
                others = [pair[1 - k] for k in (0, 1) if np.shares_memory(ids, pair[k])]
                for other in others:
                    other[...] = UNSET
                written += others
                untouched += [] if others else [pair]
            pairs = untouched

    def reshape(self, *shape: Any, order: Any = "C") -> "Traced":
        return self._reshaped(lambda ids: ids.reshape(*shape, order=order), order)

    def ravel(self, order: Any = "C") -> "Traced":
        return self._reshaped(lambda ids: ids.ravel(order), order)

    def flatten(self, order: Any = "C") -> "Traced":
        return self.copy().ravel(order)

    def _reshaped(self, reshape: Callable[[Ids], Ids], order: object) -> "Traced":
        if order not in ("C", "F"):
            raise InvalidArgumentError(f"order {order!r} depends on the memory; write 'C' or 'F'")
        ids = reshape(self.ids)
        owner = self.ids if self.ids.base is None else self.ids.base
        if sum(length > 1 for length in owner.shape) > 1 and self.ids.flags.writeable:
            # Whether NumPy copies depends on how it laid out the owner, which is its own choice.
            ids = ids.copy()
            self.recorder.possible_aliases.append((self.ids, ids))
        return self.like(ids)

    def transpose(self, *axes: Any) -> "Traced":
        return self.like(self.ids.transpose(*axes))

    def copy(self, order: object = "C") -> "Traced":
        return self.like(self.ids.copy())

    def __copy__(self) -> "Traced":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Traced":
        return self.copy()

    def fill(self, value: Any) -> None:
        self[...] = value

    def cast(self, dtype: np.dtype[Any]) -> "Traced":
        """To one of the three types. It may share this array's ids."""
        if dtype == BOOL and self.dtype != BOOL:
            return record("not_equal", self, 0.0, dtype=BOOL)
        if dtype == INTEGER and self.dtype == REAL:
            return record("add", record("trunc", self), 0.0, dtype=INTEGER)  # No integer is -0.
        return Traced(self.recorder, self.ids, dtype)

    def astype(self, dtype: Any, *, copy: bool = True) -> "Traced":
        dtype = np.dtype(dtype)
        if type_of(dtype) == REAL != dtype and self.dtype == REAL:
            raise InvalidArgumentError(
                f"a traced function computes in the type of its arguments, so it cannot round to "
                f"{dtype}; leave the conversion out"
            )
        return self.cast(type_of(dtype)).copy() if copy or dtype != self.dtype else self

    T = property(transpose)
    mT = property(_method(lambda self: np.swapaxes(self, -1, -2)))
    real = property(_method(np.real))
    imag = property(_method(np.imag))
    all, any = _method(np.all), _method(np.any)
    sum, prod, mean = _method(np.sum), _method(np.prod), _method(np.mean)
    max, min, clip = _method(np.max), _method(np.min), _method(np.clip)
    dot, trace, diagonal = _method(np.dot), _method(np.trace), _method(np.diagonal)
    squeeze, swapaxes = _method(np.squeeze), _method(np.swapaxes)
    repeat, take, round = _method(np.repeat), _method(np.take), _method(np.round)
    conj = conjugate = _method(np.conjugate)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a traced array has no .{name}; {WHAT_TRACES}")

    __bool__ = _refusal(
        "Python cannot branch on data, which differs between elements. For `if` write "
        "np.where(condition, x, y); for `and`, `or` and `not` write &, | and ~; and for max and "
        "min write np.maximum and np.minimum"
    )
    __float__ = __int__ = __complex__ = __round__ = __trunc__ = item = tolist = _refusal(
        "a traced value has no Python number, since it differs between elements. Leave out float() "
        "and int(), write np.sin for math.sin and so on, and assign only to arrays from "
        "np.zeros_like(u, shape=...)"
    )
    __index__ = _refusal(
        "a count or an index must be a constant, but this one depends on data; close over it, or "
        "write np.where(condition, x, y)"
    )

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        if sys._getframe(1).f_globals.get("__name__", "").startswith("scipy.sparse"):
            # SciPy ignores NumPy's protocols. It leaves `A @ u` to u only if it gets this.
            return np.empty((), object)
        raise InvalidArgumentError(
            "a NumPy array can neither hold traced values nor be indexed by them. For "
            "np.array([x, y]) write np.stack([x, y]), and for A.dot(u) write A @ u. Leave out "
            "np.asarray, assign only to arrays from np.zeros_like(u, shape=...), and choose with "
            "np.where(condition, x, y)"
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method not in UFUNC_METHODS:
            raise InvalidArgumentError(f"np.{ufunc.__name__}.{method} is not traced; {WHAT_TRACES}")
        return UFUNC_METHODS[method](ufunc, *inputs, **options)

    def __array_function__(self, function: Any, types: object, args: Any, options: Any) -> Any:
        if function not in FUNCTIONS:
            name = f"{function.__module__}.{function.__name__}".replace("numpy", "np", 1)
            raise InvalidArgumentError(f"{name} is not traced; {WHAT_TRACES}")
        return FUNCTIONS[function](*args, **options)


def _in_place(name: str) -> Callable[[Traced, Any], Any]:
    on_array, on_scalar = getattr(Traced, f"__i{name}__"), getattr(Traced, f"__{name}__")
    return lambda x, y: (on_array if isinstance(x.ids, np.ndarray) else on_scalar)(x, y)


# A scalar never changes: `s += 1` gives the name a new one.
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    setattr(Traced, f"__i{_name}__", _in_place(_name))

Value = Traced | NDArray[Any]


def find_traced(values: Iterable[object]) -> Iterator[Recorder]:
    """The recorder of each traced array among some values, or in lists among them."""
    for value in values:
        if isinstance(value, Traced):
            yield value.recorder
        elif isinstance(value, list | tuple):
            yield from find_traced(value)


def is_traced(*values: object) -> bool:
    return any(find_traced(values))


def recorder_of(values: Iterable[object]) -> Recorder:
    recorder, *others = set(find_traced(values))
    if others or not recorder.is_open:
        raise InvalidArgumentError(
            "a traced array was kept from another trace; pass it as an argument instead"
        )
    return recorder


def is_sparse(value: object) -> bool:
    return hasattr(value, "tocsr")


def as_value(value: Any) -> Value:
    """A traced array, or a constant one of real numbers."""
    if isinstance(value, Traced):
        return value
    if any(find_traced([value])):
        stacked: Traced = FUNCTIONS[np.stack](value)
        return stacked
    check_unmasked(value, "a constant")
    if isinstance(value, np.matrix):
        raise InvalidArgumentError("np.matrix has rules of its own; write np.asarray(A)")
    if is_sparse(value):
        raise InvalidArgumentError(
            "a sparse operator is only applied, as in `c * (A @ u)` or `u @ A.T`; for anything "
            "else write A.toarray()"
        )
    if (entries := math.prod(getattr(value, "shape", ()))) > MOST_NONZEROS:
        raise InvalidArgumentError(
            f"a dense constant has {entries} entries, but the limit is {MOST_NONZEROS}; write it "
            "as a kiln.kron or a SciPy sparse array, and apply it with @"
        )
    array = np.asarray(float(value) if type(value) is int and abs(value) >= 2**63 else value)
    type_of(array.dtype)
    return array


def traced(recorder: Recorder, value: Any) -> Traced:
    value = as_value(value)
    if isinstance(value, Traced):
        return value
    return Traced(recorder, recorder.constant(value), type_of(value.dtype))


def record(name: str, *operands: Any, dtype: np.dtype[Any] = REAL) -> Traced:
    """One of the graph's point-wise operations, which knows nothing of types."""
    recorder = recorder_of(operands)
    note_if_step(name, recorder.steps)
    ids = [np.asarray(traced(recorder, operand).ids) for operand in operands]
    return Traced(recorder, layout.pointwise(recorder, name, ids)[()], dtype)
