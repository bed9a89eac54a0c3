"""Times kiln's kernels and PyFR's in one way, on the solver's own operands."""

import math
import re
import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pyfr.backends.base import BaseKernelProvider, NotSuitableError

from kiln.pyfr._bridges import Bridge
from kiln.pyfr._kernels import ProductKernel

# A batch is long enough to hide the wait at its end.
BATCH_SECONDS = 0.005
BATCHES = 5


def seconds_for(backend: Any, contenders: Sequence[list[Any]]) -> list[float]:
    """The median time of one run of each list of kernels.

    Their batches take turns, so that a change of the device's clock or load falls on all alike.
    """

    def batch(kernels: list[Any], runs: int) -> float:
        start = time.perf_counter()
        backend.run_kernels(kernels * runs, wait=True)
        return (time.perf_counter() - start) / runs

    for kernels in contenders:
        batch(kernels, 1)  # A driver may load or compile a kernel at its first launch.
    sizes = [(kernels, math.ceil(BATCH_SECONDS / batch(kernels, 1))) for kernels in contenders]
    rounds = [[batch(*size) for size in sizes] for _ in range(BATCHES)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


@contextmanager
def preserving(backend: Any, bridge: Bridge, matrices: Iterable[Any]) -> Iterator[None]:
    """Their contents wait on the host, since the solver may have filled the device."""
    backend.wait()
    stream = bridge.device.create_stream()
    saved = [(matrix, stream.download(matrix)) for matrix in map(bridge.borrow, matrices)]
    try:
        yield
    finally:
        backend.wait()
        for matrix, contents in saved:
            stream.upload(matrix, contents)
        stream.synchronize()


def compare_providers(backend: Any, bridge: Bridge, kernel: ProductKernel) -> str:
    p = kernel.product
    contenders, declining = {"kiln": [kernel]}, []
    for provider in backend._providers:
        if isinstance(provider, BaseKernelProvider) and hasattr(provider, "mul"):
            name = re.sub("^CUDA|^OpenCL|Kernels$", "", type(provider).__name__)
            try:
                contenders[name] = [provider.mul(p.a, p.b, p.out, p.alpha, p.beta)]
            except NotSuitableError:
                declining.append(f"{name} declines")

    with preserving(backend, bridge, [p.out]):
        seconds = seconds_for(backend, list(contenders.values()))
    times = [f"{name} {1e6 * s:.1f} us" for name, s in zip(contenders, seconds, strict=True)]
    return ", ".join(times + declining)
