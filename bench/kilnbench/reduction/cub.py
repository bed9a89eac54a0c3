"""CUB's sums, built once with nvcc and called through ctypes."""

import ctypes
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).with_name("cub_sum.cu")
MOST_ROWS_ONE_BY_ONE = 256


class Call(ctypes.Structure):
    _fields_ = (
        ("workspace", ctypes.c_void_p),
        ("workspace_bytes", ctypes.c_size_t),
        ("x", ctypes.c_void_p),
        ("result", ctypes.c_void_p),
        ("rows", ctypes.c_int64),
        ("columns", ctypes.c_int64),
        ("stream", ctypes.c_void_p),
    )


def build(cache: Path, architecture: str) -> Path:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    nvcc = shutil.which("nvcc") or toolkit / "bin/nvcc"
    version = subprocess.run([nvcc, "--version"], capture_output=True, check=True).stdout
    digest = hashlib.sha256(version + SOURCE.read_bytes()).hexdigest()[:16]
    library = cache / f"sum-{architecture}-{digest}.so"
    if not library.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = library.with_suffix(f".{os.getpid()}")
        options = ["-O3", f"-arch={architecture}", "-shared", "-Xcompiler=-fPIC"]
        subprocess.run([nvcc, *options, SOURCE, "-o", draft], check=True)
        draft.replace(library)
    return library


class Cub:
    def __init__(self, cache: Path, architecture: str) -> None:
        self._library = ctypes.CDLL(str(build(cache, architecture).resolve()))
        number = self._library.cub_version()
        self.version = f"{number // 100_000}.{number // 100 % 1000}.{number % 100}"

    @staticmethod
    def methods(rows: int) -> list[str]:
        return ["segmented", "row_by_row"] if rows <= MOST_ROWS_ONE_BY_ONE else ["segmented"]

    def run(self, method: str, dtype: str, call: Call) -> None:
        if status := getattr(self._library, f"{method}_{dtype}")(ctypes.byref(call)):
            raise RuntimeError(f"CUB's {method} sum failed with CUDA error {status}")
