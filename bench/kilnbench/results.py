"""Rows in the schema of `kiln bench --json`, and the file that holds them."""

import json
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

from kilnbench.cases import Case

SCHEMA = 1
PEERS = ("gimmik-ptx", "gimmik-cuda", "cublas", "cublaslt")


class Target(NamedTuple):
    """What GiMMiK needs to know of a GPU."""

    capability: tuple[int, int]
    shared_bytes: int


@dataclass(frozen=True)
class Machine:
    name: str
    target: Target
    copy_gb_s: float
    gemm_tflops: dict[str, float]

    def floor_us(self, case: Case) -> float:
        copy_us = case.traffic / (1e3 * self.copy_gb_s)
        gemm_us = 2 * case.nnz * case.n / (1e6 * self.gemm_tflops[case.dtype])
        return max(copy_us, gemm_us)

    def __str__(self) -> str:
        rates = ", ".join(f"{dtype} {rate:.1f}" for dtype, rate in self.gemm_tflops.items())
        return f"{self.name}: copy {self.copy_gb_s:.0f} GB/s; GEMM {rates} TFLOP/s"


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
    floor_us: float | None


def read_rows(path: Path) -> list[Row]:
    known = {field.name for field in fields(Row)}
    try:
        report = json.loads(path.read_text())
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
        self.rows: list[Row] = []
        self.save()

    def add(self, case: Case, backend: str, outcome: Outcome) -> Row:
        measured = {field.name: getattr(outcome, field.name) for field in fields(Outcome)}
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
            "results": [vars(row) for row in self.rows],
        }
        replace_file(self.path, json.dumps(document).encode() + b"\n")
