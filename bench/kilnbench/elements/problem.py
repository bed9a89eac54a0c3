"""A case's sizes and data, and the check of a result."""

import copy
import math
from typing import Any, Self

import numpy as np

from kilnbench.elements import others, restricted
from kilnbench.elements.bases import Array
from kilnbench.elements.cases import SMALL, Case
from kilnbench.elements.machine import Machine
from kilnbench.elements.work import Shape

SAMPLES = 24
TOLERANCE = 1e-11  # Of a result's largest entry. libCEED's own matrices are off by up to 1e-13.


def _as_list(results: Any) -> list[Array]:
    return list(results) if isinstance(results, tuple) else [results]


class Outline:
    """A case's function and sizes."""

    def __init__(self, case: Case) -> None:
        self.lattice = restricted.Lattice(case) if case.is_restricted else None
        self.unknowns: int
        self.elements: int
        if self.lattice:
            self.operator = restricted.operator_of(case)
            self.work = restricted.work_of(self.operator)
            self.unknowns, self.elements = self.lattice.size, self.lattice.elements
        else:
            self.work = others.FAMILIES[case.family](case.order)
            each = math.prod(self.work.shapes[0])
            self.elements = case.size if case.part == SMALL else max(round(case.size / each), 1)
            self.unknowns = self.elements * each
        ones = [np.ones(shape) for shape in self.work.shapes]
        self.result_shapes = [result.shape for result in self.on_element(ones)]

    def on_element(self, arrays: list[Array]) -> list[Array]:
        function = self.work.reference or self.work.function
        with np.errstate(all="ignore"):
            return _as_list(function(*self.work.with_numbers(arrays)))

    def bytes_of(self, shapes: list[Shape]) -> int:
        return 8 * self.elements * sum(map(math.prod, shapes))

    @property
    def written_bytes(self) -> int:
        return 8 * self.unknowns if self.lattice else self.bytes_of(self.result_shapes)

    @property
    def least_bytes(self) -> int:
        if not self.lattice:
            return self.bytes_of(self.work.shapes + self.result_shapes)
        nodes, points = self.work.shapes
        return 2 * 8 * self.unknowns + self.bytes_of([nodes]) // 2 + self.bytes_of([points])


class Problem(Outline):
    """With random inputs on the device, and what NumPy makes of a sample of them."""

    def __init__(self, case: Case, machine: Machine) -> None:
        super().__init__(case)
        self.machine = machine
        self.is_small = case.part == SMALL
        self._first: list[Any] | None = None
        arguments = [(self.elements, *shape) for shape in self.work.shapes]
        results = [(self.elements, *shape) for shape in self.result_shapes]
        if self.lattice:
            self.index = self.lattice.index()
            arguments[0] = results[0] = (self.unknowns,)
        self.inputs = [self._random(shape, seed) for seed, shape in enumerate(arguments)]
        self.outputs = [self._random(shape, 0) for shape in results]

        count = len(self.outputs[0])
        drawn = np.random.default_rng(0).integers(count, size=SAMPLES)
        self._sample = np.unique([0, count - 1, *drawn])
        self._expected = self._sum_at_sample() if self.lattice else self._on_elements(self._sample)

    def twin(self) -> Self:
        """The same problem in other memory."""
        twin = copy.copy(self)
        twin.inputs = list(map(self.machine.xp.copy, self.inputs))
        twin.outputs = list(map(self.machine.xp.copy, self.outputs))
        return twin

    def spoil_outputs(self) -> None:
        """So that nobody passes with another's results."""
        for array in self.outputs:
            array[...] = math.nan

    def error_of(self, results: list[Any]) -> float:
        """The greatest difference from NumPy's sample, and from all of the first right result."""
        pairs = [
            (self.machine.rows(result, self._sample), expected)
            for result, expected in zip(results, self._expected, strict=True)
        ]
        pairs += zip(results, self._first or results, strict=True)  # Even so, a NaN shows.
        errors = [float(abs(got - right).max() / abs(right).max()) for got, right in pairs]
        error = math.inf if any(map(math.isnan, errors)) else max(errors)
        if error <= TOLERANCE and self._first is None:
            self._first = [result.copy() for result in results]
        return error

    def _random(self, shape: Shape, seed: int) -> Any:
        if self.work.is_transposed:
            array = self.machine.random((*shape[1:], shape[0]), seed)
            return self.machine.xp.moveaxis(array, -1, 0)
        return self.machine.random(shape, seed)

    def _on_elements(self, elements: Array) -> list[Array]:
        rows = self.machine.rows
        arrays = [rows(self.inputs[0], self.index[elements] if self.lattice else elements)]
        arrays += [rows(array, elements) for array in self.inputs[1:]]
        results = [self.on_element(list(each)) for each in zip(*arrays, strict=True)]
        return [np.stack(each) for each in zip(*results, strict=True)]

    def _sum_at_sample(self) -> list[Array]:
        is_sampled = np.zeros(self.unknowns, bool)
        is_sampled[self._sample] = True
        places = np.flatnonzero(is_sampled[self.index])
        elements, nodes = np.divmod(places, self.index.shape[1])
        terms = self._on_elements(elements)[0][np.arange(len(nodes)), nodes]
        return [np.bincount(np.searchsorted(self._sample, self.index.flat[places]), terms)]
