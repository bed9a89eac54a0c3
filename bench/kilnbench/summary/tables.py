"""The standings as Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from statistics import geometric_mean

from kilnbench.cases import DTYPES
from kilnbench.results import PEERS
from kilnbench.summary.standings import (
    BARE_COPY,
    BEST_PEER,
    KILN,
    SETS,
    USUAL_ORDERS,
    Match,
    Standings,
    select,
)

Cells = Sequence[object]

TOLERANCE = 1.03


def mean(values: Iterable[float | None], expected: int) -> str:
    """Says so if some cases are missing, since leaving out a hard one flatters a mean."""
    known = [value for value in values if value]
    if not known:
        return ""
    count = f" ({len(known)} of {expected})" if len(known) < expected else ""
    return f"{geometric_mean(known):.3f}{count}"


def means(matches: Sequence[Match], contenders: Sequence[str]) -> Cells:
    scores = (
        mean((each.results[name].score for each in matches if name in each.results), len(matches))
        for name in contenders
    )
    return [len(matches), *scores, mean((each.speed_up for each in matches), len(matches))]


def set_scores(standings: Standings) -> Iterator[Cells]:
    for dtype, (name, pattern) in product(DTYPES, SETS.items()):
        if matches := select(standings.standard, pattern, dtype):
            yield name, dtype, *means(matches, standings.contenders)


def worst_cases(standings: Standings) -> Iterator[Cells]:
    def worst(matches: Sequence[Match], name: str) -> str:
        scores = [(each.results[name].score, each.case) for each in matches if name in each.results]
        return "{:.2f} {}".format(*min(scores)) if scores else ""

    for dtype, (name, pattern) in product(DTYPES, SETS.items()):
        if matches := select(standings.standard, pattern, dtype):
            yield name, dtype, *(worst(matches, each) for each in standings.contenders)


def losses(standings: Standings) -> Iterator[Cells]:
    matches = standings.standard + standings.other_sizes
    for each in sorted(matches, key=lambda each: (not each.is_standard, each.speed_up or 0)):
        if each.speed_up and 1 / each.speed_up > TOLERANCE:
            ours, theirs = each.results[KILN], each.results[BEST_PEER]
            yield (
                *(each.case, each.dtype, f"{each.n:,}", f"{1 / each.speed_up - 1:.1%}"),
                *(f"{ours.time_us:.1f}", f"`{ours.variant}`"),
                *(f"{theirs.time_us:.1f}", f"`{theirs.variant}`"),
            )


def speeds(matches: Sequence[Match], other: str) -> Cells:
    """kiln's over another's: the mean, and the worst."""
    known = [(speed, each.case) for each in matches if (speed := each.speed_over(other))]
    worst = "{:.3f} {}".format(*min(known)) if known else ""
    return mean((speed for speed, _ in known), len(matches)), worst


def sized_sets(standings: Standings) -> Iterator[tuple[Cells, list[Match]]]:
    for n, dtype in product(sorted({each.n for each in standings.other_sizes}), DTYPES):
        sized = (each for each in standings.other_sizes if each.n == n)
        if matches := select(sized, USUAL_ORDERS, dtype):
            yield (f"{n:,}", dtype), matches


def other_sizes(standings: Standings) -> Iterator[Cells]:
    for labels, matches in sized_sets(standings):
        yield *labels, *means(matches, standings.contenders)


def against_copies(standings: Standings) -> Iterator[Cells]:
    for labels, matches in sized_sets(standings):
        if scores := [
            each.results[BARE_COPY].score for each in matches if BARE_COPY in each.results
        ]:
            copy_score = mean(scores, len(matches))
            yield *labels, copy_score, *speeds(matches, BARE_COPY), *speeds(matches, BEST_PEER)


def fused_sums(standings: Standings) -> Iterator[Cells]:
    for dtype in DTYPES:
        for each in select(standings.sums, ".*", dtype):
            ours, theirs = each.results.get(KILN), each.results.get(BEST_PEER)
            yield (
                *(each.case, dtype, f"{each.n:,}"),
                f"{ours.time_us:.1f}" if ours else "",
                f"{theirs.time_us:.1f}" if theirs else "",
                f"{each.speed_up:.2f}" if each.speed_up else "",
                f"{ours.score:.3f}" if ours else "",
            )


def faults(standings: Standings) -> Iterator[Cells]:
    for row in standings.rows:
        declined = row.status == "unsupported" and row.backend in PEERS
        if (row.reason or row.status != "ok") and not declined:
            reason = " ".join((row.reason or "").replace("|", r"\|").split())
            yield row.case, row.dtype, f"{row.n:,}", row.backend, row.status, reason


def section(title: str, headings: Sequence[str], rows: Iterable[Cells], empty: str = "") -> str:
    """With no rows it says `empty`, or without that is left out."""
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in (headings, *rows)]
    lines.insert(1, "|---" * len(headings) + "|")
    body = "\n".join(lines) if len(lines) > 2 else empty
    return body and f"## {title}\n\n{body}"


def document(standings: Standings) -> str:
    devices = ", ".join(sorted({row.device for row in standings.rows if row.device}))
    compared = sum(bool(each.speed_up) for each in standings.standard + standings.other_sizes)
    mean_headings = ["Type", "Cases", *standings.contenders, "Speed-up"]
    sections = [
        f"On {devices}. A score is floor / time, a mean is geometric, and a speed-up is kiln's "
        "over the best peer.",
        section("Mean scores", ["Set", *mean_headings], set_scores(standings)),
        section("Worst scores", ["Set", "Type", *standings.contenders], worst_cases(standings)),
        section(
            f"Over {TOLERANCE - 1:.0%} slower than the best peer",
            ["Case", "Type", "n", "Slower by", "kiln, µs", "Kernel", "Peer, µs", "Kernel"],
            losses(standings),
            empty=f"None of {compared} cases." if compared else "",
        ),
        section(
            "Mean scores of p2 to p4 at a set n", ["n", *mean_headings], other_sizes(standings)
        ),
        section(
            "kiln's speed on p2 to p4, over a bare copy's and the best peer's",
            ["n", "Type", "The copy's score", "Over the copy", "Worst", "Over the peer", "Worst"],
            against_copies(standings),
        ),
        section(
            "Fused sums",
            ["Case", "Type", "n", "kiln, µs", "Best two passes, µs", "Speed-up", "Score"],
            fused_sums(standings),
        ),
        section(
            "Failures, and candidates passed over",
            ["Case", "Type", "n", "Backend", "Status", "Reason"],
            faults(standings),
        ),
    ]
    return "\n\n".join(filter(None, sections))
