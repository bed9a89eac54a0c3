"""Checks and times kiln's cpu backend, OpenBLAS and libxsmm, with equal threads."""

import argparse
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from kilnbench import kiln
from kilnbench.cases import CPU_STANDARD_BYTES, DTYPES, Case, find_cases
from kilnbench.cpu import openblas, planned
from kilnbench.cpu.libxsmm import Libxsmm
from kilnbench.cpu.timing import Way, contest, operands
from kilnbench.options import ROOT, positive
from kilnbench.results import Cpu, Outcome, Report


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="OPERATORS_DIR", help="folders of .mtx files")
    add("-o", "--output", type=Path, default="matmul-cpu.json", help="default: %(default)s")
    add("--libxsmm", type=Path, metavar="FILE", help="its shared library; default: skip it")
    add("--threads", type=positive, help="of each; default: all that kiln may use")
    add("--dtypes", nargs="+", choices=DTYPES, default=["f64"], help="default: f64")
    add("--filter", default="", metavar="REGEX", help="keep the cases whose names have a match")
    add("--kiln", type=Path, default=ROOT / "build/bin/kiln", help="default: build/bin/kiln")
    add("--tune", choices=kiln.TUNE_MODES, default="cached")
    return parser.parse_args()


def measure(case: Case, own: Outcome, libxsmm: Libxsmm | None) -> dict[str, Outcome]:
    """`own` is from the kiln command, whose choice of kernel is timed again beside the peers."""
    b, c = operands(case)
    outcomes, ways = {kiln.CPU_BACKEND: own}, dict[str, Way]()
    if own.status == "ok" and own.variant:
        ways[kiln.CPU_BACKEND] = planned.way(case, b, c, own.variant)
    with ExitStack() as handles:
        if libxsmm and (way := libxsmm.way(case, b, c, handles)):
            ways["libxsmm"] = way
        elif libxsmm:
            outcomes["libxsmm"] = Outcome("unsupported", "it made no kernel")
        ways["openblas"] = openblas.way(case, b, c)
        return outcomes | contest(case, b, c, ways)


def run(cases: list[Case], options: argparse.Namespace) -> Report:
    threads = kiln.claim_cpu(options.kiln, options.threads)
    versions = {"openblas": openblas.claim(threads), "threads": str(threads)}
    libxsmm = Libxsmm(options.libxsmm, threads) if options.libxsmm else None
    if libxsmm:
        versions["libxsmm"] = libxsmm.version
    print("; ".join(f"{name}: {version}" for name, version in versions.items()), flush=True)

    options.output.unlink(missing_ok=True)  # Should kiln fail, old rows must not pass for new.
    ours = kiln.bench(
        options.kiln, kiln.CPU_BACKEND, cases, options.output, ["--tune", options.tune]
    )
    floors = {(row.case, row.dtype): row.floor_us for row in ours.rows if row.floor_us}
    report = Report(options.output, Cpu(ours.device, ours.copy_gb_s, {}, floors))
    report.versions |= ours.versions | versions
    chosen = {(row.case, row.dtype): row for row in ours.rows}
    missing = Outcome("failed", f"kiln ended with status {ours.status} before this case")
    for case in cases:
        outcomes = measure(case, chosen.get((case.name, case.dtype), missing), libxsmm)
        rows = [report.add(case, name, outcome) for name, outcome in outcomes.items()]
        report.save()
        print(
            f"{case.name:14} {case.dtype}  {'  '.join(row.describe() for row in rows)}", flush=True
        )
    return report


def main() -> int:
    options = parse_arguments()
    try:
        cases = find_cases(options.folders, options.dtypes, None, options.filter, None)
        report = run([case.sized_to(CPU_STANDARD_BYTES) for case in cases], options)
    except (OSError, ValueError, re.error, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(any(row.status not in ("ok", "unsupported") for row in report.rows))


if __name__ == "__main__":
    sys.exit(main())
