"""kiln's products, in the form of PyFR's kernels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyfr.backends.base import Kernel

import kiln
from kiln.pyfr._bridges import Bridge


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


class ProductKernel(Kernel):  # type: ignore[misc]
    """One product, or a sum in which each later one adds to the result of the first.

    PyFR asks for many products that it never runs, and others end up fused, so a kernel is planned
    only when it is needed. Its `dt` stays NaN, which keeps PyFR from asking other providers.
    """

    def __init__(
        self, products: list[Product], bridge: Bridge, plan: Callable[["ProductKernel"], None]
    ) -> None:
        self.out, self.alpha, self.beta = products[0].out, products[0].alpha, products[0].beta
        super().__init__(mats=[self.out, *(product.b for product in products)])
        self.products = products
        self.launch: kiln.Launch | None = None
        self._bridge = bridge
        self._plan = plan

    def __str__(self) -> str:
        return " + ".join(describe_operator(product.a) for product in self.products)

    def plus(self, other: "ProductKernel") -> "ProductKernel":
        return ProductKernel(self.products + other.products, self._bridge, self._plan)

    def placeholder(self) -> "Placeholder":
        return Placeholder(self._bridge)

    def use(self, plan: kiln.MatmulPlan) -> None:
        borrow = self._bridge.borrow
        self.launch = plan.bind([borrow(product.b) for product in self.products], borrow(self.out))

    def add_to_graph(self, graph: Any, after: list[Any]) -> Any:
        if self.launch is None:
            self._plan(self)
        return self._bridge.add_to_graph(self.launch, graph, after)

    def run(self, *arguments: Any) -> Any:
        if self.launch is None:
            self._plan(self)
        return self._bridge.run(self.launch, *arguments)


class Placeholder(Kernel):  # type: ignore[misc]
    """Stands where a fused product stood, so that all that was ordered through it still is."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge

    def add_to_graph(self, graph: Any, after: list[Any]) -> Any:
        return self._bridge.add_to_graph(None, graph, after)

    def run(self, *arguments: Any) -> Any:
        return self._bridge.run(None, *arguments)


def leaves(kernel: Any) -> Iterator[Any]:
    """The kernel itself, or what one of PyFR's meta kernels is made of."""
    if hasattr(kernel, "kernels"):
        for part in kernel.kernels:
            yield from leaves(part)
    else:
        yield kernel
