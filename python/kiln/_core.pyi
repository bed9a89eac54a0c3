"""libkiln's classes. Native handles are integers, and sizes are in bytes unless they say so.

A `dtype` is "f64", "f32", "f16", "bf16" or "i32", or the same type of NumPy, PyTorch or CuPy.
Objects can be dropped in any order, at exit too.

An `owner` is kept alive until nothing of kiln's uses the handle that it owns. One that itself
refers to those objects of kiln's is never freed. kiln checks a CUDA pointer, and that a borrowed
OpenCL handle is its driver's, but cannot check that other handles are real.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, final, overload

import numpy as np
from _typeshed import ReadableBuffer
from numpy.typing import NDArray

__version__: str

_Size: TypeAlias = int | tuple[int, ...] | list[int]
_Argument: TypeAlias = Buffer | Matrix | MatrixBatch | np.generic | ReadableBuffer
_Operand: TypeAlias = View | Matrix | MatrixBatch | _Restricted | float

class _Restricted(Protocol):
    def __kiln_view__(self) -> View: ...

def backends() -> list[BackendInfo]:
    """Every plugin on the search path, with its devices or the reason that it has none."""

def open(name: str = "auto", *, dtype: object = "f64") -> Device:
    """Opens "<backend>" or "<backend>:<index>". "auto" takes the best device that has `dtype`."""

def adopt(backend: str, context: int, *, device_id: int = 0, owner: object = None) -> Device:
    """Works in a `CUcontext`, or a `cl_context` and, if it has several, its `cl_device_id`."""

@final
class DeviceInfo:
    @property
    def backend(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def architecture(self) -> str: ...
    @property
    def driver(self) -> str: ...
    @property
    def is_cpu(self) -> bool: ...
    @property
    def uses_host_memory(self) -> bool: ...
    @property
    def has_f64(self) -> bool: ...
    @property
    def memory_bytes(self) -> int: ...

@final
class BackendInfo:
    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def devices(self) -> list[DeviceInfo]: ...
    @property
    def unavailable(self) -> str:
        """Why there are no devices; empty if there are some."""

@final
class Device:
    """One device of one backend. Threads can share it."""

    @property
    def info(self) -> DeviceInfo: ...
    def create_stream(self) -> Stream: ...
    def borrow_stream(self, native: int, *, owner: object = None) -> Stream:
        """Wraps a `CUstream`, `hipStream_t` or `cl_command_queue`."""

    def borrow_event(self, native: int, *, owner: object = None) -> Event:
        """Wraps a `CUevent`, `hipEvent_t` or `cl_event`."""

    def borrow_buffer(self, native: int, offset: int, size: int, *, owner: object = None) -> Buffer:
        """Wraps `size` bytes of a device pointer or `cl_mem`, starting `offset` bytes in."""

    @overload
    def allocate(self, size: int) -> Buffer: ...
    @overload
    def allocate(self, dtype: object, rows: int, columns: int) -> Matrix:
        """Allocates a matrix whose rows are padded to multiples of 128 bytes."""

    def compile(self, source: str) -> Module:
        """Compiles and loads source in the backend's language, through the binary cache."""

    def load(self, code: bytes) -> Module:
        """Loads a binary for this device or, on NVIDIA, PTX."""

    def create_graph(self, launches: Sequence[Launch]) -> Graph: ...

@final
class Buffer:
    """A range of device memory, which starts `offset` bytes into the handle `native`."""

    @property
    def native(self) -> int: ...
    @property
    def offset(self) -> int: ...
    @property
    def size(self) -> int: ...
    def slice(self, offset: int, size: int) -> Buffer: ...
    def read_only(self) -> Buffer:
        """The same memory, which kiln's operations and copies then refuse to write."""

@final
class Matrix:
    """A row-major view of a buffer. Rows start `ld` elements apart."""

    def __init__(self, buffer: Buffer, dtype: object, rows: int, columns: int, ld: int) -> None: ...
    @property
    def buffer(self) -> Buffer: ...
    @property
    def dtype(self) -> str: ...
    @property
    def rows(self) -> int: ...
    @property
    def columns(self) -> int: ...
    @property
    def ld(self) -> int: ...
    def slice_rows(self, first: int, count: int) -> Matrix: ...
    def slice_columns(self, first: int, count: int) -> Matrix: ...

@final
class MatrixBatch:
    """A view of `count` row-major matrices, which start `stride` elements apart."""

    def __init__(
        self,
        buffer: Buffer,
        dtype: object,
        count: int,
        rows: int,
        columns: int,
        ld: int,
        stride: int,
    ) -> None: ...
    @property
    def buffer(self) -> Buffer: ...
    @property
    def dtype(self) -> str: ...
    @property
    def count(self) -> int: ...
    @property
    def rows(self) -> int: ...
    @property
    def columns(self) -> int: ...
    @property
    def ld(self) -> int: ...
    @property
    def stride(self) -> int: ...
    def at(self, index: int) -> Matrix: ...

@final
class View:
    """Where an array of (elements, components..., points) lies in a buffer.

    Strides, which may be zero or negative, and the origin from which they count are in values. A
    matrix has an element in each column, so its view has the shape (columns, rows).
    """

    @overload
    def __init__(
        self,
        buffer: Buffer,
        dtype: object,
        shape: Sequence[int],
        strides: Sequence[int],
        origin: int = 0,
    ) -> None: ...
    @overload
    def __init__(self, matrix: Matrix) -> None: ...
    @overload
    def __init__(self, batch: MatrixBatch) -> None: ...
    @staticmethod
    def blocked(
        buffer: Buffer,
        dtype: object,
        shape: Sequence[int],
        strides: Sequence[int],
        block: int,
        block_stride: int,
        origin: int = 0,
    ) -> View:
        """Element e lies at `e // block * block_stride + e % block * strides[0]`."""

    @property
    def buffer(self) -> Buffer: ...
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def origin(self) -> int: ...
    @property
    def block(self) -> int: ...
    @property
    def layout(
        self,
    ) -> Literal["packed", "interleaved", "strided", "shared", "blocked", "restricted", "atomic"]:
        """What a kernel for this view has compiled in."""

    @property
    def T(self) -> View: ...

@final
class Stream:
    """An in-order queue of device work."""

    @property
    def native(self) -> int: ...
    def launch(self, work: Launch | Graph, /) -> None:
        """Queues the work and returns at once."""

    def launch_kernel(self, kernel: Kernel, config: LaunchConfig, /, *arguments: _Argument) -> None:
        """Launches without binding, and so checks the arguments each time."""

    def upload(self, to: Matrix, source: object) -> None:
        """Copies a host array of the same shape and type, and returns when that is done."""

    def download(self, source: Matrix) -> NDArray[Any]:
        """Waits for the stream, and returns a copy of the matrix."""

    def copy(self, to: Matrix, source: Matrix) -> None: ...
    def record(self) -> Event: ...
    def wait(self, event: Event) -> None:
        """Holds back this stream's later work, but not the host, until the event has happened."""

    def synchronize(self) -> None: ...

@final
class Event:
    @property
    def native(self) -> int: ...
    def synchronize(self) -> None: ...
    def seconds_since(self, start: Event) -> float:
        """Device time between two events. Waits for this one."""

@final
class Launch:
    """Kernels bound to their arguments. It never changes, and keeps its buffers alive.

    A launch or a graph keeps the numbers that it was made with. To change one between replays of an
    element function, pass it as a GPU array with no axes.
    """

    def rebind(self, *operands: Buffer | _Operand) -> Launch:
        """The same launch on other memory, of the same shape and alignment, in the same order.

        An operation's scalars stay as they were, unless there is a number for each of them.
        """

@final
class Graph:
    """A sequence of launches that is submitted as one."""

@final
class LaunchConfig:
    """The shape of a launch: an immutable value that needs no device. `grid` counts blocks."""

    def __init__(
        self,
        grid: _Size,
        block: _Size,
        *,
        cluster: _Size | None = None,
        shared_bytes: int = 0,
        cooperative: bool = False,
        dependent_launch: bool = False,
    ) -> None: ...
    @property
    def grid(self) -> tuple[int, int, int]: ...
    @property
    def block(self) -> tuple[int, int, int]: ...
    @property
    def cluster(self) -> tuple[int, int, int] | None: ...
    @property
    def shared_bytes(self) -> int: ...
    @property
    def cooperative(self) -> bool: ...
    @property
    def dependent_launch(self) -> bool: ...

@final
class Module:
    def kernel(self, name: str) -> Kernel:
        """By its name in the binary: declare a CUDA or HIP kernel `extern "C"`."""

@final
class Kernel:
    def bind(self, config: LaunchConfig, /, *arguments: _Argument) -> Launch:
        """Checks the config and the arguments, and copies the values.

        A value is a NumPy scalar, a ctypes value or `bytes`. Python's own numbers have no size, and
        are refused.
        """

    def max_cooperative_blocks(self, config: LaunchConfig) -> int: ...

@final
class Trial:
    """What became of one candidate while planning."""

    @property
    def variant(self) -> str: ...
    @property
    def outcome(
        self,
    ) -> Literal["chosen", "slower", "not tried", "ruled out", "wrong", "failed"]: ...
    @property
    def reason(self) -> str: ...
    @property
    def seconds(self) -> float | None: ...
    @property
    def registers(self) -> int | None: ...
    @property
    def spill_bytes(self) -> int | None: ...
    @property
    def shared_bytes(self) -> int | None: ...
    @property
    def local_bytes(self) -> int | None: ...

@final
class Explanation:
    """What a plan chose, and why each other candidate lost. Print it."""

    @property
    def variant(self) -> str: ...
    @property
    def fallback(self) -> str: ...
    @property
    def origin(self) -> Literal["pinned", "stored", "tuned", "model"]: ...
    @property
    def trials(self) -> list[Trial]: ...
    @property
    def notes(self) -> str:
        """Whole lines on how the operation and its chosen kernel work, if any."""

class _Plan:
    def explain(self) -> Explanation: ...

@final
class MatmulPlan(_Plan):
    def bind(
        self,
        b: Matrix | View | Sequence[Matrix | View],
        c: Matrix | View,
        scalars: Sequence[float] = (),
    ) -> Launch:
        """Checks the operands and prepares the launch. Compiles nothing.

        A is applied along a view's last axis. `scalars` has alpha, or alpha and beta, if the plan
        was made to take them.
        """

@final
class ReducePlan(_Plan):
    def bind(
        self,
        inputs: Matrix | Sequence[Matrix] | View | Sequence[View],
        result: Matrix | View,
        *,
        atol: float | None = None,
        rtol: float | None = None,
        scalars: Sequence[float] = (),
    ) -> Launch:
        """Takes matrices, with a `result` of one row or column, or views if it is for them.

        Only "error-norm" takes the tolerances, and only a term the `scalars`. For a shape far from
        the plan's, the first call compiles kernels that suit it, unless the variant is pinned.
        """

@final
class CholeskyPlan(_Plan):
    @overload
    def bind(self, a: MatrixBatch, factor: MatrixBatch, status: Matrix) -> Launch:
        """For the step "factor". `status` is one row of i32, with an element for each matrix."""

    @overload
    def bind(self, factor: MatrixBatch, b: MatrixBatch, x: MatrixBatch) -> Launch:
        """For "solve", "solve-lower" and "solve-upper"."""

    @overload
    def bind(
        self, a: MatrixBatch, factor: MatrixBatch, b: MatrixBatch, x: MatrixBatch, status: Matrix
    ) -> Launch:
        """For "factor-solve"."""

    @overload
    def bind(self, views: Sequence[View]) -> Launch:
        """The same operands of any step, with any batch axes. The status has those alone."""

@final
class PerElementPlan(_Plan):
    def bind(self, *operands: _Operand) -> Launch:
        """Takes the function's arguments, and then its results. Compiles nothing."""

# The rest serves the package's Python code, and is not public.

class Tensor:
    def __init__(self, capsule: object, is_immutable: bool) -> None: ...
    @property
    def is_read_only(self) -> bool: ...
    @property
    def address(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def strides(self) -> list[int]: ...

class Shortcut: ...

class Shortcuts:
    """An operation's earlier calls, by options and arrays' forms. The last array is written."""

    def __init__(self) -> None: ...
    def add(
        self,
        library: object,
        arrays: tuple[object, ...],
        options: object,
        scalars: Sequence[float],
        device: Device,
        launch: Launch,
        views: Sequence[View],
        /,
    ) -> None:
        """Keeps a call that has run, unless a view is not of its array in place."""

    def take(
        self, arrays: tuple[object, ...], options: object, scalars: Sequence[float], /
    ) -> bool:
        """Runs a call if it is like an earlier one, and says whether it did."""

class Operator:
    def __init__(
        self,
        m: int,
        k: int,
        rows: NDArray[np.int32],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
    ) -> None: ...

class PlanOptions:
    def __init__(self, tune: str, variant: str, alignment: int = 128) -> None: ...

def dtype_name(dtype: object) -> str: ...
def dtype_size(dtype: object) -> int: ...
def plan_matmul(
    device: Device,
    terms: list[list[Operator]],
    is_factored: bool,
    dtype: object,
    alpha: float,
    beta: float,
    scalars: int,
    columns: int,
    like: list[View],
    options: PlanOptions,
    /,
) -> MatmulPlan: ...
def matmul_expectations(views: Sequence[View], /) -> tuple[tuple[str, str, int], int, int]:
    """The layout, the columns and the alignment of a product of each B and then C."""

def share(
    owner: object,
    address: int,
    dtype: object,
    shape: Sequence[int],
    strides: Sequence[int],
    device_type: int,
    device_index: int,
    is_read_only: bool,
    /,
) -> Any: ...
def input_count(op: str, /) -> int: ...
def plan_reduce(
    device: Device,
    op: str,
    term: Function | None,
    dtype: object,
    all: bool,
    rows: int,
    columns: int,
    like: Sequence[View],
    options: PlanOptions,
) -> ReducePlan: ...
def reduce_expectations(
    views: Sequence[View], all: bool, /
) -> tuple[tuple[bool, int, int, bool, bool], int, int, int]:
    """The layout, which starts with whether it is strided; the rows, columns and alignment."""

def cholesky_expectations(views: Sequence[View], step: str, /) -> tuple[int, int, int, int]:
    """The order, the right-hand sides, the batch axes and the batch."""

def plan_cholesky(
    device: Device,
    order: int,
    dtype: object,
    step: str,
    right_hand_sides: int,
    min_pivot: float | None,
    batch: int,
    like: Sequence[View],
    options: PlanOptions,
    /,
) -> CholeskyPlan: ...
def flops_of(function: Function, dtype: object, /) -> int: ...
def plan_per_element(
    device: Device,
    function: Function,
    views: list[View],
    in_place: Sequence[tuple[int, int]],
    samples: list[Restriction],
    options: PlanOptions,
    /,
) -> PerElementPlan: ...
def recall_choices(key: dict[str, str], /) -> list[str]: ...
def remember_choice(key: dict[str, str], variant: str, /) -> None: ...

class Restriction:
    def __init__(self, index: NDArray[np.int32 | np.int64], size: int, atomic: bool) -> None: ...
    def index_bytes(self) -> bytes: ...
    def view(self, vectors: View) -> View: ...

MOST_RESTRICTED_ENTRIES: int
MOST_OPERATOR_SIZE: int
MOST_ENTRIES: int
MOST_POINTS: int
MOST_NONZEROS: int

@final
class Port:
    """An argument or a result of an element function, for one element."""

    @property
    def name(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def is_scalar(self) -> bool: ...

@final
class Function:
    """A traced function of one element."""

    def save(self) -> str:
        """Versioned text, which holds the function exactly."""
    def jvp(self, tangents: Sequence[bool | None]) -> Function:
        """For each argument, whether its tangent is a number, or None if it has none."""
    def vjp(self, cotangents: Sequence[bool | None], arguments: Sequence[int]) -> Function:
        """The same for each result's cotangent, and the arguments whose own it gives."""
    @property
    def name(self) -> str: ...
    @property
    def arguments(self) -> list[Port]: ...
    @property
    def results(self) -> list[Port]: ...

def load_function(text: str) -> Function: ...
def overlap(a: View, b: View) -> bool: ...
def overlaps_itself(view: View) -> bool: ...

@final
class Field:
    @property
    def points(self) -> int: ...

@final
class Tracer:
    """The low-level calls of `kiln::element::Tracer`."""

    def __init__(self, name: str) -> None: ...
    def array(self, name: str, shape: Sequence[int]) -> None: ...
    def scalar(self, name: str) -> Field: ...
    def constant(self, values: NDArray[np.float64]) -> Field: ...
    def input(self, argument: int, entries: NDArray[np.int32]) -> Field: ...
    def gather(self, sources: Sequence[Field], index: NDArray[np.int32]) -> Field: ...
    def pointwise(self, name: str, operands: Sequence[Field]) -> Field: ...
    def dense_matrix(self, values: NDArray[np.float64]) -> int: ...
    def sparse_matrix(
        self,
        columns: int,
        row_starts: NDArray[np.int32],
        entry_columns: NDArray[np.int32],
        entry_values: NDArray[np.float64],
    ) -> int: ...
    def apply(self, matrices: Sequence[int], field: Field) -> Field: ...
    def declare_result(self, name: str, shape: Sequence[int]) -> int: ...
    def store(self, result: int, field: Field, entries: NDArray[np.int32]) -> None: ...
    def replay(
        self,
        function: Function,
        read: Callable[[int, list[int]], Field],
        write: Callable[[int, Field, list[int]], None],
    ) -> None: ...
    def finish(self) -> Function: ...
