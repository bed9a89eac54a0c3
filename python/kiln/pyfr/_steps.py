"""PyFR's element-local kernels in one form: a program, and a place for each of its cells."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln.pyfr._c_tracer import Index, trace_c
from kiln.pyfr._memory import Slot, elements_in, overlap, variables_in, whole
from kiln.pyfr._program import Program, UntraceableError, Value, apply, load, number

Cell = tuple[str, Index]
Numbers = Mapping[str | int, float]  # What PyFR has last bound to a kernel, by name or by place.


@dataclass(frozen=True, eq=False)
class Scalar:
    """A number that PyFR binds anew before each run, such as the time."""

    numbers: Numbers
    key: str | int

    def now(self) -> float:
        return float(self.numbers.get(self.key, 0))


Place = Slot | Scalar | NDArray[np.float64]  # An array is a constant, for each point or for all.


@dataclass(frozen=True, eq=False)
class Step:
    """It does the same to each of these elements, and touches no other."""

    name: str
    elements: range
    program: Program
    places: Mapping[Cell, Place]

    @functools.cached_property
    def reads(self) -> list[Slot]:
        places = (self.places[cell] for cell in self.program.loads)
        return [place for place in places if isinstance(place, Slot)]

    @functools.cached_property
    def writes(self) -> list[Slot]:
        places = [self.places[cell] for cell in self.program.stores]
        return [place for place in places if isinstance(place, Slot)]

    @functools.cached_property
    def written(self) -> set[Any]:
        return {slot.matrix for slot in self.writes}

    @functools.cached_property
    def touched(self) -> set[Any]:
        return self.written | {slot.matrix for slot in self.reads}


class Template:
    """The text of a point-wise kernel, and PyFR's description of its arguments."""

    def __init__(self, name: str, body: str, arguments: Sequence[Any]) -> None:
        self.name = name
        self.arguments = {argument.name: argument for argument in arguments}
        self._body = body

    @functools.cached_property
    def program(self) -> Program:
        return trace_c(self._body, {name: tuple(x.cdims) for name, x in self.arguments.items()})


def _check_operand(matrix: Any, name: str) -> None:
    if "xchg" in matrix.tags:
        raise UntraceableError(f"MPI may touch {name}")
    if matrix.dtype != matrix.backend.fpdtype:
        raise UntraceableError(f"{name} is of type {np.dtype(matrix.dtype)}")


def _over_whole_rows(
    name: str, stores: Mapping[Cell, Value], matrices: Mapping[str, Any], **scalars: Scalar
) -> Step:
    """For a program whose cells are the variables of some matrices."""
    places: dict[Cell, Place] = {(label, ()): scalar for label, scalar in scalars.items()}
    for label, matrix in matrices.items():
        _check_operand(matrix, label)
        if matrix.ncol != whole(matrix).ncol:
            raise UntraceableError(f"{label} is a slice of columns")
        first = getattr(matrix, "ra", 0)
        for variable in range(variables_in(matrix)):
            slot = Slot(whole(matrix), variable, range(first, first + matrix.nrow))
            places[label, (variable,)] = slot
    shapes = {(variables_in(matrix), elements_in(matrix)) for matrix in matrices.values()}
    if len(shapes) > 1:
        raise UntraceableError("its operands differ in their elements or their variables")
    return Step(name, range(shapes.pop()[1]), Program(stores), places)


def product_step(name: str, entries: Any, b: Any, out: Any, alpha: float, beta: float) -> Step:
    matrix = np.ascontiguousarray(entries, np.float64)
    stores = {}
    for index in np.ndindex(variables_in(out)):
        value = apply("multiply", number(alpha), Value("product", (load(("b", index)),), matrix))
        if beta != 0:
            value = apply("add", apply("multiply", number(beta), load(("out", index))), value)
        stores["out", index] = value
    return _over_whole_rows(name, stores, {"b": b, "out": out})


def copy_step(destination: Any, source: Any) -> Step:
    indices = np.ndindex(variables_in(destination))
    stores = {("copy", index): load(("source", index)) for index in indices}
    return _over_whole_rows("copy", stores, {"source": source, "copy": destination})


def ignores_old_value(numbers: Numbers) -> bool:
    """PyFR's axnpby does not read x0 if a0 is 0, so that a NaN there does no harm."""
    return numbers.get(0) == 0


def combination_step(matrices: Sequence[Any], subset: Any, numbers: Numbers) -> Step:
    """PyFR's axnpby, `x0 = a0*x0 + a1*x1 + ...`, for as long as `ignores_old_value` is the same."""
    used = range(int(ignores_old_value(numbers)), len(matrices))
    stores: dict[Cell, Value] = {}
    for variable in subset or range(variables_in(matrices[0])):
        terms = [apply("multiply", load((f"a{k}", ())), load((f"x{k}", (variable,)))) for k in used]
        stores["x0", (variable,)] = functools.reduce(functools.partial(apply, "add"), terms)
    operands = {f"x{k}": matrix for k, matrix in enumerate(matrices)}
    scalars = {f"a{k}": Scalar(numbers, k) for k in used}
    return _over_whole_rows("axnpby", stores, operands, **scalars)


def _slot(argument: Any, matrix: Any, index: Index, points: int) -> Slot:
    """As `_deref_arg_array_2d` in PyFR's generator of kernels."""
    has_variables = argument.ncdim == 2 or (argument.ncdim == 1 and not argument.isbroadcastc)
    variable, variables = (index[-1], argument.cdims[-1]) if has_variables else (0, 1)
    layer = index[0] if len(index) > has_variables else 0
    height = 1 if argument.isbroadcastc else points
    rows = range(layer * height, (layer + 1) * height)
    if variables != variables_in(matrix) or rows.stop > matrix.nrow:
        raise UntraceableError(f"{argument.name} is declared with another shape than it has")
    return Slot(whole(matrix), variable, rows)


def _first_element(matrices: Sequence[Any], count: int) -> int:
    """Where the kernel's region of the mesh starts."""
    starts = {getattr(matrix, "ca", 0) / variables_in(matrix) for matrix in matrices}
    first = starts.pop()
    if starts or any(first % m.backend.soasz or first + count > elements_in(m) for m in matrices):
        raise UntraceableError("its arguments are not slices of the same elements")
    return int(first)


def pointwise_step(
    template: Template, sizes: Sequence[int], operands: Mapping[str, Any], numbers: Numbers
) -> Step:
    if len(sizes) != 2:
        raise UntraceableError("it takes a whole element at a time, and not a point")
    points, count = map(int, sizes)
    program = template.program
    places: dict[Cell, Place] = {}
    arrays: dict[str, Any] = {}
    for cell in [*program.loads, *program.stores]:
        name, index = cell
        argument, operand = template.arguments[name], operands.get(name)
        if argument.isreduce or argument.dtype != "fpdtype_t":
            raise UntraceableError(f"{name} is a reduction, or is not real")
        if argument.isscalar:
            if cell in program.stores:
                raise UntraceableError(f"it assigns to the scalar {name}")
            is_late = operand is None or isinstance(operand, str)
            places[cell] = (
                Scalar(numbers, operand or name) if is_late else np.array([operand], float)
            )
        elif argument.isbroadcast or argument.isbroadcastr:
            if operand is not whole(operand) or "const" not in operand.tags:
                raise UntraceableError(f"all elements share {name}, but it is not constant")
            rows = slice(points) if argument.isbroadcastr else [index[0]]
            places[cell] = np.array(operand.get()[rows, index[-1]], float)
        else:
            _check_operand(operand, name)
            arrays[name] = operand
            places[cell] = _slot(argument, operand, index, points)

    written = {name for name, _ in program.stores}
    if not written or not written <= arrays.keys():
        raise UntraceableError("it writes to none of an element's arrays")
    for name in written:
        if any(overlap(arrays[name], arrays[other]) for other in arrays.keys() - {name}):
            raise UntraceableError(f"{name} shares memory with another argument")
    first = _first_element(list(arrays.values()), count)
    return Step(template.name, range(first, first + count), program, places)
