"""Whole functions, from the tracer through the compiler, against NumPy."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from elements import check, check_trace, reals
from random_functions import check_random_function, random_function
from solvers import SOLVERS, arguments_for


@pytest.mark.parametrize("name", SOLVERS)
def test_solver(device, name):
    f, shapes = SOLVERS[name]
    check(f, *arguments_for(shapes, 37), device=device)


@pytest.mark.parametrize("seed", range(8))
def test_random_function(device, seed):
    check_random_function(seed, device=device)


def test_many_random_traces():
    for seed in range(60):
        f, shapes = random_function(np.random.default_rng(seed))
        check_trace(f, *(reals(1, *shape) for shape in shapes), 0.25)


@pytest.mark.usefixtures("device")
def test_the_poisson_example_converges(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/poisson.py"), run_name="__main__")
    assert "order" in capsys.readouterr().out
