"""The results by case, and the targets that they are held to."""

import operator
from collections.abc import Callable, Iterator
from itertools import product
from statistics import geometric_mean
from typing import NamedTuple

from kilnbench.elements import cases
from kilnbench.elements.cases import ATOMIC, DEFAULT, JAX, LIBCEED, MODEL, MODES, NAMES, Case
from kilnbench.elements.report import OK, Report, Row
from kilnbench.results import COPY

FLOOR = "floor"


class Standing:
    """Everybody's rows for one case at one size."""

    def __init__(self, rows: list[Row]) -> None:
        self.first = rows[0]
        self.rows = {row.contender: row for row in rows}
        self.times = {row.contender: row.time_us for row in rows if row.status == OK}
        self.times[FLOOR] = self.first.floor_us

    def ratio(self, above: str, below: str) -> float | None:
        a, b = self.times.get(above), self.times.get(below)
        return a / b if a and b else None

    def workspace_copies(self) -> float | None:
        """The default's workspace, in copies of the elements' results."""
        for row in filter(None, map(self.rows.get, (DEFAULT, DEFAULT + MODEL))):
            if row.workspace_bytes is not None and row.result_bytes:
                # The driver hands memory out in pages of 2 MB, which are rounded away.
                return max(row.workspace_bytes - (2 << 20), 0) / row.result_bytes
        return None


def standings(report: Report, part: str) -> list[Standing]:
    groups: dict[tuple[int, int], list[Row]] = {}
    for row in report.results:
        if row.part == part and row.case in NAMES[part]:
            groups.setdefault((NAMES[part].index(row.case), row.unknowns), []).append(row)
    return [Standing(groups[key]) for key in sorted(groups)]


class Figure(NamedTuple):
    """One measure over a set of cases."""

    what: str
    values: dict[str, float]
    cases: int  # In the whole set.
    more_is_better: bool
    mean_target: float | None
    worst_target: float | None

    @property
    def mean(self) -> float:
        return geometric_mean(self.values.values()) if all(self.values.values()) else 0

    @property
    def worst(self) -> tuple[str, float]:
        return (min if self.more_is_better else max)(self.values.items(), key=lambda item: item[1])

    @property
    def is_met(self) -> bool:
        holds = operator.ge if self.more_is_better else operator.le
        pairs = (self.mean, self.mean_target), (self.worst[1], self.worst_target)
        return all(target is None or holds(value, target) for value, target in pairs)


def figures(report: Report) -> Iterator[Figure]:
    """On `cpu`, the target is for one thread. The others are for an H100."""

    def figure(
        what: str,
        part: str,
        names: list[str],
        value_of: Callable[[Standing], float | None],
        *,
        less: bool = False,
        mean: float | None = None,
        worst: float | None = None,
        near: int | None = None,
    ) -> Figure:
        found = {
            each.first.case: value_of(each)
            for each in standings(report, part)
            if near is None or near / 2 < each.first.elements < 2 * near
        }
        values = {name: value for name in names if (value := found.get(name)) is not None}
        return Figure(what, values, len(names), not less, mean, worst)

    def ratio(above: str, below: str) -> Callable[[Standing], float | None]:
        return lambda each: each.ratio(above, below)

    part, every = cases.RESTRICTED, NAMES[cases.RESTRICTED]
    if report.backend == "cpu":
        names = [name for name in every if Case(part, name, 0).order <= 6]
        for mode in MODES:
            what = f"To p = 6, {mode}: speed-up on libCEED"
            yield figure(what, part, names, ratio(LIBCEED, mode), mean=1.5)
            yield figure(f"To p = 6, {mode}: score", part, names, ratio(FLOOR, mode))
        yield figure("To p = 6, libCEED: score", part, names, ratio(FLOOR, LIBCEED))
        return

    hexahedra = "Hexahedra", cases.HEXAHEDRA
    tetrahedra = "Tetrahedra to p = 4", [n for n in cases.TETRAHEDRA if not n.endswith("p5")]
    for (title, names), mode, mean, worst in (
        (hexahedra, ATOMIC, 1.3, 0.95),
        (hexahedra, DEFAULT, 1.0, None),
        (tetrahedra, ATOMIC, 2.5, None),
        (tetrahedra, DEFAULT, 1.8, None),
    ):
        what = f"{title}, {mode}: speed-up on libCEED"
        yield figure(what, part, names, ratio(LIBCEED, mode), mean=mean, worst=worst)
    for name, most in ("tet-mass-p5", 600), ("tet-poisson-p5", 1500):
        what = f"{name}, {ATOMIC}: µs"
        yield figure(what, part, [name], lambda s: s.times.get(ATOMIC), less=True, worst=most)
    for mode in ATOMIC, DEFAULT:
        yield figure(f"With a restriction, {mode}: speed-up on JAX", part, every, ratio(JAX, mode))
    for mode in ATOMIC, DEFAULT:
        what = f"With a restriction, {mode}: the model's time over the tuner's"
        yield figure(what, part, every, ratio(mode + MODEL, mode), less=True, mean=1.15)
    what = "The default's workspace, in copies of the elements' results"
    yield figure(what, part, every, Standing.workspace_copies, less=True, worst=1)

    part, every = cases.OTHERS, NAMES[cases.OTHERS]
    yield figure("Other functions: score", part, every, ratio(FLOOR, DEFAULT), mean=0.5, worst=0.25)
    what = "Other functions: the model's time over the tuner's"
    yield figure(what, part, every, ratio(DEFAULT + MODEL, DEFAULT), less=True, mean=1.15)

    part, every = cases.SMALL, NAMES[cases.SMALL]
    meshed = [name for name in every if name in NAMES[cases.RESTRICTED]]
    groups = {
        "no restriction": (DEFAULT, [name for name in every if name not in meshed]),
        ATOMIC: (ATOMIC, meshed),
        DEFAULT: (DEFAULT, meshed),
    }
    others = {COPY: "a bare copy", LIBCEED: "libCEED"}
    for size, other, (title, (mode, names)) in product(cases.SMALL_SIZES, others, groups.items()):
        what = f"{size:,} elements, {title}: speed-up on {others[other]}"
        yield figure(what, part, names, ratio(other, mode), near=size)

    def seconds(start: str) -> Callable[[Standing], float | None]:
        return lambda each: each.rows[start].plan_s if start in each.rows else None

    part, every = cases.PLANNING, NAMES[cases.PLANNING]
    for start, limit in zip(cases.STARTS, (3, 15, 0.2), strict=True):
        yield figure(f"Planning, {start}: s", part, every, seconds(start), less=True, worst=limit)
