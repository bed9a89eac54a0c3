"""Tensor maps in global memory, from GiMMiK's descriptions of them."""

from collections.abc import Iterator
from ctypes import CDLL, addressof, c_uint32, c_uint64, c_void_p, create_string_buffer, string_at
from functools import cache
from itertools import cycle
from typing import Any

from kilnbench.cases import round_up
from kilnbench.gpu.device import CudaError, device, driver

MAP_BYTES = 128


@cache
def slots() -> Iterator[int]:
    """A long ring: the GPU caches a tensor map by address, and GiMMiK's kernels do not fence it."""
    size = MAP_BYTES << 16
    base = device().allocate(size)
    return cycle(range(base, base + size, MAP_BYTES))


def encode(spec: dict[str, Any], matrix: int) -> bytes:
    """Through ctypes, because cuda.bindings 13.0 does not align the map as the driver requires."""

    def array(kind: Any, key: str) -> object:
        return (kind * len(spec[key]))(*spec[key])

    def option(kind: Any, prefix: str, value: str) -> int:
        return int(getattr(kind, f"CU_TENSOR_MAP_{prefix}_{value.upper()}"))

    storage = create_string_buffer(2 * MAP_BYTES)
    aligned = round_up(addressof(storage), MAP_BYTES)
    if status := CDLL("libcuda.so.1").cuTensorMapEncodeTiled(
        c_void_p(aligned),
        option(driver.CUtensorMapDataType, "DATA_TYPE", spec["dtype"].name),
        spec["rank"],
        c_void_p(matrix),
        array(c_uint64, "global_dim"),
        array(c_uint64, "global_stride"),
        array(c_uint32, "box"),
        array(c_uint32, "elem_stride"),
        option(driver.CUtensorMapInterleave, "INTERLEAVE", spec["interleave"]),
        option(driver.CUtensorMapSwizzle, "SWIZZLE", spec["swizzle"]),
        option(driver.CUtensorMapL2promotion, "L2_PROMOTION", spec["l2_promotion"]),
        option(driver.CUtensorMapFloatOOBfill, "FLOAT_OOB_FILL", spec["oob_fill"]),
    ):
        raise CudaError(f"cuTensorMapEncodeTiled: {driver.CUresult(status).name}")
    return string_at(aligned, MAP_BYTES)


def upload_tensor_map(spec: dict[str, Any], matrix: int) -> int:
    slot = next(slots())
    device().write(slot, encode(spec, matrix))
    return slot
