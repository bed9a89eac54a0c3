"""Ways to get a `kiln.Array`, and how operations take the arrays of libraries that kiln lacks."""

import functools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numpy as np

from kiln import _core
from kiln._array import Array, Home, Shape, allocate, packed_steps, reach_of
from kiln._checks import check_sizes, check_unmasked
from kiln._core import Device, Matrix, View
from kiln._dlpack import device_at, export, find_device, place_of
from kiln._errors import InvalidArgumentError
from kiln._libraries import find_library, is_foreign, is_immutable

MethodT = TypeVar("MethodT", bound=Callable[..., Any])


def empty(
    shape: int | Iterable[int], dtype: object = "f64", *, device: Device | str = "auto"
) -> Array:
    """A new row-major array, with any contents."""
    lengths = tuple(shape) if isinstance(shape, Iterable) else (shape,)
    check_sizes(**{f"the length of axis {axis}": length for axis, length in enumerate(lengths)})
    lengths = tuple(map(operator.index, lengths))
    check_sizes(**{"the size in bytes": math.prod(lengths) * _core.dtype_size(dtype)})
    return allocate(Home.of(find_device(device, dtype)), lengths, _core.dtype_name(dtype))


def zeros(
    shape: int | Iterable[int], dtype: object = "f64", *, device: Device | str = "auto"
) -> Array:
    """A new row-major array of zeros."""
    array = empty(shape, dtype, device=device)
    array[...] = 0
    return array


def asarray(source: Any, /, *, device: Device | str = "auto") -> Array:
    """The source as a `kiln.Array`. Values on the host are copied to the device.

    An array on a GPU is used in place, by DLPack or `__cuda_array_interface__`, and is kept alive.
    So is a `Matrix` or a `View`, whose `Device` must be given.

    `__cuda_array_interface__` does not say which GPU has the memory, so give `device` unless that
    is the best one. An operation on another library's memory waits for its own result.
    """
    check_unmasked(source, "the array")
    if isinstance(source, Array):
        if device == "auto" or find_device(device, source.dtype) is source.device:
            return source
        source = source.numpy()
    if isinstance(source, Matrix | View):
        return _of_view(source, device)
    if is_foreign(source) or (find_library(source) and place_of(source, "the array") != "cpu"):
        source = _in_place(source, device, "the array")
        if isinstance(source, Array):
            return source
    library = find_library(source)
    host = library.to_host(source) if library else np.asarray(source)
    array = empty(host.shape, host.dtype, device=device)
    array[...] = host
    return array


def adopted(value: Any, device: Device | str = "auto", name: str = "an array") -> Any:
    """A foreign array in place, as kiln's or on the host as NumPy's. Any other value as it is."""
    if type(value) in (tuple, list):
        return type(value)(adopted(item, device, name) for item in value)
    return _in_place(value, device, name) if is_foreign(value) else value


def adopting(method: MethodT) -> MethodT:
    """Lets an operation's method take foreign arrays. It returns `out` as that was given."""

    @functools.wraps(method)
    def with_adopted(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        named = {name: adopted(value, self._device, name) for name, value in kwargs.items()}
        result = method(self, *adopted(args, self._device), **named)
        return kwargs["out"] if "out" in named and result is named["out"] is not None else result

    return cast(MethodT, with_adopted)


def _of_view(source: Matrix | View, device: Device | str) -> Array:
    if not isinstance(device, Device):
        raise InvalidArgumentError(
            "a Matrix or a View does not know its Device: pass it as device="
        )
    view = View(source).T if isinstance(source, Matrix) else source
    if view.layout in ("blocked", "restricted", "atomic"):
        raise InvalidArgumentError(f"the view is {view.layout}, but an array must be strided")
    before, values = reach_of(view.shape, view.strides)
    width = _core.dtype_size(view.dtype)
    if not 0 <= view.origin - before <= view.buffer.size // width - values:
        raise InvalidArgumentError("the view leaves its buffer")
    return Array(Home.of(device), view.buffer, view.dtype, view.shape, view.strides, view.origin)


def _in_place(source: Any, device: Device | str, name: str) -> Any:
    if not hasattr(source, "__dlpack__"):
        return _of_interface(source, device, name)
    if (place := place_of(source, name)) == "cpu":
        host = np.from_dlpack(source)
        if is_immutable(source):
            host.flags.writeable = False
        return host
    home = Home.of(device_at(place, device, name))
    tensor, steps = export(source, name)
    if library := find_library(source):  # Any other has ordered its work ahead of ours already.
        home.stream.wait(home.device.borrow_stream(library.stream(source)).record())
    geometry = tensor.dtype, tuple(tensor.shape), steps
    return _borrow(home, tensor, tensor.address, *geometry, tensor.is_read_only)


def _of_interface(source: Any, device: Device | str, name: str) -> Array:
    """By version 3 of the CUDA Array Interface, which does not say on which GPU the memory is."""
    interface = source.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError(f"{name} has a mask, but kiln has no masks")
    dtype = np.dtype(interface["typestr"])
    shape = tuple(interface["shape"])
    steps = packed_steps(shape)
    if (strides := interface.get("strides")) is not None:
        if any(stride % dtype.itemsize for stride in strides):
            raise InvalidArgumentError(
                f"{name} has strides {tuple(strides)}, in bytes, but they must be multiples of "
                f"{dtype.itemsize}"
            )
        steps = tuple(stride // dtype.itemsize for stride in strides)

    index = find_device(device, "f32").info.index
    home = Home.of(device_at(f"cuda:{index}", device, name))
    if (stream := interface.get("stream")) == 0:
        raise InvalidArgumentError(f"{name} names the stream 0, which its interface forbids")
    if stream is not None:  # The driver has the same 1 and 2 for the default streams.
        home.stream.wait(home.device.borrow_stream(stream).record())
    address, is_read_only = interface["data"]
    return _borrow(home, source, address or 0, _core.dtype_name(dtype), shape, steps, is_read_only)


def _borrow(
    home: Home,
    owner: object,
    address: int,
    dtype: str,
    shape: Shape,
    steps: Shape,
    is_read_only: bool,
) -> Array:
    before, values = reach_of(shape, steps)
    width = _core.dtype_size(dtype)
    buffer = home.device.borrow_buffer(address - before * width, 0, values * width, owner=owner)
    return Array(
        home, buffer, dtype, shape, steps, before, is_borrowed=True, is_read_only=is_read_only
    )
