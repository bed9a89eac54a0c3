"""Checks that an installed package does the main job with only what it brought."""

import re
from pathlib import Path

import kiln
import numpy as np

a, b = np.array([[1.0, 0.0, 2.0], [0.0, -3.0, 0.5]]), np.arange(300.0).reshape(3, 100)
np.testing.assert_array_equal(kiln.Matmul(a)(b), a @ b)

package = Path(kiln.__file__).resolve().parent
for name in ("py.typed", "_core.pyi", "share/kiln/operators/cases.json"):
    assert (package / name).exists(), f"the package lacks {name}"
for name in ("fmt", "yaml-cpp"):
    texts = [file.read_text() for file in package.glob(f"share/licenses/{name}/*")]
    assert "Permission is hereby granted" in "".join(texts), f"the package lacks {name}'s licence"

plugins = [backend.name for backend in kiln.backends()]
loaded = set(
    re.findall(r"/.*/lib(?:kiln|fmt|yaml-cpp)[^/\n]*", Path("/proc/self/maps").read_text())
)
assert len(loaded) > len(plugins)
for file in loaded:
    assert Path(file).is_relative_to(package), f"{file} was loaded from outside {package}"
print(f"kiln {kiln.__version__} in {package}, with {', '.join(plugins)}, ran on {kiln.open().info}")
