"""Plots kiln's speed-up on libCEED and on PyFR, for the README."""

# mypy: disable-error-code="import-not-found"

import argparse
import json
import math
from itertools import groupby
from pathlib import Path
from typing import Any

from kilnbench.elements.cases import ATOMIC, LIBCEED, RESTRICTED
from kilnbench.elements.plot import STYLES, TITLES, new_figure, write
from kilnbench.elements.report import Report
from kilnbench.elements.standings import standings
from pyfr_step import CASES

SHAPES = {"hex": "hexahedra", "tet": "tetrahedra", "pri": "prisms"}
MARKERS = "osD^v"
COLOURS = "#d55e00", "#e69f00", "#cc79a7", "#0072b2", "#009e73"  # Okabe and Ito's.


def draw_libceed(axes: Any, report: Report) -> None:
    found = standings(report, RESTRICTED)
    families = groupby(found, lambda each: each.first.case.rpartition("-p")[0])
    for (family, group), marker, colour in zip(families, MARKERS, COLOURS, strict=False):
        ratios = {
            int(each.first.case.rpartition("-p")[2]): each.ratio(LIBCEED, ATOMIC) or math.nan
            for each in group
        }
        label = TITLES[family].replace("\n", " ")
        axes.plot(*zip(*ratios.items(), strict=True), marker=marker, color=colour, label=label)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(
        title="An operator with atomics, against libCEED", xlabel="Order", ylabel="Times as fast"
    )
    axes.set_yscale("log")
    axes.set_yticks([1, 2, 4, 8, 16], ["1", "2", "4", "8", "16"])
    axes.minorticks_off()
    axes.legend(frameon=False, loc="upper right", fontsize="small")


def draw_pyfr(axes: Any, steps: dict[str, Any]) -> None:
    def label(name: str) -> str:
        case = CASES[name]
        note = {"euler": "Euler"}.get(name, name) if case.settings else None
        return ", ".join(filter(None, [f"p{case.order} {SHAPES[case.shape]}", note]))

    ratios = [step["speed_up"] for step in steps.values()]
    bars = axes.barh(list(map(label, steps)), ratios, height=0.65, color=STYLES[ATOMIC]["color"])
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(title="A whole step, against PyFR", xlabel="Times as fast")
    axes.invert_yaxis()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("elements", type=Path, help="the output of elements.py")
    parser.add_argument("steps", type=Path, help="the output of pyfr_step.py")
    parser.add_argument("-o", "--output", type=Path, default="headline.svg")
    options = parser.parse_args()

    figure = new_figure(9, 3.2)
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    draw_libceed(left, Report.read([options.elements]))
    draw_pyfr(right, json.loads(options.steps.read_bytes()))
    write(figure, options.output)


if __name__ == "__main__":
    main()
