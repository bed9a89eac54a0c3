"""Watches PyFR make its kernels, and keeps what is needed to turn each into a step."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

from kiln.pyfr._faces import FaceKernel
from kiln.pyfr._kernels import ProductKernel
from kiln.pyfr._log import Log
from kiln.pyfr._memory import leaves
from kiln.pyfr._program import UntraceableError
from kiln.pyfr._steps import (
    Numbers,
    Step,
    Template,
    combination_step,
    copy_step,
    pointwise_step,
    product_step,
)


class Catalogue:
    def __init__(self, backend: Any, log: Log, before_binding: Callable[[Any], None]) -> None:
        self.faces: weakref.WeakKeyDictionary[Any, FaceKernel] = weakref.WeakKeyDictionary()
        self._log = log
        self._before_binding = before_binding
        self._pointwise = backend.pointwise
        self._recipes: weakref.WeakKeyDictionary[Any, tuple[str, Callable[[], Step]]]
        self._recipes = weakref.WeakKeyDictionary()
        self._templates: dict[str, Template | None] = {}  # By the source that PyFR compiles.
        self._rendered: dict[str, Template] = {}  # By name, until that source is known.
        self._watch_generator()
        backend.kernel = functools.partial(self._make_kernel, backend.kernel)

    def steps_of(self, kernel: Any) -> list[Step] | None:
        """None for a kernel that is not element-local, or that cannot be traced."""
        recipes = [self._recipes.get(leaf) for leaf in leaves(kernel)]
        steps = []
        for name, make_step in filter(None, recipes):
            try:
                steps.append(make_step())
            except UntraceableError as reason:
                self._log.add(f"did not trace {name}: {reason}")
        return steps if steps and len(steps) == len(recipes) else None

    def _watch_generator(self) -> None:
        """It is given a kernel's text before that has any of the backend's indexing."""
        rendered = self._rendered

        class Generator(self._pointwise.kernel_generator_cls):  # type: ignore[name-defined,misc]
            def __init__(self, name: str, ndim: int, args: Any, body: str, *types: Any) -> None:
                super().__init__(name, ndim, args, body, *types)
                rendered[name] = Template(name, body, self.scalargs + self.vectargs)

        self._pointwise.kernel_generator_cls = Generator

    def _make_kernel(self, make: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
        kernel = make(name, *args, **kwargs)
        recipe: Callable[[], Step] | None = None
        if isinstance(kernel, ProductKernel):
            name, p = str(kernel), kernel.product
            recipe = functools.partial(product_step, name, p.entries, p.b, p.out, p.alpha, p.beta)
        elif name == "copy":
            recipe = functools.partial(copy_step, *kernel.mats)
        elif name == "axnpby":
            recipe = functools.partial(
                combination_step, args, kwargs.get("subdims"), self._watch(kernel)
            )
        elif hasattr(getattr(self._pointwise, name, None), "_mod"):
            recipe = self._pointwise_recipe(kernel, name, *args, **kwargs)
        if recipe:
            self._recipes[kernel] = name, recipe
        return kernel

    def _pointwise_recipe(
        self,
        kernel: Any,
        name: str,
        /,
        tplargs: Any,
        dims: Any,
        extrns: Any = None,
        **operands: Any,
    ) -> Callable[[], Step] | None:
        # PyFR renders each source once, so this only looks it up.
        module = getattr(self._pointwise, name)._mod
        source, *_ = self._pointwise._render_kernel(name, module, extrns or {}, tplargs)
        template = self._templates.setdefault(source, self._rendered.pop(name, None))
        if template is None:
            return None
        if kernel.views:
            self.faces[kernel] = FaceKernel(template, operands)
            return None
        return functools.partial(pointwise_step, template, dims, operands, self._watch(kernel))

    def _watch(self, kernel: Any) -> Numbers:
        """From now on, `kernel.numbers` has all that PyFR binds to the kernel."""
        numbers: dict[str | int, float] = {}
        kernel.numbers = numbers
        if bind := getattr(kernel, "bind", None):

            def bind_and_note(*by_place: float, **by_name: float) -> None:
                self._before_binding(kernel)
                bind(*by_place, **by_name)
                numbers.update(enumerate(by_place), **by_name)

            kernel.bind = bind_and_note
        return numbers
