"""The same operators under `jax.jit`, sum-factorised by hand."""

# mypy: disable-error-code="import-not-found"

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kilnbench.elements.problem import Problem
from kilnbench.elements.restricted import Operator, flux
from kilnbench.elements.way import Skipped, Way

Along = Callable[[Any, Any, int], Any]  # Applies a matrix along one axis of an array.


def _import_jax() -> Any:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    try:
        import jax
    except ImportError as error:
        raise Skipped(str(error)) from None
    jax.config.update("jax_enable_x64", True)
    return jax


def _by_product(jnp: Any, matrix: Any, x: Any, axis: int) -> Any:
    return jnp.moveaxis(jnp.tensordot(x, matrix, (axis, 1)), -1, axis)


def _by_broadcast(jnp: Any, matrix: Any, x: Any, axis: int) -> Any:
    """XLA fuses these with their neighbours, where it calls a library for a product."""
    shape = [-1 if each == axis else 1 for each in range(x.ndim)]
    lines = jnp.split(x, matrix.shape[1], axis)
    return sum(column.reshape(shape) * line for column, line in zip(matrix.T, lines, strict=True))


def _on_hexahedra(operator: Operator, along: Along, u: Any, data: Any) -> Any:
    b, d = operator.basis.values, np.asarray(operator.derivative)
    axes = 3, 2, 1  # x, y and z.

    def on_all_axes(matrix: Any, x: Any) -> Any:
        for axis in () if operator.is_collocated else axes:
            x = along(matrix, x, axis)
        return x

    w = on_all_axes(b, u.reshape(-1, *[b.shape[1]] * 3))
    if operator.is_mass:
        return on_all_axes(b.T, w * data.reshape(w.shape))
    g = [data[:, k].reshape(w.shape) for k in range(6)]
    fluxes = zip(flux(g, *(along(d, w, axis) for axis in axes)), axes, strict=True)
    return on_all_axes(b.T, sum(along(d.T, f, axis) for f, axis in fluxes))


def _on_tetrahedra(operator: Operator, jnp: Any, u: Any, data: Any) -> Any:
    b, slopes = operator.basis
    if operator.is_mass:
        return (data * (u @ b.T)) @ b
    d = np.concatenate(slopes)
    return jnp.concatenate(flux(data.swapaxes(0, 1), *jnp.split(u @ d.T, 3, 1)), 1) @ d


def _assembled(jnp: Any, on_elements: Callable[..., Any], index: Any, u: Any, data: Any) -> Any:
    gathered = u.at[index].get(mode="promise_in_bounds")
    terms = on_elements(gathered, data).reshape(index.shape)
    return jnp.zeros_like(u).at[index].add(terms, mode="promise_in_bounds")


class Jitted:
    def __init__(self, problem: Problem) -> None:
        jax, machine, operator = _import_jax(), problem.machine, problem.operator
        if not machine.is_cpu and jax.default_backend() == "cpu":
            raise Skipped("it does not see the GPU")
        jnp = jax.numpy
        self.version: str = jax.__version__
        self._machine = machine
        machine.stream.synchronize()
        self._arrays = [jnp.asarray(problem.index), *map(jnp.from_dlpack, problem.inputs)]
        forms = {"products": partial(_on_tetrahedra, operator, jnp)}
        if operator.derivative is not None:
            forms = {
                "products": partial(_on_hexahedra, operator, partial(_by_product, jnp)),
                "broadcasts": partial(_on_hexahedra, operator, partial(_by_broadcast, jnp)),
            }
        self._compiled = {
            name: jax.jit(partial(_assembled, jnp, form)).lower(*self._arrays).compile()
            for name, form in forms.items()
        }
        self._last: Any = None

    def ways(self) -> list[Way]:
        return [
            Way(name, partial(self._launch, compiled), self._results, self._wait)
            for name, compiled in self._compiled.items()
        ]

    def close(self) -> None:
        self._last = None

    def _launch(self, compiled: Any) -> None:
        self._last = compiled(*self._arrays)

    def _wait(self) -> Any:
        return self._last.block_until_ready()

    def _results(self) -> list[Any]:
        return [self._machine.xp.from_dlpack(self._wait())]
