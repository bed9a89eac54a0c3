"""Checks and times kiln's batched factor on the CPU beside LAPACK's, with equal threads."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from kilnbench import kiln
from kilnbench.cases import DTYPES
from kilnbench.cholesky.systems import Batch
from kilnbench.cpu import lapack, openblas
from kilnbench.options import ROOT, positive
from kilnbench.results import replace_file

TARGET = 2.0  # The least speed-up.


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default="cholesky-cpu.json", help="default: %(default)s")
    orders = [8, 12, 16, 24, 32, 48, 64]
    add("--orders", nargs="+", type=positive, default=orders, help="default: %(default)s")
    add("--threads", type=positive, help="of both; default: all that kiln may use")
    add("--dtypes", nargs="+", choices=DTYPES, default=["f64"], help="default: f64")
    add("--kiln", type=Path, default=ROOT / "build/bin/kiln", help="default: build/bin/kiln")
    add("--tune", choices=kiln.TUNE_MODES, default="cached")
    return parser.parse_args()


def run(options: argparse.Namespace) -> bool:
    """Returns whether every target was met."""
    threads = kiln.claim_cpu(options.kiln, options.threads)
    version = openblas.claim(threads)
    command = [str(options.kiln), "bench", "cholesky", "-b", kiln.CPU_BACKEND, "--nrhs", "0"]
    command += ["--order", ",".join(map(str, options.orders)), "--dtype", ",".join(options.dtypes)]
    command += ["--tune", options.tune, "--json", str(options.output)]
    subprocess.run(command, check=True, stdout=sys.stderr)
    report = json.loads(options.output.read_bytes())

    print(f"OpenBLAS {version}; threads: {threads}\n")
    print("| Order | Type | kiln, us | Score | LAPACK, us | Score | Speed-up | Target |")
    print("|---" * 8 + "|")
    all_met = True
    for own in list(report["results"]):
        shape = "order", "batch", "nrhs", "dtype"
        peer = lapack.measure(Batch._make([*(own[key] for key in shape), False]), threads)
        same = {key: own[key] for key in ("op", "case", "device", "floor_us", *shape)}
        report["results"].append(same | {"backend": "lapack"} | vars(peer))
        replace_file(options.output, (json.dumps(report) + "\n").encode())
        if peer.time_us is None:
            raise ValueError(f"LAPACK failed at order {own['order']}: {peer.reason}")
        ratio = peer.time_us / own["time_us"]
        all_met &= ratio >= TARGET
        times = (f"{us:.0f} | {own['floor_us'] / us:.2f}" for us in (own["time_us"], peer.time_us))
        verdict = f"{ratio:.2f} | {TARGET:g}, {'met' if ratio >= TARGET else 'MISSED'}"
        print(f"| {own['order']} | {own['dtype']} | {' | '.join(times)} | {verdict} |", flush=True)
    return all_met


def main() -> int:
    try:
        return int(not run(parse_arguments()))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
