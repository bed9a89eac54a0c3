"""Whole runs of PyFR through the kiln-pyfr command."""

import functools
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import kiln
import numpy as np
import pytest
from pyfr_cases import CASES, DIVERGENCE, EULER, GRADIENT, Case

LAUNCHER = [sys.executable, "-m", "kiln.pyfr"]
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "oob_tcp_if_include", "lo"]
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
PLATFORM = subprocess.check_output(
    [sys.executable, Path(__file__).with_name("pyfr_platform.py")], text=True
).strip()
# PoCL gives each rank a device of its own, and they share a GPU.
ON_POCL = PLATFORM == "Portable Computing Language"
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

    def lines(self, verb):
        return re.findall(f"^kiln: {verb} (.*)", re.sub(r" \(\d+ x \d+\)", "", self.log), re.M)

    def products(self, verb):
        return {re.split("[,:] ", line)[0] for line in self.lines(verb)}

    def assert_agrees_with(self, reference):
        rounding = 100 * np.finfo(reference.end.dtype).eps * np.abs(reference.end).max()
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

    def run(self, ranks, *options, **environment):
        output = Path(tempfile.mkdtemp(dir=self._folder))
        mpirun = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
        case = ["run", "-b", self.backend, "../mesh.pyfrm", "../case.ini"]
        done = subprocess.run(
            [*mpirun, *LAUNCHER, *options, *case],
            cwd=output,
            env=self._environment | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stderr
        return Run(done.stderr, *(read_solution(output / f"vortex-{n}.pyfrs") for n in (0, 1)))


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caches")
    names = ["KILN_CACHE_DIR", "PYFR_OCL_CACHE_DIR", "PYFR_CUDA_CACHE_DIR"]
    return {name: str(folder / name) for name in names} | {"POCL_DEVICES": "pthread pthread"}


@pytest.fixture(
    scope="module",
    params=[pytest.param("opencl", marks=needs_opencl), pytest.param("cuda", marks=needs_cuda)],
)
def vortex(request, tmp_path_factory, caches):
    return Simulation(Case(order=1), request.param, tmp_path_factory.mktemp("vortex"), caches)


def test_one_rank_fuses_both_sums(vortex):
    run = vortex.run(1, "--tune=model")
    run.assert_agrees_with(vortex.reference(1))
    assert run.products("took") == {"M0"}
    assert run.products("fused") == {GRADIENT, DIVERGENCE}
    assert "kiln:" not in vortex.reference(1).log


def test_two_ranks_keep_their_overlap(vortex):
    run = vortex.run(2, "--tune=model")
    run.assert_agrees_with(vortex.reference(2))
    assert run.products("fused") == {GRADIENT}
    assert set(run.lines("did not fuse")) == {
        f"{DIVERGENCE} for steps: the first overlaps an MPI exchange",
        f"{GRADIENT} for plugins: the first overlaps an MPI exchange",
    }
    assert len(run.lines("using")) == (2 if vortex.backend == "opencl" and ON_POCL else 1)


@pytest.mark.parametrize("ranks", [1, 2])
def test_without_fusion(vortex, ranks):
    run = vortex.run(ranks, "--tune=model", "--no-fuse")
    run.assert_agrees_with(vortex.reference(ranks))
    assert run.products("took") == {"M0", "M4 - M6*M0", "M6", "M1 - M3*M2", "M3"}
    assert not run.lines("fused")


def test_one_rank_tunes_for_all_and_only_once(vortex, tmp_path):
    for origin in ("tuned", "stored"):
        run = vortex.run(2, KILN_CACHE_DIR=str(tmp_path))
        run.assert_agrees_with(vortex.reference(2))
        choices = run.lines("took") + run.lines("fused")
        assert len(choices) == len(run.products("took") | run.products("fused")) == 6
        assert all(choice.endswith(f"({origin} on rank 0)") for choice in choices)


def test_comparing_times_each_provider_and_leaves_the_solution(vortex):
    run = vortex.run(1, "--tune=model", "--compare")
    run.assert_agrees_with(vortex.reference(1))
    assert run.products("timed") == {"M0", GRADIENT, DIVERGENCE}
    assert all(re.search(r"kiln [\d.]+ us, GiMMiK [\d.]+ us", line) for line in run.lines("timed"))


@needs_cuda
@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_case_agrees(name, tmp_path, caches):
    simulation = Simulation(CASES[name], "cuda", tmp_path, caches)
    run = simulation.run(1, "--tune=model")
    run.assert_agrees_with(simulation.reference(1))
    assert run.products("fused") == set(CASES[name].sums)


@pytest.mark.parametrize(
    "backend",
    [pytest.param("opencl", marks=needs_opencl), pytest.param("cuda", marks=needs_cuda)],
)
def test_euler_on_two_ranks_fuses_and_agrees_with_one_rank(backend, tmp_path, caches):
    """Each stage has one exchange, so only kiln keeps a halo from arriving too early."""
    case = Case(order=1, settings={"solver": EULER}, steps=32)
    simulation = Simulation(case, backend, tmp_path, caches)
    run = simulation.run(2, "--tune=model")
    run.assert_agrees_with(simulation.reference(1))
    simulation.reference(2).assert_agrees_with(simulation.reference(1))
    assert run.products("fused") == {DIVERGENCE}
    assert not run.lines("did not fuse")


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
