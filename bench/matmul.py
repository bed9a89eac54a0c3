"""Checks and times kiln, GiMMiK, cuBLAS and cuBLASLt on the same products, in one run.

On arrays of (elements, nodes) the peer is torch.matmul. With --n, a bare copy of each case's bytes
is timed beside kiln.
"""

import argparse
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

from kilnbench import kiln
from kilnbench.cases import DTYPES, Case, find_cases, interpolation
from kilnbench.options import ROOT, positive
from kilnbench.results import COPY, Report
from kilnbench.winners import read_winners
from kilnbench.worker import Worker, WorkerError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="OPERATORS_DIR", help="folders of .mtx files")
    add("-o", "--output", type=Path, default="matmul.json", help="default: %(default)s")
    add("--only", choices=["kiln", "peers"], help="run one half; copies are in kiln's")
    add("--write-cases", type=Path, metavar="FILE", help="write kiln's case list, and run nothing")

    add = parser.add_argument_group("cases").add_argument
    add("--dtypes", nargs="+", choices=DTYPES, default=list(DTYPES), help="default: both")
    add("--n", type=positive, help="columns; default: as many as make B and C 512 MB")
    add("--filter", default="", metavar="REGEX", help="keep the cases whose names have a match")
    add(
        "--fused",
        nargs="?",
        const="",
        metavar="REGEX",
        help="add the sums m460+m6 and m132+m3, or those of them that have a match",
    )

    add("--packed", action="store_true", help="B and C are arrays of (elements, nodes)")
    add(
        "--kron",
        action="store_true",
        help="with --packed, add a p6 hexahedron's interpolation, by default on 50,000 elements",
    )

    add = parser.add_argument_group("kiln").add_argument
    add("--kiln", type=Path, default=ROOT / "build/bin/kiln", help="default: build/bin/kiln")
    add("--tune", choices=kiln.TUNE_MODES, default="cached")

    add = parser.add_argument_group("GiMMiK").add_argument
    add(
        "--winners",
        type=Path,
        metavar="CSV",
        help="compile only the candidates in its gimmik_best column, unless --n differs from its n",
    )
    add(
        "--compile-limit",
        type=positive,
        default=60,
        metavar="SECONDS",
        help="for each candidate but a named winner; default: %(default)s",
    )
    add("--cache", type=Path, default=ROOT / ".cache/gimmik", help="default: .cache/gimmik")
    options = parser.parse_args()
    if options.kron and not options.packed:
        parser.error("--kron needs --packed")
    return options


def measure_pytorch(gpu: Worker, cases: list[Case], report: Report) -> None:
    from kilnbench.gpu import torch_matmul

    for case in (each for whole in cases for each in whole.passes()):
        row = report.add(case, "pytorch", gpu.call(torch_matmul.run, case))
        report.save()
        print(f"{case.name:14} {case.dtype}  {row.describe()}", flush=True)


def measure_copies(gpu: Worker, cases: list[Case], report: Report) -> None:
    from kilnbench.gpu import bare_copy

    for case in cases:
        row = report.add(case, COPY, gpu.call(bare_copy.time_product, case))
        report.save()
        print(f"{case.name:14} {case.dtype}  {row.describe()}", flush=True)


def run(cases: list[Case], options: argparse.Namespace) -> Report:
    # Imported late, so that --help and --write-cases need neither CUDA nor GiMMiK.
    from kilnbench.gpu.machine import survey

    winners = read_winners(options.winners, options.n) if options.winners else {}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The workers fill the cores already.
    with Worker() as gpu:
        machine = gpu.call(survey)
        report = Report(options.output, machine)
        print(machine, flush=True)
        if options.only != "peers":
            kiln.measure(options.kiln, cases, options.tune, report)
            if options.n:
                measure_copies(gpu, cases, report)
        if options.only != "kiln" and options.packed:
            measure_pytorch(gpu, cases, report)
        elif options.only != "kiln":
            from kilnbench import peers
            from kilnbench.gimmik_pool import GimmikPool

            target = machine.target
            with GimmikPool(target, winners, options.cache, options.compile_limit) as pool:
                peers.measure(gpu, pool, cases, report)
    return report


def main() -> int:
    options = parse_arguments()
    try:
        cases = find_cases(
            options.folders, options.dtypes, options.n, options.filter, options.fused
        )
        if options.packed:
            cases = [replace(case, is_packed=True) for case in cases]
        if options.kron:
            folder = (options.write_cases or options.output).resolve().parent
            cases += [interpolation(folder, dtype, options.n) for dtype in options.dtypes]
        if options.write_cases:
            kiln.write_cases(cases, options.write_cases)
            return 0
        report = run(cases, options)
    except (OSError, ValueError, re.error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except WorkerError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return int(any(row.status not in ("ok", "unsupported") for row in report.rows))


if __name__ == "__main__":
    sys.exit(main())
