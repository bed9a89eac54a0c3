"""One call of an operation on arrays: in place, or through copies from the host to a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln import _array, _core
from kiln._array import Shape
from kiln._core import Device, Launch, Matrix, Stream, View
from kiln._dlpack import (
    device_for,
    find_device,
    is_in_buffer,
    keeping_view,
    place_of,
)
from kiln._errors import InvalidArgumentError
from kiln._libraries import AnyArray, Library, element_strides, library_of
from kiln._strides import borrow_view, compacted, is_nested, is_same_view, read_only

Operands = Sequence[View | float]


class Launches:
    """An operation's recent launches. Those that are rebound from one share its workspaces."""

    _LIMIT = 64

    def __init__(self) -> None:
        self._recent: dict[Hashable, Launch] = {}

    def get(self, key: Hashable, operands: Operands, bind: Callable[[], Launch]) -> Launch:
        if (earlier := self._recent.get(key)) is not None:
            return earlier.rebind(*operands)
        if len(self._recent) >= self._LIMIT:
            self.clear()
        launch = self._recent[key] = bind()
        return launch

    def clear(self) -> None:
        self._recent.clear()


class Call(ABC):
    """Gives views of a call's arrays, and then runs a launch on them."""

    def __init__(self, like: AnyArray, library: Library, dtype: str, device: Device) -> None:
        self.library = library
        self.dtype = dtype
        self.device = device
        self._like = like
        self._outputs: list[AnyArray] = []
        self._copies: list[AnyArray] = []  # They must last until the launch is queued.

    def empty(self, shape: Shape, dtype: str) -> AnyArray:
        return self.library.empty(shape, dtype, self._like)

    def zeros(self, shape: Shape, dtype: str) -> AnyArray:
        return self.library.zeros(shape, dtype, self._like)

    def copy(self, array: AnyArray) -> AnyArray:
        """In row-major order."""
        self._copies.append(self.library.packed_copy(array))
        return self._copies[-1]

    def view(
        self, array: AnyArray, name: str, *, is_written: bool, keep: bool = False, dtype: str = ""
    ) -> View:
        """An array in any strides, of the call's type unless another is given.

        With `keep`, the operation needs an output's old contents, or leaves some of them alone.
        """
        if dtype or array.dtype != self._like.dtype:
            check_dtype(dtype_of(array, name), name, dtype or self.dtype)
        if is_written:
            self._outputs.append(array)
        return self._view(array, name, dtype or self.dtype, is_written, keep)

    def apart(self, array: AnyArray, output: AnyArray) -> AnyArray:
        """On the host, an input that overlaps the output is copied, as NumPy would copy it."""
        return array

    def run_on(
        self, operands: Operands, launches: Launches, key: Hashable, bind: Callable[[], Launch]
    ) -> Launch:
        """The launch of an earlier call with this key can be rebound to the operands."""
        launch = self._run(lambda: launches.get(key, operands, bind), bind)
        for array in self._outputs:
            self.library.mark_written(array)
        return launch

    @abstractmethod
    def _view(
        self, array: AnyArray, name: str, dtype: str, is_written: bool, keep: bool
    ) -> View: ...

    @abstractmethod
    def _run(self, rebind: Callable[[], Launch], bind: Callable[[], Launch]) -> Launch: ...


class _GpuCall(Call):
    """Like the library's own operations it holds no array, but relies on the stream's order."""

    def __init__(
        self, like: AnyArray, library: Library, dtype: str, device: Device, waits: bool
    ) -> None:
        super().__init__(like, library, dtype, device)
        self._waits = waits

    def _view(self, array: AnyArray, name: str, dtype: str, is_written: bool, keep: bool) -> View:
        try:
            return self._view_of(array, name, dtype)
        except InvalidArgumentError:  # What a copy does not cure is raised again.
            if is_written:
                raise
        return self._view_of(self.copy(array), name, dtype)

    def _view_of(self, array: AnyArray, name: str, dtype: str) -> View:
        """The library is asked directly, since DLPack would cost more than all the rest."""
        self.library.check_holds_its_values(array, name)
        address, strides = self.library.address(array), self.library.strides(array, name)
        view = borrow_view(self.device, address, dtype, tuple(array.shape), strides)
        return read_only(view) if self.library.is_read_only(array) else view

    def _run(self, rebind: Callable[[], Launch], bind: Callable[[], Launch]) -> Launch:
        stream, launch = self.device.borrow_stream(self.library.stream(self._like)), rebind()
        stream.launch(launch)
        if self._waits:
            stream.synchronize()
        return launch


class _BufferCall(Call):
    """On `kiln.Array`s whose memory has no address."""

    def _view(self, array: AnyArray, name: str, dtype: str, is_written: bool, keep: bool) -> View:
        return keeping_view(array.device, array, name)

    def _run(self, rebind: Callable[[], Launch], bind: Callable[[], Launch]) -> Launch:
        launch = bind()  # To keep it for a later call would be to keep the arrays.
        self._like._home.stream.launch(launch)
        return launch


class _HostCall(Call):
    def __init__(self, like: AnyArray, library: Library, dtype: str, device: Device) -> None:
        super().__init__(like, library, dtype, device)
        self._stream = self._open_stream()
        self._written: list[NDArray[Any]] = []
        self._viewed_inputs: list[tuple[str, NDArray[Any], Matrix]] = []
        self._downloads: list[tuple[NDArray[Any], Matrix]] = []

    def _open_stream(self) -> Stream:
        return self.device.create_stream()

    def apart(self, array: AnyArray, output: AnyArray) -> AnyArray:
        overlaps = np.shares_memory(self._readable(array), self._readable(output))
        return self.copy(array) if overlaps else array

    def _stage(self, host: NDArray[Any], upload: bool) -> Matrix:
        flat = Matrix(self.device.allocate(host.nbytes), host.dtype, 1, host.size, host.size)
        if upload:
            self._stream.upload(
                flat, np.require(host, requirements=["C", "A"]).reshape(1, host.size)
            )
        return flat

    def _readable(self, array: AnyArray) -> NDArray[Any]:
        if not self.library.holds_its_values(array):
            array = self.library.packed_copy(array)
        return self.library.as_numpy(array)

    def _writable(self, array: AnyArray, name: str) -> NDArray[Any]:
        self.library.check_holds_its_values(array, name)
        host = self.library.as_numpy(array)
        if not host.flags.writeable:
            raise InvalidArgumentError(f"{name} is read-only")
        if any(np.shares_memory(host, other) for other in self._written):
            raise InvalidArgumentError(f"{name} overlaps another output")
        self._written.append(host)
        return host

    def _view(self, array: AnyArray, name: str, dtype: str, is_written: bool, keep: bool) -> View:
        """The copy keeps the order of the axes, and so runs the kernel that a GPU's array would."""
        host = self._writable(array, name) if is_written else self._readable(array)
        ordered, strides = compacted(host)
        if is_written:
            flat = self._overwritten_input(host, name) or self._stage(ordered, upload=keep)
            self._downloads.append((ordered, flat))
        else:
            flat = self._stage(ordered, upload=True)
            self._viewed_inputs.append((name, host, flat))
        return View(flat.buffer, dtype, host.shape, strides)

    def _overwritten_input(self, output: NDArray[Any], name: str) -> Matrix | None:
        """Any other overlap is refused as a GPU refuses it, so that a program can move there."""
        if not is_nested(output.shape, strides := element_strides(output, name)):
            raise InvalidArgumentError(
                f"{name} overlaps itself: it is written, but has the strides {strides}, in elements"
            )
        overwritten = None
        for input_name, host, flat in self._viewed_inputs:
            if is_same_view(output, host):
                overwritten = flat
            elif np.shares_memory(output, host):
                raise InvalidArgumentError(
                    f"{input_name} overlaps {name}: give each memory of its own or, to work in "
                    "place, pass the same view as both"
                )
        return overwritten

    def _run(self, rebind: Callable[[], Launch], bind: Callable[[], Launch]) -> Launch:
        launch = bind()  # To keep it for a later call would be to keep the copies.
        self._stream.launch(launch)
        for host, flat in self._downloads:
            host[...] = self._stream.download(flat).reshape(host.shape)
        return launch


class _CpuCall(_HostCall):
    """Uses the arrays where they lie. It copies only those that a kernel could not use so."""

    def __init__(self, like: AnyArray, library: Library, dtype: str, device: Device) -> None:
        super().__init__(like, library, dtype, device)
        self._has_copies = False

    def _open_stream(self) -> Stream:
        return self.device.borrow_stream(0)  # Always the same, so that calls share a workspace.

    def _stage(self, host: NDArray[Any], upload: bool) -> Matrix:
        self._has_copies = True
        return super()._stage(host, upload)

    def _in_place(self, array: AnyArray) -> NDArray[Any] | None:
        if not self.library.holds_its_values(array):
            return None
        host = self.library.as_numpy(array)
        return host if host.flags.aligned else None

    def _view(self, array: AnyArray, name: str, dtype: str, is_written: bool, keep: bool) -> View:
        host = self._in_place(array)
        if host is None:
            return super()._view(array, name, dtype, is_written, keep)
        if is_written:
            self._writable(array, name)
        strides = element_strides(host, name)
        return borrow_view(self.device, host.ctypes.data, dtype, host.shape, strides)

    def _run(self, rebind: Callable[[], Launch], bind: Callable[[], Launch]) -> Launch:
        if self._has_copies:
            return super()._run(rebind, bind)
        launch = rebind()
        self._stream.launch(launch)
        return launch


class Binding:
    """Views of arrays that are on the device, for a launch that keeps them alive."""

    def __init__(self, device: Device | str, dtypes: tuple[str, ...], arrays: Mapping[str, Any]):
        first, like = next(iter(arrays.items()))
        self.dtype = dtype_of(like, first)
        check_dtype(self.dtype, first, *dtypes)
        found = [
            device_for(array, device, name)
            for name, array in arrays.items()
            if not isinstance(array, View)
        ]
        if not found and not isinstance(device, Device):
            raise InvalidArgumentError(
                "all the arrays are kiln's own, so their device must be named: make the operation "
                "with device=, and a kiln.Device"
            )
        self.device = found[0] if found else find_device(device, self.dtype)

    def view(self, array: AnyArray, name: str, *, is_written: bool) -> View:
        check_dtype(dtype_of(array, name), name, self.dtype)
        return array if isinstance(array, View) else keeping_view(self.device, array, name)


def dtype_of(array: AnyArray, name: str) -> str:
    try:
        return _core.dtype_name(array.dtype)
    except InvalidArgumentError:
        raise InvalidArgumentError(
            f"{name} holds {array.dtype}, a type that kiln does not have: convert it"
        ) from None


def check_dtype(dtype: str, name: str, *allowed: str) -> None:
    if dtype not in allowed:
        raise InvalidArgumentError(f"{name} is {dtype}, but must be {' or '.join(allowed)}")


def start_call(
    device: Device | str,
    dtypes: tuple[str, ...],
    inputs: Mapping[str, AnyArray],
    **outputs: AnyArray | None,
) -> Call:
    """Checks that the arrays are of one library and in one place. The first one sets the type."""
    first, like = next(iter(inputs.items()))
    library = library_of(like, first)
    given = {name: array for name, array in outputs.items() if array is not None}
    arrays = {**inputs, **given}
    for name, array in arrays.items():
        if library_of(array, name) is not library:
            raise TypeError(
                f"{name} is a {library_of(array, name).name} array, "
                f"but {first} is a {library.name} array: they must be of one library"
            )
        library.check_plain(array, name)  # First, since a subclass may not even tell its place.
    place = place_of(like, first)
    for name, array in arrays.items():
        if place_of(array, name) != place:
            raise InvalidArgumentError(
                f"{name} is on {place_of(array, name)}, but {first} is on {place}"
            )
    dtype = dtype_of(like, first)
    check_dtype(dtype, first, *dtypes)
    if is_in_buffer(like):
        return _BufferCall(like, library, dtype, device_for(like, device, first))
    if place != "cpu":
        waits = any(map(library.must_wait_for, arrays.values()))
        return _GpuCall(like, library, dtype, device_for(like, device, first), waits)
    if isinstance(like, _array.Array):
        return _CpuCall(like, library, dtype, device_for(like, device, first))
    found = find_device(device, dtype)
    if found.info.uses_host_memory:
        return _CpuCall(like, library, dtype, found)
    return _HostCall(like, library, dtype, found)
