"""A report's reductions as Markdown, and how they stand against the targets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]

KILN, UNTUNED, TMA = "ptx", "ptx-untuned", "ptx-tma"
PEERS = ("cub", "pytorch")
TMA_ROW_BYTES = 16 * 1024
ELEMENT_BYTES = {"f64": 8, "f32": 4, "bf16": 2}

LEAST_SCORE = 0.95
MOST_OVER_PEER = 1.02
MOST_FOR_TMA = 1.03


def suits_tma(row: Row) -> bool:
    return bool(row["cols"] * ELEMENT_BYTES[row["dtype"]] >= TMA_ROW_BYTES)


@dataclass
class Standing:
    """Every backend's row for one case."""

    rows: dict[str, Row] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.rows[KILN]['case']} {self.rows[KILN]['dtype']}"

    def time(self, backend: str) -> float | None:
        row = self.rows.get(backend)
        return float(row["time_us"]) if row and row["status"] == "ok" else None

    def over(self, backend: str, others: Sequence[str]) -> float | None:
        """One backend's time over the least of the others'."""
        mine, theirs = self.time(backend), [t for t in map(self.time, others) if t]
        return mine / min(theirs) if mine and theirs else None

    @property
    def score(self) -> float | None:
        time = self.time(KILN)
        return float(self.rows[KILN]["floor_us"]) / time if time else None


def standings(rows: Sequence[Row]) -> list[Standing]:
    cases: dict[tuple[str, str], Standing] = defaultdict(Standing)
    for row in rows:
        cases[row["case"], row["dtype"]].rows[row["backend"]] = row
    return [each for each in cases.values() if KILN in each.rows]


def cell(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def table(cases: Sequence[Standing]) -> Iterator[str]:
    heads = ["Case", "kiln, µs", "Untuned", "TMA", "CUB", "PyTorch", "Score", "Over best peer"]
    yield "| " + " | ".join([*heads, "Variant"]) + " |"
    yield "|---" * (len(heads) + 1) + "|"
    for each in cases:
        times = [cell(each.time(backend), 1) for backend in (KILN, UNTUNED, TMA, *PEERS)]
        ratios = [cell(each.score, 3), cell(each.over(KILN, PEERS), 3)]
        yield (
            "| " + " | ".join([each.name, *times, *ratios, each.rows[KILN]["variant"] or ""]) + " |"
        )


def verdict(target: str, values: dict[str, float | None], limit: float) -> tuple[str, bool]:
    """A limit below 1 is a least value. A case with no figure misses."""
    sign = -1 if limit < 1 else 1
    known = {name: value for name, value in values.items() if value is not None}
    missed = [name for name in values if name not in known or sign * known[name] > sign * limit]
    if not known:
        return f"- {target} {limit}: MISSED, with no figures", False
    worst = max(known, key=lambda name: sign * known[name])
    state = f"MISSED on {', '.join(missed)}" if missed else "met"
    return f"- {target} {limit}: worst {known[worst]:.3f}, on {worst}; {state}", not missed


def verdicts(cases: Sequence[Standing]) -> list[tuple[str, bool]]:
    sums = [each for each in cases if each.rows[KILN]["reduction"] == "sum"]
    norms = [each for each in cases if each.rows[KILN]["reduction"] == "error-norm"]
    long = [each for each in sums if suits_tma(each.rows[KILN])]
    over_peer = {each.name: each.over(KILN, PEERS) for each in sums}
    over_best = {each.name: each.over(TMA, (KILN, UNTUNED, TMA)) for each in long}
    return [
        verdict("A sum's time over its best peer's, at most", over_peer, MOST_OVER_PEER),
        verdict("A sum's score, at least", {each.name: each.score for each in sums}, LEAST_SCORE),
        verdict("The TMA kernel's time over the best kernel's, at most", over_best, MOST_FOR_TMA),
        verdict("The error norm's score, at least", {n.name: n.score for n in norms}, LEAST_SCORE),
    ]
