"""Checks and times CUB and PyTorch on a row sum, by kiln's method."""

# mypy: disable-error-code="import-not-found, import-untyped"

import math
from functools import partial
from pathlib import Path
from typing import Any

import torch

from kilnbench.gpu.device import device
from kilnbench.gpu.timer import Launch, time_launches, time_roughly
from kilnbench.reduction.cub import Call, Cub
from kilnbench.results import Outcome
from kilnbench.timing import FINAL

TYPES = {"f64": torch.float64, "f32": torch.float32, "bf16": torch.bfloat16}
CLOSE_ENOUGH = 1.25  # A method that is roughly this near the best is timed in full.


class Sum:
    """Random rows, with what their sums must be."""

    def __init__(self, dtype: str, rows: int, columns: int) -> None:
        self.dtype = dtype
        self.x = torch.empty(rows, columns, dtype=TYPES[dtype], device="cuda").uniform_(-1, 1)
        self.result = self.x.new_empty(rows, dtype=TYPES["f64" if dtype == "f64" else "f32"])
        wide = self.x.double()
        self._expected = wide.sum(dim=1)
        roundings = min(columns, 100) + 10  # kiln's numerical contract.
        self._bound = roundings * torch.finfo(self.result.dtype).eps * wide.abs().sum(dim=1)

    def error_of(self, launch: Launch) -> float:
        self.result.fill_(math.nan)
        launch()
        return float(((self.result - self._expected).abs() / self._bound).max())

    def best_of(self, methods: dict[str, Launch]) -> Outcome:
        errors = {name: self.error_of(launch) for name, launch in methods.items()}
        rough = {name: time_roughly([methods[name]]) for name in methods if errors[name] <= 1}
        if not rough:
            return Outcome("wrong", f"the errors are {errors} times the bound")
        close = [name for name in rough if rough[name] <= CLOSE_ENOUGH * min(rough.values())]
        (seconds, spread), name = min((time_launches([methods[n]], FINAL), n) for n in close)
        return Outcome("ok", None, name, seconds * 1e6, spread, errors[name])


class Peers:
    def __init__(self, cache: Path) -> None:
        self._stream = int(device().stream)
        torch.cuda.set_stream(torch.cuda.ExternalStream(self._stream))
        major, minor = torch.cuda.get_device_capability()
        self._cub = Cub(cache, f"sm_{major}{minor}")
        self.versions = {"cub": self._cub.version, "pytorch": str(torch.__version__)}

    def measure(self, dtype: str, rows: int, columns: int) -> dict[str, Outcome]:
        case = Sum(dtype, rows, columns)
        workspaces: list[Any] = []
        cub: dict[str, Launch] = {}
        for method in Cub.methods(rows):
            arrays = case.x.data_ptr(), case.result.data_ptr()
            call = Call(None, 0, *arrays, rows, columns, self._stream)
            cub[method] = partial(self._cub.run, method, dtype, call)
            cub[method]()
            workspaces.append(case.x.new_empty(call.workspace_bytes, dtype=torch.uint8))
            call.workspace = workspaces[-1].data_ptr()
        pytorch = partial(torch.sum, case.x, dim=1, dtype=case.result.dtype, out=case.result)
        return {"cub": case.best_of(cub), "pytorch": case.best_of({"sum": pytorch})}
