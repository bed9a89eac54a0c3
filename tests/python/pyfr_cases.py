"""Small cases for PyFR: the Taylor-Green example, and variations that change PyFR's graphs."""

import importlib
import sys
from dataclasses import dataclass, field
from pathlib import Path

from pyfr.inifile import Inifile

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/taylor_green"))
make_case = importlib.import_module("make_case")

GRADIENT = "M4 - M6*M0 + M6"
DIVERGENCE = "M1 - M3*M2 + M3"
PROJECTED_DIVERGENCE = "(M1 - M3*M2)*M9 + M3"


@dataclass(frozen=True)
class Case:
    shape: str = "hex"
    order: int = 2
    settings: dict[str, dict[str, object]] = field(default_factory=dict)
    sums: tuple[str, ...] = (GRADIENT, DIVERGENCE)  # Those to fuse on one rank.
    steps: int = 2

    def write(self, folder, more_settings=None):
        sizes = ["--cells=3", f"--order={self.order}", f"--steps={self.steps}", "--ranks=2"]
        walls = ["--walls"] if self.shape == "mixed" else []
        make_case.main([self.shape, str(folder), *sizes, *walls])
        config = Inifile((folder / "case.ini").read_text())
        viscous = self.settings.get("solver", {}).get("system") != "euler"
        config.set("soln-plugin-writer", "write-gradients", viscous)
        for settings in (self.settings, more_settings or {}):
            for section, values in settings.items():
                for name, value in values.items():
                    config.set(section, name, value)
        (folder / "case.ini").write_text(config.tostr())
        return folder


EULER = {"system": "euler"}
ENTROPY_FILTER = {"shock-capturing": "entropy-filter"}

CASES = {
    "hexahedra": Case("hex", 3),
    "tetrahedra": Case("tet", 3),
    "prisms": Case("pri", 3),
    "mixed with walls": Case("mixed"),
    "order 0": Case(order=0, sums=()),
    "single precision": Case(settings={"backend": {"precision": "single"}}),
    "Euler": Case("mixed", settings={"solver": EULER}, sums=(DIVERGENCE,)),
    "entropy filter": Case(settings={"solver": EULER | ENTROPY_FILTER}, sums=(DIVERGENCE,)),
    "anti-aliasing": Case(
        settings={
            "solver": {"anti-alias": "flux"},
            "solver-elements-hex": {"quad-pts": "gauss-legendre", "quad-deg": 7},
        },
        sums=(GRADIENT, PROJECTED_DIVERGENCE),
    ),
    "flux points among solution points": Case(
        settings={
            "solver-elements-hex": {"soln-pts": "gauss-legendre-lobatto"},
            "solver-interfaces-quad": {"flux-pts": "gauss-legendre-lobatto"},
        }
    ),
    "artificial viscosity, a source and a modal filter": Case(
        settings={
            "solver": {"shock-capturing": "artificial-viscosity"},
            "solver-artificial-viscosity": {"max-artvisc": 0.01, "s0": 0.01, "kappa": 5},
            "solver-plugin-source": {"rho": 0, "rhou": "rhou*cos(t)", "rhov": 0, "rhow": 0, "E": 0},
            "soln-filter": {"nsteps": 1, "alpha": 1, "order": 8, "cutoff": 1},
            "solver-time-integrator": {"scheme": "rk45"},
        }
    ),
    "dual time with multigrid": Case(
        order=1,
        settings={
            "solver-time-integrator": {
                "formulation": "dual",
                "scheme": "backward-euler",
                "pseudo-scheme": "euler",
                "pseudo-controller": "none",
                "pseudo-dt": 0.001,
                "pseudo-niters-min": 2,
                "pseudo-niters-max": 2,
                "pseudo-resid-tol": 1e-12,
            },
            "solver-dual-time-integrator-multip": {"cycle": [(1, 1), (0, 1), (1, 1)]},
        },
    ),
}
