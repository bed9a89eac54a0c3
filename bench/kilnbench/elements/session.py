"""What the worker does. It holds a batch of cases on the device from one call to the next."""

import math
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import kiln

from kilnbench.elements.cases import JAX, LIBCEED, MODES, Case, Job
from kilnbench.elements.fused import Fused, restriction_of
from kilnbench.elements.jitted import Jitted
from kilnbench.elements.libceed import LibCeed, LibCeedOnCpu
from kilnbench.elements.machine import Machine
from kilnbench.elements.problem import TOLERANCE, Problem
from kilnbench.elements.report import FAILED, SKIPPED, WRONG, Report
from kilnbench.elements.way import Contender, Skipped, Way
from kilnbench.results import COPY

Fields = dict[str, Any]  # Some of a row's.


class Settings(NamedTuple):
    device: str
    variant: str
    libceed: Path | None
    copy_gb_s: float | None


_machine = cache(Machine)
_problems: dict[Case, Problem] = {}
_meshes: dict[tuple[Case, bool], kiln.Restriction | None] = {}
_contenders: dict[Job, Future[Contender]] = {}


def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def survey(settings: Settings) -> tuple[Report, int]:
    """An empty report, and the device's memory."""
    machine = _machine(settings.device)
    info = machine.device.info
    return Report(
        info.name, info.backend, settings.copy_gb_s or machine.copy_gb_s()
    ), info.memory_bytes


def load(settings: Settings, jobs: list[Job]) -> None:
    """Puts these jobs' data in the place of the last batch's."""
    machine = _machine(settings.device)
    _problems.clear()
    _meshes.clear()
    machine.release_memory()
    cases = list({job.case for job in jobs})
    kinds = list({(case, MODES[name].is_atomic) for case, name in jobs if name in MODES})
    with _threads() as pool:
        problems = pool.map(lambda case: Problem(case, machine), cases)
        _problems.update(zip(cases, problems, strict=True))
        meshes = pool.map(lambda kind: restriction_of(_problems[kind[0]], kind[1]), kinds)
        _meshes.update(zip(kinds, meshes, strict=True))


def prepare(settings: Settings, jobs: list[Job]) -> None:
    """Compiles side by side. kiln's tuners take turns on the device, by a lock of their own."""

    def make(job: Job) -> Contender:
        problem = _problems[job.case]
        if job.contender == LIBCEED:
            return (LibCeedOnCpu if problem.machine.is_cpu else LibCeed)(problem, settings.libceed)
        if job.contender == JAX:
            return Jitted(problem)
        mesh = _meshes[job.case, MODES[job.contender].is_atomic]
        return Fused(problem, mesh, job.is_tuned, settings.variant)

    with _threads() as pool:
        _contenders.update({job: pool.submit(make, job) for job in jobs if job.contender != COPY})
    _machine(settings.device).stream.synchronize()  # Raises if a fault has ruined the context.


def _try(problem: Problem, way: Way) -> Fields:
    machine = problem.machine
    timing = (
        machine.time_graph(way.rotation) if way.rotation else machine.time(way.launch, way.wait)
    )
    error = problem.error_of(way.results())  # After many launches, each of which must start anew.
    problem.spoil_outputs()
    fields = {"variant": way.name, "error": error if math.isfinite(error) else None, **way.notes}
    if error > TOLERANCE:
        return fields | {"status": WRONG, "reason": f"the error is {error:.1e}, over {TOLERANCE}"}
    return fields | {"time_us": 1e6 * timing.seconds, "spread": timing.spread}


def _time_copy(problem: Problem) -> Fields:
    if problem.machine.is_cpu:
        raise Skipped("the bare copy is a CUDA kernel")
    from kilnbench.gpu import bare_copy

    problem.machine.stream.synchronize()  # The copy has a stream of its own.
    total, written = problem.least_bytes, problem.written_bytes
    outcome = bare_copy.time_bytes(total - written, written, problem.machine.cold_sets(total))
    return {
        key: getattr(outcome, key) for key in ("status", "reason", "variant", "time_us", "spread")
    }


def measure(job: Job) -> tuple[Fields, str | None]:
    """The outcome, and the contender's version."""
    problem = _problems[job.case]
    try:
        if job.contender == COPY:
            return _time_copy(problem), None
        with closing(_contenders.pop(job).result()) as contender:
            problem.spoil_outputs()
            outcomes = [_try(problem, way) for way in contender.ways()]
    except Skipped as error:
        return {"status": SKIPPED, "reason": str(error)}, None
    except Exception as error:
        problem.machine.stream.synchronize()  # If this raises too, the worker is of no more use.
        return {"status": FAILED, "reason": f"{type(error).__name__}: {error}"}, None
    return min(outcomes, key=lambda fields: fields.get("time_us", math.inf)), contender.version


def time_planning(settings: Settings, case: Case, is_tuned: bool, cache_folder: str) -> Fields:
    """For a process that has planned nothing yet."""
    os.environ["KILN_CACHE_DIR"] = cache_folder
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # NVIDIA's compilers keep one of their own.
    problem = Problem(case, _machine(settings.device))
    start = time.perf_counter()
    mesh = restriction_of(problem, is_atomic=False)
    mesh_s = time.perf_counter() - start
    fused = Fused(problem, mesh, is_tuned, settings.variant)
    return {"plan_s": fused.plan_s, "restriction_s": mesh_s, "variant": fused.explanation.variant}
