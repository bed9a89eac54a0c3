"""The provider that PyFR asks for products, and the hooks through which it sees PyFR's work."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

from pyfr.backends.base import NotSuitableError
from pyfr.integrators.std import steppers
from pyfr.mpiutil import get_comm_rank_root, mpi
from pyfr.solvers.base import BaseSystem

import kiln
from kiln._operation import Tune
from kiln.pyfr._backlog import Backlog
from kiln.pyfr._bridges import BRIDGES, require_backend
from kiln.pyfr._catalogue import Catalogue
from kiln.pyfr._chains import Pool, conflict
from kiln.pyfr._fuser import Fuser
from kiln.pyfr._halos import order_halo_exchanges
from kiln.pyfr._kernels import FusedKernel, Product, ProductKernel, describe_operator
from kiln.pyfr._log import Log
from kiln.pyfr._memory import leaves
from kiln.pyfr._products import ProductPlanner
from kiln.pyfr._recording import Recording

# A system's methods that return graphs. All ranks call such a method together, and run its graphs
# in turn.
RHS_BUILDER = "_rhs_graphs"
GRAPH_BUILDERS = ("_preproc_graphs", RHS_BUILDER, "_compute_grads_graph")


class Provider:
    """Heads a backend's list of providers, where PyFR finds its `mul`."""

    def __init__(self, backend: Any, *, fuse: bool, tune: Tune, compare: bool) -> None:
        require_backend(backend.name)
        if provider_of(backend):
            raise kiln.InvalidArgumentError("kiln is already attached to this backend")
        self._backend = backend
        self._compare = compare
        self._world, _, _ = get_comm_rank_root()
        order_halo_exchanges(backend)
        self._bridge = bridge = BRIDGES[backend.name](backend)
        self._log = log = Log()
        self._entries: dict[Any, Any] = {}
        self._products = ProductPlanner(backend, bridge, log, tune, compare)
        self._fuser = Fuser(backend, bridge, log, self._products, tune, compare)
        self._backlog = Backlog(backend, self._fuse_updates)
        self._catalogue = Catalogue(backend, log, self._backlog.before_binding) if fuse else None

    def install(self) -> None:
        info = self._bridge.device.info
        self._log.add(f"using {info.backend}:{info.index}, {info.name}")
        self._backend._providers.insert(0, self)
        hook_systems()
        hook_steppers()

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
        return ProductKernel(product, self._bridge, self._plan_alone)

    def _leave(self, a: Any, reason: str) -> Exception:
        self._log.add(f"left {describe_operator(a)} to PyFR: {reason}")
        return NotSuitableError(reason)  # type: ignore[no-any-return]

    def _plan_alone(self, kernel: ProductKernel) -> None:
        """For a product outside the systems' graphs, which other ranks need not have."""
        self._products.plan_together([kernel], mpi.COMM_SELF)
        self._log.flush(mpi.COMM_SELF)

    def _adopt(self, system: Any) -> None:
        for name in GRAPH_BUILDERS:
            build = functools.partial(
                self._build_graphs, getattr(system, name), name == RHS_BUILDER
            )
            setattr(system, name, functools.cache(build))

        # This binds the time, and lets boundary conditions read the solution.
        prepare = system._prepare_kernels

        def release_and_prepare(*arguments: Any) -> None:
            self._backlog.release()
            prepare(*arguments)

        system._prepare_kernels = release_and_prepare

    def _build_graphs(self, builder: Callable[..., Any], is_rhs: bool, *banks: int) -> list[Any]:
        self._backend.graph = Recording
        try:
            schedule = builder(*banks)
        finally:
            del self._backend.graph

        if self._compare:
            self._plan_products(schedule)
        tail = None
        if self._catalogue and schedule:
            tail = self._fuse_stage(self._catalogue, schedule)
            if is_rhs:  # The others run too seldom to repay an index.
                self._fuser.gather(schedule, self._catalogue)
        self._plan_products(schedule)
        self._log.flush(self._world)
        graphs = [recording.replay(self._backend.graph()) for recording in schedule]
        if tail is not None:
            self._backlog.tails[graphs[-1]] = tail
        return graphs

    def _plan_products(self, schedule: Sequence[Recording]) -> None:
        kernels = [leaf for graph in schedule for k in graph.kernels for leaf in leaves(k)]
        products = [kernel for kernel in kernels if isinstance(kernel, ProductKernel)]
        self._products.plan_together(products, self._world)

    def _fuse_stage(self, catalogue: Catalogue, schedule: Sequence[Recording]) -> list[Any]:
        """Returns the tail, which it takes out of the last graph."""
        last = schedule[-1]

        def is_in_tail(kernels: Collection[Any]) -> bool:
            return last.after.keys() >= set(kernels) and not last.is_awaited(kernels)

        kernels = [kernel for graph in schedule for kernel in graph.kernels]
        pool = {kernel: steps for kernel in kernels if (steps := catalogue.steps_of(kernel))}
        pools: list[Pool] = [pool]
        # A chain that is too much for one kernel may still gain as two.
        while self._world.allreduce(len(pools)):
            refused = self._fuser.fuse_together(schedule, pools, self._world, is_in_tail)
            pools = [half for chain in refused for half in chain.halves if len(half) > 1]

        tail = [k for k in last.kernels if isinstance(k, FusedKernel) and is_in_tail([k])]
        for kernel in tail:
            last.remove(kernel)
        return tail

    def _fuse_updates(self, kernels: list[Any]) -> list[Any]:
        """Gives kernels that do the same as these do in turn."""
        assert self._catalogue
        graph, pool = Recording(), {}
        for kernel in kernels:
            if isinstance(kernel, FusedKernel):
                pool[kernel] = kernel.chain.steps
                graph.temporaries |= kernel.chain.temporaries
            elif steps := self._catalogue.steps_of(kernel):
                pool[kernel] = steps
            independent = [
                k for k in pool if kernel in pool and not conflict(pool[k], pool[kernel])
            ]
            graph.add(kernel, [k for k in graph.kernels if k not in independent])

        self._fuser.fuse_together([graph], [pool], self._world, lambda _: True)
        self._log.flush(self._world)
        return graph.kernels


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
            provider._adopt(system)

    BaseSystem.commit = commit_and_hook


@functools.cache
def hook_steppers() -> None:
    """From now on, PyFR's own explicit steppers let the provider hold back their updates."""

    def with_backlog(step: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(step)
        def step_with_backlog(stepper: Any, *arguments: Any) -> Any:
            if not (provider := provider_of(stepper.backend)):
                return step(stepper, *arguments)
            with provider._backlog.stepping():
                return step(stepper, *arguments)

        return step_with_backlog

    for stepper in vars(steppers).values():
        if getattr(stepper, "__module__", None) == steppers.__name__ and "step" in vars(stepper):
            stepper.step = with_backlog(stepper.step)
