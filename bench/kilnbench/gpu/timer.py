"""kiln's way of timing. Keep it in step with core/src/tuning/timer.cpp."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import cycle, islice, pairwise
from typing import Any, NamedTuple

from kilnbench.cases import round_up
from kilnbench.gpu.device import call, device, driver

Launch = Callable[[], object]  # Queues work on the device's stream.

MAX_REPEATS = 256
CLOCK_TICK = 1e-9


class Effort(NamedTuple):
    samples: int
    seconds_each: float


class Timing(NamedTuple):
    seconds: float  # The median.
    spread: float  # The interquartile range over the median.


HEAT = Effort(samples=3, seconds_each=0.5e-3)
FINAL = Effort(samples=7, seconds_each=4e-3)


@cache
def events(count: int) -> list[Any]:
    return [call(driver.cuEventCreate, 0) for _ in range(count)]


def sample(launch: Launch, samples: int) -> Timing:
    """Queues all the samples before it reads any, so that the device never waits for the host."""
    marks = events(samples + 1)
    for mark in marks:  # The first launch is the warm-up.
        launch()
        call(driver.cuEventRecord, mark, device().stream)
    device().synchronize()
    seconds = sorted(call(driver.cuEventElapsedTime, *pair) / 1e3 for pair in pairwise(marks))
    median = max(seconds[samples // 2], CLOCK_TICK)
    return Timing(median, (seconds[-1 - samples // 4] - seconds[samples // 4]) / median)


@contextmanager
def graph_of(launches: Iterator[Launch]) -> Iterator[Launch]:
    stream = device().stream
    relaxed = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
    call(driver.cuStreamBeginCapture, stream, relaxed)
    try:
        for launch in launches:
            launch()
    finally:
        graph = call(driver.cuStreamEndCapture, stream)
    executable = call(driver.cuGraphInstantiate, graph, 0)
    try:
        yield partial(call, driver.cuGraphLaunch, executable, stream)
    finally:
        driver.cuGraphExecDestroy(executable)
        driver.cuGraphDestroy(graph)


def time_roughly(rotation: Sequence[Launch]) -> float:
    return sample(rotation[0], 1).seconds


def time_launches(rotation: Sequence[Launch], effort: Effort) -> Timing:
    """`rotation` is the same product on each set of buffers."""
    wanted = min(math.ceil(effort.seconds_each / time_roughly(rotation)), MAX_REPEATS)
    repeats = round_up(wanted, len(rotation))
    with graph_of(islice(cycle(rotation), repeats)) as replay:
        seconds, spread = sample(replay, effort.samples)
    return Timing(seconds / repeats, spread)
