"""Runs the element kernels of PyFR 3.1 on kiln. The kiln-pyfr command is the usual way in."""

from kiln.pyfr._attach import attach

__all__ = ["attach"]
