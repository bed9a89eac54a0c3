"""What cuBLAS and cuBLASLt share. Both are column-major, so they compute C' = B'*A' + beta*C'."""

# mypy: disable-error-code="import-not-found, import-untyped"

from ctypes import CDLL, byref, c_char_p, c_double, c_float, c_void_p
from functools import cache

from cuda.pathfinder import load_nvidia_dynamic_lib

from kilnbench.gpu.device import CudaError, device

WORKSPACE_BYTES = 32 << 20  # NVIDIA's advice for Hopper.


@cache
def library(name: str) -> CDLL:
    return CDLL(load_nvidia_dynamic_lib(name).abs_path)


def call(function: str, *arguments: object) -> None:
    """A plain integer is passed as a C int: anything wider needs its ctypes type."""
    name = "cublasLt" if function.startswith("cublasLt") else "cublas"
    if status := getattr(library(name), function)(*arguments):
        status_name = library("cublasLt").cublasLtGetStatusName
        status_name.restype = c_char_p
        raise CudaError(f"{function}: {status_name(status).decode()}")


def create(function: str, *arguments: object) -> c_void_p:
    device()  # A handle belongs to the current context.
    handle = c_void_p()
    call(function, byref(handle), *arguments)
    return handle


def scalar(value: float, dtype: str) -> object:
    return byref(c_double(value) if dtype == "f64" else c_float(value))


def stream() -> c_void_p:
    return c_void_p(int(device().stream))


@cache
def workspace() -> c_void_p:
    return c_void_p(device().allocate(WORKSPACE_BYTES))
