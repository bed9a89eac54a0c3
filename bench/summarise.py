"""Prints the results of matmul.py or matmul_cpu.py as Markdown tables, and plots them."""

import argparse
import sys
from pathlib import Path

from kilnbench.results import read_rows
from kilnbench.summary import tables
from kilnbench.summary.standings import Standings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("results", nargs="+", type=Path, help="a later file's rows replace an earlier one's")
    add("--plot", type=Path, metavar="FILE", help="write an SVG or PNG of the scores")
    options = parser.parse_args()

    try:
        standings = Standings(row for path in options.results for row in read_rows(path))
        print(tables.document(standings))
        if options.plot:
            from kilnbench.summary import plot  # Only this needs Matplotlib.

            plot.save(standings, options.plot)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
