"""Meshes of the cube [-pi, pi]^3 in PyFR's format, made without Gmsh or METIS."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from pyfr.partitioners import BasePartitioner, write_partitioning
from pyfr.progress import NullProgressSequence
from pyfr.readers.gmsh import GmshReader

# A cell's corners, and the elements that they make, in Gmsh's order. All cells are cut along the
# same diagonals, so that neighbours and opposite sides of the cube conform.
CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
CUTS: dict[str, list[tuple[int, ...]]] = {
    "hex": [(0, 1, 2, 3, 4, 5, 6, 7)],
    "pri": [(0, 1, 2, 4, 5, 6), (0, 2, 3, 4, 6, 7)],
    "tet": [(0, 1, 2, 6), (0, 2, 3, 6), (0, 3, 7, 6), (0, 7, 4, 6), (0, 4, 5, 6), (0, 5, 1, 6)],
}

# Gmsh's numbers for types of element, by their number of nodes.
VOLUME_TYPES = {4: 4, 6: 6, 8: 5}
FACE_TYPES = {3: 2, 4: 3}

Node = tuple[int, ...]


def elements(shape: str, cells: int) -> Iterator[list[Node]]:
    for z, y, x in itertools.product(range(cells), repeat=3):
        cut = CUTS[("hex", "pri")[x % 2] if shape == "mixed" else shape]
        for element in cut:
            yield [(x + CORNERS[c][0], y + CORNERS[c][1], z + CORNERS[c][2]) for c in element]


def section(name: str, lines: list[str]) -> str:
    return "\n".join([f"${name}", str(len(lines)), *lines, f"$End{name}", ""])


def gmsh_text(shape: str, cells: int, walls: bool) -> str:
    grid = itertools.product(range(cells + 1), repeat=3)
    numbers = {node: number for number, node in enumerate(grid, 1)}
    sides = {
        (axis, end): "wall" if walls and axis == 0 else f"periodic_{axis}_{'r' if end else 'l'}"
        for axis, end in itertools.product(range(3), (0, cells))
    }
    groups = {name: tag for tag, name in enumerate(dict.fromkeys(["fluid", *sides.values()]), 1)}
    records: list[str] = []

    def add(gmsh_type: int, group: str, nodes: list[Node]) -> None:
        fields = [len(records) + 1, gmsh_type, 1, groups[group], *(numbers[n] for n in nodes)]
        records.append(" ".join(map(str, fields)))

    for nodes in elements(shape, cells):
        add(VOLUME_TYPES[len(nodes)], "fluid", nodes)
        for (axis, end), group in sides.items():
            face = [node for node in nodes if node[axis] == end]
            if len(face) in FACE_TYPES:
                add(FACE_TYPES[len(face)], group, face)

    places = [repr(float(x)) for x in np.linspace(-np.pi, np.pi, cells + 1)]
    names = [f'{3 if name == "fluid" else 2} {tag} "{name}"' for name, tag in groups.items()]
    points = [f"{n} {' '.join(places[i] for i in node)}" for node, n in numbers.items()]
    return (
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
        + section("PhysicalNames", names)
        + section("Nodes", points)
        + section("Elements", records)
    )


class SlabPartitioner(BasePartitioner):  # type: ignore[misc]
    """Deals the elements out in their order, which is layer by layer."""

    name = "slab"
    has_part_weights = False

    def __init__(self, parts: int) -> None:
        self.dflt_opts: dict[str, str] = {}
        super().__init__([1] * parts, elewts=dict.fromkeys(CUTS, 1))

    def _partition_graph(self, graph: Any, partwts: list[int]) -> NDArray[np.int64]:
        weights = graph.vwts[:, 0]
        ahead = np.cumsum(weights) - weights
        return np.asarray(ahead * len(partwts) // weights.sum())


def write_mesh(path: Path, shape: str, cells: int, walls: bool, ranks: int) -> None:
    """Writes `cells` cells a side, partitioned for one rank and for `ranks`.

    The cube is periodic. With `walls`, its two sides across x are the boundary "wall".
    """
    quiet = NullProgressSequence()
    GmshReader(io.StringIO(gmsh_text(shape, cells, walls)), quiet).write(path, lintol=1e-5)
    if ranks > 1:
        with h5py.File(path, "r+") as mesh:
            write_partitioning(mesh, str(ranks), SlabPartitioner(ranks).partition(mesh, quiet))
