"""The products to measure, found from PyFR's names for its operators."""

# mypy: disable-error-code="import-not-found, import-untyped"

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]

DTYPES: dict[str, np.dtype[np.floating[Any]]] = {
    "f64": np.dtype(np.float64),
    "f32": np.dtype(np.float32),
}
ALIGNMENT = 128  # Bytes, of every row of every matrix.
STANDARD_BYTES = 2**29  # Of B and C together.
CPU_STANDARD_BYTES = 2**27

# PyFR adds each correction to the output of its operator: alone it has beta 1, or the two fuse.
CORRECTIONS = {"m460": "m6", "m132": "m3"}


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def leading_dimension(columns: int, dtype: str) -> int:
    return round_up(columns, ALIGNMENT // DTYPES[dtype].itemsize)


def standard_columns(m: int, k: int, dtype: str, size: int = STANDARD_BYTES) -> int:
    """kiln's default n."""
    return size // (DTYPES[dtype].itemsize * (m + k)) // 1024 * 1024 + 256


@cache
def read_operator(paths: tuple[Path, ...], dtype: str) -> Array:
    """The terms of a sum, side by side."""
    from scipy import io, sparse  # Slow to import, and no worker needs it.

    terms = [sparse.coo_array(io.mmread(path)).toarray() for path in paths]
    return np.hstack(terms).astype(DTYPES[dtype])


@dataclass(frozen=True, eq=False)
class Case:
    """C = A*B + beta*C. With several paths it is a fused sum, and `a` holds all the terms."""

    paths: tuple[Path, ...]
    a: Array
    dtype: str
    n: int
    part_of: str | None = None  # The name of the sum that this is a pass of.
    is_packed: bool = False  # Whether B and C are arrays of (elements, nodes).
    is_kron: bool = False  # Whether the paths are the factors of `a`.

    @classmethod
    def load(cls, paths: tuple[Path, ...], dtype: str, n: int | None) -> "Case":
        a = read_operator(paths, dtype)
        return cls(paths, a, dtype, n or standard_columns(a.shape[0], a.shape[1], dtype))

    @property
    def name(self) -> str:
        return name_of(self.paths, "*" if self.is_kron else "+")

    @property
    def beta(self) -> float:
        return float(self.paths[0].stem.rpartition("-")[2] in CORRECTIONS.values())

    @property
    def m(self) -> int:
        return len(self.a)

    @property
    def k(self) -> int:
        return len(self.a.T)

    @property
    def nnz(self) -> int:
        return int(np.count_nonzero(self.a))

    @property
    def flops(self) -> int:
        """A Kronecker product has too few to matter."""
        return 0 if self.is_kron else 2 * self.nnz * self.n

    @property
    def ld(self) -> int:
        """Of both B and C."""
        return leading_dimension(self.n, self.dtype)

    @property
    def used_rows(self) -> int:
        """Of B."""
        return int(self.a.any(axis=0).sum())

    @property
    def traffic(self) -> int:
        """Bytes: the rows of B that A uses, C written, and C read unless beta is 0."""
        rows = self.used_rows + self.m * (2 if self.beta else 1)
        return rows * self.n * self.a.itemsize

    def sized_to(self, size: int) -> "Case":
        return replace(self, n=standard_columns(self.m, self.k, self.dtype, size))

    def passes(self) -> list["Case"]:
        """What a library that cannot fuse has to run."""
        if len(self.paths) == 1 or self.is_kron:
            return [self]
        terms = (Case.load((path,), self.dtype, self.n) for path in self.paths)
        return [replace(term, part_of=self.name, is_packed=self.is_packed) for term in terms]


def name_of(paths: Sequence[Path], sign: str = "+") -> str:
    return sign.join(path.stem for path in paths)


def interpolation(folder: Path, dtype: str, n: int | None) -> Case:
    """From a p6 hexahedron's 7 Gauss points a side to 8. Its factor's file goes in the folder."""
    from scipy import io

    nodes, points = (np.polynomial.legendre.leggauss(count)[0] for count in (7, 8))
    basis = partial(np.polynomial.legendre.legvander, deg=6)
    line = basis(points) @ np.linalg.inv(basis(nodes))
    io.mmwrite(path := folder / "p6-line.mtx", line, precision=17)
    a = np.kron(line, np.kron(line, line)).astype(DTYPES[dtype])
    return Case((path,) * 3, a, dtype, n or 50_000, is_packed=True, is_kron=True)


def find_sums(files: Sequence[Path]) -> Iterator[tuple[Path, ...]]:
    by_stem = {file.stem: file for file in files}
    for file in files:
        element, _, operator = file.stem.rpartition("-")
        if operator in CORRECTIONS and (other := by_stem.get(f"{element}-{CORRECTIONS[operator]}")):
            yield file, other


def find_cases(
    folders: Sequence[Path], dtypes: Sequence[str], n: int | None, names: str, sums: str | None
) -> list[Case]:
    """`names` is a pattern that every case must match, and `sums` one that admits fused sums."""
    files: list[Path] = []
    for folder in folders:
        if not (found := sorted(folder.resolve().rglob("*.mtx"))):
            raise ValueError(f"{folder} holds no .mtx file")
        files += found

    products: list[tuple[Path, ...]] = [(file,) for file in files]
    if sums is not None:
        products += [paths for paths in find_sums(files) if re.search(sums, name_of(paths))]
    products = [paths for paths in products if re.search(names, name_of(paths))]
    if not products:
        raise ValueError(f"no case's name matches '{names}'")
    return [Case.load(paths, dtype, n) for paths in products for dtype in dtypes]
