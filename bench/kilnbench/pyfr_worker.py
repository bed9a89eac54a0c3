"""One start of PyFR on a case. Once set up, it answers requests, a line of JSON each."""

import json
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from kiln.pyfr import attach
from pyfr import __main__ as pyfr

RUNS_OF_A_KERNEL = 20


def start(case: Path, backend_name: str, provider: str) -> Any:
    pyfr.init_mpi()
    config = pyfr.Inifile.load(str(case / "case.ini"))
    config.rename_section("soln-plugin-writer", "unused")
    mesh = pyfr.NativeReader(str(case / "mesh.pyfrm")).mesh
    backend = pyfr.get_backend(backend_name, config)
    if provider == "kiln":
        attach(backend)
    return pyfr.get_solver(backend, mesh, None, config)


def step(solver: Any, steps: int) -> float:
    """Seconds a step. PyFR waits for the device after each."""
    dt = solver.cfg.getfloat("solver-time-integrator", "dt")
    before, began = solver.nsteps, time.perf_counter()
    solver.advance_to(solver.tcurr + steps * dt)
    return float((time.perf_counter() - began) / (solver.nsteps - before))


def save(solver: Any, path: str) -> None:
    np.save(path, np.concatenate([part.ravel() for part in solver.soln]))


def kernels(solver: Any) -> dict[str, float]:
    """Seconds for each kernel of one right-hand side, run by itself. It spoils the solution."""
    from kiln.pyfr._provider import provider_of  # It would start MPI, which PyFR must do first.

    system, backend = solver.system, solver.backend
    names = {kernel: key[0] for key, kernels in system._kernels.items() for kernel in kernels}
    graphs = system._rhs_graphs(0, 1)
    listed = [kernel for graph in graphs for kernel in graph.knodes]
    if provider := provider_of(backend):
        backlog = provider._backlog
        folded = [kernel for each in backlog._fused.values() for kernel in each]
        listed += backlog.tails.get(graphs[-1], []) + folded

    times = defaultdict(list)
    for kernel in listed:
        backend.run_kernels([kernel], wait=True)
        began = time.perf_counter()
        backend.run_kernels([kernel] * RUNS_OF_A_KERNEL, wait=True)
        name = names.get(kernel) or str(getattr(kernel, "chain", "update"))
        times[name].append((time.perf_counter() - began) / RUNS_OF_A_KERNEL)
    # The cases have one type of element, so a name recurs only for another stage of the step.
    return {name: statistics.mean(each) for name, each in times.items()}


def main() -> None:
    case, backend, provider = sys.argv[1:]
    solver = start(Path(case), backend, provider)
    actions: dict[str, Any] = {"step": step, "save": save, "kernels": kernels}
    print(json.dumps("ready"), flush=True)
    for line in sys.stdin:
        action, *arguments = json.loads(line)
        print(json.dumps(actions[action](solver, *arguments)), flush=True)


if __name__ == "__main__":
    main()
