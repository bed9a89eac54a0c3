"""Other libraries' arrays, as kiln's matrices on kiln's devices."""

import functools
from typing import Any

from kiln import _array, _core
from kiln._array import Shape
from kiln._checks import check_device
from kiln._core import Device, Stream, View
from kiln._errors import InvalidArgumentError, UnavailableError
from kiln._libraries import AnyArray, find_library, is_immutable, library_of
from kiln._strides import as_matrices, borrow_view, read_only

# DLPack's device types.
_HOST = {1, 3, 11}
_VENDORS = {2: "cuda", 13: "cuda", 10: "rocm"}

_BACKENDS = {"cuda": ("ptx", "cuda", "hip"), "rocm": ("hip",)}
_ARCHITECTURES = {"cuda": "sm_", "rocm": "gfx"}

open_once = functools.cache(_core.open)


def find_device(device: Device | str, dtype: object) -> Device:
    check_device(device)
    if isinstance(device, Device):
        return device
    return open_once(device, dtype=_core.dtype_name(dtype))


def is_in_buffer(array: AnyArray) -> bool:
    """Whether it is a `kiln.Array` whose memory has no address, so that DLPack cannot pass it."""
    return isinstance(array, _array.Array) and array._home.kind == _array.OPENCL


def place_of(array: AnyArray, name: str) -> str:
    """Such as `cuda:0`, or `cpu`."""
    if is_in_buffer(array):
        return f"{array.device.info.backend}:{array.device.info.index}"
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"{name} is of type {type(array).__name__}, which does not have DLPack")
    kind, index = array.__dlpack_device__()
    if kind in _HOST:
        return "cpu"
    if kind not in _VENDORS:
        raise InvalidArgumentError(
            f"{name} is on DLPack's device type {int(kind)}, but must be on the host, CUDA or ROCm"
        )
    return f"{_VENDORS[kind]}:{index}"


def _open_at(place: str, backend: str) -> Device:
    vendor, _, index = place.partition(":")
    if backend != "auto":
        return open_once(backend if ":" in backend else f"{backend}:{index}")
    reasons = []
    for candidate in _BACKENDS[vendor]:
        try:
            return open_once(f"{candidate}:{index}")
        except UnavailableError as error:
            reasons.append(str(error))
    raise UnavailableError(f"no backend has the device {place} ({'; '.join(reasons)})")


def device_at(place: str, wanted: Device | str, name: str) -> Device:
    """The device that is `wanted`, provided that it can reach the memory at `place`."""
    check_device(wanted)
    if place == "cpu":
        device = find_device(wanted, "f32")
        if device.info.uses_host_memory:
            return device
        raise InvalidArgumentError(
            f"{name} is on the host, which {device.info.backend} cannot use in place: copy it "
            "with Stream.upload, or name the device 'cpu'"
        )
    device = wanted if isinstance(wanted, Device) else _open_at(place, wanted)
    vendor, _, index = place.partition(":")
    info = device.info
    if not info.architecture.startswith(_ARCHITECTURES[vendor]) or info.index != int(index):
        raise InvalidArgumentError(
            f"{name} is on {place}, which kiln's device {info.backend}:{info.index} cannot use: "
            "leave the device out, or move the array"
        )
    return device


def device_for(array: AnyArray, wanted: Device | str, name: str) -> Device:
    """The device that is to use an array in place. A `kiln.Array`'s is by default its own."""
    if isinstance(array, _array.Array) and wanted == "auto":
        return array.device
    place = place_of(array, name)
    if not is_in_buffer(array):
        return device_at(place, wanted, name)
    check_device(wanted)
    device: Device = array.device
    if wanted not in (device, place, device.info.backend):
        raise InvalidArgumentError(
            f"{name} is on {place}, but the operation is for another device, {wanted!r}: leave the "
            "device out, or move the array with kiln.asarray"
        )
    return device


def _tensor_of(array: AnyArray, **options: int) -> _core.Tensor:
    try:
        capsule = array.__dlpack__(max_version=(1, 0), **options)  # It has the read-only flag.
    except TypeError:  # DLPack's own rule for a library from before that version.
        capsule = array.__dlpack__(**options)
    return _core.Tensor(capsule, is_immutable(array))


def export(array: AnyArray, name: str) -> tuple[_core.Tensor, Shape]:
    """Returns the strides too."""
    if library := find_library(array):
        library.check_plain(array, name)
        library.check_holds_its_values(array, name)
        # -1 asks for no synchronisation. The host has no streams.
        options = {} if place_of(array, name) == "cpu" else {"stream": -1}
        with library.on_device_of(array):
            tensor = _tensor_of(array, **options)
        strides = library.strides(array, name)  # CuPy gives DLPack a negative one as unsigned.
    else:
        tensor = _tensor_of(array)  # JAX, for one, takes -1 for a stream's handle.
        strides = tuple(tensor.strides)
    return tensor, strides


def keeping_view(device: Device, array: AnyArray, name: str) -> View:
    """It keeps the array's memory alive."""
    if isinstance(array, _array.Array) and array.device is device:
        return array.__kiln_view__()
    tensor, strides = export(array, name)
    view = borrow_view(device, tensor.address, tensor.dtype, tuple(tensor.shape), strides, tensor)
    return read_only(view) if tensor.is_read_only else view


def device_of(array: AnyArray, /, backend: str = "auto") -> Device:
    """The device that holds a GPU array, in the best backend for it or in the one named."""
    if place_of(array, "the array") == "cpu" and not isinstance(array, _array.Array):
        raise InvalidArgumentError("the array is on the host, but must be on a GPU")
    return device_for(array, backend, "the array")


def stream_of(array: AnyArray, /, device: Device | str = "auto") -> Stream:
    """The stream now current in PyTorch or CuPy on this array's GPU, or a `kiln.Array`'s."""
    library = library_of(array, "the array")
    found = device_for(array, device, "the array")
    if is_in_buffer(array):
        return _array.Home.of(found).stream
    return found.borrow_stream(library.stream(array))


def from_dlpack(array: AnyArray, /, device: Device | str = "auto") -> Any:
    """A view of an array in place, which it keeps alive. To order its use is the caller's task.

    The view is a `Matrix`, of one row for a vector, or a `MatrixBatch` for three axes. It is
    read-only if the array is.

    Launch on the array's stream, or wait for that first. A read-only view, such as that of a JAX
    array, is refused as the output of an operation or a copy, but kiln cannot tell what a kernel of
    your own writes.
    """
    return as_matrices(view_of(array, device), "the array")


def view_of(array: AnyArray, /, device: Device | str = "auto") -> View:
    """As `from_dlpack`, but a `View` with the array's own shape and strides, whatever they are."""
    found = device_for(array, device, "the array")
    return keeping_view(found, array, "the array")
