"""Sets kiln against its peers, case by case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kilnbench.cases import CPU_STANDARD_BYTES, STANDARD_BYTES, standard_columns
from kilnbench.results import COPY, CPU_PEERS, GPU_PEERS, PEERS, Row

KILN, BEST_PEER, CUBLASLT, OPENBLAS = "kiln", "Best peer", "cuBLASLt", "OpenBLAS"
LIBXSMM, BARE_COPY = "libxsmm", "Bare copy"

SOLVER_OPERATOR = "m(0|132|3|460|6)"
SETS = {
    "All": rf"p\d+-\w+-{SOLVER_OPERATOR}",
    "Low-order": rf"p[1-4]-(hex|quad)-{SOLVER_OPERATOR}",
    "High-order": rf"p[4-6]-(hex|pri|tet)-{SOLVER_OPERATOR}",
    "Over-integration": r"p\d+-\w+-m(7|1329)",
}
USUAL_ORDERS = rf"p[2-4]-\w+-{SOLVER_OPERATOR}"


class Result(NamedTuple):
    variant: str
    time_us: float
    floor_us: float

    @property
    def score(self) -> float:
        return self.floor_us / self.time_us


@dataclass(frozen=True)
class Match:
    """One case at one size and type, with a result for each contender that got it right."""

    case: str
    dtype: str
    n: int
    nnz: int
    is_standard: bool
    results: dict[str, Result]

    def speed_over(self, other: str) -> float | None:
        """kiln's."""
        if KILN in self.results and other in self.results:
            return self.results[other].time_us / self.results[KILN].time_us
        return None

    @property
    def speed_up(self) -> float | None:
        return self.speed_over(BEST_PEER)


def fastest(rows: Iterable[Row]) -> Result | None:
    results = (
        Result(f"{row.backend} {row.variant}", row.time_us, row.floor_us)
        for row in rows
        if row.status == "ok" and row.time_us and row.floor_us
    )
    return min(results, key=lambda result: result.time_us, default=None)


def fastest_passes(rows: Sequence[Row], passes: Sequence[str]) -> Result | None:
    """Each pass may go to another peer."""
    best = [result for name in passes if (result := fastest(r for r in rows if r.case == name))]
    if len(best) < len(passes):
        return None
    return Result(
        " + ".join(result.variant for result in best),
        sum(result.time_us for result in best),
        sum(result.floor_us for result in best),
    )


def match_of(case: str, rows: Sequence[Row], standard_bytes: int) -> Match:
    passes = case.split("+")
    results = {
        KILN: fastest(row for row in rows if row.backend not in (*PEERS, COPY)),
        BARE_COPY: fastest(row for row in rows if row.backend == COPY),
        BEST_PEER: fastest_passes([row for row in rows if row.backend in PEERS], passes),
        CUBLASLT: fastest_passes([row for row in rows if row.backend == "cublaslt"], passes),
        OPENBLAS: fastest_passes([row for row in rows if row.backend == "openblas"], passes),
        LIBXSMM: fastest_passes([row for row in rows if row.backend == "libxsmm"], passes),
    }
    row = rows[0]
    is_standard = row.n == standard_columns(row.m, row.k, row.dtype, standard_bytes)
    present = {name: result for name, result in results.items() if result}
    return Match(case, row.dtype, row.n, row.nnz, is_standard, present)


class Standings:
    def __init__(self, rows: Iterable[Row]) -> None:
        rows = list(rows)
        if len({row.arrays for row in rows}) > 1:
            raise ValueError("summarise the results of each layout apart")
        latest = {(row.case, row.part_of, row.dtype, row.n, row.backend): row for row in rows}
        self.rows = list(latest.values())

        backends = {row.backend for row in self.rows}
        on_cpu = bool(backends.intersection(CPU_PEERS))
        if on_cpu and backends.intersection(GPU_PEERS):
            raise ValueError("summarise the CPU's results and a GPU's apart")
        self.contenders: tuple[str, ...] = (KILN, BEST_PEER, CUBLASLT)
        if "pytorch" in backends:
            self.contenders = (KILN, BEST_PEER)
        if on_cpu:
            has_both = "libxsmm" in backends
            self.contenders = (KILN, BEST_PEER, LIBXSMM, OPENBLAS) if has_both else (KILN, OPENBLAS)
        size = CPU_STANDARD_BYTES if on_cpu else STANDARD_BYTES

        groups: defaultdict[tuple[str, str, int], list[Row]] = defaultdict(list)
        for row in self.rows:
            groups[row.part_of or row.case, row.dtype, row.n].append(row)
        matches = [match_of(case, group, size) for (case, _, _), group in groups.items()]

        self.sums = [match for match in matches if "+" in match.case]
        singles = [match for match in matches if "+" not in match.case]
        self.standard = [match for match in singles if match.is_standard]
        self.other_sizes = [match for match in singles if not match.is_standard]


def select(matches: Iterable[Match], pattern: str, dtype: str) -> list[Match]:
    return [each for each in matches if each.dtype == dtype and re.fullmatch(pattern, each.case)]
