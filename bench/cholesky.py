"""Checks and times kiln's batched Cholesky beside cuSOLVER, cuBLAS and cuSolverDx, in one run."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from kilnbench import kiln
from kilnbench.cases import DTYPES
from kilnbench.cholesky.systems import Batch
from kilnbench.options import ROOT, positive
from kilnbench.results import Outcome, replace_file
from kilnbench.worker import Worker, WorkerError

CUSOLVER, CUSOLVERDX, COPY, SECTORS = PEERS = ("cusolver", "cusolverdx", "copy", "sector-copy")
SHAPE = "order", "batch", "nrhs", "dtype"
HANG_S = 60
# The least speed-up on cuSOLVER at each order, for the factor and with one right-hand side.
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
    add("--peers", nargs="+", choices=PEERS, default=PEERS, help="default: all")
    add("--cache", type=Path, default=ROOT / ".cache/cusolverdx", help="default: .cache/cusolverdx")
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


def batch_of(row: Row) -> Batch:
    return Batch._make([*(row[key] for key in SHAPE), is_triangular(row)])


def peer_row(own: Row, peer: str, outcome: Outcome) -> Row:
    same = "op", "case", "device", "floor_us", *SHAPE
    return {key: own.get(key) for key in same} | {"backend": peer} | vars(outcome)


def measure_peers(rows: list[Row], options: argparse.Namespace) -> Iterator[tuple[Row, Row]]:
    """Each of kiln's rows with each peer's."""
    # Late, so that --help needs no CUDA.
    from kilnbench.cholesky import cusolverdx, peers, triangle_copy
    from kilnbench.gpu import machine

    if CUSOLVER in options.peers:
        for own in rows:
            yield own, peer_row(own, CUSOLVER, peers.measure(batch_of(own)))
    factors = [own for own in rows if not own["nrhs"]]
    for own, copy in product(factors, (COPY, SECTORS)):
        if copy in options.peers:
            yield own, peer_row(own, copy, triangle_copy.measure(batch_of(own), copy == SECTORS))
    if CUSOLVERDX in options.peers:
        target = machine.target()
        failures = cusolverdx.build_all(list(map(batch_of, factors)), target, options.cache)
        with Worker() as gpu:
            for own in factors:
                arguments = batch_of(own), target, options.cache, failures
                try:
                    outcome = gpu.call(cusolverdx.measure, *arguments, limit_s=HANG_S)
                except WorkerError as error:
                    gpu.stop()
                    outcome = Outcome("failed", str(error))
                yield own, peer_row(own, CUSOLVERDX, outcome)


def target_of(own: Row, peer: Row) -> float | None:
    if peer["backend"] in (COPY, SECTORS):
        return None
    if peer["backend"] == CUSOLVERDX:
        return None if peer["status"] == "unsupported" else 1
    return TARGETS.get(own["order"]) if own["nrhs"] <= 1 and not is_triangular(own) else None


def table_line(own: Row, peer: Row) -> str:
    times = [f"{r['time_us']:.0f}" if r["status"] == "ok" else r["status"] for r in (own, peer)]
    target = target_of(own, peer)
    ratio = peer["time_us"] / own["time_us"] if own["status"] == peer["status"] == "ok" else 0
    verdict = f"{target:g}, {'met' if ratio >= target else 'MISSED'}" if target else ""
    reason = " ".join(f"({peer['reason']})".split()) if peer["reason"] else None
    how = " ".join(filter(None, [peer["backend"], peer["variant"], reason]))
    cells = (
        own["case"],
        own["nrhs"],
        own["dtype"],
        *times,
        f"{ratio:.2f}" if ratio else "",
        verdict,
        how,
    )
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
    rows = list(report["results"])
    missed = any(row["status"] != "ok" for row in rows)
    for own, peer in measure_peers(rows, options):
        report["results"].append(peer)
        replace_file(options.output, (json.dumps(report) + "\n").encode())
        line = table_line(own, peer)
        missed |= "MISSED" in line or peer["status"] not in ("ok", "unsupported")
        print(line, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
