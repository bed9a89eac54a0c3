"""Turns a chain into element functions, one for each region of the mesh in which it is the same.

The steps run in turn on a model of one element's memory. What they read before they write it
becomes the function's arguments, and what they leave behind becomes its results.
"""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import kiln
from kiln._core import Field, Function, Tracer
from kiln.pyfr._chains import Chain
from kiln.pyfr._memory import Slot, overlap, variables_in
from kiln.pyfr._program import UntraceableError, Value
from kiln.pyfr._steps import Place, Scalar, Step


class Port(NamedTuple):
    """Some rows of a matrix, with all its variables."""

    matrix: Any
    rows: range
    feed: Any = None  # If so, it is read in their place, or added to the other feeds that are.

    @property
    def shape(self) -> tuple[int, int]:
        return variables_in(self.matrix), len(self.rows)

    def entries(self, variable: int, rows: Sequence[int]) -> Any:
        return np.array(rows, np.int32) + np.int32(variable * len(self.rows) - self.rows.start)


@dataclass(frozen=True, eq=False)
class Region:
    elements: range
    function: Function
    digest: str
    arguments: list[Port]
    results: list[Port]
    in_place: tuple[tuple[int, int], ...]
    scalars: list[Scalar]
    on_chip: int  # The number of matrices that are written to no memory.


def trace_chain(chain: Chain) -> list[Region]:
    for written, step in itertools.product(chain.written, chain.steps):
        if any(other is not written and overlap(other, written) for other in step.touched):
            raise UntraceableError("two of its matrices share memory")
    cuts = sorted(
        {end for step in chain.steps for end in (step.elements.start, step.elements.stop)}
    )
    try:
        return [_trace_region(chain, range(*ends)) for ends in itertools.pairwise(cuts)]
    except kiln.InvalidArgumentError as limit:
        raise UntraceableError(str(limit)) from None


def _trace_region(chain: Chain, elements: range) -> Region:
    steps = [step for step in chain.steps if elements.start in step.elements]
    arguments, results = _find_ports(steps, chain.temporaries)
    if any(elements.start % port.matrix.backend.soasz for port in results):
        raise UntraceableError("a region of the mesh starts within a block of elements")
    arguments = [
        port._replace(feed=feed)
        for port in arguments
        for feed in chain.feeds.get(port.matrix, [None])
    ]

    memory = _Memory(arguments)
    for step in steps:
        memory.run(step)
    function = memory.finish(results)
    written = {matrix for step in steps for matrix in step.written}
    return Region(
        elements,
        function,
        hashlib.sha256(function.save().encode()).hexdigest(),
        arguments,
        results,
        _pairs_in_place(arguments, results),
        list(memory.scalars),
        len(written - {port.matrix for port in results}),
    )


def _find_ports(steps: Sequence[Step], temporaries: set[Any]) -> tuple[list[Port], list[Port]]:
    """An argument and a result are either the same rows or have none in common."""
    loaded: dict[Any, Any] = {}  # For each matrix, a flag for each row.
    stored: dict[Any, Any] = {}  # The same, for each variable.

    def load(matrix: Any, rows: Any) -> None:
        if rows.any():
            loaded[matrix] = loaded.get(matrix, False) | rows

    for step in steps:
        for matrix, variable, rows in step.reads:
            wanted = np.isin(np.arange(matrix.nrow), rows)
            load(matrix, wanted & ~stored[matrix][variable] if matrix in stored else wanted)
        for matrix, variable, rows in step.writes:
            flags = stored.setdefault(matrix, np.zeros((variables_in(matrix), matrix.nrow), bool))
            flags[variable, rows] = True

    # A temporary that is read first may carry values from one run to the next.
    stored = {m: flags for m, flags in stored.items() if m in loaded or m not in temporaries}
    for matrix, flags in stored.items():  # A result has all variables, so others pass through.
        load(matrix, flags.any(axis=0) & ~flags.all(axis=0))
    stored = {matrix: flags.any(axis=0) for matrix, flags in stored.items()}

    def runs(these: dict[Any, Any], those: dict[Any, Any]) -> Iterator[Port]:
        for matrix, flags in these.items():
            kinds = flags + 2 * those.get(matrix, False)
            cuts = [0, *map(int, np.flatnonzero(np.diff(kinds.astype(int))) + 1), matrix.nrow]
            yield from (
                Port(matrix, range(*ends)) for ends in itertools.pairwise(cuts) if flags[ends[0]]
            )

    return list(runs(loaded, stored)), list(runs(stored, loaded))


def _pairs_in_place(arguments: list[Port], results: list[Port]) -> tuple[tuple[int, int], ...]:
    """A result may also overwrite a like argument, so that one kernel serves all register banks."""
    spare = [p for p in arguments if not (p in results or p.feed or "const" in p.matrix.tags)]
    pairs = []
    for place, result in enumerate(results, len(arguments)):
        if result in arguments:
            pairs.append((arguments.index(result), place))
        elif like := [
            port
            for port in spare
            if port.matrix.ioshape == result.matrix.ioshape and port.shape == result.shape
        ]:
            spare.remove(like[0])
            pairs.append((arguments.index(like[0]), place))
    return tuple(pairs)


class _Memory:
    """Knows which point of which field each row of each variable holds."""

    def __init__(self, arguments: Sequence[Port]) -> None:
        self.scalars: dict[Scalar, Field] = {}
        self._tracer = Tracer("pyfr")
        self._matrices: dict[int, int] = {}
        self._rows: dict[tuple[Any, int], dict[int, tuple[Field, int]]] = {}
        for number, port in enumerate(arguments):
            self._tracer.array(f"in{number}", port.shape)
            for variable in range(variables_in(port.matrix)):
                field = self._tracer.input(number, port.entries(variable, port.rows))
                slot = Slot(port.matrix, variable, port.rows)
                if port.feed and (port.matrix, variable) in self._rows:
                    field = self._tracer.pointwise("add", [self._read(slot), field])
                self._write(slot, field)

    def run(self, step: Step) -> None:
        loads = {cell: self._read(step.places[cell]) for cell in step.program.loads}

        def compute(value: Value, operands: list[Field]) -> Field:
            match value.operation:
                case "load":
                    return loads[value.detail]
                case "number":
                    return self._tracer.constant(np.array([value.detail]))
                case "product":
                    return self._tracer.apply([self._number_of(value.detail)], operands[0])
            return self._tracer.pointwise(value.operation, operands)

        for cell, field in step.program.run(compute).items():
            slot = step.places[cell]
            assert isinstance(slot, Slot)
            self._write(slot, field)

    def finish(self, results: Sequence[Port]) -> Function:
        for place, port in enumerate(results):
            number = self._tracer.declare_result(f"out{place}", port.shape)
            for variable in range(variables_in(port.matrix)):
                field = self._read(Slot(port.matrix, variable, port.rows))
                self._tracer.store(number, field, port.entries(variable, port.rows))
        return self._tracer.finish()

    def _number_of(self, matrix: Any) -> int:
        if id(matrix) not in self._matrices:
            self._matrices[id(matrix)] = self._tracer.dense_matrix(matrix)
        return self._matrices[id(matrix)]

    def _write(self, slot: Slot, field: Field) -> None:
        rows = self._rows.setdefault((slot.matrix, slot.variable), {})
        points = range(field.points) if field.points > 1 else itertools.repeat(0)
        rows.update((row, (field, point)) for row, point in zip(slot.rows, points, strict=False))

    def _read(self, place: Place) -> Field:
        if isinstance(place, Scalar):
            if place not in self.scalars:
                self.scalars[place] = self._tracer.scalar(f"scalar{len(self.scalars)}")
            return self.scalars[place]
        if not isinstance(place, Slot):
            return self._tracer.constant(place)
        rows = self._rows[place.matrix, place.variable]
        held = [rows[row] for row in place.rows]
        fields = list(dict.fromkeys(field for field, _ in held))
        ends = itertools.accumulate((field.points for field in fields), initial=0)
        starts = dict(zip(fields, ends, strict=False))
        index = [starts[field] + point for field, point in held]
        return self._tracer.gather(fields, np.array(index, np.int32))
