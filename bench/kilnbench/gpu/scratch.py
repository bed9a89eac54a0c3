"""Operands to check and time on. Keep them in step with core/src/plans/matmul_scratch.cpp."""

from typing import NamedTuple

import numpy as np

from kilnbench.cases import STANDARD_BYTES, Case, leading_dimension, round_up
from kilnbench.checking import WINDOW_COLUMNS, WINDOWS, pattern, worst_error
from kilnbench.gpu.device import device
from kilnbench.gpu.timer import Launch
from kilnbench.timing import MAX_SETS


class Operands(NamedTuple):
    b: int
    c: int


def fill(address: int, size: int, dtype: str) -> None:
    repeat(address, size, pattern(dtype).tobytes())


def repeat(address: int, size: int, period: bytes) -> None:
    """By doubling it on the device."""
    seed = period[:size]
    device().write(address, seed)
    filled = len(seed)
    while filled < size:
        device().copy(address + filled, address, min(filled, size - filled))
        filled *= 2


class Scratch:
    """Enough sets of B and C that L2 cannot serve them, and A for those who read it from memory."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.lda = leading_dimension(case.k, case.dtype)
        self._pitch = case.ld * case.a.itemsize

        set_bytes = (case.k + case.m) * self._pitch
        cold_bytes = min(4 * device().attribute("L2_CACHE_SIZE"), STANDARD_BYTES // 2)
        size = min(round_up(cold_bytes, set_bytes), MAX_SETS * set_bytes)
        a_offset = round_up(size, 256)
        a = np.pad(case.a, ((0, 0), (0, self.lda - case.k)))

        base = device().pool(a_offset + a.nbytes)
        fill(base, size, case.dtype)
        self.sets = [
            Operands(b, b + case.k * self._pitch) for b in range(base, base + size, set_bytes)
        ]
        self.a = base + a_offset
        device().write(self.a, a.tobytes())

    def check(self, launch: Launch) -> float:
        """The worst error in windows of the first set, as a fraction of kiln's bound."""
        case = self.case
        width = min(case.n, WINDOW_COLUMNS)
        starts = np.linspace(0, case.n - width, WINDOWS, dtype=int)
        addresses = [self.sets[0].c + int(start) * case.a.itemsize for start in starts]

        # Indexed by window, row and column.
        offsets = np.arange(case.k + case.m)[:, None] * case.ld + np.arange(width)
        values = pattern(case.dtype)
        b, old_c = np.split(values[(starts[:, None, None] + offsets) % len(values)], [case.k], 1)

        c = old_c.copy() if case.beta else np.full(old_c.shape, np.nan, old_c.dtype)
        for address, window in zip(addresses, c, strict=True):
            device().write_rows(address, self._pitch, window)
        launch()
        for address, window in zip(addresses, c, strict=True):
            device().read_rows(window, address, self._pitch)
        return worst_error(case, b, old_c, c)
