"""Takes the jobs through a worker in batches, so that a fault costs only its own row."""

import math
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from kilnbench.elements import session
from kilnbench.elements.cases import COLD_UNTUNED, JAX, MODES, PARTS, PLANNING, Job
from kilnbench.elements.problem import Outline
from kilnbench.elements.report import FAILED, LATE, Report, Row
from kilnbench.elements.session import Fields, Settings
from kilnbench.worker import Worker, WorkerError

T = TypeVar("T")

_outline = cache(Outline)


def _turn(job: Job) -> int:
    """JAX comes last, since it is slow to compile and keeps the memory that it takes."""
    return len(PARTS) if job.contender == JAX else PARTS.index(job.case.part)


def _batches(jobs: list[Job], memory_bytes: int) -> Iterator[list[Job]]:
    """Half of the memory is left to workspaces. A peer needs room for a copy of the data."""
    batch, used = list[Job](), 0
    for case, group in groupby(jobs, lambda job: job.case):
        added = list(group)
        copies = 1 if all(job.contender in MODES for job in added) else 2
        size = copies * _outline(case).least_bytes
        if batch and used + size > memory_bytes // 2:
            yield batch
            batch, used = [], 0
        batch += added
        used += size
    yield batch


class Run:
    def __init__(
        self, worker: Worker, settings: Settings, output: Path, limit_s: float, has_trials: bool
    ) -> None:
        self._worker, self._settings, self._output = worker, settings, output
        self._has_trials = has_trials
        self._start = time.monotonic()
        self._end = self._start + limit_s
        self.report, self._memory_bytes = self._call(session.survey, settings)
        self.report.save(output)

    def do(self, jobs: list[Job], cache_folder: str) -> None:
        for _, group in groupby(sorted(jobs, key=_turn), _turn):
            part = list(group)
            if part[0].case.part == PLANNING:
                self._time_planning(part, cache_folder)
            else:
                for batch in _batches(part, self._memory_bytes):
                    self._time_batch(batch)

    def _call(self, function: Callable[..., T], *arguments: object) -> T:
        left = self._end - time.monotonic()
        if left <= 0:
            raise WorkerError("no time is left")
        return self._worker.call(function, *arguments, limit_s=left if left < math.inf else None)

    def _time_batch(self, jobs: list[Job]) -> None:
        """Tuning has a stage of its own, in which nothing else disturbs the device."""
        pending, culprits = list(jobs), jobs
        try:
            self._call(session.load, self._settings, jobs)
            for is_tuned in (False, True):
                stage = [job for job in jobs if job.is_tuned == is_tuned]
                culprits = stage if len(stage) == 1 else []
                self._call(session.prepare, self._settings, stage)
                for job in stage:
                    culprits = [job]
                    self._add(job, *self._call(session.measure, job))
                    pending.remove(job)
        except WorkerError as error:
            self._worker.stop()
            if time.monotonic() >= self._end or len(pending) == 1:
                culprits = pending
            for job in culprits:
                self._add(job, self._failure(error))
            rest = [job for job in pending if job not in culprits]
            middle = 0 if culprits else len(rest) // 2  # Halving finds an unknown culprit.
            for half in filter(None, (rest[:middle], rest[middle:])):
                self._time_batch(half)

    def _time_planning(self, jobs: list[Job], cache_folder: str) -> None:
        for job in jobs:
            is_tuned = job.contender != COLD_UNTUNED
            folder = f"{cache_folder}/{job.case.name}-{'tuned' if is_tuned else 'untuned'}"
            self._worker.stop()
            try:
                fields = self._call(
                    session.time_planning, self._settings, job.case, is_tuned, folder
                )
            except WorkerError as error:
                fields = self._failure(error)
            self._add(job, fields)
        self._worker.stop()

    def _failure(self, error: WorkerError) -> Fields:
        if time.monotonic() >= self._end:
            return {"status": LATE, "reason": "the run has reached its --limit"}
        return {"status": FAILED, "reason": str(error)}

    def _add(self, job: Job, fields: Fields, version: str | None = None) -> None:
        outline = _outline(job.case)
        row = Row(
            part=job.case.part,
            case=job.case.name,
            unknowns=outline.unknowns,
            elements=outline.elements,
            least_bytes=outline.least_bytes,
            floor_us=outline.least_bytes / (1e3 * self.report.copy_gb_s),
            contender=job.contender,
            **fields,
        )
        if not self._has_trials:
            row.trials = row.notes = None
        if version:
            self.report.versions["kiln" if job.contender in MODES else job.contender] = version
        self.report.results.append(row)
        self.report.save(self._output)
        print(f"{time.monotonic() - self._start:5.1f} s  {row.describe()}", file=sys.stderr)


def run(
    jobs: list[Job], settings: Settings, output: Path, limit_s: float, has_trials: bool
) -> Report:
    for job in jobs:
        _outline(job.case)  # For its checks.
    with tempfile.TemporaryDirectory() as folder, Worker() as worker:
        # The tuner starts afresh, but a batch that is taken up again after a fault need not.
        os.environ["KILN_CACHE_DIR"] = f"{folder}/timing"
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The compilers fill the cores already.
        started = Run(worker, settings, output, limit_s, has_trials)
        started.do(jobs, folder)
    return started.report
