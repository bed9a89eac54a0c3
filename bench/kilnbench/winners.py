"""GiMMiK's fastest candidates in an earlier run, which spare compiling the others."""

import csv
from pathlib import Path

Winners = dict[tuple[str, str], str]  # A candidate's name, by case and type.


def read_winners(path: Path, n: int | None) -> Winners:
    """If `n` is given, keeps only the winners that were found at that size."""
    with path.open(newline="") as file:
        try:
            return {
                (row["case"], row["dtype"]): row["gimmik_best"]
                for row in csv.DictReader(file)
                if row["gimmik_best"] and n in (None, int(row["n"]))
            }
        except KeyError as column:
            raise ValueError(f"{path} has no column {column}") from None
