"""Writes mesh.pyfrm and case.ini, a Taylor-Green vortex for PyFR 3.1, into a folder."""

import argparse
import math
import sys
from pathlib import Path

from cube_mesh import write_mesh
from pyfr.inifile import Inifile

# Cells a side, and order: 1.7 to 2 million solution points, which fill a large GPU.
DEFAULTS = {"hex": (24, 4), "tet": (18, 5), "pri": (20, 5), "mixed": (20, 4)}
FASTEST_WAVE = 11  # The speed of sound plus that of the flow.
COURANT = 0.2


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("shape", choices=DEFAULTS, help="hexahedra, tetrahedra, prisms, or hexahedra and prisms")
    add("folder", type=Path)
    add("--cells", type=int, help="along a side of the cube; default: 18 to 24, by the shape")
    add("--order", type=int, help="default: 4 or 5, by the shape")
    add("--steps", type=int, default=1000, help="default: %(default)s")
    add("--ranks", type=int, default=1, help="also partition the mesh for so many MPI ranks")
    add("--walls", action="store_true", help="put slip walls on two sides of the cube")
    cells, order = DEFAULTS[parser.parse_args(arguments).shape]
    parser.set_defaults(cells=cells, order=order)

    options = parser.parse_args(arguments)
    for name, least in [("cells", 3), ("order", 0), ("steps", 1), ("ranks", 1)]:
        if (value := getattr(options, name)) < least:
            parser.error(f"--{name} is {value}, but must be at least {least}")
    if options.ranks > options.cells:
        parser.error(f"--ranks is {options.ranks}, but must be at most --cells, {options.cells}")
    return options


def write_config(path: Path, cells: int, order: int, steps: int) -> None:
    stable = COURANT * (2 * math.pi / cells) / (FASTEST_WAVE * (order + 1) ** 2)
    dt = 2.0 ** math.floor(math.log2(stable))  # Its multiples are exact, so no short step is left.

    config = Inifile(Path(__file__).with_name("case.ini").read_text())
    config.set("solver", "order", order)
    config.set("solver-time-integrator", "dt", dt)
    config.set("solver-time-integrator", "tend", steps * dt)
    config.set("soln-plugin-writer", "dt-out", steps * dt)
    path.write_text(config.tostr())


def main(arguments: list[str]) -> None:
    options = parse_arguments(arguments)
    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    write_mesh(folder / "mesh.pyfrm", options.shape, options.cells, options.walls, options.ranks)
    write_config(folder / "case.ini", options.cells, options.order, options.steps)


if __name__ == "__main__":
    main(sys.argv[1:])
