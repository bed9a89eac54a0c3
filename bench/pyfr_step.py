"""Times PyFR's start-up and step on the Taylor-Green vortex, with and without kiln."""

import argparse
import configparser
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from kilnbench.options import ROOT, positive


class Case(NamedTuple):
    """Each has 1.7 to 2 million solution points."""

    shape: str
    order: int
    cells: int
    settings: tuple[tuple[str, str, str], ...] = ()  # Each is a section, a name and a value.


ANTI_ALIASING = (
    ("solver", "anti-alias", "flux"),
    ("solver-elements-hex", "quad-pts", "gauss-legendre"),
    ("solver-elements-hex", "quad-deg", "9"),
)
CASES = {
    "hex": Case("hex", 4, 24),
    "tet": Case("tet", 5, 18),
    "pri": Case("pri", 5, 20),
    "hex-p2": Case("hex", 2, 40),
    "hex-p3": Case("hex", 3, 30),
    "tet-p3": Case("tet", 3, 25),
    "euler": Case("hex", 4, 24, (("solver", "system", "euler"),)),
    "anti-aliasing": Case("hex", 3, 30, ANTI_ALIASING),
    "f32": Case("hex", 4, 24, (("backend", "precision", "single"),)),
}
PROVIDERS = ("pyfr", "kiln")
CACHES = ("KILN_CACHE_DIR", "PYFR_CUDA_CACHE_DIR", "PYFR_OCL_CACHE_DIR", "CUDA_CACHE_PATH")
ROUNDS = 5
# Of the largest value: rounding, over some hundreds of steps.
TOLERANCES = {"float64": 1e-12, "float32": 1e-4}


class Solver:
    """A process of PyFR, with caches that only its case and provider use."""

    def __init__(self, case: Path, backend: str, provider: str, cores: list[int]) -> None:
        caches = {name: str(case / provider / name) for name in CACHES}
        began = time.perf_counter()
        self._process = subprocess.Popen(
            [sys.executable, "-m", "kilnbench.pyfr_worker", str(case), backend, provider],
            cwd=ROOT / "bench",
            env=os.environ | caches | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        os.sched_setaffinity(self._process.pid, cores)
        self._answer()
        self._set_up_seconds = time.perf_counter() - began
        self._name = f"{case.name}, {provider}"

    def start(self) -> float:
        """Takes the first step, in which kiln tunes. Returns its seconds and the set-up's."""
        seconds = self._set_up_seconds + float(self.ask("step", 1))
        print(f"{self._name}: started in {seconds:.1f} s", flush=True)
        return seconds

    def ask(self, *request: Any) -> Any:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return self._answer()

    def close(self) -> None:
        self._process.communicate()

    def _answer(self) -> Any:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return json.loads(line)
        raise subprocess.CalledProcessError(self._process.wait(), self._process.args)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default="pyfr-step.json", help="default: %(default)s")
    add("-b", "--backend", choices=["cuda", "opencl"], default="cuda", help="PyFR's")
    add("--cases", "--shapes", nargs="+", choices=CASES, default=CASES, help="default: all")
    add("--steps", type=positive, default=40, help="in a timed round; default: %(default)s")
    add("--cells", type=positive, help="as for examples/taylor_green/make_case.py")
    add("--order", type=positive, help="likewise")
    return parser.parse_args()


def make_case(folder: Path, options: argparse.Namespace) -> None:
    case = CASES[folder.name]
    sizes = [f"--cells={options.cells or case.cells}", f"--order={options.order or case.order}"]
    script = ROOT / "examples/taylor_green/make_case.py"
    subprocess.run([sys.executable, script, case.shape, folder, *sizes], check=True)

    config = configparser.ConfigParser()
    config.optionxform = str  # type: ignore[assignment,method-assign]
    config.read(folder / "case.ini")
    for setting in case.settings:
        config.set(*setting)
    with (folder / "case.ini").open("w") as file:
        config.write(file)


def first_starts(cases: list[Path], backend: str) -> dict[tuple[Path, str], float]:
    """A set-up needs one core, so they run side by side. kiln's first steps then run in turn."""

    def start(solver: Solver) -> float:
        seconds = solver.start()
        solver.close()
        return seconds

    def start_alone(case: Path, core: int) -> float:
        return start(Solver(case, backend, "pyfr", [core]))

    cores = sorted(os.sched_getaffinity(0))
    rest = cores[len(cases) :] or cores
    with ThreadPoolExecutor(2 * len(cases)) as pool:
        alone = pool.map(start_alone, cases, itertools.cycle(cores))
        solvers = list(pool.map(lambda case: Solver(case, backend, "kiln", rest), cases))
        seconds = {"kiln": [start(solver) for solver in solvers], "pyfr": list(alone)}
    return {(case, p): seconds[p][i] for i, case in enumerate(cases) for p in PROVIDERS}


def set_up(cases: list[Path], backend: str) -> dict[Path, dict[str, Solver]]:
    """The second starts, side by side. Each then waits to take its first step alone."""
    cores = sorted(os.sched_getaffinity(0))
    with ThreadPoolExecutor(len(cores)) as pool:
        pending = {
            case: {p: pool.submit(Solver, case, backend, p, cores) for p in PROVIDERS}
            for case in cases
        }
    return {case: {p: each.result() for p, each in pending[case].items()} for case in cases}


def measure(case: Path, solvers: dict[str, Solver], steps: int) -> dict[str, Any]:
    """Lets the two step in turn."""
    starts = {provider: solver.start() for provider, solver in solvers.items()}
    rounds = [{p: s.ask("step", steps) for p, s in solvers.items()} for _ in range(ROUNDS)]

    result: dict[str, Any] = {}
    for provider, solver in solvers.items():
        solver.ask("save", str(case / f"{provider}.npy"))
        result[provider] = {
            "second_start_s": starts[provider],
            "step_ms": 1e3 * statistics.median(times[provider] for times in rounds),
            "rounds_ms": [1e3 * times[provider] for times in rounds],
            "kernels_us": {name: 1e6 * s for name, s in solver.ask("kernels").items()},
        }
        solver.close()
    theirs, ours = (np.load(case / f"{provider}.npy") for provider in PROVIDERS)
    result["difference"] = float(np.abs(ours - theirs).max() / np.abs(theirs).max())
    result["tolerance"] = TOLERANCES[theirs.dtype.name]
    result["speed_up"] = result["pyfr"]["step_ms"] / result["kiln"]["step_ms"]
    return result


def main() -> int:
    options = parse_arguments()
    results: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        cases = [Path(folder, name) for name in dict.fromkeys(options.cases)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda case: make_case(case, options), cases))
        first = first_starts(cases, options.backend)
        for case, solvers in set_up(cases, options.backend).items():
            result = results[case.name] = measure(case, solvers, options.steps)
            for provider in PROVIDERS:
                result[provider]["first_start_s"] = first[case, provider]
            options.output.write_text(json.dumps(results, indent=2) + "\n")
            print(
                f"{case.name}: a step takes {result['pyfr']['step_ms']:.3f} ms alone and "
                f"{result['kiln']['step_ms']:.3f} ms with kiln, {result['speed_up']:.3f}x; "
                f"the solutions differ by {result['difference']:.1e}",
                flush=True,
            )
    return int(not all(result["difference"] <= result["tolerance"] for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
