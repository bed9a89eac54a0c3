"""Whole runs of PyFR through the kiln-pyfr command."""

import functools
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import kiln
import numpy as np
import pytest
from pyfr_cases import (
    CASES,
    CORRECTION,
    EULER,
    FACES,
    FORWARD_EULER,
    INVISCID,
    NAVIER_STOKES,
    PACKED_CASES,
    VISCOUS,
    Case,
    chains_in,
    lines_of,
    with_gathers,
)
from support import MPIRUN, OPEN_MPI

LAUNCHER = [sys.executable, "-m", "kiln.pyfr"]
PLATFORM = subprocess.check_output(
    [sys.executable, Path(__file__).with_name("pyfr_platform.py")], text=True
).strip()
# PoCL gives each rank a device of its own, and they share a GPU.
ON_POCL = PLATFORM == "Portable Computing Language"
# PoCL would compile each kernel a second time, for its size of work-group.
POCL = {"POCL_DEVICES": "pthread pthread", "POCL_WORK_GROUP_SPECIALIZATION": "0"}
# Compiling takes most of the time, so GiMMiK tries one kernel.
SETTINGS = {
    "backend-cuda": {"device-id": 0, "gimmik-nkerns": 1, "cublas-nkerns": 1},
    "backend-opencl": {
        "platform-id": PLATFORM,
        "device-id": "local-rank" if ON_POCL else 0,
        "gimmik-nkerns": 1,
    },
}

needs_opencl = pytest.mark.skipif(not PLATFORM, reason="no OpenCL driver takes PyFR's options")
needs_cuda = pytest.mark.skipif(
    not any(backend.name == "ptx" and backend.devices for backend in kiln.backends()),
    reason="needs an NVIDIA GPU",
)


@dataclass
class Run:
    log: str
    start: np.ndarray
    end: np.ndarray
    output: Path

    def lines(self, verb):
        return lines_of(self.log, verb)

    def products(self, verb):
        return {re.split("[,:] ", line)[0] for line in self.lines(verb) if line[0] != "["}

    def assert_agrees_with(self, reference, ulps=100):
        rounding = ulps * np.finfo(reference.end.dtype).eps * np.abs(reference.end).max()
        assert np.abs(self.end - reference.end).max() <= rounding
        assert np.abs(reference.end - reference.start).max() > 10 * rounding


def read_solution(path):
    with h5py.File(path) as file:
        parts = [data[()].ravel() for name, data in file["soln"].items() if name.count("-") == 1]
    return np.concatenate(parts)


class Simulation:
    def __init__(self, case, backend, folder, caches):
        self._folder = case.write(folder, SETTINGS)
        self.backend = backend
        self._environment = os.environ | OPEN_MPI | caches
        self.reference = functools.cache(lambda ranks: self.run(ranks, "--without-kiln"))

    def run(self, ranks, *options, restart=None, **environment):
        output = Path(tempfile.mkdtemp(dir=self._folder))
        mpirun = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
        case = ["run", "-b", self.backend, "../mesh.pyfrm", "../case.ini"]
        if restart:
            case[0], case[-1:] = "restart", [restart, case[-1]]
        done = subprocess.run(
            [*mpirun, *LAUNCHER, *options, *case],
            cwd=output,
            env=self._environment | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stderr
        files = [restart] * bool(restart) + sorted(output.glob("*.pyfrs"))
        return Run(done.stderr, read_solution(files[0]), read_solution(files[-1]), output)


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caches")
    names = ["KILN_CACHE_DIR", "PYFR_OCL_CACHE_DIR", "PYFR_CUDA_CACHE_DIR"]
    return {name: str(folder / name) for name in names} | POCL


BACKENDS = [pytest.param("opencl", marks=needs_opencl), pytest.param("cuda", marks=needs_cuda)]
PRODUCTS = {"M0", "M4 - M6*M0", "M6", "M1 - M3*M2", "M3"}


@pytest.fixture(scope="module", params=BACKENDS)
def vortex(request, tmp_path_factory, caches):
    return Simulation(Case(order=1), request.param, tmp_path_factory.mktemp("vortex"), caches)


@pytest.mark.parametrize("ranks", [1, 2])
def test_each_stage_is_three_kernels(vortex, ranks):
    """The second run restarts from the first one's initial solution."""
    restart = vortex.reference(1).output / "vortex-0.pyfrs" if ranks > 1 else None
    run = vortex.run(ranks, "--tune=model", restart=restart)
    run.assert_agrees_with(vortex.reference(ranks))
    assert chains_in(run.log) == (with_gathers(NAVIER_STOKES) if ranks == 1 else NAVIER_STOKES)
    assert run.products("took") == ({"M0"} if ranks == 1 else set())
    assert not run.lines("did not") + run.lines("timed")
    assert len(run.lines("using")) == (ranks if vortex.backend == "opencl" and ON_POCL else 1)
    assert "kiln:" not in vortex.reference(ranks).log


def test_without_fusion(vortex):
    run = vortex.run(2, "--tune=model", "--no-fuse")
    run.assert_agrees_with(vortex.reference(2))
    assert run.products("took") == PRODUCTS
    assert not run.lines("fused")


def test_comparing_times_each_provider_and_chain_and_leaves_the_solution(vortex):
    run = vortex.run(1, "--tune=model", "--compare")
    run.assert_agrees_with(vortex.reference(1))
    assert run.products("timed") == PRODUCTS
    times = dict(line.split(": ") for line in run.lines("timed"))
    assert all(re.match(r"kiln [\d.]+ us, GiMMiK [\d.]+ us", times[name]) for name in PRODUCTS)
    for chain in with_gathers(NAVIER_STOKES):
        assert re.fullmatch(r"fused [\d.]+ us, apart [\d.]+ us", times[f"[{chain}]"])


def test_one_rank_tunes_and_times_for_all_and_only_once(vortex, tmp_path):
    """Which chains are the faster fused is up to the device."""
    first, second = (vortex.run(2, KILN_CACHE_DIR=str(tmp_path)) for _ in range(2))
    for run, origin in [(first, "tuned"), (second, "stored")]:
        run.assert_agrees_with(vortex.reference(2))
        choices = [line for line in run.lines("(?:took|fused)") if "axnpby" not in line]
        assert choices
        assert all(choice.endswith(f"({origin} on rank 0)") for choice in choices)
    timed = [line.partition(":")[0] for line in first.lines("timed")]
    assert [timed.count(f"[{chain}]") for chain in (FACES, VISCOUS, CORRECTION)] == [1, 1, 1]
    assert not second.lines("timed")
    assert second.lines("did not fuse") == first.lines("did not fuse")


KINDS = [pytest.param(name, "opencl", 1, marks=needs_opencl) for name in PACKED_CASES] + [
    pytest.param(name, "cuda", ranks, marks=needs_cuda) for name in CASES for ranks in (1, 2)
]


@pytest.mark.parametrize(("name", "backend", "ranks"), KINDS)
def test_each_kind_of_case_agrees(name, backend, ranks, tmp_path, caches):
    case = CASES[name]
    simulation = Simulation(case, backend, tmp_path, caches)
    run = simulation.run(ranks, "--tune=model")
    run.assert_agrees_with(simulation.reference(ranks))
    assert chains_in(run.log) == (with_gathers(case.chains) if ranks == 1 else case.chains)
    assert tuple(run.lines("did not fuse")) == (case.unfused if ranks == 1 else ())


@needs_cuda
@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_case_agrees_after_200_steps(name, ranks, tmp_path, caches):
    """In f64, that is to 1e-12."""
    simulation = Simulation(replace(CASES[name], steps=200), "cuda", tmp_path, caches)
    simulation.run(ranks, "--tune=model").assert_agrees_with(simulation.reference(ranks), ulps=4500)


@pytest.mark.parametrize("backend", BACKENDS)
def test_euler_on_two_ranks_fuses_and_agrees_with_one_rank(backend, tmp_path, caches):
    """Each stage has one exchange, so only kiln keeps a halo from arriving too early."""
    case = Case(order=1, settings={"solver": EULER} | FORWARD_EULER, steps=128)
    simulation = Simulation(case, backend, tmp_path, caches)
    run = simulation.run(2, "--tune=model")
    run.assert_agrees_with(simulation.reference(1))
    simulation.reference(2).assert_agrees_with(simulation.reference(1))
    assert chains_in(run.log) == {INVISCID: 1, f"{INVISCID}, axnpby": 1}
    assert run.products("took") == {"M0"}


def refusal(*arguments, **environment):
    done = subprocess.run(
        [*LAUNCHER, *arguments],
        env=os.environ | OPEN_MPI | environment,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    return done.returncode, done.stderr


@pytest.mark.parametrize("version", ["3.0", "3.10", "4.0"])
def test_another_version_of_pyfr_is_refused(version, tmp_path):
    (tmp_path / "pyfr.py").write_text(f"__version__ = {version!r}")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    status, message = refusal("run", PYTHONPATH=path)
    assert status == 3
    assert f"this is PyFR {version}" in message
    assert "pip install pyfr==3.1" in message


def test_another_backend_is_refused(tmp_path):
    Case(order=1).write(tmp_path)
    status, message = refusal("run", "-b", "openmp", tmp_path / "mesh.pyfrm", tmp_path / "case.ini")
    assert status == 2
    assert "cuda and opencl, not openmp" in message


@pytest.mark.parametrize(
    ("backend", "variable", "cause"),
    [
        ("opencl", "MPI4PY_LIBMPI", "cannot load MPI library"),
        ("opencl", "PYFR_OPENCL_LIBRARY_PATH", "absent: cannot open shared object file"),
        ("cuda", "PYFR_CUDA_LIBRARY_PATH", "absent: cannot open shared object file"),
        pytest.param("opencl", "OCL_ICD_VENDORS", "cannot start opencl", marks=needs_opencl),
    ],
)
def test_a_missing_library_is_one_line(backend, variable, cause, tmp_path):
    Case(order=1).write(tmp_path)
    case = [tmp_path / "mesh.pyfrm", tmp_path / "case.ini"]
    status, message = refusal("run", "-b", backend, *case, **{variable: str(tmp_path / "absent")})
    assert status == 3
    assert cause in message
    assert message.count("\n") == 1


def test_a_missing_package_is_one_line(tmp_path):
    (tmp_path / "h5py.py").write_text("import absent_package")
    status, message = refusal("run", PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]))
    assert status == 3
    assert "No module named 'absent_package'" in message
