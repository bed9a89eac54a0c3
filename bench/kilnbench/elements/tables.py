"""A report as Markdown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from kilnbench.elements import cases
from kilnbench.elements.cases import ATOMIC, DEFAULT, LIBCEED, MODEL
from kilnbench.elements.report import OK, Report
from kilnbench.elements.standings import FLOOR, Figure, Standing, figures, standings
from kilnbench.results import COPY

Columns = dict[str, Callable[[Standing], str]]


def _number(value: float | None) -> str:
    return (
        ""
        if value is None
        else f"{value:,.0f}"
        if value >= 100
        else f"{value:.{1 + (value < 10)}f}"
    )


def _markdown(title: str, heads: Iterable[str], rows: list[list[str]]) -> Iterator[str]:
    """Leaves out what is empty."""
    columns = [column for column in zip(heads, *rows, strict=True) if any(column[1:])]
    if columns:
        head, *body = (f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
        yield "\n".join([f"## {title}", "", head, "|---" * len(columns) + "|", *body])


def _times(*names: str) -> Columns:
    def cell(name: str) -> Callable[[Standing], str]:
        return lambda each: (
            each.rows[name].status
            if name in each.rows and each.rows[name].status != OK
            else _number(each.times.get(name))
        )

    return {name: cell(name) for name in (FLOOR, *names)}


def _ratio(above: str, below: str) -> Callable[[Standing], str]:
    return lambda each: _number(each.ratio(above, below))


def _workspace_mb(each: Standing) -> str:
    row = each.rows.get(DEFAULT + MODEL)
    return _number(row.workspace_bytes / 1e6) if row and row.workspace_bytes is not None else ""


def _plan_s(start: str) -> Callable[[Standing], str]:
    return lambda each: _number(row.plan_s) or row.status if (row := each.rows.get(start)) else ""


PARTS: dict[str, tuple[str, Columns]] = {
    cases.RESTRICTED: (
        "With a restriction, in µs",
        _times(*cases.PEERS, *cases.MODES)
        | {f"{LIBCEED} / {mode}": _ratio(LIBCEED, mode) for mode in (ATOMIC, DEFAULT)},
    ),
    cases.OTHERS: (
        "Other functions, in µs",
        _times(DEFAULT, DEFAULT + MODEL)
        | {"score": _ratio(FLOOR, DEFAULT), "model's score": _ratio(FLOOR, DEFAULT + MODEL)},
    ),
    cases.SMALL: (
        "Small meshes, in µs",
        {"elements": lambda each: f"{each.first.elements:,}"}
        | _times(COPY, LIBCEED, *cases.MODES)
        | {
            f"{other} / {mode}": _ratio(other, mode)
            for other in (COPY, LIBCEED)
            for mode in (ATOMIC, DEFAULT)
        },
    ),
    cases.SCALING: (
        "Scaling, in µs",
        {"unknowns": lambda each: f"{each.first.unknowns:,}"}
        | _times(ATOMIC + MODEL, DEFAULT + MODEL)
        | {f"{mode}'s score": _ratio(FLOOR, mode + MODEL) for mode in (ATOMIC, DEFAULT)}
        | {"workspace, MB": _workspace_mb, "in copies": lambda s: _number(s.workspace_copies())},
    ),
    cases.PLANNING: (
        "Tracing and planning, in s",
        {each: _plan_s(each) for each in cases.STARTS}
        | {"making the restriction": lambda each: _number(each.first.restriction_s)},
    ),
}


def _verdict(figure: Figure) -> list[str]:
    sign = "≥" if figure.more_is_better else "≤"
    bounds = {"mean": figure.mean_target, "each": figure.worst_target}
    target = ", ".join(f"{k} {sign} {bound:,g}" for k, bound in bounds.items() if bound is not None)
    is_whole = len(figure.values) == figure.cases
    met = "no" if not figure.is_met else "yes" if is_whole else "so far"
    name, worst = figure.worst
    counts = f"{len(figure.values)} of {figure.cases}"
    return [
        figure.what,
        counts,
        _number(figure.mean),
        f"{_number(worst)} ({name})",
        target,
        target and met,
    ]


def _troubles(report: Report) -> Iterator[str]:
    names = defaultdict[str, list[str]](list)
    for row in report.results:
        if row.status != OK:
            names[f"{row.contender}, {row.status}: {row.reason}"].append(row.case)
    for trouble, found in names.items():
        which = ", ".join(found) if len(found) < 4 else f"{len(found)} cases"
        yield f"- {' '.join(trouble.split())} ({which})"


def document(report: Report) -> str:
    versions = "".join(f" {name} {version}." for name, version in report.versions.items())
    blocks = [f"{report.device} on {report.backend}: copy {report.copy_gb_s:,.0f} GB/s.{versions}"]
    for part, (title, columns) in PARTS.items():
        rows = [
            [each.first.case, *(cell(each) for cell in columns.values())]
            for each in standings(report, part)
        ]
        blocks += _markdown(title, ["case", *columns], rows)
    blocks.append("\n".join(_troubles(report)))
    heads = "measure", "cases", "geometric mean", "worst", "target", "met"
    verdicts = [_verdict(figure) for figure in figures(report) if figure.values]
    setting = "one thread" if report.backend == "cpu" else "an H100 and ten million unknowns"
    blocks += _markdown(f"Against the targets for {setting}", heads, verdicts)
    return "\n\n".join(filter(None, blocks))
