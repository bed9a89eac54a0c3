"""Checks and times kiln's batched Cholesky beside cuSOLVER's and cuBLAS's, in one run."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from kilnbench import kiln
from kilnbench.cases import DTYPES
from kilnbench.cholesky.systems import Batch
from kilnbench.options import ROOT, positive
from kilnbench.results import replace_file

PEER = "cusolver"
# The least speed-up at each order, for the factor and for a solve with one right-hand side.
TARGETS = {16: 3.0, 32: 3.0, 64: 2.0, 92: 1.5, 159: 1.0, 318: 1.0}

Row = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default="cholesky.json", help="default: %(default)s")
    add("--orders", nargs="+", type=positive, default=list(TARGETS), help="default: %(default)s")
    add("--nrhs", nargs="+", type=int, default=[0, 1], help="0 for the factor; default: 0 1")
    add("--solve", choices=["fused", "lower"], default="fused", help="lower: L*X = B, given L")
    add("--dtypes", nargs="+", choices=DTYPES, default=list(DTYPES), help="default: both")
    add("--kiln", type=Path, default=ROOT / "build/bin/kiln", help="default: build/bin/kiln")
    add("--tune", choices=kiln.TUNE_MODES, default="cached")
    return parser.parse_args()


def measure_kiln(options: argparse.Namespace) -> Any:
    command = [str(options.kiln), "bench", "cholesky", "-b", kiln.GPU_BACKEND]
    lists = {"--order": options.orders, "--nrhs": options.nrhs, "--dtype": options.dtypes}
    for flag, values in lists.items():
        command += [flag, ",".join(map(str, values))]
    command += ["--solve", options.solve, "--tune", options.tune, "--json", str(options.output)]
    status = subprocess.run(command, check=False, stdout=sys.stderr).returncode
    if status not in (0, 1):  # With 1, its rows say what failed.
        raise ValueError(f"kiln ended with status {status}")
    return json.loads(options.output.read_bytes())


def is_triangular(row: Row) -> bool:
    return str(row["case"]).endswith("-lower")


def measure_peer(own: Row) -> Row:
    from kilnbench.cholesky import peers  # Late, so that --help needs no CUDA.

    shape = "order", "batch", "nrhs", "dtype"
    outcome = peers.measure(Batch._make([*(own[key] for key in shape), is_triangular(own)]))
    same = "op", "case", "device", "floor_us", *shape
    return {key: own.get(key) for key in same} | {"backend": PEER} | vars(outcome)


def table_line(own: Row, peer: Row) -> str:
    times = [f"{r['time_us']:.0f}" if r["status"] == "ok" else r["status"] for r in (own, peer)]
    target = TARGETS.get(own["order"]) if own["nrhs"] <= 1 and not is_triangular(own) else None
    ratio = peer["time_us"] / own["time_us"] if own["status"] == peer["status"] == "ok" else 0
    verdict = f"{target:g}, {'met' if ratio >= target else 'MISSED'}" if target else ""
    cells = own["case"], own["nrhs"], own["dtype"], *times, f"{ratio:.2f}", verdict, peer["variant"]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> int:
    options = parse_arguments()
    try:
        report = measure_kiln(options)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

    print("| Case | Right-hand sides | Type | kiln, us | Peer, us | Speed-up | Target | Peer |")
    print("|---" * 8 + "|")
    missed = False
    for own in list(report["results"]):
        peer = measure_peer(own)
        report["results"].append(peer)
        replace_file(options.output, (json.dumps(report) + "\n").encode())
        line = table_line(own, peer)
        missed |= "MISSED" in line
        print(line, flush=True)
    return int(missed or any(row["status"] != "ok" for row in report["results"]))


if __name__ == "__main__":
    sys.exit(main())
