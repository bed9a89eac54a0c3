"""kiln, as one of the contenders."""

import time
from functools import partial
from typing import Any

import kiln
import numpy as np

from kilnbench.elements.cases import Case
from kilnbench.elements.problem import Outline, Problem
from kilnbench.elements.way import Way

TRIAL_KEYS = (
    "variant",
    "outcome",
    "reason",
    "seconds",
    "registers",
    "spill_bytes",
    "local_bytes",
    "shared_bytes",
)


def text_of(case: Case) -> str:
    work = Outline(case).work
    arrays = [np.empty((1, *shape)) for shape in work.shapes]
    return kiln.per_element(work.function).save(*work.with_numbers(arrays))


def restriction_of(problem: Problem, is_atomic: bool) -> kiln.Restriction | None:
    """With its tables on the device, which its first use would otherwise put there."""
    if not problem.lattice:
        return None
    mesh = kiln.Restriction(problem.index, problem.unknowns, atomic=is_atomic)
    mesh(problem.machine.view(problem.inputs[0])).__kiln_view__()
    return mesh


class Operands:
    def __init__(self, problem: Problem, mesh: kiln.Restriction | None) -> None:
        self._problem = problem
        self._outputs = list(map(problem.machine.view, problem.outputs))
        inputs: list[Any] = list(map(problem.machine.view, problem.inputs))
        self.out: tuple[Any, ...] = tuple(self._outputs)
        if mesh:
            inputs[0], self.out = mesh(inputs[0]), (mesh(self.out[0]),)
        self.arguments = problem.work.with_numbers(inputs)

    def results(self) -> list[Any]:
        return list(map(self._problem.machine.contents, self._outputs, self._problem.outputs))


class Fused:
    version = kiln.__version__

    def __init__(
        self, problem: Problem, mesh: kiln.Restriction | None, is_tuned: bool, variant: str
    ) -> None:
        self._problem, self._mesh = problem, mesh
        self._is_atomic = mesh is not None and mesh.atomic
        operands = Operands(problem, mesh)
        start = time.perf_counter()
        self._operation = kiln.per_element(
            problem.work.function,
            device=problem.machine.device,
            tune="cached" if is_tuned else "model",
            variant=variant,
        )
        self.explanation = self._operation.explain(*operands.arguments, out=operands.out)
        self.plan_s = time.perf_counter() - start

    def ways(self) -> list[Way]:
        problem, machine, explanation = self._problem, self._problem.machine, self.explanation
        operands = Operands(problem, self._mesh)
        before = machine.free_bytes()
        launch = self._operation.bind(*operands.arguments, out=operands.out)
        machine.stream.launch(launch)  # A stream gets its workspace at its first launch.
        machine.stream.synchronize()
        after = machine.free_bytes()
        notes = {
            "workspace_bytes": before - after if before and after else None,
            "result_bytes": problem.bytes_of(problem.result_shapes),
            "notes": explanation.notes,
            "trials": [{k: getattr(trial, k) for k in TRIAL_KEYS} for trial in explanation.trials],
        }
        rotation = []
        if problem.is_small:
            sets = machine.cold_sets(problem.least_bytes)
            rotation = [launch, *(self._bind_twin() for _ in range(sets - 1))]
        start = partial(machine.stream.launch, launch)
        return [Way(explanation.variant, start, operands.results, notes=notes, rotation=rotation)]

    def _bind_twin(self) -> kiln.Launch:
        """With a restriction of its own, so that the cache does not keep the indices either."""
        twin = self._problem.twin()
        operands = Operands(twin, restriction_of(twin, self._is_atomic))
        return self._operation.bind(*operands.arguments, out=operands.out)

    def close(self) -> None:
        pass
