"""Checks and times `torch.matmul` on arrays of (elements, nodes), or `addmm` where beta is 1."""

# mypy: disable-error-code="import-not-found, import-untyped"

import math
from functools import partial
from typing import Any

import torch

from kilnbench.cases import STANDARD_BYTES, Case
from kilnbench.checking import WINDOW_COLUMNS, worst_error
from kilnbench.gpu.device import device
from kilnbench.gpu.timer import Launch, time_launches
from kilnbench.results import Outcome
from kilnbench.timing import FINAL, MAX_SETS


def run(case: Case) -> Outcome:
    torch.cuda.set_stream(torch.cuda.ExternalStream(int(device().stream)))
    transposed = torch.tensor(case.a, device="cuda").T
    sets = min(math.ceil(STANDARD_BYTES / 2 / case.traffic), MAX_SETS)  # More than L2 holds.
    u, v = (transposed.new_empty(sets, case.n, size).uniform_(-1, 1) for size in (case.k, case.m))
    rotation: list[Launch] = [
        partial(c.addmm_, b, transposed)
        if case.beta
        else partial(torch.matmul, b, transposed, out=c)
        for b, c in zip(u, v, strict=True)
    ]

    def window(array: Any) -> Any:
        return array[0, -WINDOW_COLUMNS:].T.cpu().numpy()

    old_c = window(v)
    rotation[0]()
    if (error := worst_error(case, window(u), old_c, window(v))) > 1:
        return Outcome("wrong", f"the error is {error:.3g} times its bound")
    seconds, spread = time_launches(rotation, FINAL)
    return Outcome("ok", None, "addmm" if case.beta else "matmul", 1e6 * seconds, spread, error)
