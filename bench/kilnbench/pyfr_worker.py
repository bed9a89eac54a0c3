"""One start of PyFR on a case. It takes a step, and then answers requests, a line of JSON each."""

import json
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
    system = solver.system
    names = {kernel: key[0] for key, kernels in system._kernels.items() for kernel in kernels}
    seconds: dict[str, float] = defaultdict(float)
    for graph in system._rhs_graphs(0, 1):
        for kernel in graph.knodes:
            if kernel in names or kernel.mats:  # The rest only keep the places of fused products.
                solver.backend.run_kernels([kernel], wait=True)
                began = time.perf_counter()
                solver.backend.run_kernels([kernel] * RUNS_OF_A_KERNEL, wait=True)
                each = (time.perf_counter() - began) / RUNS_OF_A_KERNEL
                seconds[names.get(kernel, str(kernel))] += each
    return seconds


def main() -> None:
    case, backend, provider = sys.argv[1:]
    solver = start(Path(case), backend, provider)
    actions: dict[str, Any] = {"step": step, "save": save, "kernels": kernels}
    print(json.dumps(step(solver, 1)), flush=True)
    for line in sys.stdin:
        action, *arguments = json.loads(line)
        print(json.dumps(actions[action](solver, *arguments)), flush=True)


if __name__ == "__main__":
    main()
