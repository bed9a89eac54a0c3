"""Rows in the schema of `kiln bench --json`, and the file that holds them."""

import json
import math
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

from kilnbench.cases import Case

SCHEMA = 1
GPU_PEERS = ("gimmik-ptx", "gimmik-cuda", "cublas", "cublaslt", "pytorch")
CPU_PEERS = ("openblas", "libxsmm")
PEERS = (*GPU_PEERS, *CPU_PEERS)
COPY = "copy"  # In the place of a backend: a kernel that only moves the same bytes.


class Target(NamedTuple):
    """What GiMMiK needs to know of a GPU."""

    capability: tuple[int, int]
    shared_bytes: int


@dataclass(frozen=True)
class Machine:
    name: str
    copy_gb_s: float
    gemm_tflops: dict[str, float]  # Without a rate, a floor counts only the traffic.

    def floor_us(self, case: Case) -> float:
        copy_us = case.traffic / (1e3 * self.copy_gb_s)
        gemm_us = case.flops / (1e6 * self.gemm_tflops.get(case.dtype, math.inf))
        return max(copy_us, gemm_us)

    def __str__(self) -> str:
        rates = ", ".join(f"{dtype} {rate:.1f}" for dtype, rate in self.gemm_tflops.items())
        return f"{self.name}: copy {self.copy_gb_s:.0f} GB/s; GEMM {rates} TFLOP/s"


@dataclass(frozen=True)
class Gpu(Machine):
    target: Target


@dataclass(frozen=True)
class Cpu(Machine):
    """kiln measures the FMA peak, and so gives the floors."""

    floors_us: dict[tuple[str, str], float]  # By case and type.

    def floor_us(self, case: Case) -> float:
        return self.floors_us.get((case.name, case.dtype)) or super().floor_us(case)


@dataclass(frozen=True)
class Outcome:
    """What one backend made of one case."""

    status: str
    reason: str | None = None  # With "ok", the candidates that were passed over.
    variant: str | None = None
    time_us: float | None = None
    spread: float | None = None
    error: float | None = None
    plan_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class Row(Outcome):
    op: str = "matmul"
    case: str
    part_of: str | None = None
    dtype: str
    backend: str
    device: str | None
    m: int
    k: int
    nnz: int
    n: int
    alpha: float = 1.0
    beta: float
    arrays: str = "interleaved"
    floor_us: float | None

    def as_json(self) -> dict[str, object]:
        """kiln names only a layout that is not the default."""
        return {k: v for k, v in vars(self).items() if (k, v) != ("arrays", "interleaved")}

    def describe(self) -> str:
        result = f"{self.time_us:.1f} us" if self.status == "ok" else self.status
        has_news = self.reason and self.status != "unsupported"
        return f"{self.backend} {result}" + (f" ({self.reason})" if has_news else "")


def read_rows(path: Path) -> list[Row]:
    known = {field.name for field in fields(Row)}
    try:
        report = json.loads(path.read_bytes())
        if report["schema"] != SCHEMA:
            raise ValueError(f"its schema is {report['schema']}, not {SCHEMA}")
        rows = [row for row in report["results"] if row["op"] == "matmul"]
        return [Row(**{key: row[key] for key in known & row.keys()}) for row in rows]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a benchmark report: {error}") from None


def replace_file(path: Path, contents: bytes) -> None:
    """In one step, so that a run that is killed leaves a whole file."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_bytes(contents)
    draft.replace(path)


class Report:
    """Gives every row the same machine's floor."""

    def __init__(self, path: Path, machine: Machine) -> None:
        self.path = path
        self.machine = machine
        self.versions: dict[str, str] = {}
        self.rows: list[Row] = []
        self.save()

    def add(self, case: Case, backend: str, outcome: Outcome) -> Row:
        measured = {field.name: getattr(outcome, field.name) for field in fields(Outcome)}
        if not math.isfinite(outcome.error or 0):
            measured["error"] = None  # JSON has no infinity.
        row = Row(
            case=case.name,
            part_of=case.part_of,
            dtype=case.dtype,
            backend=backend,
            device=self.machine.name,
            m=case.m,
            k=case.k,
            nnz=case.nnz,
            n=case.n,
            beta=case.beta,
            arrays="packed" if case.is_packed else "interleaved",
            floor_us=self.machine.floor_us(case),
            **measured,
        )
        self.rows.append(row)
        return row

    def save(self) -> None:
        document = {
            "schema": SCHEMA,
            "device": self.machine.name,
            "copy_gb_s": self.machine.copy_gb_s,
            "gemm_tflops": self.machine.gemm_tflops,
            "versions": self.versions,
            "results": [row.as_json() for row in self.rows],
        }
        # A name that is not UTF-8 would be escaped as lone surrogates, which few parsers take.
        text = json.dumps(document, ensure_ascii=False) + "\n"
        replace_file(self.path, text.encode(errors="replace"))
