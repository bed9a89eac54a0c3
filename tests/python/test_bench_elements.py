"""bench/elements.py, at sizes that say nothing about speed."""

import json
import subprocess
import sys
from pathlib import Path

import kiln
import numpy as np
import pytest

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.insert(0, str(BENCH))

from kilnbench.elements import bases, tables  # noqa: E402
from kilnbench.elements.cases import HEXAHEDRA, NAMES, Case  # noqa: E402
from kilnbench.elements.machine import Machine  # noqa: E402
from kilnbench.elements.problem import TOLERANCE, Outline, Problem  # noqa: E402
from kilnbench.elements.report import Report, Row  # noqa: E402


def elements(*arguments):
    command = [sys.executable, BENCH / "elements.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_small_run_is_checked_timed_and_read_back(opencl, tmp_path):
    output = tmp_path / "elements.json"
    run = elements(
        *("--device", "opencl", "--unknowns", "300", "--filter", "bp1-p2|tet-advection"),
        *("--modes", "atomic-model", "default-model", "--peers", "libceed", "--trials"),
        *("-o", output),
    )
    assert run.returncode == 0, run.stderr
    rows = json.loads(output.read_text())["results"]
    assert [(row["case"], row["contender"], row["status"]) for row in rows] == [
        ("bp1-p2", "libceed", "skipped"),
        ("bp1-p2", "atomic-model", "ok"),
        ("bp1-p2", "default-model", "ok"),
        ("tet-advection-transposed-p3", "default-model", "ok"),
    ]
    for row in rows[1:]:
        assert row["time_us"] > 0
        assert row["error"] < 1e-13
        assert [t["variant"] for t in row["trials"] if t["outcome"] == "chosen"] == [row["variant"]]
    assert "libceed, skipped: give the folder of its build with --libceed" in run.stdout
    assert elements("--read", output).stdout == run.stdout


def test_small_meshes_are_timed_in_graphs(opencl, tmp_path):
    output = tmp_path / "small.json"
    run = elements(
        *("--device", "opencl", "--parts", "small", "--filter", "bp3-p2", "--peers"),
        *("--modes", "default-model", "-o", output),
    )
    assert run.returncode == 0, run.stderr
    rows = json.loads(output.read_text())["results"]
    assert [(row["elements"], row["contender"], row["status"]) for row in rows] == [
        (count, *outcome)
        for count in (10**3, 22**3)
        for outcome in (("copy", "skipped"), ("default-model", "ok"))
    ]


def test_every_case_is_saved_as_a_function(tmp_path):
    assert elements("--save", tmp_path).returncode == 0
    saved = {path.stem: kiln._core.load_function(path.read_text()) for path in tmp_path.iterdir()}
    assert set(saved) == {name for names in NAMES.values() for name in names}
    assert [port.shape for port in saved["bp3-p4"].arguments] == [(125,), (6, 216)]


def test_one_wrong_entry_fails_the_check(opencl):
    problem = Problem(Case("restricted", "tet-poisson-p2", 300), Machine("opencl"))
    u, data = problem.inputs
    terms = [problem.work.function(*each) for each in zip(u[problem.index], data, strict=True)]
    right = np.bincount(problem.index.ravel(), np.ravel(terms))
    assert problem.error_of([right * (1 + 1e-9)]) > TOLERANCE
    assert problem.error_of([right]) < 1e-14
    for place in range(len(right)):
        for value in np.nan, right[place] + 1e-6:
            wrong = right.copy()
            wrong[place] = value
            assert problem.error_of([wrong]) > TOLERANCE


@pytest.mark.parametrize(
    ("name", "elements", "unknowns", "least_bytes"),
    [
        ("bp1-p2", 107**3, 215**3, 16 * 215**3 + 107**3 * (4 * 27 + 8 * 64)),
        ("bp5-p7", 31**3, 218**3, 16 * 218**3 + 31**3 * (4 + 48) * 512),
        ("tet-poisson-p5", 6 * 43**3, 216**3, 16 * 216**3 + 6 * 43**3 * (4 * 56 + 48 * 81)),
    ],
)
def test_the_floor_counts_each_array_once(name, elements, unknowns, least_bytes):
    found = Outline(Case("restricted", name, 10_000_000))
    assert (found.elements, found.unknowns, found.least_bytes) == (elements, unknowns, least_bytes)


def test_the_bases_are_exact_for_polynomials():
    nodes, points = bases.lobatto(9), bases.gauss(10)
    values, (slopes,) = bases.line(nodes, points)
    np.testing.assert_allclose(bases.lobatto(5)[1], -np.sqrt(3 / 7), rtol=4e-16)
    np.testing.assert_allclose(values @ nodes**8, points**8, rtol=0, atol=1e-15)
    np.testing.assert_allclose(slopes @ nodes**8, 8 * points**7, rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    ("speed_ups", "verdict"),
    [
        ([2] * 20 + [0.96], "21 of 21 | 1.93 | 0.96 (bp5-p8) | mean ≥ 1.3, each ≥ 0.95 | yes"),
        ([2] * 20 + [0.9], "21 of 21 | 1.93 | 0.90 (bp5-p8) | mean ≥ 1.3, each ≥ 0.95 | no"),
        ([1, 1.44], "2 of 21 | 1.20 | 1.00 (bp1-p2) | mean ≥ 1.3, each ≥ 0.95 | no"),
        ([1, 4], "2 of 21 | 2.00 | 1.00 (bp1-p2) | mean ≥ 1.3, each ≥ 0.95 | so far"),
    ],
)
def test_a_target_is_met_only_by_its_whole_set(speed_ups, verdict):
    sizes = {"part": "restricted", "unknowns": 1, "elements": 1, "least_bytes": 1}
    rows = [
        Row(case=name, contender=contender, time_us=time_us, **sizes)
        for name, speed_up in zip(HEXAHEDRA, speed_ups, strict=False)
        for contender, time_us in (("libceed", speed_up), ("atomic", 1))
    ]
    assert f"atomic: speed-up on libCEED | {verdict} |" in tables.document(Report(results=rows))
