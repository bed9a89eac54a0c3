"""Generates, tunes and launches GPU kernels that are specialised to their problem.

`kiln.per_element(f)` runs a NumPy function of one element on all elements, in one kernel, and
`kiln.Matmul(A)(B)` is `A @ B`. They take NumPy, PyTorch and CuPy arrays, and `kiln.Array`. Beneath
such calls are devices, streams, plans and launches, as in the C++ API.
"""

from kiln._array import Array
from kiln._asarray import asarray, empty, zeros
from kiln._cholesky import Cholesky
from kiln._core import (
    BackendInfo,
    Buffer,
    CholeskyPlan,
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
    Module,
    PerElementPlan,
    ReducePlan,
    Stream,
    Trial,
    View,
    __version__,
    adopt,
    backends,
    open,
)
from kiln._dlpack import device_of, from_dlpack, stream_of, view_of
from kiln._errors import (
    Error,
    InvalidArgumentError,
    NotPositiveDefiniteError,
    OutOfMemoryError,
    UnavailableError,
    UnsupportedError,
)
from kiln._kron import kron
from kiln._matmul import Matmul
from kiln._per_element import PerElement, per_element
from kiln._reduce import Reduce
from kiln._restriction import Restriction

__all__ = [
    "Array",
    "BackendInfo",
    "Buffer",
    "Cholesky",
    "CholeskyPlan",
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
    "Module",
    "NotPositiveDefiniteError",
    "OutOfMemoryError",
    "PerElement",
    "PerElementPlan",
    "Reduce",
    "ReducePlan",
    "Restriction",
    "Stream",
    "Trial",
    "UnavailableError",
    "UnsupportedError",
    "View",
    "__version__",
    "adopt",
    "asarray",
    "backends",
    "device_of",
    "empty",
    "from_dlpack",
    "kron",
    "open",
    "per_element",
    "stream_of",
    "view_of",
    "zeros",
]

# Tracebacks and pickles then name each class by its public path, which outlasts the private one.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
