"""Has the kiln command measure itself."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from kilnbench.cases import Case
from kilnbench.results import Outcome, Report, read_rows

BACKEND = "ptx"


def write_cases(cases: Sequence[Case], path: Path) -> None:
    entries = (
        {"a": list(map(str, case.paths)), "beta": case.beta, "dtype": case.dtype, "n": case.n}
        for case in cases
    )
    path.write_text("[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in entries) + "\n]\n")


def measure(program: Path, cases: Sequence[Case], tune: str, report: Report) -> None:
    """kiln saves to the report's own file as it goes, so a run that is killed keeps its rows."""
    rates = report.machine.gemm_tflops
    with tempfile.TemporaryDirectory() as folder:
        case_list = Path(folder, "cases.json")
        write_cases(cases, case_list)
        command = [str(program), "bench", "matmul", "-b", BACKEND, "--tune", tune]
        command += ["--cases", str(case_list), "--json", str(report.path)]
        command += ["--gemm-tflops", f"{rates['f64']},{rates['f32']}"]
        status = subprocess.run(command, check=False).returncode

    rows = {(row.case, row.dtype): row for row in read_rows(report.path)}
    missing = Outcome("failed", f"kiln ended with status {status} before this case")
    for case in cases:
        report.add(case, BACKEND, rows.get((case.name, case.dtype), missing))
    report.save()
