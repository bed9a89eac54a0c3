"""Leads each point of an array to where its value is, once the kernels that copied it are gone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import kiln
from kiln import _core
from kiln.pyfr._bridges import Bridge
from kiln.pyfr._faces import FaceKernel, addresses_in
from kiln.pyfr._kernels import LaunchKernel
from kiln.pyfr._memory import Slot, addresses_of, elements_in, variables_in, whole
from kiln.pyfr._program import UntraceableError

Index = NDArray[np.int64]
NOWHERE = -1


class Feed:
    """An array of (elements, variables, points) that is read from a vector through an index."""

    def __init__(self, index: Index, vector: kiln.View) -> None:
        self._index = index
        self._vector = vector
        self._restrictions: dict[range, _core.Restriction] = {}

    def restriction(self, elements: range) -> _core.Restriction:
        if elements not in self._restrictions:
            rows, size = self._index[elements.start : elements.stop], self._vector.shape[-1]
            # An atomic one reads as any other does, and has no second table for sums.
            self._restrictions[elements] = _core.Restriction(rows, size, atomic=True)
        return self._restrictions[elements]

    def view(self, elements: range) -> kiln.View:
        return self.restriction(elements).view(self._vector)


class Relay(LaunchKernel):
    """Sets aside what boundaries wrote, since the kernel that reads it overwrites its array."""

    def __init__(self, bridge: Bridge, addresses: Index, matrices: Sequence[Any]) -> None:
        super().__init__(bridge, matrices)
        count, variables = len(addresses), variables_in(matrices[0])
        size = variables * count * matrices[0].itemsize
        buffer, dtype = bridge.device.allocate(size), matrices[0].dtype
        self.vector = kiln.View(buffer, dtype, (variables, count), (count, 1))

        tracer = _core.Tracer("relay")
        tracer.array("given", (variables, 1))
        entries = np.arange(variables, dtype=np.int32)
        tracer.store(
            tracer.declare_result("kept", (variables, 1)), tracer.input(0, entries), entries
        )
        views = [
            Feed(addresses[:, None], bridge.vector(matrices)).view(range(count)),
            kiln.View(buffer, dtype, (count, variables, 1), (1, count, count)),
        ]
        options = _core.PlanOptions("model", "")
        plan = _core.plan_per_element(bridge.device, tracer.finish(), views, (), [], options)
        self._launch = plan.bind(*views)

    def _launches(self) -> list[kiln.Launch]:
        return [self._launch]


class Routes:
    """The contents of some arrays after their copies, and then some kernels on faces.

    An array is the sum of its `feeds`. The first has all that was only copied, and the second, if
    there is a `relay`, all that was computed.
    """

    def __init__(
        self, bridge: Bridge, pairs: Sequence[tuple[Slot, Slot]], kernels: Sequence[FaceKernel]
    ) -> None:
        """`pairs` has each array with its original."""
        self.bridge = bridge
        copies = dict(pairs)
        arrays = [slot.matrix for slot in copies]
        originals = [slot.matrix for slot in copies.values()]
        places = np.concatenate([addresses_of(slot).ravel() for slot in copies])
        copied = np.concatenate([addresses_of(slot).ravel() for slot in copies.values()])
        order = np.argsort(places, kind="stable")
        writes = np.zeros(len(places), int)
        for view, original in (pair for kernel in kernels for pair in kernel.outputs.items()):
            written = addresses_in(view)
            found = order[np.searchsorted(places, written, sorter=order).clip(max=len(order) - 1)]
            is_found = places[found] == written
            if view.basedata is not arrays[0].basedata or (original and not is_found.all()):
                raise UntraceableError("it also writes where no copy does")
            np.add.at(writes, found[is_found], 1)
            copied[found[is_found]] = addresses_in(original) if original else NOWHERE
            originals += map(whole, original._mats if original else [])
        if writes.max() > 1:
            raise UntraceableError("a point is written twice")

        sources = [(copied, bridge.vector(originals))]
        self.relay = None
        if (is_computed := copied == NOWHERE).any():
            self.relay = Relay(bridge, places[is_computed], arrays)
            ranks = np.where(is_computed, np.cumsum(is_computed) - 1, NOWHERE)
            sources.append((ranks, self.relay.vector))

        self.feeds: dict[Any, list[Feed]] = {}
        start = 0
        for slot in copies:
            shape = elements_in(slot.matrix), len(slot.rows)
            part = slice(start, start + shape[0] * shape[1])
            start = part.stop
            self.feeds[slot.matrix] = [
                Feed(x[part].reshape(shape), vector) for x, vector in sources
            ]
