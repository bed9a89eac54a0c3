"""What differs between the libraries of arrays. None is imported unless its caller has done so."""

import sys
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln import _array
from kiln._array import Shape
from kiln._checks import check_unmasked
from kiln._errors import InvalidArgumentError

AnyArray = Any  # Of any of these libraries.

_LONG_NAMES = {"f64": "float64", "f32": "float32", "i32": "int32"}


class Library:
    """NumPy, and the base of the libraries that follow it."""

    name = "numpy"
    array_type = "ndarray"

    @property
    def module(self) -> Any:
        return sys.modules[self.name]

    def empty(self, shape: Shape, dtype: str, like: AnyArray) -> AnyArray:
        with self.on_device_of(like):
            return self.module.empty(shape, _LONG_NAMES[dtype])

    def zeros(self, shape: Shape, dtype: str, like: AnyArray) -> AnyArray:
        array = self.empty(shape, dtype, like)
        with self.on_device_of(like):
            array[...] = 0
        return array

    def on_device_of(self, array: AnyArray) -> AbstractContextManager[object]:
        return nullcontext()

    def moveaxis(self, array: AnyArray, source: Any, destination: Any) -> AnyArray:
        return self.module.moveaxis(array, source, destination)

    def packed_copy(self, array: AnyArray) -> AnyArray:
        """A row-major array whose memory holds the same values."""
        with self.on_device_of(array):
            return array.copy(order="C")

    def strides(self, array: AnyArray, name: str) -> Shape:
        return element_strides(array, name)

    def holds_its_values(self, array: AnyArray) -> bool:
        """False if the library computes the values from the memory as it reads them."""
        return True

    def check_holds_its_values(self, array: AnyArray, name: str) -> None:
        if not self.holds_its_values(array):
            raise InvalidArgumentError(
                f"{name} is a lazily negated or zero tensor, whose memory does not hold its "
                "values: use its .clone()"
            )

    def check_plain(self, array: AnyArray, name: str) -> None:
        """Refuses an array that is more than its values, since a result would lose the rest."""

    def as_numpy(self, array: AnyArray) -> NDArray[Any]:
        """A view of an array on the host. NumPy has no bf16, so those bits are called f16."""
        host = np.asarray(array)
        return host.view(np.float16) if host.dtype.name == "bfloat16" else host

    def to_host(self, array: AnyArray) -> NDArray[Any]:
        """The values of an array that may be on a GPU."""
        return np.asarray(array)

    def from_host(self, values: NDArray[Any], like: AnyArray) -> AnyArray:
        """An array of the type of `like`, and in its place."""
        with self.on_device_of(like):
            return self.module.asarray(values, like.dtype)

    def mark_written(self, array: AnyArray) -> None:
        pass

    def address(self, array: AnyArray) -> int:
        """Of the first entry."""
        return int(array.ctypes.data)

    def glance(self, array: AnyArray) -> tuple[int, Hashable] | None:
        """The address, and all else that a call depends on. None if it needs a closer look."""
        return array.ctypes.data, (array.shape, array.strides, array.dtype, array.flags.writeable)

    def must_wait_for(self, array: AnyArray) -> bool:
        """Whether its memory could be reused while a launch on its stream still runs."""
        return False

    def is_read_only(self, array: AnyArray) -> bool:
        """Of an array on a GPU."""
        return False

    def stream(self, array: AnyArray) -> int:
        """The native handle of the current stream on the array's GPU, and 0 on the host."""
        return 0


class _CuPy(Library):
    name = "cupy"

    def on_device_of(self, array: AnyArray) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = array.device
        return device

    def to_host(self, array: AnyArray) -> NDArray[Any]:
        return np.asarray(array.get())

    def address(self, array: AnyArray) -> int:
        return int(array.data.ptr)

    def glance(self, array: AnyArray) -> tuple[int, Hashable] | None:
        memory = array.data
        return memory.ptr, (array.shape, array.strides, array.dtype, memory.device_id)

    def stream(self, array: AnyArray) -> int:
        with array.device:
            return int(self.module.cuda.get_current_stream().ptr)


class _PyTorch(Library):
    name = "torch"
    array_type = "Tensor"

    def empty(self, shape: Shape, dtype: str, like: AnyArray) -> AnyArray:
        return like.new_empty(shape, dtype=getattr(self.module, _LONG_NAMES[dtype]))

    def on_device_of(self, array: AnyArray) -> AbstractContextManager[object]:
        return self.module.cuda.device(array.device) if array.is_cuda else nullcontext()

    def packed_copy(self, array: AnyArray) -> AnyArray:
        return array.clone(memory_format=self.module.contiguous_format)

    def strides(self, array: AnyArray, name: str) -> Shape:
        return tuple(array.stride())

    def holds_its_values(self, array: AnyArray) -> bool:
        # The conjugate bit is only on complex types, and reaches their parts as the negative bit.
        return not (array.is_neg() or array._is_zerotensor())

    def check_plain(self, array: AnyArray, name: str) -> None:
        torch = self.module
        if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(
                f"{name} is a {type(array).__name__}, which gives its memory a meaning of its own, "
                "but must be a plain tensor"
            )
        if has_derivative(array):
            raise InvalidArgumentError(
                f"{name} requires a gradient, which this call does not give: use {name}.detach()"
            )

    def as_numpy(self, array: AnyArray) -> NDArray[Any]:
        if array.dtype == self.module.bfloat16:
            array = array.view(self.module.float16)
        return np.asarray(array.numpy())

    def to_host(self, array: AnyArray) -> NDArray[Any]:
        return np.asarray(array.numpy(force=True))

    def from_host(self, values: NDArray[Any], like: AnyArray) -> AnyArray:
        return like.new_tensor(values)

    def mark_written(self, array: AnyArray) -> None:
        # Autograd then refuses to use what it had saved of the old contents.
        self.module.autograd.graph.increment_version(array)

    def address(self, array: AnyArray) -> int:
        return int(array.data_ptr())

    def glance(self, array: AnyArray) -> tuple[int, Hashable] | None:
        if has_derivative(array) or array.is_neg() or array._is_zerotensor():
            return None
        return array.data_ptr(), (array.shape, array.stride(), array.dtype, array.device)

    def stream(self, array: AnyArray) -> int:
        # `torch.cuda.current_stream` takes as long as a launch, so Triton too asks in this way.
        index = array.get_device()
        return int(self.module._C._cuda_getCurrentRawStream(index)) if index >= 0 else 0


class _Kiln(Library):
    name = "kiln"
    array_type = "Array"

    def empty(self, shape: Shape, dtype: str, like: AnyArray) -> AnyArray:
        return _array.allocate(like._home, tuple(shape), dtype)

    def from_host(self, values: NDArray[Any], like: AnyArray) -> AnyArray:
        array = self.empty(values.shape, like._dtype, like)
        array[...] = values
        return array

    def moveaxis(self, array: AnyArray, source: Any, destination: Any) -> AnyArray:
        return array._rearranged(lambda x: np.moveaxis(x, source, destination))

    def packed_copy(self, array: AnyArray) -> AnyArray:
        return array._packed_copy()

    def as_numpy(self, array: AnyArray) -> NDArray[Any]:
        host: NDArray[Any] = array._in_place()
        return host

    def address(self, array: AnyArray) -> int:
        return int(array._address)

    def glance(self, array: AnyArray) -> tuple[int, Hashable] | None:
        if array._is_borrowed or array._home.kind == _array.OPENCL:
            return None
        return array._address, (array.shape, array._steps, array._dtype, array.device)

    def must_wait_for(self, array: AnyArray) -> bool:
        return bool(array._is_borrowed)

    def is_read_only(self, array: AnyArray) -> bool:
        return bool(array._is_read_only)


_LIBRARIES = (Library(), _PyTorch(), _CuPy(), _Kiln())


def element_strides(array: AnyArray, name: str) -> Shape:
    """Of a NumPy or CuPy array."""
    axes = zip(array.shape, array.strides, strict=True)
    if any(size > 1 and step % array.itemsize != 0 for size, step in axes):
        raise InvalidArgumentError(
            f"{name} has strides {array.strides}, in bytes, but they must be multiples of "
            f"{array.itemsize}. Use a contiguous array"
        )
    return tuple(step // array.itemsize for step in array.strides)


def has_derivative(tensor: AnyArray) -> bool:
    """Whether PyTorch's autograd follows it, in either direction."""
    unpack = sys.modules["torch"].autograd.forward_ad.unpack_dual
    return bool(tensor.requires_grad or unpack(tensor).tangent is not None)


def is_immutable(array: object) -> bool:
    """Whether it is of a library that never writes to an array, and does not tell DLPack so."""
    return any(
        isinstance(array, getattr(sys.modules.get(module), name, ()))
        for module, name in (("jax", "Array"), ("tensorflow", "Tensor"))
    )


def find_library(array: object) -> Library | None:
    for library in _LIBRARIES:
        if isinstance(array, getattr(sys.modules.get(library.name), library.array_type, ())):
            return library
    return None


def is_foreign(value: object) -> bool:
    """Whether it is an array of another library, which kiln can reach by a protocol."""
    return (
        not isinstance(value, float | int | type)
        and find_library(value) is None
        and (hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__"))
    )


def library_of(array: object, name: str) -> Library:
    check_unmasked(array, name)
    library = find_library(array)
    if library is None:
        raise TypeError(
            f"{name} is of type {type(array).__name__}, but must be a NumPy, PyTorch or CuPy "
            "array, a kiln.Array, or have DLPack or __cuda_array_interface__"
        )
    return library
