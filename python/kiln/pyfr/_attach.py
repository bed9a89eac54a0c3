"""The one call that puts kiln into a PyFR backend."""

from typing import Any

from kiln._operation import Tune
from kiln.pyfr._versions import require_pyfr


def attach(
    backend: Any, /, *, fuse: bool = True, tune: Tune = "cached", compare: bool = False
) -> None:
    """Puts kiln ahead of the other providers of a PyFR backend, "cuda" or "opencl".

    Call it on every rank, before the solver is made. With `fuse`, each run of element-local kernels
    becomes one, where that is safe and faster. With `compare`, every provider is timed on each
    product, and each fused kernel beside those that it replaces.
    """
    require_pyfr()
    from kiln.pyfr._provider import Provider  # It imports PyFR's internals, so not before now.

    Provider(backend, fuse=fuse, tune=tune, compare=compare).install()
