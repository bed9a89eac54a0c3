"""The examples run as a reader would run them. Each checks its own result."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import MPIRUN, OPEN_MPI

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

pytestmark = pytest.mark.usefixtures("device")


def run(name, folder, *launcher):
    command = *launcher, sys.executable, "-B", EXAMPLES / name
    environment = os.environ | OPEN_MPI
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_poisson(tmp_path):
    assert "order" in run("poisson.py", tmp_path)


def test_nonlinear_poisson_draws_its_convergence(tmp_path):
    pytest.importorskip("matplotlib", reason="needs Matplotlib")
    assert "order" in run("nonlinear_poisson.py", tmp_path)
    assert (tmp_path / "convergence.png").read_bytes().startswith(b"\x89PNG")


def test_two_ranks_agree_with_one(tmp_path):
    if not shutil.which("mpirun"):
        pytest.skip("needs MPI")
    assert "2 ranks" in run("poisson_mpi.py", tmp_path, *MPIRUN, "-n", "2")


def test_seissol(tmp_path):
    assert "relative error" in run("seissol.py", tmp_path)
