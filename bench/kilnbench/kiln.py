"""Has the kiln command measure itself."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kilnbench.cases import Case
from kilnbench.results import Outcome, Report, Row, read_rows

GPU_BACKEND = "ptx"
CPU_BACKEND = "cpu"
TUNE_MODES = ("model", "stored", "cached", "fresh")


@dataclass(frozen=True)
class Run:
    """What one `kiln bench` left."""

    backend: str
    status: int
    device: str
    copy_gb_s: float
    versions: dict[str, str]
    rows: list[Row]

    def add_to(self, report: Report, cases: Sequence[Case]) -> None:
        rows = {(row.case, row.dtype): row for row in self.rows}
        missing = Outcome("failed", f"kiln ended with status {self.status} before this case")
        for case in cases:
            report.add(case, self.backend, rows.get((case.name, case.dtype), missing))
        report.versions |= self.versions
        report.save()


def claim_cpu(program: Path, threads: int | None) -> int:
    """Fixes the number of kiln's threads, if one is given, and returns it."""
    if threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)
    listing = subprocess.run([program, "backends"], check=True, capture_output=True, text=True)
    found = re.search(rf"^  {CPU_BACKEND}:0 .* (\d+) threads?\)$", listing.stdout, re.MULTILINE)
    if not found:
        raise ValueError(f"the {CPU_BACKEND} backend has no device: see `kiln backends`")
    if threads and int(found[1]) != threads:
        raise ValueError(f"kiln may use {found[1]} threads here, not {threads}")
    return int(found[1])


def write_cases(cases: Sequence[Case], path: Path) -> None:
    entries = (
        {"a": list(map(str, case.paths)), "beta": case.beta, "dtype": case.dtype, "n": case.n}
        | ({"layout": "packed"} if case.is_packed else {})
        | ({"kron": True} if case.is_kron else {})
        for case in cases
    )
    path.write_text("[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in entries) + "\n]\n")


def bench(
    program: Path, backend: str, cases: Sequence[Case], path: Path, options: Sequence[str]
) -> Run:
    """kiln saves to `path` as it goes, so a run that is killed keeps its rows."""
    with tempfile.TemporaryDirectory() as folder:
        case_list = Path(folder, "cases.json")
        write_cases(cases, case_list)
        command = [str(program), "bench", "matmul", "-b", backend, *options]
        command += ["--cases", str(case_list), "--json", str(path)]
        status = subprocess.run(command, check=False).returncode

    if not path.exists():
        raise ValueError(f"kiln ended with status {status} before its first case")
    rows, top = read_rows(path), json.loads(path.read_bytes())
    return Run(backend, status, top["device"], top["copy_gb_s"], top.get("versions", {}), rows)


def measure(program: Path, cases: Sequence[Case], tune: str, report: Report) -> None:
    """On the GPU."""
    rates = report.machine.gemm_tflops
    options = ["--tune", tune, "--gemm-tflops", f"{rates['f64']},{rates['f32']}"]
    bench(program, GPU_BACKEND, cases, report.path, options).add_to(report, cases)
