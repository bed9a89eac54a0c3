"""Small cases for PyFR: the Taylor-Green example, and variations that change PyFR's graphs."""

import importlib
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
from pyfr.inifile import Inifile

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/taylor_green"))
make_case = importlib.import_module("make_case")

# Chains, as kiln names them without the operators' sizes.
FACES = "M0, copy"
VISCOUS = "M4 - M6*M0, M6, tflux, M0, M1 - M3*M2"
PROJECTED = "M4 - M6*M0, M6, gradcoru, M0, M7, tflux, (M1 - M3*M2)*M9"
COLLOCATED = "M4 - M6*M0, M6, tflux, M1 - M3*M2"
CORRECTION = "M3, negdivconf"
INVISCID = f"tflux, M1 - M3*M2, {CORRECTION}"
ORDER_0 = "M6, gradcoru, M0"
GRADIENTS = "M6, gradcoru"
UNREAD = "intconu: no fused kernel reads and then overwrites its results"

# Each chain of a case has this number of temporaries on chip.
NAVIER_STOKES = {FACES: 0, VISCOUS: 2, CORRECTION: 0, f"{CORRECTION}, axnpby": 0}


def with_gathers(chains):
    """On one rank, a chain that overwrites the common solution goes on to gather it."""
    readers = (name for name in chains if name in (VISCOUS, PROJECTED, ORDER_0))
    return chains | {f"copy, intconu, {name}": chains[name] for name in readers}


def lines_of(log, verb):
    return re.findall(f"^kiln: {verb} (.*)", re.sub(r" \(\d+ x \d+\)", "", log), re.M)


def chains_in(log):
    """Those that were fused, each with its number of temporaries on chip."""
    found = [re.match(r"\[(.*)\], \d+ elements, (\d+)", line) for line in lines_of(log, "fused")]
    chains = {(match[1], int(match[2])) for match in found}
    assert len(dict(chains)) == len(chains), chains
    return dict(chains)


def distort(path, curved):
    """No two elements keep the same metric. PyFR stores it for those that are marked as curved."""
    with h5py.File(path, "r+") as mesh:
        nodes = mesh["nodes"][()]
        places = nodes["location"]
        places += 0.2 * np.sin(places).prod(axis=1, keepdims=True) * [1, -0.5, 0.7]
        mesh["nodes"][...] = nodes
        for stored in mesh["eles"].values():
            elements = stored[()]
            elements["curved"][:curved] = True
            stored[...] = elements


@dataclass(frozen=True)
class Case:
    shape: str = "hex"
    order: int = 2
    settings: dict[str, dict[str, object]] = field(default_factory=dict)
    chains: dict[str, int] = field(default_factory=NAVIER_STOKES.copy)
    untraced: tuple[str, ...] = ()
    steps: int = 2
    unfused: tuple[str, ...] = ()  # On one rank.
    curved: int = 0
    walls: bool = False
    gradients: bool = False

    def write(self, folder, more_settings=None):
        sizes = ["--cells=3", f"--order={self.order}", f"--steps={self.steps}", "--ranks=2"]
        make_case.main([self.shape, str(folder), *sizes, *["--walls"] * self.walls])
        distort(folder / "mesh.pyfrm", self.curved)
        config = Inifile((folder / "case.ini").read_text())
        config.set("soln-plugin-writer", "write-gradients", self.gradients)
        for settings in (self.settings, more_settings or {}):
            for section, values in settings.items():
                for name, value in values.items():
                    config.set(section, name, value)
        (folder / "case.ini").write_text(config.tostr())
        return folder


EULER = {"system": "euler"}
FORWARD_EULER = {"solver-time-integrator": {"scheme": "euler"}}
QUADRATURE = {
    "solver-elements-hex": {"quad-pts": "gauss-legendre", "quad-deg": 5},
    "solver-elements-pri": {"quad-pts": "witherden-vincent", "quad-deg": 4},
}
LOBATTO = {
    "solver-elements-hex": {"soln-pts": "gauss-legendre-lobatto"},
    "solver-interfaces-quad": {"flux-pts": "gauss-legendre-lobatto"},
}
SOURCE = {"rho": 0, "rhou": "rhou*cos(40*t)", "rhov": "abs(x)/4", "rhow": 0, "E": "pow(rho, 1.5)"}
DUAL_TIME = {
    "formulation": "dual",
    "scheme": "backward-euler",
    "pseudo-scheme": "euler",
    "pseudo-controller": "none",
    "pseudo-dt": 0.001,
    "pseudo-niters-min": 2,
    "pseudo-niters-max": 2,
    "pseudo-resid-tol": 1e-12,
}

# These run on PoCL too, where a kernel takes seconds to compile, so each is of several kinds.
# Below order 2, PyFR takes every element for curved.
PACKED_CASES = {
    "curved and straight tetrahedra, walls, artificial viscosity, a source and a filter": Case(
        "tet",
        settings={
            "constants": {"cpTref": 250, "cpTs": 100},
            "solver": {
                "shock-capturing": "artificial-viscosity",
                "viscosity-correction": "sutherland",
            },
            "solver-artificial-viscosity": {"max-artvisc": 0.01, "s0": 0.01, "kappa": 5},
            "solver-plugin-source": SOURCE,
            "soln-filter": {"nsteps": 1, "alpha": 1, "order": 8, "cutoff": 1},
        }
        | FORWARD_EULER,
        untraced=("shocksensor",),
        curved=5,
        walls=True,
    ),
    "straight hexahedra, flux points among solution points, and gradients for a plugin": Case(
        settings=LOBATTO | FORWARD_EULER,
        chains={FACES: 0, COLLOCATED: 1, CORRECTION: 0, f"{CORRECTION}, axnpby": 0, GRADIENTS: 0},
        gradients=True,
        unfused=(UNREAD,),
    ),
    "a mixed mesh, anti-aliasing and single precision": Case(
        "mixed",
        order=1,
        settings={"backend": {"precision": "single"}, "solver": {"anti-alias": "flux"}}
        | QUADRATURE
        | FORWARD_EULER,
        chains={FACES: 0, PROJECTED: 3, CORRECTION: 0, f"{CORRECTION}, axnpby": 0},
    ),
}

CASES = PACKED_CASES | {
    "hexahedra": Case("hex", 3),
    "tetrahedra": Case("tet", 3),
    "curved prisms": Case("pri", 3, curved=5),
    "mixed with walls": Case("mixed", walls=True),
    "order 0": Case(
        order=0,
        chains={FACES: 0, ORDER_0: 1, CORRECTION: 0, f"{CORRECTION}, axnpby": 0},
    ),
    "Euler and the entropy filter": Case(
        "mixed",
        settings={"solver": EULER | {"shock-capturing": "entropy-filter"}},
        chains={INVISCID: 1, f"{INVISCID}, axnpby": 1},
        untraced=("entropyfilter", "entropylocal"),
    ),
    "anti-aliasing": Case(
        settings={
            "solver": {"anti-alias": "flux"},
            "solver-elements-hex": {"quad-pts": "gauss-legendre", "quad-deg": 7},
        },
        chains={FACES: 0, PROJECTED: 3, CORRECTION: 0, f"{CORRECTION}, axnpby": 0},
    ),
    "adaptive steps": Case(
        order=1,
        settings={
            "solver-time-integrator": {
                "scheme": "rk45",
                "controller": "pi",
                "atol": 1,
                "rtol": 1,
                "max-fact": 1.25,
            },
            "solver-plugin-source": SOURCE,
        },
        chains={FACES: 0, VISCOUS: 2, CORRECTION: 0, f"{CORRECTION}, rkvdh2": 0},
        steps=4,
    ),
    "dual time with multigrid": Case(
        order=1,
        settings={
            "solver-time-integrator": DUAL_TIME,
            "solver-dual-time-integrator-multip": {"cycle": [(1, 1), (0, 1), (1, 1)]},
        },
        chains={FACES: 0, VISCOUS: 2, ORDER_0: 1, CORRECTION: 0},
    ),
}
