"""Plans kernels, so that each distinct product is tuned once among all ranks."""

import hashlib
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import kiln
from kiln._operation import Tune
from kiln.pyfr._compare import compare_providers
from kiln.pyfr._kernels import ProductKernel
from kiln.pyfr._log import Log

MOST_USEFUL_ALIGNMENT = 128


class Key(NamedTuple):
    """Kernels with equal keys share a variant, on any rank."""

    device: str
    operators: tuple[tuple[tuple[int, ...], bytes], ...]
    alpha: float
    beta: float
    alignment: int


class Choice(NamedTuple):
    variant: str
    columns: int  # What it was chosen for, which also decides its fallback.


class Planner:
    def __init__(self, backend: Any, device: kiln.Device, log: Log, tune: Tune, compare: bool):
        self._backend = backend
        self._device = device
        self._log = log
        self._tune = tune
        self._compare = compare
        self._plans: dict[Key, kiln.MatmulPlan] = {}

    def plan_together(self, kernels: Iterable[ProductKernel], comm: Any) -> None:
        """Every rank of `comm` calls this. The one with the most columns of a product tunes it."""
        keys = {kernel: self._key(kernel) for kernel in kernels if kernel.launch is None}
        new = {key: kernel for kernel, key in keys.items() if key not in self._plans}
        self._backend.wait()  # Work in flight would disturb the tuner's timings.
        widths = comm.allgather({key: kernel.out.ncol for key, kernel in new.items()})

        def tuner_of(key: Key) -> int:
            return max(range(comm.size), key=lambda rank: widths[rank].get(key, 0))

        mine = {key: self._choose(key, new[key]) for key in new if tuner_of(key) == comm.rank}
        choices = {key: choice for part in comm.allgather(mine) for key, choice in part.items()}
        for key in new:
            if key not in mine:
                self._plans[key] = self._plan(key, new[key], choices[key])
        for kernel, key in keys.items():
            kernel.use(self._plans[key])

    def _choose(self, key: Key, kernel: ProductKernel) -> Choice:
        columns = kernel.out.ncol
        plan = self._plans[key] = self._plan(key, kernel, Choice("", columns))
        explanation = plan.explain()
        self._log.add(
            f"{'took' if len(kernel.products) == 1 else 'fused'} {kernel}, n = {columns}: "
            f"{explanation.variant} ({explanation.origin}{self._log.where})"
        )
        if self._compare:
            kernel.use(plan)
            self._log.add(f"timed {kernel}: {compare_providers(self._backend, kernel)}")
        return Choice(explanation.variant, columns)

    def _plan(self, key: Key, kernel: ProductKernel, choice: Choice) -> kiln.MatmulPlan:
        operators = [product.entries for product in kernel.products]
        matmul = kiln.Matmul(
            *operators, alpha=key.alpha, beta=key.beta, tune=self._tune, variant=choice.variant
        )
        return matmul.plan(
            self._device, kernel.out.dtype, columns=choice.columns, alignment=key.alignment
        )

    def _key(self, kernel: ProductKernel) -> Key:
        operators = tuple(
            (product.entries.shape, hashlib.sha256(product.entries.tobytes()).digest())
            for product in kernel.products
        )
        places = [size for m in kernel.mats for size in (m.offset, m.leaddim * m.itemsize)]
        alignment = math.gcd(MOST_USEFUL_ALIGNMENT, self._backend.alignb, *places)
        info = self._device.info
        return Key(f"{info.backend} {info.name}", operators, kernel.alpha, kernel.beta, alignment)
