"""Every operator's score against its size, a panel for each type."""

# mypy: disable-error-code="import-not-found"

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from kilnbench.cases import DTYPES
from kilnbench.summary.standings import (
    BEST_PEER,
    CUBLASLT,
    KILN,
    LIBXSMM,
    OPENBLAS,
    Standings,
    select,
)

# Okabe and Ito's colours, and a shape each, for readers who cannot tell colours apart.
STYLES: dict[str, dict[str, Any]] = {
    KILN: {"color": "#d55e00", "marker": "o", "markersize": 3.2, "zorder": 4},
    BEST_PEER: {"color": "#0072b2", "marker": "^", "markersize": 3.6, "zorder": 3},
    CUBLASLT: {"color": "#aaaaaa", "marker": "s", "markersize": 2.6, "zorder": 2},
}
STYLES[OPENBLAS] = STYLES[CUBLASLT]
STYLES[LIBXSMM] = {"color": "#009e73", "marker": "v", "markersize": 2.6, "zorder": 2}


def save(standings: Standings, path: Path) -> None:
    panels = {
        dtype: found for dtype in DTYPES if (found := select(standings.standard, ".*", dtype))
    }
    if not panels:
        raise ValueError("nothing to plot: no case has the standard size")

    # Text stays text and ids are fixed, so that an SVG is small and changes only with the data.
    matplotlib.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "kiln"})
    figure = Figure(figsize=(9, 3), layout="constrained")
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (dtype, matches) in zip(grid, panels.items(), strict=True):
        for name in standings.contenders:
            scored = [each for each in matches if name in each.results]
            sizes = [each.nnz for each in scored]
            scores = [each.results[name].score for each in scored]
            axes.plot(sizes, scores, label=name, linestyle="", markeredgewidth=0, **STYLES[name])
        axes.axhline(1, color="black", linewidth=0.6, zorder=1)
        axes.set(title=dtype, xscale="log", xlabel="Non-zeros in A")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.spines[["top", "right"]].set_visible(False)
    grid[0].set_ylim(bottom=0)
    grid[0].set_ylabel("Score (floor / time)")
    handles = grid[0].lines[: len(standings.contenders)]
    figure.legend(handles=handles, loc="outside right center", markerscale=1.6)
    figure.savefig(path, dpi=160, metadata={"Date": None})
