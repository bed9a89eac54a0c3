"""Finds a peer's fastest correct candidate, and times it afresh."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from kilnbench.cases import Case
from kilnbench.gpu.device import CudaError, probe
from kilnbench.gpu.scratch import Scratch
from kilnbench.gpu.timer import Launch, time_launches, time_roughly
from kilnbench.results import Outcome
from kilnbench.timing import FINAL, HEAT

# A candidate's name, and a function that binds it to each set of the scratch.
Entrant = tuple[str, Callable[[], list[Launch]]]
# Lists a peer's candidates. What they hold on the device is released with the stack.
Entrants = Callable[[Scratch, ExitStack], Iterable[Entrant]]


class Contest:
    """`check` gives a launch's error, as a fraction of its bound."""

    def __init__(
        self, entrants: Iterable[Entrant], check: Callable[[Launch], float] | None = None
    ) -> None:
        self._start = time.perf_counter()
        self._check = check
        self._faults: list[str] = []
        self._rotations: dict[str, list[Launch]] = {}
        self._rough: dict[str, float] = {}
        for name, bind in entrants:
            with self._excusing(name):
                self._rotations[name] = bind()
                self._rough[name] = time_roughly(self._rotations[name])

    def decide(self) -> Outcome:
        """The least of many noisy samples is not a time, so the heats only choose."""
        status = "failed"
        for name in self._ranking():
            with self._excusing(name):
                rotation = self._rotations[name]
                error = self._check(rotation[0]) if self._check else None
                if error is None or error <= 1:
                    plan_s = time.perf_counter() - self._start
                    seconds, spread = time_launches(rotation, FINAL)
                    return Outcome("ok", self._reason(), name, 1e6 * seconds, spread, error, plan_s)
                status = "wrong"
                self._faults.append(f"{name}: the error is {error:.3g} times its bound")
        if not self._faults:
            return Outcome("unsupported", "no candidate")
        return Outcome(status, self._reason())

    def _ranking(self) -> list[str]:
        # One launch is enough to rule out the hopeless, with a margin for the host's jitter.
        cutoff = 1.25 * min(self._rough.values(), default=0) + 50e-6
        hopeful = [name for name, seconds in self._rough.items() if seconds <= cutoff]
        heats = dict.fromkeys(self._rough, math.inf)
        if len(hopeful) > 1:
            for name in hopeful:
                with self._excusing(name):
                    heats[name] = time_launches(self._rotations[name], HEAT).seconds
        return sorted(heats, key=lambda name: (heats[name], self._rough[name]))

    def _reason(self) -> str | None:
        return "; ".join(self._faults) or None

    @contextmanager
    def _excusing(self, name: str) -> Iterator[None]:
        """Notes a candidate's failure and carries on, unless it took the context with it."""
        try:
            yield
        except CudaError as error:
            self._faults.append(f"{name}: {error}")
            try:
                probe()
            except CudaError:
                raise CudaError(self._faults[-1]) from error


def run(case: Case, entrants: Entrants) -> Outcome:
    scratch = Scratch(case)
    with ExitStack() as resources:
        return Contest(entrants(scratch, resources), scratch.check).decide()
