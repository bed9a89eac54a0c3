"""What kiln needs to know of PyFR's kernels on faces, which reach the elements through views."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyfr.backends.base import View

from kiln.pyfr._memory import matrices_in, overlap
from kiln.pyfr._program import UntraceableError
from kiln.pyfr._steps import Template


def addresses_in(view: View) -> NDArray[np.int64]:
    """Where the first variable of each of its points lies in their allocation."""
    return np.asarray(view.mapping.get()[0], np.int64)


@dataclass(frozen=True, eq=False)
class FaceKernel:
    template: Template
    operands: Mapping[str, Any]

    def may_read(self, matrix: Any) -> bool:
        return self._declares("in", matrix)

    def may_write(self, matrix: Any) -> bool:
        return self._declares("out", matrix)

    @functools.cached_property
    def only_copies(self) -> bool:
        try:
            return bool(self.outputs) and all(self.outputs.values())
        except UntraceableError:
            return False

    @functools.cached_property
    def outputs(self) -> dict[View, View | None]:
        """Each view that it writes, with the one that it is a plain copy of, if there is one."""
        try:
            program = self.template.program
        except UntraceableError as reason:
            raise UntraceableError(f"{self.template.name} does not trace, as {reason}") from None
        names = {name for name, _ in program.stores}
        if any("out" in self.template.arguments[name].intent for name, _ in program.loads):
            raise UntraceableError(f"{self.template.name} reads what it may write")
        return {self._whole_view(name): self._original_of(name) for name in sorted(names)}

    def _declares(self, intent: str, matrix: Any) -> bool:
        return any(
            overlap(operand, matrix)
            for name, argument in self.template.arguments.items()
            if intent in argument.intent and not argument.isscalar
            for operand in matrices_in(self.operands[name])
        )

    def _whole_view(self, name: str) -> View:
        view, stores = self.operands[name], self.template.program.stores
        if not isinstance(view, View) or any((name, (v,)) not in stores for v in range(view.nvcol)):
            raise UntraceableError(f"{self.template.name} does not write all of a view as {name}")
        return view

    def _original_of(self, name: str) -> View | None:
        sources = set()
        for (written, index), value in self.template.program.stores.items():
            if written == name:
                is_copy = value.operation == "load" and value.detail[1] == index
                sources.add(self.operands.get(value.detail[0]) if is_copy else None)
        source, *others = sources
        return source if isinstance(source, View) and not others else None
