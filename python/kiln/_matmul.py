"""Products with a small constant operator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln import _core
from kiln._calls import start_call
from kiln._checks import check_sizes, check_unmasked, to_real
from kiln._core import Device, MatmulPlan
from kiln._dlpack import find_device
from kiln._errors import InvalidArgumentError
from kiln._libraries import Array
from kiln._operation import ArrayT, Operation, Tune, check_axes, check_shape, size_class

# The arguments of `_core.Operator`, which unlike it can be pickled.
_Term = tuple[int, int, NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]


def _to_term(a: Any, name: str) -> _Term:
    check_unmasked(a, name)
    is_sparse = hasattr(a, "tocoo")
    a = a.tocoo() if is_sparse else np.asarray(a)
    if a.ndim != 2 and a.dtype.kind in "biuf":
        raise InvalidArgumentError(
            f"{name} has shape {a.shape}, but must have 2 axes; a sum is Matmul(A1, A2)"
        )
    if a.dtype.kind not in "biuf":
        raise TypeError(f"{name} holds {a.dtype}, but must be an array of real numbers")
    rows, columns = (a.row, a.col) if is_sparse else np.nonzero(a)
    values = a.data if is_sparse else a[rows, columns]
    entries = rows.astype(np.int32), columns.astype(np.int32), values.astype(np.float64)
    term = int(a.shape[0]), int(a.shape[1]), *entries
    _core.Operator(*term)  # For its checks.
    return term


def _numbered(letter: str, items: tuple[Any, ...]) -> dict[str, Any]:
    if len(items) == 1:
        return {letter: items[0]}
    return {f"{letter}{number}": item for number, item in enumerate(items, 1)}


class Matmul(Operation[MatmulPlan]):
    """`C = alpha * (A1 @ B1 + A2 @ B2 + ...) + beta * C`, in one pass.

    Each A is a NumPy array or a SciPy sparse one, and is copied. `device` is where host arrays are
    sent, or the backend for GPU arrays. `tune` and `variant` say how the kernel is chosen.
    """

    def __init__(
        self,
        a: Any,
        /,
        *more: Any,
        alpha: float = 1.0,
        beta: float = 0.0,
        device: Device | str = "auto",
        tune: Tune = "stored",
        variant: str = "",
    ) -> None:
        super().__init__(device, tune, variant)
        self._terms = [_to_term(term, name) for name, term in _numbered("A", (a, *more)).items()]
        self._alpha = to_real(alpha, "alpha")
        self._beta = to_real(beta, "beta")

    def plan(
        self, device: Device | str, dtype: object = "f64", *, columns: int = 0, alignment: int = 128
    ) -> MatmulPlan:
        """Chooses, compiles and loads kernels, which serve any n and alignment.

        They are chosen for n = `columns`, or for one that fills the device, and for rows that start
        at multiples of `alignment` bytes.
        """
        check_sizes(columns=columns)
        options = self._options(alignment)
        device = find_device(device, dtype)
        operators = [_core.Operator(*term) for term in self._terms]
        return _core.plan_matmul(
            device, operators, dtype, self._alpha, self._beta, columns, options
        )

    def __call__(self, b: ArrayT, /, *more: ArrayT, out: ArrayT | None = None) -> ArrayT:
        """Returns C, which is `out` or else a new array like B. It takes a B for each A."""
        inputs: dict[str, Array] = _numbered("B", (b, *more))
        call = start_call(self._device, ("f64", "f32"), inputs, out=out)
        n = self._check_inputs(inputs)
        shape = self._terms[0][0], n
        if out is None and self._beta != 0:
            raise InvalidArgumentError(f"beta is {self._beta}, so C must be given, as out")
        c: ArrayT = call.empty(shape, call.dtype) if out is None else out
        check_shape(c, "out", shape)

        b_views = [call.read(array, name) for name, array in inputs.items()]
        c_view = call.write(c, "out", keep=self._beta != 0)
        plan = self._plan_once(
            (call.device, call.dtype, call.alignment, size_class(n)),
            lambda: self.plan(call.device, call.dtype, columns=n, alignment=call.alignment),
        )
        call.run(self._launches, plan, lambda: plan.bind(b_views, c_view))
        return c

    def _check_inputs(self, inputs: dict[str, Array]) -> int:
        """Returns n."""
        if len(inputs) != len(self._terms):
            raise InvalidArgumentError(
                f"the product has {len(self._terms)} operators, but was given {len(inputs)} B"
            )
        name, first = next(iter(inputs.items()))
        _, n = check_axes(first, name, 2)
        for (name, array), (_, k, *_) in zip(inputs.items(), self._terms, strict=True):
            check_shape(array, name, (k, n))
        return n
