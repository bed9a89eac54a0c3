"""kiln's products and fused chains, in the form of PyFR's kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyfr.backends.base import Kernel

import kiln
from kiln.pyfr._bridges import Bridge
from kiln.pyfr._chains import Chain
from kiln.pyfr._functions import Region, trace_chain


def describe_operator(a: Any) -> str:
    """PyFR tags most operators with their formula, such as "M4 - M6*M0"."""
    formula = min(a.tags - {"align", "const", "slice"}, default="operator")
    return f"{formula} ({a.nrow} x {a.ncol})"


@dataclass(frozen=True, eq=False)
class Product:
    """`out = alpha*a*b + beta*out` on PyFR's matrices. `entries` is a's copy on the host."""

    a: Any
    b: Any
    out: Any
    alpha: float
    beta: float
    entries: NDArray[np.floating[Any]]


class LaunchKernel(Kernel):  # type: ignore[misc]
    """One of PyFR's kernels that is some launches of kiln's."""

    def __init__(self, bridge: Bridge, mats: Any) -> None:
        super().__init__(mats=mats)
        self._bridge = bridge

    def add_to_graph(self, graph: Any, after: list[Any]) -> Any:
        return self._bridge.add_to_graph(self._launches(), graph, after)

    def run(self, *arguments: Any) -> Any:
        return self._bridge.run(self._launches(), *arguments)

    def _launches(self) -> list[kiln.Launch]:
        raise NotImplementedError


class ProductKernel(LaunchKernel):
    """It is planned only when it is needed.

    PyFR asks for many products that it never runs, and others end up fused. Its `dt` stays NaN,
    which keeps PyFR from asking other providers.
    """

    def __init__(
        self, product: Product, bridge: Bridge, plan: Callable[["ProductKernel"], None]
    ) -> None:
        super().__init__(bridge, {"b": (0, product.b), "out": (1, product.out)})
        self.product = product
        self.launch: kiln.Launch | None = None
        self._plan = plan

    def __str__(self) -> str:
        return describe_operator(self.product.a)

    def use(self, plan: kiln.MatmulPlan) -> None:
        borrow = self._bridge.borrow
        self.launch = plan.bind([borrow(self.product.b)], borrow(self.product.out))

    def _launches(self) -> list[kiln.Launch]:
        if self.launch is None:
            self._plan(self)
        assert self.launch
        return [self.launch]


class Part:
    """A fused kernel's launch on one region of the mesh."""

    def __init__(self, region: Region, bridge: Bridge) -> None:
        self.region = region
        self.views = [
            feed.view(region.elements) if feed else bridge.view(matrix, rows, region.elements)
            for matrix, rows, feed in region.arguments + region.results
        ]
        # The tuner then reads memory in the pattern that the mesh gives.
        self.samples = [p.feed.restriction(region.elements) for p in region.arguments if p.feed]
        self.variant = ""

    def use(self, plan: kiln.PerElementPlan) -> None:
        self.variant = plan.explain().variant
        self._numbers = self._numbers_now()
        self._launch = plan.bind(*self.views, *self._numbers)

    def launch(self) -> kiln.Launch:
        if (numbers := self._numbers_now()) != self._numbers:
            self._launch, self._numbers = self._launch.rebind(*self.views, *numbers), numbers
        return self._launch

    def _numbers_now(self) -> Sequence[float]:
        return [scalar.now() for scalar in self.region.scalars]


class FusedKernel(LaunchKernel):
    """Stands for a chain, once each of its parts has a plan."""

    def __init__(self, chain: Chain, bridge: Bridge) -> None:
        super().__init__(bridge, [matrix for step in chain.steps for matrix in step.touched])
        self.chain = chain
        self.parts = [Part(region, bridge) for region in trace_chain(chain)]

    def __str__(self) -> str:
        return str(self.chain)

    @property
    def has_scalars(self) -> bool:
        """If so it cannot be in a graph, which would keep the first values."""
        return any(part.region.scalars for part in self.parts)

    def _launches(self) -> list[kiln.Launch]:
        return [part.launch() for part in self.parts]


@dataclass(frozen=True, eq=False)
class Rivalry:
    """Two ways to do the same work. The first has the `fused` kernels, not yet planned."""

    fused: list[FusedKernel]
    together: list[Any]
    apart: list[Any]

    def __str__(self) -> str:
        return " and ".join(map(str, self.fused))

    @property
    def parts(self) -> list[Part]:
        return [part for kernel in self.fused for part in kernel.parts]
