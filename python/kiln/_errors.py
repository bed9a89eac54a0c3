"""The exceptions, which follow libkiln's statuses. A wrong Python type is a `TypeError`."""

from numpy.linalg import LinAlgError


class Error(RuntimeError):
    """Any failure of kiln's. As itself: a compiler or device error, or a wrong result."""


class InvalidArgumentError(Error, ValueError):
    """Bad input. Nothing was run or written."""


class UnsupportedError(Error):
    """The input is sound, but this device or variant does not suit it."""


class UnavailableError(Error):
    """The backend, its vendor library or its device is absent."""


class OutOfMemoryError(Error, MemoryError):
    """The device has too little free memory."""


class NotPositiveDefiniteError(Error, LinAlgError):
    """A matrix has no Cholesky factor."""
