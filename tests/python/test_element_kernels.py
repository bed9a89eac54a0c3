"""Whole functions, from the tracer through the compiler, against NumPy."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from elements import check, check_trace, reals
from random_functions import check_random_function, random_function
from solvers import SOLVERS, arguments_for


# PoCL takes seconds to build each of those with a per-element matrix, so one stands for them all.
@pytest.mark.parametrize("name", sorted(SOLVERS.keys() - {"seissol", "seissol_with_points_last"}))
def test_solver(device, name):
    f, shapes = SOLVERS[name]
    check(f, *arguments_for(shapes, 37), device=device)


@pytest.mark.parametrize("seed", range(5))
def test_random_function(device, seed):
    check_random_function(seed, device=device)


def test_random_functions_have_no_races_or_stray_accesses(tmp_path):
    runtime = os.environ.get("KILN_OCLGRIND_LIBRARY", "")
    if not Path(runtime).is_file():
        pytest.skip("needs Oclgrind")
    # The settings of tests/plugins/oclgrind.sh, which says why.
    settings = {
        "KILN_OPENCL_LIBRARY": runtime,
        "KILN_CACHE_DIR": str(tmp_path),
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_NUM_THREADS": "1",
    }
    one_core = "taskset", "-c", str(min(os.sched_getaffinity(0)))
    command = *one_core, sys.executable, Path(__file__).with_name("random_functions.py"), *"567"
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_many_random_traces():
    for seed in range(60):
        f, shapes = random_function(np.random.default_rng(seed))
        check_trace(f, *(reals(1, *shape) for shape in shapes), 0.25)
