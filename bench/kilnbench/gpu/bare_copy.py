"""A kernel that only moves a case's bytes, at its best launch shape.

A small case ends before memory is at full speed, so this is a closer limit than the floor. Like
kiln's kernels, it is a dependent launch where the GPU has those.
"""

from collections.abc import Sequence
from ctypes import c_uint32, c_void_p
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from kilnbench.cases import ALIGNMENT, Case, round_up
from kilnbench.compilers import compile_cuda
from kilnbench.gpu.contest import Contest
from kilnbench.gpu.device import call, device, driver
from kilnbench.gpu.scratch import Operands, Scratch, fill
from kilnbench.gpu.timer import Launch
from kilnbench.results import Outcome

VECTOR_BYTES = 16
PARAMETERS = (c_void_p, c_uint32, c_uint32) * 2 + (c_uint32,)


class Traffic(NamedTuple):
    source_bytes: int
    target_bytes: int
    reads_target: bool = False


class Shape(NamedTuple):
    threads: int
    depth: int  # The most vectors that a thread reads from an array, or writes.
    is_streaming: bool  # Whether loads and stores are marked evict-first.

    def __str__(self) -> str:
        return f"{self.threads} threads x {self.depth}" + ", streaming" * self.is_streaming


SHAPES = [Shape(*each) for each in product((128, 512), (1, 2, 4, 8), (False, True))]


def _parts(total: int, each: int) -> int:
    return round_up(total, each) // each


@cache
def _kernel(depth: int, is_streaming: bool) -> Any:
    source = f"#define DEPTH {depth}\n#define IS_STREAMING {is_streaming:d}\n"
    source += Path(__file__).with_suffix(".cu").read_text()
    module = call(driver.cuModuleLoadData, compile_cuda(source, device().capability))
    return call(driver.cuModuleGetFunction, module, b"bare_copy")


def _config(blocks: int, threads: int) -> Any:
    config = driver.CUlaunchConfig()
    config.gridDimX, config.gridDimY, config.gridDimZ = blocks, 1, 1
    config.blockDimX, config.blockDimY, config.blockDimZ = threads, 1, 1
    config.hStream = device().stream
    if device().capability >= (9, 0):
        dependent = driver.CUlaunchAttribute()
        kinds = driver.CUlaunchAttributeID
        dependent.id = kinds.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
        dependent.value.programmaticStreamSerializationAllowed = 1
        config.attrs, config.numAttrs = [dependent], 1
    return config


def _bind(shape: Shape, traffic: Traffic, sets: Sequence[Operands]) -> list[Launch]:
    """Every multiprocessor gets as many blocks, and every block whole cache lines."""
    reads, writes = (_parts(size, VECTOR_BYTES) for size in traffic[:2])
    fewest = _parts(max(reads, writes), shape.threads * shape.depth)
    blocks = round_up(fewest, device().attribute("MULTIPROCESSOR_COUNT"))
    source, target = (
        (count, round_up(_parts(count, blocks), ALIGNMENT // VECTOR_BYTES))
        for count in (reads, writes)
    )
    kernel, config = _kernel(shape.depth, shape.is_streaming), _config(blocks, shape.threads)
    launch = partial(call, driver.cuLaunchKernelEx, config, kernel)
    return [
        partial(launch, ((b, *source, c, *target, int(traffic.reads_target)), PARAMETERS), 0)
        for b, c in sets
    ]


def _time(traffic: Traffic, sets: Sequence[Operands]) -> Outcome:
    return Contest((str(each), partial(_bind, each, traffic, sets)) for each in SHAPES).decide()


def time_product(case: Case) -> Outcome:
    """On the buffers that the peers get."""
    row_bytes = case.n * case.a.itemsize
    traffic = Traffic(case.used_rows * row_bytes, case.m * row_bytes, bool(case.beta))
    return _time(traffic, Scratch(case).sets)


def time_bytes(source_bytes: int, target_bytes: int, sets: int) -> Outcome:
    offset = round_up(source_bytes, ALIGNMENT)
    step = offset + round_up(target_bytes, ALIGNMENT)
    base = device().pool(sets * step)
    fill(base, sets * step, "f64")
    starts = range(base, base + sets * step, step)
    return _time(Traffic(source_bytes, target_bytes), [Operands(b, b + offset) for b in starts])
