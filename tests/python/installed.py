"""installed.py [BACKEND]: an installed package does the main jobs with only what it brought."""

import re
import sys
from pathlib import Path

import kiln
import numpy as np

device = kiln.open(sys.argv[1] if len(sys.argv) > 1 else "auto")

# Small whole numbers, so that every result is exact.
random = np.random.default_rng(1)
b, u, w = (random.integers(-3, 4, shape).astype(float) for shape in [(3, 2), (100, 4), (100, 9)])
basis, dense = kiln.kron(b, b), np.kron(b, b)


@kiln.per_element(device=device)
def mass(u, weights):
    return basis.T @ (weights * (basis @ u))


np.testing.assert_array_equal(mass(u, w), (w * (u @ dense.T)) @ dense)
np.testing.assert_array_equal(kiln.Matmul(dense, device=device)(u.T.copy()), dense @ u.T)

# In a manylinux wheel, an error passes from libkiln's copy of libstdc++ to the module's.
with np.testing.assert_raises_regex(kiln.UnavailableError, "absent"):
    kiln.open("absent")

package = Path(kiln.__file__).resolve().parent
for name in ("py.typed", "_core.pyi", "share/kiln/operators/cases.json"):
    assert (package / name).exists(), f"the package lacks {name}"
for name in ("cli11", "fmt", "nanobind", "nlohmann_json", "yaml-cpp"):
    texts = [file.read_text() for file in package.glob(f"share/licenses/{name}/*")]
    assert "Copyright" in "".join(texts), f"the package lacks {name}'s licence"

plugins = [backend.name for backend in kiln.backends()]
loaded = set(re.findall(r"/.*/lib[^/\n]*", Path("/proc/self/maps").read_text()))
own = [file for file in loaded if re.match("lib(kiln|fmt|yaml-cpp)", Path(file).name)]
assert len(own) > len(plugins)
for file in own:
    assert Path(file).is_relative_to(package), f"{file} was loaded from outside {package}"
print(f"kiln {kiln.__version__} in {package}, with {', '.join(plugins)}, ran on {device.info}")
for file in sorted(loaded):
    if re.match(r"lib(nvJitLink|nvrtc)\.", Path(file).name):
        print(f"It opened {file}")
