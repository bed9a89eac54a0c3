"""An element function between two vectors, as the matrix that Krylov solvers take."""

import functools
import importlib
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kiln._autograd import detached
from kiln._calls import dtype_of
from kiln._checks import as_tuple
from kiln._element_derivatives import check_sequence, place_of_argument
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray, library_of
from kiln._restriction import Restricted, Restriction

if TYPE_CHECKING:
    from kiln._per_element import PerElement

_SOLVERS = {"numpy": "scipy.sparse.linalg", "cupy": "cupyx.scipy.sparse.linalg"}


class Jacobian:
    """Of the assembled result, by one restricted input. It keeps the inputs, and copies none."""

    def __init__(
        self,
        operation: "PerElement",
        inputs: Sequence[Any],
        wrt: int | str | None,
        restriction: Restriction | None,
        out: Restriction | None,
    ) -> None:
        check_sequence(inputs, "inputs")
        self._operation, self._inputs = operation, tuple(map(detached, inputs))
        self._trace = operation._trace(self._inputs, {})[0]
        restricted = [k for k, x in enumerate(inputs) if isinstance(x, Restricted)]
        ports = self._trace.function.arguments
        self._wrt = min(restricted, default=0) if wrt is None else place_of_argument(wrt, ports)
        if self._wrt not in restricted:
            raise InvalidArgumentError(
                "the unknown must be a restricted input, such as mesh(u), but "
                + ("there is none" if wrt is None else f"{ports[self._wrt].name} is not")
            )
        if len(self._trace.results) > 1:
            raise InvalidArgumentError(
                f"the function has {len(self._trace.results)} results, but a matrix needs one: "
                "stack them, or pick one in another element function"
            )

        unknown, result = self._inputs[self._wrt], self._trace.results[0]
        self._like = unknown.vector
        self._library = library_of(self._like, "the vector")
        self._dtype = dtype_of(self._like, "the vector")
        self._columns = unknown.restriction if restriction is None else restriction
        self._rows = self._columns if out is None else out
        elements = unknown.restriction.elements
        _check_restriction(self._columns, "restriction", elements, ports[self._wrt].shape)
        _check_restriction(self._rows, "out", elements, result.shape)
        self._from = (*self._like.shape[:-1], self._columns.size)
        self._to = (*result.shape[:-1], self._rows.size)

    def times(self, x: AnyArray) -> AnyArray:
        tangents = self._only(self._columns(x.reshape(self._from)))
        out = self._rows(self._library.empty(self._to, self._dtype, self._like))
        return as_tuple(self._operation.jvp(self._inputs, tangents, out=out))[0]

    def transpose_times(self, y: AnyArray) -> AnyArray:
        out = self._only(self._columns(self._library.empty(self._from, self._dtype, self._like)))
        cotangent = self._rows(y.reshape(self._to))
        return self._operation.vjp(self._inputs, cotangent, wrt=self._wrt, out=out)[self._wrt]

    def diagonal(self) -> AnyArray:
        """All elements are probed at once, with one unit vector of their own after another.

        Where an element names an unknown twice, the probe has a 1 at both points, and both results
        count. So the cost is one product for each of an element's entries, whatever the mesh.
        """
        if self._from != self._to:
            raise InvalidArgumentError(
                f"the matrix takes vectors of shape {self._from} and gives {self._to}, so it has "
                "no diagonal"
            )
        library, like, operation = self._library, self._like, self._operation
        labels = [library.from_host(x, like) for x in _labels(self._columns, self._rows)]
        sums = library.zeros(
            (self._rows.elements, *self._trace.results[0].shape), self._dtype, like
        )
        probe = operation._helper((_probe, self._wrt), _probe(operation, self._wrt))
        for component, point in np.ndindex(math.prod(self._to[:-1]), self._columns.points):
            probe(sums, *labels, component, point, *self._inputs, out=sums)
        assemble = operation._helper(_assemble, _assemble)
        return assemble(sums, out=self._rows(library.empty(self._to, self._dtype, like)))

    def linear_operator(self) -> Any:
        if self._library.name not in _SOLVERS:
            raise TypeError(
                f"the vector is a {self._library.name} array, but a LinearOperator works on those "
                "of NumPy or CuPy: convert the inputs with their from_dlpack"
            )
        make = importlib.import_module(_SOLVERS[self._library.name]).LinearOperator
        dtype = self._like.dtype
        matrix = make(
            (math.prod(self._to), math.prod(self._from)),
            matvec=functools.partial(_on_any_numbers, self.times, dtype),
            rmatvec=functools.partial(_on_any_numbers, self.transpose_times, dtype),
            dtype=dtype,
        )

        def jacobi() -> Any:
            diagonal = self.diagonal().ravel()
            inverse = 1 / self._library.module.where(diagonal == 0, 1, diagonal)
            scale = functools.partial(_scaled, inverse)
            return make((inverse.size,) * 2, matvec=scale, rmatvec=scale, dtype=dtype)

        matrix.diagonal, matrix.jacobi = lambda: self.diagonal().ravel(), jacobi
        return matrix

    def _only(self, value: Any) -> list[Any]:
        return [value if k == self._wrt else None for k in range(len(self._inputs))]


def _check_restriction(mesh: Any, name: str, elements: int, shape: tuple[int, ...]) -> None:
    if not isinstance(mesh, Restriction):
        raise TypeError(f"{name} is of type {type(mesh).__name__}, but must be a kiln.Restriction")
    if (mesh.elements, mesh.points) != (elements, *shape[-1:]):
        raise InvalidArgumentError(
            f"{name} is {mesh!r}, but must suit an array of shape {(elements, *shape)}"
        )


def _on_any_numbers(product: Callable[[AnyArray], AnyArray], dtype: Any, x: AnyArray) -> AnyArray:
    """Solvers also pass integers, wider reals and, for eigenvalues, complex numbers."""
    if x.dtype.kind == "c":
        real, imaginary = (_on_any_numbers(product, dtype, part) for part in (x.real, x.imag))
        return real + 1j * imaginary
    return product(x.astype(dtype, copy=False)).ravel()


def _scaled(factors: AnyArray, x: AnyArray) -> AnyArray:
    return factors * x.ravel()


def _labels(columns: Restriction, rows: Restriction) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each point of both, the element's first column that is the same unknown, or -1."""
    index = columns.index
    if rows is columns:
        ordered = np.sort(index, axis=1)
        if not ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any():
            shared = np.arange(columns.points)[None]  # What a fixed point gets is never summed.
            return shared, shared

    offsets = np.arange(columns.elements)[:, None] * (columns.size + 1)
    keys, firsts = np.unique(offsets + index, return_index=True)

    def labels_of(wanted: NDArray[Any]) -> NDArray[Any]:
        found = np.searchsorted(keys, offsets + wanted).clip(max=len(keys) - 1)
        is_known = (keys[found] == offsets + wanted) & (wanted >= 0)
        return np.where(is_known, firsts[found] % columns.points, -1)

    return labels_of(index), labels_of(rows.index)


def _probe(operation: "PerElement", wrt: int) -> Callable[..., Any]:
    def diagonal(
        sums: Any, columns: Any, rows: Any, component: Any, point: Any, *inputs: Any
    ) -> Any:
        components = np.arange(math.prod(sums.shape[:-1])).reshape(*sums.shape[:-1], 1)
        unit = np.where(components == component, 1.0 * (columns == point), 0)
        tangents = [unit if k == wrt else None for k in range(len(inputs))]
        (column,) = as_tuple(operation.jvp(inputs, tangents))
        return sums + np.where((components == component) & (rows == point), column, 0)

    return diagonal


def _assemble(sums: Any) -> Any:
    return sums
