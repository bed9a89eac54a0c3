"""Everybody's score by order, a panel for each operator, and the other functions' beside them."""

# mypy: disable-error-code="import-not-found"

import math
from itertools import groupby
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from kilnbench.elements.cases import ATOMIC, DEFAULT, JAX, LIBCEED, OTHERS, RESTRICTED
from kilnbench.elements.report import Report
from kilnbench.elements.standings import FLOOR, Standing, standings

# Okabe and Ito's colours, and a shape each, for readers who cannot tell colours apart.
STYLES: dict[str, dict[str, Any]] = {
    ATOMIC: {"label": "kiln, atomic", "color": "#d55e00", "marker": "o"},
    DEFAULT: {"label": "kiln, default", "color": "#e69f00", "marker": "D"},
    LIBCEED: {"label": "libCEED", "color": "#0072b2", "marker": "^"},
    JAX: {"label": "JAX", "color": "#999999", "marker": "s"},
}
TITLES = {
    "bp1": "BP1: mass on\nhexahedra",
    "bp3": "BP3: Poisson on\nhexahedra",
    "bp5": "BP5: Poisson at\nthe nodes",
    "tet-mass": "Mass on\ntetrahedra",
    "tet-poisson": "Poisson on\ntetrahedra",
}
SCORE = "Score (memory floor / time)"


def _scores(found: list[Standing], name: str) -> list[float]:
    return [each.ratio(FLOOR, name) or math.nan for each in found]


def _by_order(figure: Any, found: list[Standing]) -> None:
    families = groupby(found, lambda each: each.first.case.rpartition("-p")[0])
    panels = {family: list(group) for family, group in families}
    widths = [len(group) + 1 for group in panels.values()]
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False, width_ratios=widths)[0]
    names = [name for name in STYLES if any(each.times.get(name) for each in found)]
    for axes, (family, group) in zip(grid, panels.items(), strict=True):
        orders = [int(each.first.case.rpartition("-p")[2]) for each in group]
        for name in names:
            axes.plot(orders, _scores(group, name), linewidth=1.2, markersize=4, **STYLES[name])
        axes.axhline(1, color="black", linewidth=0.6, zorder=1)
        axes.set(title=TITLES[family], xlabel="Order", xticks=orders)
    grid[0].set_ylim(bottom=0)
    grid[0].set_ylabel(SCORE)
    figure.legend(
        handles=grid[0].lines[: len(names)], loc="outside upper center", ncols=4, frameon=False
    )


def _bars(figure: Any, found: list[Standing]) -> None:
    axes = figure.subplots()
    names = [each.first.case for each in found]
    bars = axes.barh(names, _scores(found, DEFAULT), height=0.65, color=STYLES[DEFAULT]["color"])
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set(title="Other functions, with no restriction", xlabel=SCORE)
    axes.invert_yaxis()


def new_figure(width: float, height: float) -> Any:
    # Text stays text and ids are fixed, so that an SVG is small and changes only with the data.
    matplotlib.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "kiln"})
    matplotlib.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    return Figure(figsize=(width, height), layout="constrained")


def write(figure: Any, path: Path) -> None:
    figure.savefig(path, dpi=160, metadata={"Date": None})


def save(report: Report, path: Path) -> None:
    parts = {_by_order: standings(report, RESTRICTED), _bars: standings(report, OTHERS)}
    rows = {draw: found for draw, found in parts.items() if found}
    if not rows:
        raise ValueError(f"nothing to plot: no case is of the parts {RESTRICTED} or {OTHERS}")

    figure = new_figure(9, 3 * len(rows))
    places = figure.subfigures(len(rows), squeeze=False).flat
    for place, (draw, found) in zip(places, rows.items(), strict=True):
        draw(place, found)
    write(figure, path)
