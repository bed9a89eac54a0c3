"""Takes every peer through every case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from kilnbench.cases import Case
from kilnbench.gimmik_pool import Builds, GimmikPool
from kilnbench.gpu import contest, cublas, cublaslt, gimmik_launch
from kilnbench.gpu.device import probe
from kilnbench.results import Outcome, Report, Row
from kilnbench.worker import Worker, WorkerError

HANG_S = 30  # A contest takes well under a second, so by then a kernel has hung.


def measure(gpu: Worker, pool: GimmikPool, cases: Sequence[Case], report: Report) -> None:
    passes = [each for case in cases for each in case.passes()]
    for case, builds in zip(passes, pool.submit(passes), strict=True):
        outcomes = {
            "cublas": compete(gpu, case, cublas.entrants),
            "cublaslt": compete(gpu, case, cublaslt.entrants),
            **dict(compete_gimmik(gpu, case, builds)),
        }
        rows = [report.add(case, peer, outcome) for peer, outcome in outcomes.items()]
        report.save()
        print(f"{case.name:14} {case.dtype}", *map(Row.describe, rows), sep="  ", flush=True)


def compete(gpu: Worker, case: Case, entrants: contest.Entrants) -> Outcome:
    try:
        return gpu.call(contest.run, case, entrants, limit_s=HANG_S)
    except WorkerError as failure:
        try:
            gpu.call(probe, limit_s=HANG_S)
        except WorkerError:
            gpu.stop()
        return Outcome("failed", str(failure))


def compete_gimmik(gpu: Worker, case: Case, builds: Builds) -> Iterator[tuple[str, Outcome]]:
    """Where only a known winner was built, the other language gets no row."""
    for language in ("ptx", "cuda"):
        own = {name: build for name, build in builds.items() if name.startswith(language)}
        if own:
            yield f"gimmik-{language}", compete_builds(gpu, case, own)
        elif len(builds) != 1:
            yield f"gimmik-{language}", Outcome("unsupported", "GiMMiK offers no kernel")


def compete_builds(gpu: Worker, case: Case, builds: Builds) -> Outcome:
    kernels = [build.result() for build in builds.values() if not build.exception()]
    faults = [f"{name}: {build.exception()}" for name, build in builds.items() if build.exception()]
    if not kernels:
        return Outcome("failed", "; ".join(faults))

    outcome = compete(gpu, case, partial(gimmik_launch.entrants, kernels))
    return replace(
        outcome,
        reason="; ".join(filter(None, [outcome.reason, *faults])) or None,
        plan_s=(outcome.plan_s or 0) + sum(kernel.build_s for kernel in kernels),
    )
