"""Where an element lies in PyFR's matrices, and which matrices a kernel may touch.

A row of a matrix is a point. Along it lie blocks of `soasz` elements, and within a block each
variable has its `soasz` values side by side.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyfr.backends.base import View, XchgView


class Slot(NamedTuple):
    """Some points of one variable, in any element. The matrix is no slice."""

    matrix: Any
    variable: int
    rows: range


def whole(matrix: Any) -> Any:
    return getattr(matrix, "parent", matrix)


def variables_in(matrix: Any) -> int:
    shape = whole(matrix).ioshape
    return int(shape[-2]) if len(shape) > 2 else 1


def elements_in(matrix: Any) -> int:
    return int(whole(matrix).ioshape[-1])


def addresses_of(slot: Slot) -> NDArray[np.int64]:
    """By element and row, where its first variable lies in its matrix's allocation, in values."""
    matrix, block = slot.matrix, slot.matrix.backend.soasz
    blocks, lanes = np.divmod(np.arange(elements_in(matrix), dtype=np.int64), block)
    columns = matrix.offset // matrix.itemsize + blocks * block * variables_in(matrix) + lanes
    return np.asarray(columns[:, None] + np.array(slot.rows) * matrix.leaddim)


def overlap(first: Any, second: Any) -> bool:
    """Goes by addresses, since matrices alias. A slice counts as all that it was cut from."""
    first, second = whole(first), whole(second)
    return bool(
        first.basedata is second.basedata
        and first.offset < second.offset + second.nbytes
        and second.offset < first.offset + first.nbytes
    )


def leaves(kernel: Any) -> Iterator[Any]:
    """The kernel itself, or what one of PyFR's meta kernels is made of."""
    if hasattr(kernel, "kernels"):
        for part in kernel.kernels:
            yield from leaves(part)
    else:
        yield kernel


def matrices_in(operand: Any) -> Iterator[Any]:
    if isinstance(operand, XchgView):
        yield operand.xchgmat
        yield from operand.view._mats
    elif isinstance(operand, View):
        yield from operand._mats
    else:
        yield operand


def _declared_matrices(kernel: Any) -> Iterator[Any]:
    for operands in (kernel.mats, kernel.views):
        # A pointwise kernel has them by name, each with its place among the arguments.
        listed = [o for _, o in operands.values()] if isinstance(operands, dict) else operands
        for operand in listed:
            yield from matrices_in(operand)


def may_touch(kernel: Any, matrix: Any) -> bool:
    """A kernel that declares no operands may touch anything."""
    for leaf in leaves(kernel):
        declared = list(_declared_matrices(leaf))
        if not declared or any(overlap(operand, matrix) for operand in declared):
            return True
    return False
