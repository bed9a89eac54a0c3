"""From a mesh's vectors to its elements, and back."""

import operator
from typing import Any, NoReturn, Self, final

import numpy as np
from numpy.typing import NDArray

from kiln import _core
from kiln._array import Shape
from kiln._asarray import adopted
from kiln._calls import dtype_of
from kiln._checks import check_pickle, check_sizes, check_unmasked, to_flag
from kiln._core import Matrix, View
from kiln._dlpack import view_of
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray, find_library, library_of

_PICKLE_VERSION = 1


def _to_index(index: Any) -> NDArray[np.int32 | np.int64]:
    check_unmasked(index, "the index")
    index = adopted(index, name="the index")
    library = find_library(index)
    host = library.to_host(index) if library else np.asarray(index)
    if host.dtype.kind not in "iu":
        raise TypeError(f"the index holds {host.dtype}, but must be an array of integers")
    if host.ndim != 2:
        raise InvalidArgumentError(
            f"the index has shape {host.shape}, but must have 2 axes: (elements, points)"
        )
    if host.size > _core.MOST_RESTRICTED_ENTRIES:
        raise InvalidArgumentError(
            f"the index has {host.size} entries, and the limit is {_core.MOST_RESTRICTED_ENTRIES}"
        )
    if not np.can_cast(host.dtype, np.int64) and (largest := host.max(initial=0)) >= 2**63:
        raise InvalidArgumentError(
            f"the index holds {largest}, but must be below the size; for -1 use a signed type"
        )
    dtype = np.int32 if np.can_cast(host.dtype, np.int32) else np.int64
    return np.require(host, dtype, ("C", "A"))


@final
class Restriction:
    """Says which entry of a vector of length `size` each point of each element is.

    `index` has the shape (elements, points), and is checked and copied. `mesh(u)`, as an argument
    of an element function, gathers from u. As `out`, it makes u the sum over the elements, and an
    entry that no element touches 0. A negative index reads 0 and writes nothing. Sums come in a
    fixed order, so that every run gives the same bits; `atomic` gives that up for speed.

    The index may be of any integer type, from NumPy, PyTorch or CuPy. Ordered sums keep a copy of
    the elements' results for each stream, until the operation or the restriction is dropped. A
    restriction can be pickled.
    """

    def __init__(self, index: Any, size: int, atomic: bool = False) -> None:
        check_sizes(size=size)
        self._size, self._atomic = operator.index(size), to_flag(atomic, "atomic")
        host = _to_index(index)
        self._elements, self._points = host.shape
        self._native = _core.Restriction(host, self._size, self._atomic)

    @property
    def elements(self) -> int:
        return int(self._elements)

    @property
    def points(self) -> int:
        return int(self._points)

    @property
    def size(self) -> int:
        return self._size

    @property
    def atomic(self) -> bool:
        return self._atomic

    @property
    def index(self) -> NDArray[np.int32]:
        """A read-only copy, with -1 for each negative index."""
        return np.frombuffer(self._native.index_bytes(), np.int32).reshape(-1, self._points)

    def __call__(self, vector: AnyArray) -> "Restricted":
        """Takes a vector of (size,) or (components, size), in any strides, and copies nothing."""
        if isinstance(vector, Matrix):
            shape, strides = (vector.rows, vector.columns), (vector.ld, 1)
            first = int(vector.rows == 1)
            vector = View(vector.buffer, vector.dtype, shape[first:], strides[first:])
        elif not isinstance(vector, View):
            vector = adopted(vector, name="the vector")
            library_of(vector, "the vector")
        if tuple(vector.shape[-1:]) != (self._size,):
            raise InvalidArgumentError(
                f"the vector has shape {tuple(vector.shape)}, but the restriction's size is "
                f"{self._size}: it takes ({self._size},) or (components, {self._size})"
            )
        return Restricted(self, vector)

    def __repr__(self) -> str:
        return (
            f"<kiln.Restriction of {self._size} entries to {self._elements} elements of "
            f"{self._points} points{', atomic' * self._atomic}>"
        )

    def __getstate__(self) -> tuple[int, tuple[Any, ...]]:
        return _PICKLE_VERSION, (self.index, self._size, self._atomic)

    def __setstate__(self, state: tuple[int, tuple[Any, ...]]) -> None:
        version, arguments = state
        check_pickle(version, _PICKLE_VERSION, "restriction")
        Restriction.__init__(self, *arguments)

    def __copy__(self) -> Self:
        return self  # It never changes.

    def __deepcopy__(self, memo: object) -> Self:
        return self


@final
class Restricted:
    """What `mesh(u)` gives: the elements' array, which only an element function can use."""

    __slots__ = ("restriction", "vector")

    def __init__(self, restriction: Restriction, vector: AnyArray) -> None:
        self.restriction = restriction
        self.vector = vector

    @property
    def shape(self) -> Shape:
        return self.restriction.elements, *self.vector.shape[:-1], self.restriction.points

    def __repr__(self) -> str:
        return f"<restricted vector of shape {self.shape}>"

    def __array__(self, *_args: object, **_kwargs: object) -> NoReturn:
        raise TypeError(
            "mesh(u) is only an argument for an element function: to gather u, pass it to "
            "kiln.per_element(lambda u: u)"
        )

    def __kiln_view__(self) -> View:
        vector = self.vector if isinstance(self.vector, View) else view_of(self.vector)
        return self.restriction._native.view(vector)


def new_vector(like: Restricted) -> Restricted | None:
    """Of the same kind and under the same restriction. A `View` has no library to make one."""
    vector = like.vector
    if (library := find_library(vector)) is None:
        return None
    dtype = dtype_of(vector, "the vector")
    return like.restriction(library.empty(tuple(vector.shape), dtype, vector))
