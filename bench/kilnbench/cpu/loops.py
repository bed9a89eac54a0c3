"""Builds loops.c, which shares a peer's small calls among OpenMP's threads."""

import ctypes
import subprocess
import tempfile
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path


@cache
def loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_suffix(".c"), Path(folder, "loops.so")
        subprocess.run(
            ["cc", "-O2", "-fopenmp", "-fPIC", "-shared", source, "-o", built], check=True
        )
        library = ctypes.CDLL(str(built))
    library.products.argtypes = [*[c_void_p] * 4, c_size_t, c_size_t, c_int]
    library.factors.argtypes = [c_void_p, c_char_p, c_int, c_void_p, c_size_t, c_size_t, c_int]
    return library
