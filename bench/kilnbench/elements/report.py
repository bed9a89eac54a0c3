"""The results, and the JSON file that holds them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from kilnbench.results import replace_file

BENCHMARK, SCHEMA = "elements", 1
OK, SKIPPED, WRONG, FAILED, LATE = "ok", "skipped", "wrong", "failed", "out of time"


@dataclass(kw_only=True)
class Row:
    part: str
    case: str
    unknowns: int
    elements: int
    least_bytes: int
    contender: str  # In the part "planning", the kind of start.
    status: str = OK
    reason: str | None = None
    variant: str | None = None
    time_us: float | None = None
    spread: float | None = None
    floor_us: float | None = None
    error: float | None = None
    plan_s: float | None = None
    restriction_s: float | None = None
    workspace_bytes: int | None = None
    result_bytes: int | None = None  # Of one copy of the elements' results.
    notes: list[str] | None = None
    trials: list[dict[str, Any]] | None = None

    def describe(self) -> str:
        outcome = f"{self.status}: {self.reason}"
        if self.status == OK:
            figure = f"{self.time_us:,.1f} us" if self.time_us else f"{self.plan_s:.2f} s"
            outcome = f"{figure} ({self.variant})"
        return f"{self.case}, {self.unknowns:,} unknowns, {self.contender}: {outcome}"


@dataclass
class Report:
    device: str = ""
    backend: str = ""
    copy_gb_s: float = 0
    versions: dict[str, str] = field(default_factory=dict)
    results: list[Row] = field(default_factory=list)

    def save(self, path: Path) -> None:
        rows = [{k: v for k, v in vars(row).items() if v is not None} for row in self.results]
        document = {"benchmark": BENCHMARK, "schema": SCHEMA, **vars(self), "results": rows}
        text = json.dumps(document, ensure_ascii=False, allow_nan=False) + "\n"
        replace_file(path, text.encode(errors="replace"))

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Self:
        """A later file's rows replace an earlier one's, unless they were never run."""
        report, rows = cls(), dict[object, Row]()
        known = {each.name for each in fields(Row)}
        for path in paths:
            try:
                document = json.loads(path.read_bytes())
                if document.get("benchmark") != BENCHMARK:
                    raise ValueError("something else wrote it")
                if document["schema"] != SCHEMA:
                    raise ValueError(f"its schema is {document['schema']}, not {SCHEMA}")
                found = [
                    Row(**{k: row[k] for k in known & row.keys()}) for row in document["results"]
                ]
                machine = document["device"], document["backend"], document["copy_gb_s"]
                report.versions |= document["versions"]
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise ValueError(f"{path} is not a report of elements.py: {error}") from None
            if report.device not in ("", machine[0]):
                raise ValueError(
                    f"{path} is of {machine[0]}, but an earlier file of {report.device}"
                )
            report.device, report.backend, report.copy_gb_s = machine
            for row in found:
                key = row.part, row.case, row.unknowns, row.contender
                if key not in rows or row.status not in (SKIPPED, LATE):
                    rows[key] = row
        report.results = list(rows.values())
        return report
