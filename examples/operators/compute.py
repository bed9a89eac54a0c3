"""Computes the example operators with PyFR 3.1, and saves them beside this file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyfr.inifile import Inifile
from pyfr.shapes import HexShape, QuadShape, TetShape, TriShape

SHAPES = {"hex": HexShape, "quad": QuadShape, "tet": TetShape, "tri": TriShape}

POINTS = """
[solver-interfaces-line]
flux-pts = gauss-legendre
[solver-interfaces-quad]
flux-pts = gauss-legendre
[solver-interfaces-tri]
flux-pts = williams-shunn
[solver-elements-hex]
soln-pts = gauss-legendre
[solver-elements-quad]
soln-pts = gauss-legendre
[solver-elements-tet]
soln-pts = shunn-ham
[solver-elements-tri]
soln-pts = williams-shunn
"""

EXPRESSIONS = {"m0": "M0", "m132": "M1 - M3*M2", "m3": "M3", "m460": "M4 - M6*M0", "m6": "M6"}

EXAMPLES = [
    (2, "hex", "m0"),
    (2, "tet", "m0"),
    (3, "quad", "m132"),
    (3, "quad", "m3"),
    (2, "tri", "m460"),
    (2, "tri", "m6"),
]


def compute(order: int, element: str, operator: str) -> NDArray[np.float64]:
    config = Inifile(f"[solver]\norder = {order}\n{POINTS}")
    return np.asarray(SHAPES[element](None, config).opmat(EXPRESSIONS[operator]), np.float64)


def matrix_market(matrix: NDArray[np.float64], comment: str) -> str:
    entries = [f"{i + 1} {j + 1} {float(matrix[i, j])!r}" for i, j in np.argwhere(matrix)]
    lines = [
        "%%MatrixMarket matrix coordinate real general",
        f"% {comment}",
        f"{matrix.shape[0]} {matrix.shape[1]} {len(entries)}",
        *entries,
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    for order, element, operator in EXAMPLES:
        comment = f"{EXPRESSIONS[operator]} of a {element} of order {order}, computed with PyFR"
        path = Path(__file__).with_name(f"p{order}-{element}-{operator}.mtx")
        path.write_text(matrix_market(compute(order, element, operator), comment))


if __name__ == "__main__":
    main()
