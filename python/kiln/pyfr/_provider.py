"""The provider that PyFR asks for products, and the hook through which it sees PyFR's graphs."""

import functools
from collections.abc import Callable
from typing import Any

from pyfr.backends.base import NotSuitableError
from pyfr.mpiutil import get_comm_rank_root, mpi
from pyfr.solvers.base import BaseSystem

import kiln
from kiln._operation import Tune
from kiln.pyfr._bridges import BRIDGES, require_backend
from kiln.pyfr._fusion import fuse
from kiln.pyfr._halos import order_halo_exchanges
from kiln.pyfr._kernels import Product, ProductKernel, describe_operator, leaves
from kiln.pyfr._log import Log
from kiln.pyfr._planner import Planner
from kiln.pyfr._recording import Recording

# A system's methods that return graphs, and what those are for. All ranks call such a method
# together, and run its graphs in turn.
GRAPH_BUILDERS = {
    "_preproc_graphs": "the start",
    "_rhs_graphs": "steps",
    "_compute_grads_graph": "plugins",
}


class Provider:
    """Heads a backend's list of providers, where PyFR finds its `mul`."""

    def __init__(self, backend: Any, *, fuse: bool, tune: Tune, compare: bool) -> None:
        require_backend(backend.name)
        if provider_of(backend):
            raise kiln.InvalidArgumentError("kiln is already attached to this backend")
        self._backend = backend
        self._fuse = fuse
        self._world, _, _ = get_comm_rank_root()
        order_halo_exchanges(backend)
        self._bridge = BRIDGES[backend.name](backend)
        self._log = Log()
        self._planner = Planner(backend, self._bridge.device, self._log, tune, compare)
        self._entries: dict[Any, Any] = {}

    def install(self) -> None:
        info = self._bridge.device.info
        self._log.add(f"using {info.backend}:{info.index}, {info.name}")
        self._backend._providers.insert(0, self)
        hook_systems()

    def mul(self, a: Any, b: Any, out: Any, alpha: float = 1, beta: float = 0) -> ProductKernel:
        if a.nrow != out.nrow or a.ncol != b.nrow or b.ncol != out.ncol:
            raise kiln.InvalidArgumentError(
                f"cannot multiply {a.nrow} x {a.ncol} by {b.nrow} x {b.ncol} "
                f"into {out.nrow} x {out.ncol}"
            )
        if "const" not in a.tags:
            raise self._leave(a, "it is not constant")
        if a not in self._entries:
            entries = a.get()
            try:
                kiln.Matmul(entries)
            except kiln.InvalidArgumentError as refusal:
                raise self._leave(a, str(refusal)) from None
            self._entries[a] = entries
        product = Product(a, b, out, alpha, beta, self._entries[a])
        return ProductKernel([product], self._bridge, self._plan_alone)

    def _leave(self, a: Any, reason: str) -> Exception:
        self._log.add(f"left {describe_operator(a)} to PyFR: {reason}")
        return NotSuitableError(reason)  # type: ignore[no-any-return]

    def _plan_alone(self, kernel: ProductKernel) -> None:
        """For a product outside the systems' graphs, which other ranks need not have."""
        self._planner.plan_together([kernel], mpi.COMM_SELF)
        self._log.flush(mpi.COMM_SELF)

    def _build_graphs(self, builder: Callable[..., Any], purpose: str, *banks: int) -> list[Any]:
        self._backend.graph = Recording
        try:
            recordings = builder(*banks)
        finally:
            del self._backend.graph

        if self._fuse:
            for kernel, reason in fuse(recordings):
                self._log.add(f"did not fuse {kernel} for {purpose}: {reason}")
        kernels = [leaf for r in recordings for node in r.nodes for leaf in leaves(node.kernel)]
        products = [kernel for kernel in kernels if isinstance(kernel, ProductKernel)]
        self._planner.plan_together(products, self._world)
        self._log.flush(self._world)
        return [recording.replay(self._backend.graph()) for recording in recordings]


def provider_of(backend: Any) -> Provider | None:
    return next((p for p in backend._providers if isinstance(p, Provider)), None)


@functools.cache
def hook_systems() -> None:
    """From now on, a system on a backend with kiln builds its graphs through the provider."""
    commit = BaseSystem.commit

    @functools.wraps(commit)
    def commit_and_hook(system: Any) -> None:
        commit(system)
        if provider := provider_of(system.backend):
            for name, purpose in GRAPH_BUILDERS.items():
                build = functools.partial(provider._build_graphs, getattr(system, name), purpose)
                setattr(system, name, functools.cache(build))

    BaseSystem.commit = commit_and_hook
