"""Compiles GiMMiK's kernels for later cases while the GPU times earlier ones."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Self, TypeVar

from kilnbench.cases import Case
from kilnbench.gimmik_build import build, candidate_names
from kilnbench.gpu.gimmik_launch import Kernel
from kilnbench.results import Target
from kilnbench.winners import Winners
from kilnbench.worker import Worker

T = TypeVar("T")
Builds = dict[str, Future[Kernel]]  # By the candidate's name.


class GimmikPool:
    def __init__(self, target: Target, winners: Winners, cache: Path, limit_s: float) -> None:
        self._target = target
        self._winners = winners
        self._cache = cache
        self._limit_s = limit_s
        cache.mkdir(parents=True, exist_ok=True)

        count = max(1, len(os.sched_getaffinity(0)) - 2)  # Leave cores to feed the GPU.
        self._threads = ThreadPoolExecutor(count)
        self._workers = [Worker() for _ in range(count)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()

    def submit(self, cases: Sequence[Case]) -> list[Builds]:
        """Queues every case's candidates, in order."""
        listings = [self._submit(candidate_names, case, self._target) for case in cases]
        return [
            self._submit_builds(case, listing)
            for case, listing in zip(cases, listings, strict=True)
        ]

    def _submit_builds(self, case: Case, listing: Future[list[str]]) -> Builds:
        if error := listing.exception():
            failure: Future[Kernel] = Future()
            failure.set_exception(error)
            return {"ptx:all": failure, "cuda:all": failure}

        names = listing.result()
        limit_s: float | None = self._limit_s
        if (winner := self._winners.get((case.name, case.dtype))) in names:
            names, limit_s = [winner], None
        return {
            name: self._submit(build, case, self._target, name, self._cache, limit_s=limit_s)
            for name in names
        }

    def _submit(
        self, function: Callable[..., T], *arguments: object, limit_s: float | None = None
    ) -> Future[T]:
        def call() -> T:
            worker = self._idle.get()
            try:
                return worker.call(function, *arguments, limit_s=limit_s)
            finally:
                self._idle.put(worker)

        return self._threads.submit(call)
