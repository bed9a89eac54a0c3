"""What differs between NumPy, CuPy and PyTorch. None is imported unless its caller has done so."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln._checks import check_unmasked
from kiln._errors import InvalidArgumentError

Array = Any
Shape = tuple[int, ...]

_LONG_NAMES = {"f64": "float64", "f32": "float32", "i32": "int32"}


class Library:
    """NumPy, and the base of the two libraries that follow it."""

    name = "numpy"
    array_type = "ndarray"

    @property
    def module(self) -> Any:
        return sys.modules[self.name]

    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        with self.on_device_of(like):
            return self.module.empty(shape, _LONG_NAMES[dtype])

    def zeros(self, shape: Shape, dtype: str, like: Array) -> Array:
        array = self.empty(shape, dtype, like)
        with self.on_device_of(like):
            array[...] = 0
        return array

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        return nullcontext()

    def packed_copy(self, array: Array) -> Array:
        """A row-major array whose memory holds the same values."""
        with self.on_device_of(array):
            return array.copy(order="C")

    def strides(self, array: Array, name: str) -> Shape:
        return element_strides(array, name)

    def holds_its_values(self, array: Array) -> bool:
        """False if the library computes the values from the memory as it reads them."""
        return True

    def check_holds_its_values(self, array: Array, name: str) -> None:
        if not self.holds_its_values(array):
            raise InvalidArgumentError(
                f"{name} is a lazily negated or zero tensor, whose memory does not hold its "
                "values: use its .clone()"
            )

    def check_plain(self, array: Array, name: str) -> None:
        """Refuses an array that is more than its values, since a result would lose the rest."""

    def as_numpy(self, array: Array) -> NDArray[Any]:
        """A view of an array on the host. NumPy has no bf16, so those bits are called f16."""
        host = np.asarray(array)
        return host.view(np.float16) if host.dtype.name == "bfloat16" else host

    def to_host(self, array: Array) -> NDArray[Any]:
        """The values of an array that may be on a GPU."""
        return np.asarray(array)

    def mark_written(self, array: Array) -> None:
        pass

    def address(self, array: Array) -> int:
        """Of the first entry of an array on a GPU."""
        raise NotImplementedError

    def stream(self, array: Array) -> int:
        """The native handle of the current stream on the array's GPU, and 0 on the host."""
        return 0


class _CuPy(Library):
    name = "cupy"

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = array.device
        return device

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def stream(self, array: Array) -> int:
        with array.device:
            return int(self.module.cuda.get_current_stream().ptr)


class _PyTorch(Library):
    name = "torch"
    array_type = "Tensor"

    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        return like.new_empty(shape, dtype=getattr(self.module, _LONG_NAMES[dtype]))

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        return self.module.cuda.device(array.device) if array.is_cuda else nullcontext()

    def packed_copy(self, array: Array) -> Array:
        return array.clone(memory_format=self.module.contiguous_format)

    def strides(self, array: Array, name: str) -> Shape:
        return tuple(array.stride())

    def holds_its_values(self, array: Array) -> bool:
        # The conjugate bit is only on complex types, and reaches their parts as the negative bit.
        return not (array.is_neg() or array._is_zerotensor())

    def check_plain(self, array: Array, name: str) -> None:
        torch = self.module
        if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(
                f"{name} is a {type(array).__name__}, which gives its memory a meaning of its own, "
                "but must be a plain tensor"
            )
        if array.requires_grad or torch.autograd.forward_ad.unpack_dual(array).tangent is not None:
            raise InvalidArgumentError(
                f"{name} requires a gradient, which kiln does not give: use {name}.detach()"
            )

    def as_numpy(self, array: Array) -> NDArray[Any]:
        if array.dtype == self.module.bfloat16:
            array = array.view(self.module.float16)
        return np.asarray(array.numpy())

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.numpy(force=True))

    def mark_written(self, array: Array) -> None:
        # Autograd then refuses to use what it had saved of the old contents.
        self.module.autograd.graph.increment_version(array)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def stream(self, array: Array) -> int:
        return (
            int(self.module.cuda.current_stream(array.device).cuda_stream) if array.is_cuda else 0
        )


_LIBRARIES = (Library(), _PyTorch(), _CuPy())


def element_strides(array: Array, name: str) -> Shape:
    """Of a NumPy or CuPy array."""
    axes = zip(array.shape, array.strides, strict=True)
    if any(size > 1 and step % array.itemsize != 0 for size, step in axes):
        raise InvalidArgumentError(
            f"{name} has strides {array.strides}, in bytes, but they must be multiples of "
            f"{array.itemsize}. Use a contiguous array"
        )
    return tuple(step // array.itemsize for step in array.strides)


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


def library_of(array: object, name: str) -> Library:
    check_unmasked(array, name)
    library = find_library(array)
    if library is None:
        raise TypeError(
            f"{name} is of type {type(array).__name__}, but must be a NumPy, PyTorch or CuPy array"
        )
    return library
