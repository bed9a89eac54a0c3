"""kiln's way of timing. Keep it in step with core/src/tuning/timer.cpp."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import cycle, islice, pairwise
from typing import Any

from kilnbench.cases import round_up
from kilnbench.gpu.device import call, device, driver
from kilnbench.timing import MAX_REPEATS, Effort, Timing

Launch = Callable[[], object]  # Queues work on the device's stream.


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
    return Timing.of(call(driver.cuEventElapsedTime, *pair) / 1e3 for pair in pairwise(marks))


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
