"""An array in the memory of one of kiln's devices."""

import math
import weakref
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ClassVar, final

import numpy as np
from numpy.typing import NDArray

from kiln import _core
from kiln._core import Buffer, Device, Matrix, View
from kiln._errors import InvalidArgumentError

Shape = tuple[int, ...]

# DLPack's device types.
CPU, CUDA, OPENCL, ROCM = 1, 2, 4, 10

# NumPy has no bf16, so on the host those bits are called f16.
_HOST_TYPES = {"f64": "f8", "f32": "f4", "f16": "f2", "bf16": "f2", "i32": "i4"}


class Home:
    """What the arrays of one device share. All their work goes to one stream, which orders it."""

    _known: ClassVar["weakref.WeakValueDictionary[Device, Home]"] = weakref.WeakValueDictionary()

    def __init__(self, device: Device) -> None:
        self.device = device
        info = device.info
        self.kind, self.index = OPENCL, info.index  # Its handles are not addresses.
        if info.uses_host_memory:
            self.kind, self.index = CPU, 0
        elif info.backend in ("ptx", "cuda", "hip"):
            self.kind = CUDA if info.architecture.startswith("sm_") else ROCM
        self.stream = device.create_stream() if self.kind == OPENCL else device.borrow_stream(0)

    @classmethod
    def of(cls, device: Device) -> "Home":
        return cls._known.get(device) or cls._known.setdefault(device, cls(device))


@final
class Array:
    """What `kiln.asarray`, `kiln.empty` and `kiln.zeros` give. Operations take and return it.

    It has no arithmetic. Slices, `T`, `transpose` and `reshape` are views, as in NumPy.

    `V[...] = values` copies from the host. Other libraries share its memory by `__dlpack__`, which
    waits for kiln's work, or by `__cuda_array_interface__`. On OpenCL they can only ask for a copy
    on the host. Elsewhere its stream is the default one.
    """

    def __init__(
        self,
        home: Home,
        buffer: Buffer,
        dtype: str,
        shape: Shape,
        steps: Shape,
        origin: int = 0,
        *,
        is_borrowed: bool = False,
        is_read_only: bool = False,
    ) -> None:
        self._home, self._dtype = home, dtype
        self._buffer = buffer.read_only() if is_read_only else buffer
        self._shape, self._steps, self._origin = shape, steps, origin
        self._is_borrowed, self._is_read_only = is_borrowed, is_read_only

    @property
    def device(self) -> Device:
        return self._home.device

    @property
    def dtype(self) -> Any:
        """NumPy's, or "bf16"."""
        return self._dtype if self._dtype == "bf16" else self._host_type

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def itemsize(self) -> int:
        return self._host_type.itemsize

    @property
    def strides(self) -> Shape:
        """In bytes, as NumPy's are."""
        return tuple(step * self.itemsize for step in self._steps)

    @property
    def T(self) -> "Array":
        return self.transpose()

    def transpose(self, *axes: Any) -> "Array":
        return self._rearranged(lambda x: x.transpose(*axes))

    def reshape(self, *shape: Any) -> "Array":
        """Refuses a shape that would need a copy."""

        def reshape(x: NDArray[Any]) -> NDArray[Any]:
            reshaped = x.reshape(*shape)
            if x.size and reshaped.ctypes.data != x.ctypes.data:
                raise InvalidArgumentError(
                    f"an array of shape {self.shape} and strides {self.strides} has no view of "
                    f"shape {reshaped.shape}"
                )
            return reshaped

        return self._rearranged(reshape)

    def __getitem__(self, index: Any) -> "Array":
        parts = index if isinstance(index, tuple) else (index,)
        for part in parts:
            is_integer = isinstance(part, int | np.integer) and not isinstance(part, bool)
            if not (is_integer or part is None or part is ... or isinstance(part, slice)):
                raise TypeError(
                    f"a kiln.Array is indexed by integers, slices, None and ..., but not by "
                    f"{type(part).__name__}: index its .numpy()"
                )
        return self._rearranged(lambda x: x[parts if ... in parts else (*parts, ...)])

    def __setitem__(self, index: Any, values: Any) -> None:
        """Copies values from the host, which broadcast as in NumPy."""
        part = self[index]
        if self._is_read_only:
            raise InvalidArgumentError("the array is read-only")
        part._check_numpy_has_type()
        span, origin = part._span()
        host = np.empty((1, span.columns), self._host_type)
        if span.columns > part.size:  # Its gaps must keep their values.
            host = self._home.stream.download(span)
        part._within(host, origin)[...] = values
        self._home.stream.upload(span, host)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no axes has no length")
        return self._shape[0]

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. It waits for the work on the array."""
        self._check_numpy_has_type()
        span, origin = self._span()
        return np.require(self._within(self._home.stream.download(span), origin), requirements="C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self._home.kind == CPU and not copy:
            self._check_numpy_has_type()
            return np.asarray(self._in_place(), dtype)
        if copy is False:
            raise ValueError("the array is on a device, so the host can only have a copy")
        return np.asarray(self.numpy(), dtype)

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __repr__(self) -> str:
        info = self.device.info
        return f"<kiln.Array of shape {self.shape}, {self._dtype}, on {info.backend}:{info.index}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._home.kind, self._home.index

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Waits for the work on the array, unless `stream` is -1."""
        place = self.__dlpack_device__()
        wanted = place if dl_device is None else tuple(dl_device)
        if wanted == (CPU, 0) and (copy or (copy is None and wanted != place)):
            return self.numpy().__dlpack__(max_version=max_version)
        if wanted != place or copy or self._home.kind == OPENCL:
            raise BufferError(
                f"{self!r} can be shared only where it is, and only if its device has addresses; "
                "its .numpy() is a copy on the host"
            )
        if stream != -1:
            self._home.stream.synchronize()
        memory = self._address, self._dtype, self._shape, self._steps, *place
        shared = _core.share(self._buffer, *memory, self._is_read_only)
        return shared.__dlpack__(max_version=max_version)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._home.kind != CUDA or self._dtype == "bf16":
            raise AttributeError("only an array of NumPy's types on NVIDIA's GPUs has this")
        return self._interface() | {"stream": 1}  # The legacy default stream.

    def __kiln_view__(self) -> View:
        return View(self._buffer, self._dtype, self._shape, self._steps, self._origin)

    @property
    def _host_type(self) -> np.dtype[Any]:
        return np.dtype(_HOST_TYPES[self._dtype])

    @property
    def _address(self) -> int:
        return self._buffer.native + self._buffer.offset + self._origin * self.itemsize

    def _check_numpy_has_type(self) -> None:
        if self._dtype == "bf16":
            raise InvalidArgumentError("NumPy has no bf16: share the array through DLPack")

    def _interface(self) -> dict[str, Any]:
        return {
            "version": 3,
            "data": (self._address, self._is_read_only),
            "typestr": self._host_type.str,
            "shape": self._shape,
            "strides": self.strides,
        }

    def _in_place(self) -> NDArray[Any]:
        """Of an array on the host."""
        return np.asarray(SimpleNamespace(__array_interface__=self._interface(), owner=self))

    def _rearranged(self, how: Callable[[NDArray[Any]], NDArray[Any]]) -> "Array":
        """NumPy works out the view, on entries of no size, so that nothing can read the memory."""
        ghost = self._interface() | {"typestr": "|V0"}
        before = np.asarray(SimpleNamespace(__array_interface__=ghost))
        after = how(before)
        moved = (after.ctypes.data - before.ctypes.data) // self.itemsize if after.size else 0
        return Array(
            self._home,
            self._buffer,
            self._dtype,
            after.shape,
            tuple(stride // self.itemsize for stride in after.strides),
            self._origin + moved,
            is_borrowed=self._is_borrowed,
            is_read_only=self._is_read_only,
        )

    def _span(self) -> tuple[Matrix, int]:
        """A row of all the memory from the lowest entry to the highest, and the origin in it."""
        before, values = reach_of(self._shape, self._steps)
        start = (self._origin - before) * self.itemsize if values else 0
        buffer = self._buffer.slice(start, values * self.itemsize)
        return Matrix(buffer, self._host_type, 1, values, values), before

    def _within(self, span: NDArray[Any], origin: int) -> NDArray[Any]:
        return np.lib.stride_tricks.as_strided(span[0, origin:], self._shape, self.strides)

    def _packed_copy(self) -> "Array":
        span, origin = self._span()
        packed = allocate(self._home, self._shape, self._dtype)
        values = np.ascontiguousarray(self._within(self._home.stream.download(span), origin))
        self._home.stream.upload(packed._span()[0], values.reshape(1, self.size))
        return packed


def reach_of(shape: Shape, steps: Shape) -> tuple[int, int]:
    """The values below the first entry, and those from the lowest entry to the highest."""
    if 0 in shape:
        return 0, 0
    reaches = [(length - 1) * step for length, step in zip(shape, steps, strict=True)]
    return -sum(x for x in reaches if x < 0), sum(map(abs, reaches)) + 1


def packed_steps(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def allocate(home: Home, shape: Shape, dtype: str) -> Array:
    buffer = home.device.allocate(math.prod(shape) * _core.dtype_size(dtype))
    return Array(home, buffer, dtype, shape, packed_steps(shape))
