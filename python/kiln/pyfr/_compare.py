"""Times kiln and each of PyFR's own providers in one way, on the solver's operands."""

import math
import re
import statistics
import time
from typing import Any

from pyfr.backends.base import BaseKernelProvider, NotSuitableError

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


def compare_providers(backend: Any, kernel: ProductKernel) -> str:
    """PyFR's providers take a pass for each term of a sum. The operands are left as they were."""
    contenders: dict[str, list[Any] | None] = {"kiln": [kernel]}
    for provider in backend._providers:
        if isinstance(provider, BaseKernelProvider) and hasattr(provider, "mul"):
            name = re.sub("^CUDA|^OpenCL|Kernels$", "", type(provider).__name__)
            try:
                contenders[name] = [
                    provider.mul(p.a, p.b, p.out, p.alpha, p.beta) for p in kernel.products
                ]
            except NotSuitableError:
                contenders[name] = None

    out = getattr(kernel.out, "parent", kernel.out)
    contents = out.get()
    times = [
        f"{name} {1e6 * seconds_for(backend, kernels):.1f} us" if kernels else f"{name} declines"
        for name, kernels in contenders.items()
    ]
    out.set(contents)
    return ", ".join(times)
