"""How long kiln samples, and what it makes of the samples. See core/src/tuning/timer.cpp."""

from collections.abc import Iterable
from typing import NamedTuple

MAX_REPEATS = 256
MAX_SETS = 128  # Of operands, which launches take in turn so that the cache cannot serve them.
CLOCK_TICK = 1e-9


class Effort(NamedTuple):
    samples: int
    seconds_each: float


class Timing(NamedTuple):
    seconds: float  # The median.
    spread: float  # The interquartile range over the median.

    @classmethod
    def of(cls, samples: Iterable[float]) -> "Timing":
        seconds = sorted(samples)
        quarter = len(seconds) // 4
        median = max(seconds[len(seconds) // 2], CLOCK_TICK)
        return cls(median, (seconds[-1 - quarter] - seconds[quarter]) / median)


HEAT = Effort(samples=3, seconds_each=0.5e-3)
FINAL = Effort(samples=7, seconds_each=4e-3)
