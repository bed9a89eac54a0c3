"""Which cases there are, who runs each, and at what size."""

import re
from collections.abc import Collection
from typing import NamedTuple

LIBCEED, JAX = "libceed", "jax"
PEERS = (LIBCEED, JAX)


class Mode(NamedTuple):
    is_atomic: bool
    is_tuned: bool


ATOMIC, DEFAULT = "atomic", "default"
MODEL = "-model"
MODES = {
    ATOMIC: Mode(is_atomic=True, is_tuned=True),
    DEFAULT: Mode(is_atomic=False, is_tuned=True),
    ATOMIC + MODEL: Mode(is_atomic=True, is_tuned=False),
    DEFAULT + MODEL: Mode(is_atomic=False, is_tuned=False),
}

RESTRICTED, OTHERS, SCALING, PLANNING = PARTS = ("restricted", "others", "scaling", "planning")

COLD_UNTUNED, COLD_TUNED, CACHED = STARTS = ("cold-untuned", "cold-tuned", "cached")

HEXAHEDRA = [f"bp{number}-p{p}" for number in (1, 3, 5) for p in range(2, 9)]
TETRAHEDRA = [f"tet-{operator}-p{p}" for operator in ("mass", "poisson") for p in range(2, 6)]
NAMES = {
    RESTRICTED: HEXAHEDRA + TETRAHEDRA,
    OTHERS: [
        "hex-diffusion-p4",
        "hex-euler-p3",
        "hex-navier-stokes-p3",
        "hex-navier-stokes-jvp-p3",
        "hex-navier-stokes-vjp-p3",
        "tet-euler-p3",
        "quad-advection-p5",
        "tri-shallow-water-p4",
        "prism-helmholtz-p3",
        "tet-seissol-p4",
        "hex-elasticity-p3",
        "hex-shock-sensor-p4",
        "hex-burgers-transposed-p4",
        "tet-advection-transposed-p3",
    ],
    SCALING: ["bp3-p4", "tet-poisson-p4"],
    PLANNING: ["bp3-p7", "tet-poisson-p4"],
}
SCALES = (0.1, 1, 10)


class Case(NamedTuple):
    part: str
    name: str
    unknowns: int  # As asked for. A lattice has about as many.

    @property
    def family(self) -> str:
        return self.name.rpartition("-p")[0]

    @property
    def order(self) -> int:
        return int(self.name.rpartition("-p")[2])


class Job(NamedTuple):
    case: Case
    contender: str  # A peer, a mode of kiln, or a kind of start.

    @property
    def is_tuned(self) -> bool:
        return self.contender in MODES and MODES[self.contender].is_tuned


def find_cases(parts: Collection[str], pattern: str, unknowns: int) -> list[Case]:
    cases = [
        Case(part, name, max(round(scale * unknowns), 1))
        for part in PARTS
        for name in NAMES[part]
        for scale in (SCALES if part == SCALING else [1])
        if part in parts and re.search(pattern, name)
    ]
    if not cases:
        raise ValueError(f"no case of {', '.join(parts)} matches {pattern!r}; --help names them")
    return cases


def jobs_of(case: Case, contenders: Collection[str]) -> list[Job]:
    """libCEED comes first, so that its result checks kiln's."""
    suited = {
        RESTRICTED: [*PEERS, *MODES],
        OTHERS: [DEFAULT, DEFAULT + MODEL],
        SCALING: [ATOMIC + MODEL, DEFAULT + MODEL],
        PLANNING: list(STARTS),
    }
    return [Job(case, name) for name in suited[case.part] if name in (*contenders, *STARTS)]
