"""PyFR has no interface for providers, so kiln works with the one version that it has read."""

import kiln

SUPPORTED = "3.1"


def require_pyfr() -> None:
    remedy = f"run: pip install pyfr=={SUPPORTED}"
    try:
        from pyfr import __version__ as found
    except ImportError:
        raise kiln.UnavailableError(f"PyFR is not installed; {remedy}") from None
    if found != SUPPORTED:
        raise kiln.UnavailableError(
            f"this is PyFR {found}, but kiln relies on the internals of PyFR {SUPPORTED}; {remedy}"
        )
