"""Generates, tunes and launches GPU kernels that are specialised to their problem.

`kiln.Matmul(A)(B)` is `A @ B`, for a NumPy, PyTorch or CuPy array B. Beneath such calls are
devices, streams, plans and launches, as in the C++ API.
"""

from kiln._core import (
    BackendInfo,
    Buffer,
    Device,
    DeviceInfo,
    Event,
    Explanation,
    Graph,
    Kernel,
    Launch,
    LaunchConfig,
    MatmulPlan,
    Matrix,
    MatrixBatch,
    Measurement,
    Module,
    Stream,
    Trial,
    __version__,
    adopt,
    backends,
    open,
)
from kiln._dlpack import device_of, from_dlpack, stream_of
from kiln._errors import (
    Error,
    InvalidArgumentError,
    OutOfMemoryError,
    UnavailableError,
    UnsupportedError,
)
from kiln._matmul import Matmul

__all__ = [
    "BackendInfo",
    "Buffer",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "Explanation",
    "Graph",
    "InvalidArgumentError",
    "Kernel",
    "Launch",
    "LaunchConfig",
    "Matmul",
    "MatmulPlan",
    "Matrix",
    "MatrixBatch",
    "Measurement",
    "Module",
    "OutOfMemoryError",
    "Stream",
    "Trial",
    "UnavailableError",
    "UnsupportedError",
    "__version__",
    "adopt",
    "backends",
    "device_of",
    "from_dlpack",
    "open",
    "stream_of",
]
