"""Which cases there are, who runs each, and at what size."""

import re
from collections.abc import Collection
from typing import NamedTuple

from kilnbench.results import COPY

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

PARTS = ("restricted", "others", "small", "scaling", "planning")
RESTRICTED, OTHERS, SMALL, SCALING, PLANNING = PARTS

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
    SMALL: [
        "bp3-p2",
        "bp3-p4",
        "tet-poisson-p4",
        "hex-diffusion-p4",
        "hex-euler-p3",
        "hex-navier-stokes-p3",
        "tet-euler-p3",
        "tri-shallow-water-p4",
    ],
    SCALING: ["bp3-p4", "tet-poisson-p4"],
    PLANNING: ["bp3-p7", "tet-poisson-p4"],
}
SCALES = (0.1, 1, 10)
SMALL_SIZES = (1000, 10_000)


class Case(NamedTuple):
    part: str
    name: str
    size: int  # The unknowns, or in the part "small" the elements. A lattice has about as many.

    @property
    def is_restricted(self) -> bool:
        return self.name in NAMES[RESTRICTED]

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
    sizes = {SMALL: SMALL_SIZES, SCALING: [max(round(scale * unknowns), 1) for scale in SCALES]}
    cases = [
        Case(part, name, size)
        for part in PARTS
        for name in NAMES[part]
        for size in sizes.get(part, [unknowns])
        if part in parts and re.search(pattern, name)
    ]
    if not cases:
        raise ValueError(f"no case of {', '.join(parts)} matches {pattern!r}; --help names them")
    return cases


def jobs_of(case: Case, contenders: Collection[str]) -> list[Job]:
    """libCEED comes first, so that its result checks kiln's."""
    plain = [DEFAULT, DEFAULT + MODEL]
    suited = {
        RESTRICTED: [*PEERS, *MODES],
        OTHERS: plain,
        SMALL: [LIBCEED, COPY, *MODES] if case.is_restricted else [COPY, *plain],
        SCALING: [ATOMIC + MODEL, DEFAULT + MODEL],
        PLANNING: list(STARTS),
    }
    return [Job(case, name) for name in suited[case.part] if name in (*contenders, COPY, *STARTS)]
