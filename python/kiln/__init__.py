"""Generates, tunes and launches GPU kernels that are specialised to their problem.

`kiln.per_element(f)` runs a NumPy function of one element on all elements, in one kernel, and
`kiln.Matmul(A)(B)` is `A @ B`. They take NumPy, PyTorch and CuPy arrays, and `kiln.Array`. Beneath
such calls are devices, streams, plans and launches, as in the C++ API.

Every operation takes these keywords:

- `device` is a `Device`, or a name such as "cuda" or "opencl:1". It must be able to reach any GPU
  array that the operation is given.
- `tune` is "model", "stored", "cached" or "fresh". Ctrl-C ends a tuning after the candidate in
  hand.
- `variant` pins a variant or a family, such as another plan's `explain().variant`.

An operation makes a plan for each device, type, layout, alignment and size that it meets, with
sizes rounded to powers of two. Threads can share it, and planning, compiling, launching and waiting
release the GIL. Deleting it may wait for its work to finish. It can be copied and pickled: a pickle
holds no plans, and names a `Device` by its backend and index.

Operations treat arrays by these rules:

- An output must not overlap itself or an input, unless the operation works in place. On the host,
  all but element functions copy such an input first, as NumPy does.
- An input that PyTorch negates lazily, such as `z.conj().imag`, is copied. So is a host array that
  is not aligned for its type, and a Cholesky step's input whose matrices are not row-major.
- An array that is more than its values is refused: a subclass such as `MaskedTensor` or `DTensor`,
  or a masked array, of which you can pass `.filled(value)`.
- With tensors that require a gradient, `out=` is an in-place operation of PyTorch's: kiln computes
  a new array, and PyTorch copies it. `Reduce`, `Cholesky`, `bind`, and a product's `alpha` and
  `beta` refuse such tensors.

A wrong Python type is a `TypeError`. Every other failure derives from `Error`.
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
