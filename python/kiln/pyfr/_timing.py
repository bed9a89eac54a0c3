"""Times kiln's kernels and PyFR's in one way, on the solver's own operands."""

import math
import re
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyfr.backends.base import BaseKernelProvider, NotSuitableError

from kiln.pyfr._bridges import Bridge
from kiln.pyfr._kernels import ProductKernel

# A batch is long enough to hide the wait at its end.
BATCH_SECONDS = 0.005
BATCHES = 5


def seconds_for(backend: Any, kernels: list[Any]) -> float:
    """The median time of one run of the kernels in turn."""

    def batch(runs: int) -> float:
        start = time.perf_counter()
        backend.run_kernels(kernels * runs, wait=True)
        return (time.perf_counter() - start) / runs

    batch(1)  # A driver may load or compile a kernel at its first launch.
    runs = math.ceil(BATCH_SECONDS / batch(1))
    return statistics.median(batch(runs) for _ in range(BATCHES))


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
    contenders: dict[str, Any] = {"kiln": kernel}
    for provider in backend._providers:
        if isinstance(provider, BaseKernelProvider) and hasattr(provider, "mul"):
            name = re.sub("^CUDA|^OpenCL|Kernels$", "", type(provider).__name__)
            try:
                contenders[name] = provider.mul(p.a, p.b, p.out, p.alpha, p.beta)
            except NotSuitableError:
                contenders[name] = None

    with preserving(backend, bridge, [p.out]):
        return ", ".join(
            f"{name} {1e6 * seconds_for(backend, [each]):.1f} us" if each else f"{name} declines"
            for name, each in contenders.items()
        )
