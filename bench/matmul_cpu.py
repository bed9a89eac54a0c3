"""Checks and times kiln's opencl backend and OpenBLAS on the CPU, with equal threads."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from kilnbench import kiln
from kilnbench.cases import CPU_STANDARD_BYTES, DTYPES, Case, find_cases
from kilnbench.cpu import openblas, pocl
from kilnbench.options import ROOT, positive
from kilnbench.results import CPU_PEER, Machine, Report


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="OPERATORS_DIR", help="folders of .mtx files")
    add("-o", "--output", type=Path, default="matmul-cpu.json", help="default: %(default)s")
    cores = len(os.sched_getaffinity(0))
    add("--threads", type=positive, default=cores, help="of both; default: %(default)s")
    add("--dtypes", nargs="+", choices=DTYPES, default=["f64"], help="default: f64")
    add("--filter", default="", metavar="REGEX", help="keep the cases whose names have a match")
    add("--kiln", type=Path, default=ROOT / "build/bin/kiln", help="default: build/bin/kiln")
    add("--tune", choices=kiln.TUNE_MODES, default="cached")
    return parser.parse_args()


def run(cases: list[Case], options: argparse.Namespace) -> Report:
    backend = pocl.claim(options.kiln, options.threads)
    version = openblas.claim(options.threads)
    print(f"{backend} and OpenBLAS {version}; threads: {options.threads}", flush=True)
    if forced := os.environ.get("OPENBLAS_CORETYPE"):
        print(f"warning: OPENBLAS_CORETYPE={forced} may slow OpenBLAS", file=sys.stderr)

    options.output.unlink(missing_ok=True)  # Should kiln fail, old rows must not pass for new.
    ours = kiln.bench(options.kiln, backend, cases, options.output, ["--tune", options.tune])
    report = Report(options.output, Machine(ours.device, ours.copy_gb_s, gemm_tflops={}))
    ours.add_to(report, cases)
    report.versions |= {CPU_PEER: version, "threads": str(options.threads)}
    for case in cases:
        row = report.add(case, CPU_PEER, openblas.measure(case))
        report.save()
        print(f"{case.name:14} {case.dtype}  {row.describe()}", flush=True)
    return report


def main() -> int:
    options = parse_arguments()
    try:
        cases = find_cases(options.folders, options.dtypes, None, options.filter, None)
        report = run([case.sized_to(CPU_STANDARD_BYTES) for case in cases], options)
    except (OSError, ValueError, re.error, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(any(row.status != "ok" for row in report.rows))


if __name__ == "__main__":
    sys.exit(main())
