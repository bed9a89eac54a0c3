"""The first GPU, with one stream and one pool of memory, kept for the life of the process."""

# mypy: disable-error-code="import-not-found, import-untyped"

from functools import cache
from typing import Any

from cuda.bindings import driver as driver

from kilnbench.cases import Array


class CudaError(Exception):
    """From the driver or from cuBLAS."""


def call(function: Any, *arguments: object) -> Any:
    """Calls the driver, and gives what it returns beside its status."""
    status, *values = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise CudaError(f"{function.__name__}: {status.name}")
    return values[0] if values else None


class Device:
    def __init__(self) -> None:
        call(driver.cuInit, 0)
        self._handle = call(driver.cuDeviceGet, 0)
        call(driver.cuCtxSetCurrent, call(driver.cuDevicePrimaryCtxRetain, self._handle))
        self.name: str = call(driver.cuDeviceGetName, 256, self._handle).split(b"\0")[0].decode()
        self.stream = call(driver.cuStreamCreate, driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
        self._pool = self._pool_bytes = 0
        major, minor = (self.attribute(f"COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR"))
        self.capability = major, minor

    def attribute(self, name: str) -> int:
        attribute = getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(call(driver.cuDeviceGetAttribute, attribute, self._handle))

    def allocate(self, size: int) -> int:
        return int(call(driver.cuMemAlloc, size))

    def pool(self, size: int) -> int:
        """The address of at least `size` bytes, which the next caller takes over."""
        if size > self._pool_bytes:
            if self._pool:
                call(driver.cuMemFree, self._pool)
                self._pool = self._pool_bytes = 0
            self._pool, self._pool_bytes = self.allocate(size), size
        return self._pool

    def synchronize(self) -> None:
        call(driver.cuStreamSynchronize, self.stream)

    def copy(self, to: int, source: int, size: int) -> None:
        call(driver.cuMemcpyDtoDAsync, to, source, size, self.stream)

    def write(self, to: int, data: bytes) -> None:
        call(driver.cuMemcpyHtoDAsync, to, data, len(data), self.stream)
        self.synchronize()

    def write_rows(self, to: int, pitch: int, rows: Array) -> None:
        copy = driver.CUDA_MEMCPY2D()
        copy.srcMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_HOST
        copy.srcHost, copy.srcPitch = rows.ctypes.data, rows.strides[0]
        copy.dstMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_DEVICE
        copy.dstDevice, copy.dstPitch = to, pitch
        self._copy_rows(copy, rows)

    def read_rows(self, rows: Array, source: int, pitch: int) -> None:
        copy = driver.CUDA_MEMCPY2D()
        copy.srcMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_DEVICE
        copy.srcDevice, copy.srcPitch = source, pitch
        copy.dstMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_HOST
        copy.dstHost, copy.dstPitch = rows.ctypes.data, rows.strides[0]
        self._copy_rows(copy, rows)

    def _copy_rows(self, copy: Any, rows: Array) -> None:
        copy.Height, copy.WidthInBytes = len(rows), rows[0].nbytes
        call(driver.cuMemcpy2DAsync, copy, self.stream)
        self.synchronize()


@cache
def device() -> Device:
    return Device()


def probe() -> None:
    """Raises if a kernel's fault has ruined the context."""
    device().synchronize()
