"""Checks and times kiln, CUB and PyTorch on the same row sums, in one run."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kilnbench.kiln import TUNE_MODES
from kilnbench.options import ROOT
from kilnbench.reduction import table
from kilnbench.reduction.table import Row
from kilnbench.results import replace_file

CASE_KEYS = ("op", "case", "dtype", "device", "rows", "cols", "reduction", "all", "floor_us")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default="reduce.json", help="default: %(default)s")
    add("--read", type=Path, metavar="JSON", help="print an earlier run's table, and run nothing")
    dtypes = list(table.ELEMENT_BYTES)
    add("--dtypes", nargs="+", choices=dtypes, default=dtypes, help="default: all")
    add("--kiln", type=Path, default=ROOT / "build/bin/kiln", help="default: build/bin/kiln")
    add("--tune", choices=TUNE_MODES, default="cached")
    add("--cache", type=Path, default=ROOT / ".cache/cub", help="default: .cache/cub")
    return parser.parse_args()


def bench(program: Path, options: Sequence[str], cases: Sequence[Row] = ()) -> Any:
    """The report of one `kiln bench reduce`, of these cases or else of the standard set."""
    with tempfile.TemporaryDirectory() as folder:
        report, listed = Path(folder, "report.json"), Path(folder, "cases.json")
        command = [str(program), "bench", "reduce", "-b", table.KILN, "--json", str(report)]
        if cases:
            keys = {"rows": "rows", "cols": "cols", "op": "reduction", "dtype": "dtype"}
            listed.write_text(json.dumps([{k: row[keys[k]] for k in keys} for row in cases]))
            command += ["--cases", str(listed)]
        status = subprocess.run([*command, *options], stdout=sys.stderr, check=False).returncode
        if not report.exists():
            raise ValueError(f"kiln ended with status {status} before its first case")
        return json.loads(report.read_bytes())


def run(options: argparse.Namespace) -> list[Row]:
    report = bench(options.kiln, ["--dtype", ",".join(options.dtypes), "--tune", options.tune])
    rows: list[Row] = report["results"]
    cases = {(row["case"], row["dtype"]): row for row in rows}

    def add(case: Row, backend: str, outcome: Row) -> None:
        """Gives every row of a case the same floor."""
        rows.append(outcome | {key: case[key] for key in CASE_KEYS} | {"backend": backend})
        replace_file(options.output, json.dumps(report).encode() + b"\n")

    sums = [case for case in cases.values() if case["reduction"] == "sum"]
    pinned = ["--variant", "reduce-tma", "--tune", options.tune]
    for backend, flags, some in (
        (table.UNTUNED, ["--tune", "model"], list(cases.values())),
        (table.TMA, pinned, list(filter(table.suits_tma, sums))),
    ):
        for row in bench(options.kiln, flags, some)["results"]:
            add(cases[row["case"], row["dtype"]], backend, row)

    # Imported late, so that --help and --read need neither CUDA nor PyTorch.
    from kilnbench.reduction.peers import Peers

    peers = Peers(options.cache)
    report["versions"] = report.get("versions", {}) | peers.versions
    for case in sums:
        for backend, outcome in peers.measure(case["dtype"], case["rows"], case["cols"]).items():
            add(case, backend, vars(outcome))
    return rows


def main() -> int:
    options = parse_arguments()
    try:
        rows = json.loads(options.read.read_bytes())["results"] if options.read else run(options)
        cases = table.standings([row for row in rows if row["op"] == "reduce"])
    except (KeyError, TypeError) as error:
        print(f"error: not a benchmark report: {error!r}", file=sys.stderr)
        return 2
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    verdicts = table.verdicts(cases)
    print(*table.table(cases), "", *(line for line, _ in verdicts), sep="\n")
    return int(not all(met for _, met in verdicts) or any(row["status"] != "ok" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
