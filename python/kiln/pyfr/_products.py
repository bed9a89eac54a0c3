"""Plans products that run by themselves, so that each one is tuned once among all ranks."""

import hashlib
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import kiln
from kiln._operation import Tune
from kiln.pyfr._bridges import Bridge
from kiln.pyfr._kernels import Product, ProductKernel
from kiln.pyfr._log import Log
from kiln.pyfr._ranks import decide_together
from kiln.pyfr._timing import compare_providers

MOST_USEFUL_ALIGNMENT = 128


class Key(NamedTuple):
    """Kernels with equal keys share a variant, on any rank."""

    device: str
    shape: tuple[int, ...]
    operator: bytes
    alpha: float
    beta: float
    alignment: int


class Choice(NamedTuple):
    variant: str
    columns: int  # What it was chosen for, which also decides its fallback.


class ProductPlanner:
    def __init__(self, backend: Any, bridge: Bridge, log: Log, tune: Tune, compare: bool) -> None:
        self._backend = backend
        self._bridge = bridge
        self._log = log
        self._tune = tune
        self._compare = compare
        self._plans: dict[Key, kiln.MatmulPlan] = {}

    def plan_together(self, kernels: Iterable[ProductKernel], comm: Any) -> None:
        """Every rank of `comm` calls this. The one with the most columns of a product tunes it."""
        keys = {kernel: self._key(kernel.product) for kernel in kernels if kernel.launch is None}
        new = {key: kernel for kernel, key in keys.items() if key not in self._plans}
        self._backend.wait()  # Work in flight would disturb the tuner's timings.
        widths = {key: kernel.product.out.ncol for key, kernel in new.items()}
        choices = decide_together(comm, widths, lambda key: self._choose(key, new[key]))
        for key, choice in choices.items():
            if key not in self._plans:
                self._plans[key] = self._plan(new[key].product, choice, self._tune)
        for kernel, key in keys.items():
            kernel.use(self._plans[key])

    def for_timing(self, kernel: ProductKernel) -> ProductKernel:
        """A twin that is not tuned, since a product that ends up fused is never run again."""
        choice = Choice("", kernel.product.out.ncol)
        return ProductKernel(
            kernel.product,
            self._bridge,
            lambda twin: twin.use(self._plan(twin.product, choice, "stored")),
        )

    def _choose(self, key: Key, kernel: ProductKernel) -> Choice:
        columns = kernel.product.out.ncol
        plan = self._plans[key] = self._plan(kernel.product, Choice("", columns), self._tune)
        explanation = plan.explain()
        self._log.add(
            f"took {kernel}, n = {columns}: "
            f"{explanation.variant} ({explanation.origin}{self._log.where})"
        )
        if self._compare:
            kernel.use(plan)
            times = compare_providers(self._backend, self._bridge, kernel)
            self._log.add(f"timed {kernel}: {times}")
        return Choice(explanation.variant, columns)

    def _plan(self, product: Product, choice: Choice, tune: Tune) -> kiln.MatmulPlan:
        matmul = kiln.Matmul(
            product.entries,
            alpha=product.alpha,
            beta=product.beta,
            tune=tune,
            variant=choice.variant,
        )
        return matmul.plan(
            self._bridge.device,
            product.out.dtype,
            columns=choice.columns,
            alignment=self._alignment(product),
        )

    def _alignment(self, product: Product) -> int:
        places = [n for m in (product.b, product.out) for n in (m.offset, m.leaddim * m.itemsize)]
        return math.gcd(MOST_USEFUL_ALIGNMENT, self._backend.alignb, *places)

    def _key(self, product: Product) -> Key:
        info = self._bridge.device.info
        return Key(
            f"{info.backend} {info.name}",
            product.entries.shape,
            hashlib.sha256(product.entries.tobytes()).digest(),
            product.alpha,
            product.beta,
            self._alignment(product),
        )
