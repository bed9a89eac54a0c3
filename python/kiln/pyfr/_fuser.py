"""Replaces chains by fused kernels, where those can be made and are the faster.

Among all ranks, each distinct function is tuned once and each distinct chain is timed once. A
chain's verdict goes to the tuning store, beside the variants.
"""

import functools
import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pyfr.mpiutil import mpi

import kiln
from kiln import _core
from kiln._operation import Tune, size_class
from kiln.pyfr._bridges import Bridge
from kiln.pyfr._catalogue import Catalogue
from kiln.pyfr._chains import Chain, Pool, find_chains
from kiln.pyfr._gathering import Gathering, movers_in
from kiln.pyfr._kernels import FusedKernel, Part, ProductKernel, Rivalry
from kiln.pyfr._log import Log
from kiln.pyfr._memory import leaves
from kiln.pyfr._products import ProductPlanner
from kiln.pyfr._program import UntraceableError
from kiln.pyfr._ranks import decide_together
from kiln.pyfr._recording import Recording
from kiln.pyfr._routes import Routes
from kiln.pyfr._timing import preserving, seconds_for

FUSED, APART = "fused", "apart"


class Key(NamedTuple):
    """Parts with equal keys share a variant, on any rank."""

    device: str
    function: str
    block: int
    in_place: tuple[tuple[int, int], ...]
    gathered: tuple[bool, ...]  # By argument.


class Choice(NamedTuple):
    variant: str = ""
    origin: str = ""
    failure: str = ""


def elements_of(parts: Iterable[Part]) -> int:
    return sum(len(part.region.elements) for part in parts)


class Fuser:
    def __init__(
        self,
        backend: Any,
        bridge: Bridge,
        log: Log,
        products: ProductPlanner,
        tune: Tune,
        compare: bool,
    ) -> None:
        self._backend = backend
        self._bridge = bridge
        self._log = log
        self._products = products
        self._tune = tune
        self._compare = compare
        self._choices: dict[Key, Choice] = {}
        self._plans: dict[Key, kiln.PerElementPlan] = {}
        self._verdicts: dict[tuple[Key, ...], bool] = {}
        # Routes are large, and the graphs of all register banks have the same.
        self._routes_for = functools.cache(functools.partial(Routes, bridge))

    def fuse_together(
        self,
        schedule: Sequence[Recording],
        pools: Sequence[Pool],
        comm: Any,
        is_launched_alone: Callable[[Collection[Any]], bool],
    ) -> list[Chain]:
        """Every rank of `comm` calls this. It changes the graphs, and returns the refused chains.

        Only a chain that is launched outside its graph can take numbers that change.
        """
        homes = {
            chain: graph
            for graph in schedule
            for chain in find_chains(graph, pools, schedule, self._log.add)
        }
        candidates = []
        for chain in homes:
            try:
                kernel = FusedKernel(chain, self._bridge)
                if kernel.has_scalars and not is_launched_alone(chain.kernels):
                    raise UntraceableError("it takes the time, but is not the last to run")
                candidates.append(Rivalry([kernel], [kernel], list(chain.kernels)))
            except UntraceableError as reason:
                self._refuse(chain, reason)
        for (kernel,) in (winner.fused for winner in self._choose_together(candidates, comm)):
            homes.pop(kernel.chain).replace(kernel.chain.kernels, kernel)
        return list(homes)

    def gather(self, schedule: Sequence[Recording], catalogue: Catalogue) -> None:
        """Fuses kernels that only copy into their readers. No other rank takes part."""
        if not (movers := movers_in(schedule, catalogue)):
            return
        try:
            gathering = Gathering(movers, schedule, catalogue, self._routes_for)
        except (UntraceableError, kiln.Error) as reason:
            self._refuse(catalogue.faces[movers[0]].template.name, reason)
            return
        if self._choose_together([gathering.rivalry()], mpi.COMM_SELF):
            gathering.apply()

    def _refuse(self, what: object, reason: object) -> None:
        first_line = str(reason).partition("\n")[0]
        self._log.add(f"did not fuse {what}: {first_line}")

    def _choose_together(self, rivalries: Sequence[Rivalry], comm: Any) -> list[Rivalry]:
        """Those whose fused kernels are ready, and worth running."""
        self._backend.wait()  # Work in flight would disturb the timings.
        parts = {self._key(part): part for rivalry in rivalries for part in rivalry.parts}
        sizes = {key: elements_of([parts[key]]) for key in parts if key not in self._choices}
        self._choices |= decide_together(comm, sizes, lambda key: self._choose(parts[key]))

        keys = {r: tuple(map(self._key, r.parts)) for r in rivalries if self._bind(r)}
        new = {key: rivalry for rivalry, key in keys.items() if key not in self._verdicts}
        widths = {key: elements_of(rivalry.parts) for key, rivalry in new.items()}
        self._verdicts |= decide_together(comm, widths, lambda key: self._judge(new[key]))
        return [rivalry for rivalry, key in keys.items() if self._verdicts[key]]

    def _choose(self, part: Part) -> Choice:
        try:
            explanation = self._plan(part).explain()
        except kiln.Error as error:
            return Choice(failure=str(error))
        return Choice(explanation.variant, explanation.origin + self._log.where)

    def _plan(self, part: Part, variant: str = "") -> kiln.PerElementPlan:
        if (key := self._key(part)) not in self._plans:
            options = _core.PlanOptions("model" if variant else self._tune, variant)
            self._plans[key] = _core.plan_per_element(
                self._bridge.device,
                part.region.function,
                part.views,
                key.in_place,
                part.samples,
                options,
            )
        return self._plans[key]

    def _bind(self, rivalry: Rivalry) -> bool:
        for part in rivalry.parts:
            variant, _, failure = self._choices[self._key(part)]
            if not failure:
                try:
                    part.use(self._plan(part, variant))
                except kiln.Error as error:
                    failure = str(error)
            if failure:
                self._refuse(rivalry, failure)
                return False
        return True

    def _judge(self, rivalry: Rivalry) -> bool:
        record = self._record_of(rivalry)
        stored = _core.recall_choices(record) if self._tune in ("stored", "cached") else []
        verdict = next((choice for choice in stored if choice in (FUSED, APART)), None)
        is_wanted = verdict is None and self._tune in ("cached", "fresh")
        if is_wanted or self._compare:
            try:
                fused, apart = self._time(rivalry)
            except kiln.Error as error:
                self._refuse(rivalry, error)
                return False
            self._log.add(
                f"timed {rivalry}: fused {1e6 * fused:.1f} us, apart {1e6 * apart:.1f} us"
            )
            if is_wanted:
                verdict = FUSED if fused <= apart else APART
                _core.remember_choice(record, verdict)

        if verdict == APART:
            self._refuse(rivalry, "its kernels are faster apart")
            return False
        for kernel in rivalry.fused:
            for part in kernel.parts:
                variant, origin, _ = self._choices[self._key(part)]
                counts = f"{elements_of([part])} elements, {part.region.on_chip} on chip"
                self._log.add(f"fused {kernel}, {counts}: {variant} ({origin})")
        return True

    def _time(self, rivalry: Rivalry) -> list[float]:
        contenders = [
            [
                self._products.for_timing(leaf) if isinstance(leaf, ProductKernel) else leaf
                for kernel in kernels
                for leaf in leaves(kernel)
            ]
            for kernels in (rivalry.together, rivalry.apart)
        ]
        results = {port.matrix for part in rivalry.parts for port in part.region.results}
        results |= {k.product.out for k in rivalry.together if isinstance(k, ProductKernel)}
        with preserving(self._backend, self._bridge, results):
            return seconds_for(self._backend, contenders)

    def _key(self, part: Part) -> Key:
        info, region = self._bridge.device.info, part.region
        device = f"{info.backend} {info.name}"
        gathered = tuple(port.feed is not None for port in region.arguments)
        return Key(device, region.digest, self._backend.soasz, region.in_place, gathered)

    def _record_of(self, rivalry: Rivalry) -> dict[str, str]:
        """The key of its verdict in the tuning store."""
        info = self._bridge.device.info
        parts = [(*self._key(part), part.variant) for part in rivalry.parts]
        return {
            "operation": "pyfr-chain",
            "backend": info.backend,
            "architecture": info.architecture,
            "device": info.name,
            "dtype": rivalry.parts[0].views[0].dtype,
            "elements": str(1 << size_class(elements_of(rivalry.parts))),
            "parts": hashlib.sha256(repr(parts).encode()).hexdigest(),
        }
