"""Which memory a kernel may touch, from the operands that it declares."""

from collections.abc import Iterator
from typing import Any

from pyfr.backends.base import View, XchgView

from kiln.pyfr._kernels import Placeholder, ProductKernel, leaves


def matrices_in(operand: Any) -> Iterator[Any]:
    if isinstance(operand, XchgView):
        yield operand.xchgmat
        yield from operand.view._mats
    elif isinstance(operand, View):
        yield from operand._mats
    else:
        yield operand


def declared_matrices(kernel: Any) -> Iterator[Any]:
    for operands in (kernel.mats, kernel.views):
        # A pointwise kernel has them by name, each with its place among the arguments.
        listed = [o for _, o in operands.values()] if isinstance(operands, dict) else operands
        for operand in listed:
            yield from matrices_in(operand)


def overlap(first: Any, second: Any) -> bool:
    """Goes by addresses, since matrices alias. A slice counts as all that it was cut from."""
    first, second = getattr(first, "parent", first), getattr(second, "parent", second)
    return bool(
        first.basedata is second.basedata
        and first.offset < second.offset + second.nbytes
        and second.offset < first.offset + first.nbytes
    )


def may_touch(kernel: Any, matrix: Any) -> bool:
    """A kernel that declares no operands may touch anything."""
    for leaf in leaves(kernel):
        declared = list(declared_matrices(leaf))
        unknown = not declared and not isinstance(leaf, Placeholder)
        if unknown or any(overlap(operand, matrix) for operand in declared):
            return True
    return False


def may_write(kernel: Any, matrix: Any) -> bool:
    """PyFR's kernels do not say which of their operands they only read."""
    return any(
        overlap(leaf.out, matrix) if isinstance(leaf, ProductKernel) else may_touch(leaf, matrix)
        for leaf in leaves(kernel)
    )
