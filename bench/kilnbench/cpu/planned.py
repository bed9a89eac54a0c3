"""kiln's product on the peers' own arrays."""

from functools import cache

import kiln

from kilnbench.cases import Array, Case
from kilnbench.cpu.timing import Way

_open = cache(kiln.open)


def way(case: Case, b: Array, c: Array, variant: str) -> Way:
    device = _open("cpu")
    product = kiln.Matmul(case.a, beta=case.beta, tune="model", variant=variant)
    plan = product.plan(device, case.dtype, columns=case.n)
    launch = plan.bind(kiln.from_dlpack(b, device), kiln.from_dlpack(c, device))
    stream = device.create_stream()
    return Way(plan.explain().variant, lambda: stream.launch(launch))
