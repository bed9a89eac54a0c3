"""cuSolverDx's factor, at the best of its block sizes and layouts."""

import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from ctypes import c_void_p
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from kilnbench.cases import round_up
from kilnbench.cholesky.cusolverdx_build import Candidate, build, candidates
from kilnbench.cholesky.systems import DISTINCT, Batch, random_systems, worst_error
from kilnbench.gpu.contest import Contest
from kilnbench.gpu.device import call, device, driver
from kilnbench.gpu.scratch import repeat
from kilnbench.gpu.timer import Launch
from kilnbench.results import Outcome, Target

Failures = dict[Candidate, str]


def build_all(cases: Sequence[Batch], target: Target, cache: Path) -> Failures:
    """Compiles what the cache lacks, side by side."""
    wanted = (each for case in cases for each in candidates(case.order, case.dtype, target))
    missing = [each for each in wanted if not each.cubin(target, cache).exists()]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("spawn")) as pool:
        builds = {each: pool.submit(build, each, target, cache) for each in missing}
    errors = {each: done.exception() for each, done in builds.items()}
    return {each: str(error).partition("\n")[0] for each, error in errors.items() if error}


class Arrays:
    """A, L and the statuses on the device. A batch is far larger than L2."""

    def __init__(self, case: Batch) -> None:
        self._case = case
        self._samples, self._no_b = random_systems(case)
        size = case.batch * self._samples[0].nbytes
        a = device().pool(2 * round_up(size, 256) + 4 * case.batch)
        self.addresses = tuple(a + i * round_up(size, 256) for i in range(3))
        repeat(a, size, self._samples.tobytes())

    def check(self, launch: Launch) -> float:
        """The first matrices and the last, which take every place in a block between them."""
        errors = []
        for index in 0, 1, self._case.batch - 2, self._case.batch - 1:
            a, b = self._samples[index % DISTINCT], self._no_b[0]
            factor, address = np.full_like(a, np.nan), self.addresses[1] + index * a.nbytes
            device().write(address, factor.tobytes())
            launch()
            device().read_rows(factor, address, factor.strides[0])
            errors.append(worst_error(self._case, a, factor, b, b))
        return max(errors)


def _time(case: Batch, cubins: dict[Candidate, Path]) -> Outcome:
    arrays, modules = Arrays(case), ExitStack()

    def bind(candidate: Candidate) -> list[Launch]:
        module = call(driver.cuModuleLoadData, cubins[candidate].read_bytes())
        modules.callback(driver.cuModuleUnload, module)
        kernel = call(driver.cuModuleGetFunction, module, b"factor")
        limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        call(driver.cuFuncSetAttribute, kernel, limit, candidate.shared_bytes)
        grid, block = (case.batch // candidate.matrices, 1, 1), (candidate.threads, 1, 1)
        config = *grid, *block, candidate.shared_bytes, device().stream
        parameters = arrays.addresses, (c_void_p,) * 3
        return [partial(call, driver.cuLaunchKernel, kernel, *config, parameters, 0)]

    with modules:
        return Contest(((each.name, partial(bind, each)) for each in cubins), arrays.check).decide()


def measure(case: Batch, target: Target, cache: Path, failures: Failures) -> Outcome:
    every = candidates(case.order, case.dtype, target)
    suited = [each for each in every if case.batch % each.matrices == 0]
    if not suited:
        return Outcome("unsupported", "a matrix does not fit in shared memory")
    cubins = {each: each.cubin(target, cache) for each in suited if each not in failures}
    faults = "; ".join(sorted({failures[each] for each in suited if each in failures}))
    if not cubins:
        return Outcome("unsupported", f"it does not compile: {faults}")
    outcome = _time(case, cubins)
    if len(cubins) == len(suited):
        return outcome
    missed = f"{len(suited) - len(cubins)} of {len(suited)} candidates do not compile: {faults}"
    return replace(outcome, reason="; ".join(filter(None, [outcome.reason, missed])))
