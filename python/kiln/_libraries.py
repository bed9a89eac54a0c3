"""What differs between NumPy, CuPy and PyTorch. None is imported unless its caller has done so."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln._checks import check_unmasked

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

    def as_numpy(self, array: Array) -> NDArray[Any]:
        """A view of an array on the host. NumPy has no bf16, so those bits are called f16."""
        host = np.asarray(array)
        return host.view(np.float16) if host.dtype.name == "bfloat16" else host

    def mark_written(self, array: Array) -> None:
        pass

    def stream(self, array: Array) -> int:
        """The native handle of the current stream on the array's GPU."""
        raise NotImplementedError

    def is_capturing(self, array: Array) -> bool:
        raise NotImplementedError


class _CuPy(Library):
    name = "cupy"

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = array.device
        return device

    def stream(self, array: Array) -> int:
        with array.device:
            return int(self.module.cuda.get_current_stream().ptr)

    def is_capturing(self, array: Array) -> bool:
        with array.device:
            stream = self.module.cuda.get_current_stream()
            return stream.ptr != 0 and bool(stream.is_capturing())


class _PyTorch(Library):
    name = "torch"
    array_type = "Tensor"

    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        return like.new_empty(shape, dtype=getattr(self.module, _LONG_NAMES[dtype]))

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        return self.module.cuda.device(array.device) if array.is_cuda else nullcontext()

    def as_numpy(self, array: Array) -> NDArray[Any]:
        if array.dtype == self.module.bfloat16:
            array = array.view(self.module.float16)
        return np.asarray(array.numpy())

    def mark_written(self, array: Array) -> None:
        # Autograd then refuses to use what it had saved of the old contents.
        self.module.autograd.graph.increment_version(array)

    def stream(self, array: Array) -> int:
        return int(self.module.cuda.current_stream(array.device).cuda_stream)

    def is_capturing(self, array: Array) -> bool:
        with self.on_device_of(array):
            return bool(self.module.cuda.is_current_stream_capturing())


_LIBRARIES = (Library(), _PyTorch(), _CuPy())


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
