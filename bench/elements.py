"""Checks and times kiln's element kernels, libCEED and JAX on the same operators, in one run.

The parts, all in f64:
  restricted  Each operator gathers from a vector on a lattice of cubes, works on the element, and
              sums into another vector. BP1 is the mass operator and BP3 is Poisson's, both at p + 2
              Gauss points a side. BP5 is Poisson's at the Gauss-Lobatto nodes. A cube is also cut
              into six tetrahedra, with 14, 24, 46 and 81 points at p = 2 to 5.
  others      Volume terms of various solvers, on arrays of elements, with no restriction. The
              unknowns are the entries of the first argument.
  small       Some of each, on about 1,000 and 10,000 elements, beside a bare copy of the floor's
              bytes at its best launch shape. kiln and the copy run in graphs, and rotate through
              more arrays than L2 holds. libCEED is launched from the host, on one set of arrays.
  scaling     Two operators at a tenth of the unknowns, at all, and at ten times as many.
  planning    Tracing and planning, each time in a new process on an idle machine: with an empty
              cache and the model, with an empty cache and the tuner, and with that tuner's cache.
              NVIDIA's own cache is off. Opening the device does not count. Making the restriction
              and its tables is timed apart.

Who runs them:
  kiln        With atomic=True or the default restriction; tuned afresh, or by the model alone.
  libceed     /gpu/cuda/gen, with its gallery's point functions, kiln's matrices, and the same point
              data in the layout that it prefers. For the mass operator on tetrahedra, the faster of
              two ways to declare the basis counts. On a CPU, so does the fastest of its xsmm, avx
              and opt backends, blocked or serial. They have one thread.
  jax         jax.jit, sum-factorised by hand. On hexahedra, the faster of two ways to write a
              contraction counts.

The method: cases are compiled side by side, and then timed one at a time on an idle device. A time
includes clearing or summing the result, and is the median of 7 samples of about 4 ms of queued
launches, between device events. JAX, and libCEED on a CPU, have no events, so the host's clock
times their queue. The floor is the least traffic over the rate of a copy: each array and each
32-bit index once. A score is floor / time. The workspace is the GPU memory that binding takes.

The inputs are random. After its timing, a result must agree to 1e-11 with NumPy on a sample of its
entries, and in every entry with the case's first right result, which is libCEED's if that ran.
A peer that is missing is reported as skipped. The exit status is 1 if anything else has no time.
"""

import argparse
import math
import re
import sys
import textwrap
from pathlib import Path

from kilnbench.elements import tables
from kilnbench.elements.cases import MODES, NAMES, PARTS, PEERS, Case, find_cases, jobs_of
from kilnbench.elements.report import OK, SKIPPED, Report
from kilnbench.options import positive
from kilnbench.worker import WorkerError


def parse_arguments() -> argparse.Namespace:
    listed = (f"{part}: {' '.join(names)}" for part, names in NAMES.items())
    wrapper = textwrap.TextWrapper(100, "  ", "    ", break_on_hyphens=False)
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(["the cases' names:", *map(wrapper.fill, listed)]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, default="elements.json", help="default: %(default)s")
    add("--plot", type=Path, metavar="FILE", help="write an SVG or PNG of the scores")
    add("--limit", type=positive, metavar="SECONDS", help="give up on what is not done by then")
    add("--copy-rate", type=positive, metavar="GB_S", help="for floors; default: a plain copy's")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--read", nargs="+", type=Path, metavar="JSON", help="show earlier runs, and run nothing")
    add("--save", type=Path, metavar="DIR", help="write the traced functions, and run nothing")

    add = parser.add_argument_group("cases").add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--filter", default="", metavar="REGEX", help="keep the cases whose names have a match")
    add("--unknowns", type=positive, default=10_000_000, metavar="N", help="default: ten million")

    add = parser.add_argument_group("kiln").add_argument
    add(
        "--device", default="auto", help="a CUDA backend, which needs CuPy, cpu, or opencl on a CPU"
    )
    add("--modes", nargs="*", choices=MODES, default=list(MODES), help="default: all")
    add("--variant", default="", help="pin a variant, or a family of them")
    add("--trials", action="store_true", help="record each candidate's time, registers and spills")

    add = parser.add_argument_group("peers").add_argument
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: both")
    add("--libceed", type=Path, metavar="DIR", help="the folder with lib/libceed.so and include/")
    return parser.parse_args()


def save(cases: list[Case], folder: Path) -> None:
    from kilnbench.elements.fused import text_of  # Late, so that --help and --read need no kiln.

    folder.mkdir(parents=True, exist_ok=True)
    for name, case in {case.name: case for case in cases}.items():
        (folder / f"{name}.kiln").write_text(text_of(case))


def measure(cases: list[Case], options: argparse.Namespace) -> Report:
    from kilnbench.elements import schedule
    from kilnbench.elements.session import Settings

    jobs = [job for case in cases for job in jobs_of(case, [*options.peers, *options.modes])]
    if not jobs:
        raise ValueError("none of these modes and peers runs these cases")
    settings = Settings(options.device, options.variant, options.libceed, options.copy_rate)
    return schedule.run(jobs, settings, options.output, options.limit or math.inf, options.trials)


def main() -> int:
    options = parse_arguments()
    try:
        cases = find_cases(options.parts, options.filter, options.unknowns)
        if options.save:
            save(cases, options.save)
            return 0
        report = Report.read(options.read) if options.read else measure(cases, options)
        print(tables.document(report))
        if options.plot:
            from kilnbench.elements import plot  # Only this needs Matplotlib.

            plot.save(report, options.plot)
    except (ImportError, OSError, ValueError, re.error, WorkerError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(any(row.status not in (OK, SKIPPED) for row in report.results))


if __name__ == "__main__":
    sys.exit(main())
