"""Runs a NumPy function of one element on stand-ins for its arrays, and records what it does.

A traced array is a NumPy array of ids, each of which names one entry of an argument, a constant or
a computed field. So NumPy itself does all indexing, reshaping and stacking, and they record
nothing. Only arithmetic does, once `layout` has chosen which axes become the points of its fields.
"""

from kiln._tracing import functions, ufuncs  # noqa: F401 (they fill the tables of `Traced`)
from kiln._tracing.array import is_traced
from kiln._tracing.closure import Closure
from kiln._tracing.errors import showing_steps
from kiln._tracing.trace import SCALAR, Form, Trace, argument_names, replay, shape_of, trace

__all__ = [
    "SCALAR",
    "Closure",
    "Form",
    "Trace",
    "argument_names",
    "is_traced",
    "replay",
    "shape_of",
    "showing_steps",
    "trace",
]
