"""One call of an operation on arrays: in place on a GPU, or through copies from the host."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln import _core
from kiln._core import Buffer, Device, Launch, Matrix
from kiln._dlpack import borrow, device_at, export, find_device, place_of
from kiln._errors import InvalidArgumentError
from kiln._layout import Layout, View, layout_of
from kiln._libraries import Array, Library, Shape, element_strides, library_of

WIDEST_ALIGNMENT = 128  # Plans tell no wider ones apart.


class Launches:
    """An operation's recent launches. Those that are rebound from one share its workspaces."""

    _LIMIT = 64

    def __init__(self) -> None:
        self._recent: dict[Hashable, Launch] = {}

    def get(self, key: Hashable, views: list[View], bind: Callable[[], Launch]) -> Launch:
        if (earlier := self._recent.get(key)) is not None:
            return earlier.rebind(*views)
        if len(self._recent) >= self._LIMIT:
            self._recent.clear()
        launch = self._recent[key] = bind()
        return launch


class Call(ABC):
    """Operands are added in the order that the launch's `rebind` takes them."""

    def __init__(self, like: Array, library: Library, dtype: str, device: Device) -> None:
        self.library = library
        self.dtype = dtype
        self.device = device
        self.alignment = WIDEST_ALIGNMENT  # What the rows of the operands so far have in common.
        self._like = like
        self._views: list[View] = []
        self._outputs: list[Array] = []

    def empty(self, shape: Shape, dtype: str) -> Array:
        return self.library.empty(shape, dtype, self._like)

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return self.library.zeros(shape, dtype, self._like)

    def read(self, array: Array, name: str) -> Any:
        return self._add(*self._input(array, name))

    def write(self, array: Array, name: str, *, keep: bool = False) -> Any:
        """With `keep`, the operation needs the old contents, or leaves some of them alone."""
        self._outputs.append(array)
        return self._add(*self._output(array, name, keep))

    def run(self, launches: Launches, plan: object, bind: Callable[[], Launch]) -> None:
        self._run(launches, plan, bind)
        for array in self._outputs:
            self.library.mark_written(array)

    def _add(self, buffer: Buffer, layout: Layout, address: int) -> View:
        pitch = layout.ld * _core.dtype_size(layout.dtype) if layout.rows > 1 else 0
        self.alignment = math.gcd(self.alignment, address, pitch)
        self._views.append(layout.view(buffer))
        return self._views[-1]

    @abstractmethod
    def _input(self, array: Array, name: str) -> tuple[Buffer, Layout, int]: ...

    @abstractmethod
    def _output(self, array: Array, name: str, keep: bool) -> tuple[Buffer, Layout, int]: ...

    @abstractmethod
    def _run(self, launches: Launches, plan: object, bind: Callable[[], Launch]) -> None: ...


class _GpuCall(Call):
    """Like the library's own operations it holds no array, but relies on the stream's order."""

    def __init__(self, like: Array, library: Library, dtype: str, device: Device) -> None:
        super().__init__(like, library, dtype, device)
        self._geometry: list[tuple[Layout, int]] = []
        self._copies: list[Array] = []  # They must last until the launch is queued.

    def _input(self, array: Array, name: str) -> tuple[Buffer, Layout, int]:
        try:
            exported = export(array, name)
        except InvalidArgumentError:  # What a copy does not cure is raised again.
            exported = None
        if exported is None:
            self._copies.append(self.library.packed_copy(array))
            exported = export(self._copies[-1], name)
        return self._borrow(*exported)

    def _output(self, array: Array, name: str, keep: bool) -> tuple[Buffer, Layout, int]:
        return self._borrow(*export(array, name))

    def _borrow(self, tensor: _core.Tensor, layout: Layout) -> tuple[Buffer, Layout, int]:
        self._geometry.append((layout, tensor.address % WIDEST_ALIGNMENT))
        return borrow(self.device, tensor, layout), layout, tensor.address

    def _run(self, launches: Launches, plan: object, bind: Callable[[], Launch]) -> None:
        launch = launches.get((plan, *self._geometry), self._views, bind)
        self.device.borrow_stream(self.library.stream(self._like)).launch(launch)


class _HostCall(Call):
    def __init__(self, like: Array, library: Library, dtype: str, device: Device) -> None:
        super().__init__(like, library, dtype, device)
        self._stream = device.create_stream()
        self._downloads: list[tuple[NDArray[Any], Matrix]] = []

    def _stage(self, host: NDArray[Any], upload: bool) -> Matrix:
        flat = Matrix(self.device.allocate(host.nbytes), host.dtype, 1, host.size, host.size)
        if upload:
            self._stream.upload(
                flat, np.require(host, requirements=["C", "A"]).reshape(1, host.size)
            )
        return flat

    def _input(self, array: Array, name: str) -> tuple[Buffer, Layout, int]:
        layout = layout_of(name, dtype_of(array, name), tuple(array.shape))
        if not self.library.holds_its_values(array):
            array = self.library.packed_copy(array)
        return self._stage(self.library.as_numpy(array), upload=True).buffer, layout, 0

    def _output(self, array: Array, name: str, keep: bool) -> tuple[Buffer, Layout, int]:
        self.library.check_holds_its_values(array, name)
        dtype, host = dtype_of(array, name), self.library.as_numpy(array)
        if not host.flags.writeable:
            raise InvalidArgumentError(f"{name} is read-only")
        _check_output_strides(host, name, dtype)
        if any(np.shares_memory(host, other) for other, _ in self._downloads):
            raise InvalidArgumentError(f"{name} overlaps another output")
        flat = self._stage(host, upload=keep)
        self._downloads.append((host, flat))
        return flat.buffer, layout_of(name, dtype, host.shape), 0

    def _run(self, launches: Launches, plan: object, bind: Callable[[], Launch]) -> None:
        launch = bind()
        self._stream.launch(launch)
        for host, flat in self._downloads:
            host[...] = self._stream.download(flat).reshape(host.shape)


def _check_output_strides(host: NDArray[Any], name: str, dtype: str) -> None:
    """Strides that a GPU refuses are refused on the host too, so that a program can move there."""
    strides = element_strides(host, name)
    if not layout_of(name, dtype, host.shape, strides).is_apart:
        raise InvalidArgumentError(
            f"{name} has shape {host.shape} and strides {strides}, in elements, but its matrices "
            "must lie one after another or side by side. Use a contiguous array"
        )


def dtype_of(array: Array, name: str) -> str:
    try:
        return _core.dtype_name(array.dtype)
    except InvalidArgumentError:
        raise InvalidArgumentError(
            f"{name} holds {array.dtype}, a type that kiln does not have: convert it"
        ) from None


def start_call(
    device: Device | str,
    dtypes: tuple[str, ...],
    inputs: Mapping[str, Array],
    **outputs: Array | None,
) -> Call:
    """Checks that the arrays are of one library and in one place. The first one sets the type."""
    first, like = next(iter(inputs.items()))
    library, place = library_of(like, first), place_of(like, first)
    given = {name: array for name, array in outputs.items() if array is not None}
    for name, array in {**inputs, **given}.items():
        if library_of(array, name) is not library:
            raise TypeError(
                f"{name} is a {library_of(array, name).name} array, "
                f"but {first} is a {library.name} array: they must be of one library"
            )
        if place_of(array, name) != place:
            raise InvalidArgumentError(
                f"{name} is on {place_of(array, name)}, but {first} is on {place}"
            )
        library.check_plain(array, name)
    dtype = dtype_of(like, first)
    if dtype not in dtypes:
        raise InvalidArgumentError(f"{first} is {dtype}, but must be {' or '.join(dtypes)}")
    if place != "cpu":
        return _GpuCall(like, library, dtype, device_at(place, device, first))
    return _HostCall(like, library, dtype, find_device(device, dtype))
