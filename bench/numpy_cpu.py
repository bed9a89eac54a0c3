"""Checks and times an element function beside the same function in NumPy, with equal threads.

The function is BP5, Poisson's operator on hexahedra, with no restriction. kiln is given plain NumPy
arrays and no option, and both sides allocate their result. NumPy's time is that of the faster of
two ways to apply a derivative to all elements: one dense product, or one for each line.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import kiln
import numpy as np
from kilnbench.cpu import openblas
from kilnbench.cpu.timing import SPIN_SECONDS, time_calls
from kilnbench.elements.cases import RESTRICTED, Case
from kilnbench.elements.problem import TOLERANCE
from kilnbench.elements.restricted import along_axes, flux, operator_of, work_of
from kilnbench.options import positive
from kilnbench.timing import FINAL

TARGET = 8.0  # The least speed-up.

Along = Callable[[Any, Any, int], Any]  # Applies a matrix along an axis: 0 is x, the fastest.


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--order", type=positive, default=4, help="default: %(default)s")
    add("--elements", type=positive, default=32_768, help="default: %(default)s")
    add("--threads", type=positive, help="of both; default: all that kiln may use")
    return parser.parse_args()


def by_dense_product(d: Any, u: Any, axis: int) -> Any:
    return u @ along_axes(d)[axis].toarray().T


def by_lines(d: Any, u: Any, axis: int) -> Any:
    side = len(d)
    lines = d @ u.reshape(-1, side, side**axis) if axis else u.reshape(-1, side) @ d.T
    return lines.reshape(u.shape)


def in_numpy(along: Along, d: Any, u: Any, g: Any) -> Any:
    x, y, z = flux(g.swapaxes(0, 1), *(along(d, u, axis) for axis in range(3)))
    return along(d.T, x, 0) + along(d.T, y, 1) + along(d.T, z, 2)


def run(order: int, elements: int) -> bool:
    """Returns whether the target was met."""
    operator = operator_of(Case(RESTRICTED, f"bp5-p{order}", 0))
    work = work_of(operator)
    u, g = (np.random.default_rng(0).random((elements, *shape)) for shape in work.shapes)
    start = time.perf_counter()
    fused = kiln.per_element(work.function)
    result = fused(u, g)
    first_s = time.perf_counter() - start

    device = kiln.open("auto").info
    if device.backend != "cpu":
        raise ValueError(f"auto takes {device.backend} here: hide the GPUs from this run")
    threads = int(device.driver.split()[-2])
    print(f"{device.name}; {device.driver}; OpenBLAS {openblas.claim(threads)}")
    print(f"kiln's first call takes {first_s:.2f} s, with tracing and planning.")

    def report(name: str, call: Callable[[], Any]) -> float:
        error = abs(call() - result).max() / abs(result).max()
        if not error <= TOLERANCE:
            raise ValueError(f"{name} differs from kiln's first result by {error:.1e}")
        seconds = time_calls(call, FINAL).seconds
        gb_s = fused.cost(u, g).bytes / seconds / 1e9
        print(f"{name}: {1e3 * seconds:.2f} ms, or {gb_s:.1f} GB/s of the least traffic")
        time.sleep(SPIN_SECONDS)
        return seconds

    own = report("kiln", lambda: fused(u, g))
    dense = report("NumPy, dense", lambda: in_numpy(by_dense_product, operator.derivative, u, g))
    lines = report("NumPy, by lines", lambda: in_numpy(by_lines, operator.derivative, u, g))
    ratio = min(dense, lines) / own
    print(f"Speed-up: {ratio:.1f}. Target: {TARGET:g}, {'met' if ratio >= TARGET else 'MISSED'}.")
    return ratio >= TARGET


def main() -> int:
    options = parse_arguments()
    if options.threads:
        os.environ["OMP_NUM_THREADS"] = str(options.threads)
    try:
        return int(not run(options.order, options.elements))
    except (kiln.Error, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
