"""A NumPy function of one element, run on all elements in one kernel."""

import functools
import math
import types
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar, final, overload

from kiln import _core
from kiln._autograd import call_per_element, detached, is_tracked
from kiln._calls import Binding, Call, Launches, dtype_of, start_call
from kiln._checks import as_tuple, check_text
from kiln._core import Device, Explanation, Function, Launch, PerElementPlan, View
from kiln._element_arguments import (
    DTYPES,
    Cost,
    Operand,
    check_outputs,
    count_elements,
    new_result,
    to_argument,
    to_outputs,
)
from kiln._element_derivatives import Jvp, Vjp
from kiln._element_functions import Forms, PythonFunction, SavedFunction
from kiln._element_operators import Jacobian
from kiln._errors import InvalidArgumentError
from kiln._operation import Operation, Tune, size_class
from kiln._reduce import Reduce
from kiln._restriction import Restriction
from kiln._strides import start_of
from kiln._tracing import SCALAR, Trace, is_traced, replay, shape_of

T = TypeVar("T")

_ABOUT = ("__module__", "__name__", "__qualname__", "__doc__")


class _Job(NamedTuple):
    """A call's checked arguments. An output is None until it has an array."""

    trace: Trace
    inputs: list[Operand]
    scalars: list[float]
    outputs: list[Operand | None]
    elements: int

    @property
    def operands(self) -> list[Operand]:
        return [*self.inputs, *filter(None, self.outputs)]

    @property
    def arrays(self) -> dict[str, Any]:
        return {operand.name: operand.array for operand in self.operands}

    @property
    def restrictions(self) -> list[Restriction]:
        """Each one once, with those of the results first."""
        return list(dict.fromkeys(x.restriction for x in self.operands[::-1] if x.restriction))

    def views(self, call: Call | Binding) -> list[View]:
        """Makes the outputs that were not given."""
        inputs = [x.view(call, self.elements, is_written=False) for x in self.inputs]
        results = []
        for number, port in enumerate(self.trace.results):
            if (output := self.outputs[number]) is None:
                if isinstance(call, Binding):
                    raise InvalidArgumentError(f"{port.name} must be given: a launch makes none")
                output = self.outputs[number] = new_result(call, inputs, self.elements, port)
            results.append(output.view(call, self.elements, is_written=True))
        return inputs + results

    def in_place(self, views: list[View]) -> tuple[tuple[int, int], ...]:
        """The places of each argument and result that start at the same entry."""
        starts = [
            None if operand.restriction else start_of(view)
            for operand, view in zip(self.operands, views, strict=True)
        ]
        return tuple(
            (argument, result)
            for result in range(len(self.inputs), len(views))
            for argument in range(len(self.inputs))
            if starts[result]
            and starts[result] == starts[argument]
            and views[result].shape == views[argument].shape
        )


@final
class PerElement(Operation[PerElementPlan]):
    """What `kiln.per_element` gives. Its methods take the arguments of a call.

    A pickle names the function, as Python's pickles do. A lambda or a local function has no such
    name, so it goes as the traces that it has so far, and the copy takes only those shapes.
    """

    _mesh_launches: weakref.WeakKeyDictionary[Restriction, Launches]
    _relatives: dict[Hashable, Any]  # The operations that derivatives need.

    def __init__(
        self,
        f: Callable[..., Any] | SavedFunction,
        /,
        *,
        device: Device | str = "auto",
        tune: Tune = "stored",
        variant: str = "",
    ) -> None:
        super().__init__(device, tune, variant)
        self._function: PythonFunction | SavedFunction
        if isinstance(f, SavedFunction):
            self._function = f
        elif callable(f):
            self._function = PythonFunction(f)
        else:
            raise TypeError(f"per_element is given {f!r}, but takes a function")
        self._describe_self()

    @classmethod
    def load(
        cls,
        text: str,
        /,
        *,
        device: Device | str = "auto",
        tune: Tune = "stored",
        variant: str = "",
    ) -> Self:
        """The operation of a text from `save`. It takes the shapes that it was saved for."""
        check_text(text, "the saved function")
        return cls(SavedFunction([text]), device=device, tune=tune, variant=variant)

    def __call__(self, /, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        """Returns an array for each result: that of `out`, its restricted vector, or a new one.

        `out` is an array, or a tuple with an array or None for each result. An output may be the
        very same view as an input, but any other overlap is refused, as is any with a restricted
        output. New results lie as most of the inputs do, so if you pass `U.T`, then `V.T` is
        contiguous.

        Everything is checked before anything is written. Unequal counts of elements, an output of
        the wrong shape, a vector of another length than its restriction's and mixed types are
        refused. Having no elements is fine.
        """
        if is_traced(args, *kwargs.values()):
            return self._call_within(args, kwargs, out)
        outputs = as_tuple(out)
        if is_tracked((*args, *kwargs.values(), *outputs)):
            return self._call_tracked(args, kwargs, None if out is None else outputs)
        job = self._check(args, kwargs, out)
        call = start_call(self._device, DTYPES, job.arrays)
        views = job.views(call)
        plan = self._plan_for(job, call, views)
        operands: tuple[View | float, ...] = (*views, *job.scalars)
        # A workspace is as large as its mesh, so it goes when that does.
        launches = self._launches
        if meshes := job.restrictions:
            launches = self._mesh_launches.setdefault(meshes[0], Launches())
        call.run_on(operands, launches, (plan, job.elements), lambda: plan.bind(*operands))
        results = tuple(output.array for output in job.outputs if output)
        return results if job.trace.returns_tuple else results[0]

    def bind(self, /, *args: Any, out: Any, **kwargs: Any) -> Launch:
        """The call as a launch, which keeps its arrays alive. They must be on the device.

        It takes GPU arrays, the host's on `cpu`, and a `Matrix` or `View` on the operation's
        `device`. A `Matrix` has an element in each column, so `kiln.View(matrix).T` has one in each
        row. The launch's `rebind` takes the arguments and then the results, as views from
        `kiln.view_of`.
        """
        job = self._check(args, kwargs, out)
        call = Binding(self._device, DTYPES, job.arrays)
        views = job.views(call)
        return self._plan_for(job, call, views).bind(*views, *job.scalars)

    def plan(self, /, *args: Any, out: Any = None, **kwargs: Any) -> PerElementPlan:
        """The plan of such a call. It serves any arrays of these layouts, and any elements."""
        job = self._check(args, kwargs, out)
        has_views = any(isinstance(operand.array, View) for operand in job.operands)
        call = (Binding if has_views else start_call)(self._device, DTYPES, job.arrays)
        return self._plan_for(job, call, job.views(call))

    def explain(self, /, *args: Any, out: Any = None, **kwargs: Any) -> Explanation:
        """How such a call runs. Print it."""
        return self.plan(*args, out=out, **kwargs).explain()

    def save(self, /, *args: Any, out: Any = None, **kwargs: Any) -> str:
        """The function as versioned text, for these arguments' shapes. It needs no device.

        The text does not depend on `out`.
        """
        return self._trace(args, kwargs)[0].function.save()

    def cost(self, /, *args: Any, out: Any = None, **kwargs: Any) -> Cost:
        """The flops and the least bytes of such a call. It needs no device."""
        job = self._check(args, kwargs, out)
        first = job.operands[0]
        dtype = dtype_of(first.array, first.name)
        values = sum(math.prod(operand.array.shape) for operand in job.operands) + sum(
            job.elements * math.prod(port.shape)
            for port, output in zip(job.trace.results, job.outputs, strict=True)
            if output is None
        )
        indices = sum(mesh.elements * mesh.points for mesh in job.restrictions)
        return Cost(
            job.elements * _core.flops_of(job.trace.function, dtype),
            values * _core.dtype_size(dtype) + indices * _core.dtype_size("i32"),
        )

    @property
    def jvp(self) -> Jvp:
        """`op.jvp(inputs, tangents, out=)` is the Jacobian times a vector."""
        return Jvp(self)

    @property
    def vjp(self) -> Vjp:
        """`op.vjp(inputs, cotangent, wrt=, out=)` is the transposed Jacobian times a vector."""
        return Vjp(self)

    def linear_operator(
        self,
        inputs: Sequence[Any],
        *,
        wrt: int | str | None = None,
        restriction: Restriction | None = None,
        out: Restriction | None = None,
    ) -> Any:
        """The Jacobian at these inputs, as a `LinearOperator` of SciPy or, for its arrays, of CuPy.

        The unknown is the input `wrt`, or else the first that is restricted. A vector is gathered
        by `restriction`, or else as that input is, and the result is summed by `out`, or else in
        the same way. The operator also has `diagonal()`, and `jacobi()` for a preconditioner.

        It has `rmatvec` too. It keeps the inputs and copies none, so it follows what you write into
        them. A vector of several components is flattened in C order. An entry that no element
        touches has a row of zeros, and `jacobi()` leaves such an entry as it is.
        """
        return Jacobian(self, inputs, wrt, restriction, out).linear_operator()

    def diagonal(
        self,
        inputs: Sequence[Any],
        *,
        wrt: int | str | None = None,
        restriction: Restriction | None = None,
        out: Restriction | None = None,
    ) -> Any:
        """The diagonal of that `linear_operator`, as an array like the unknown's vector.

        It is exact, also where an element names one unknown twice. It probes all elements at once,
        so it costs one product for each entry of an element: 64 for a cubic hexahedron of one
        component, however large the mesh.
        """
        return Jacobian(self, inputs, wrt, restriction, out).diagonal()

    def __repr__(self) -> str:
        return f"<kiln.per_element of {self._function.name}>"

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = name

    def __get__(self, instance: object, owner: type | None = None) -> "PerElement":
        """A method's constants are its object's, so each object gets an operation of its own."""
        f = getattr(self._function, "f", None)
        if instance is None or not isinstance(f, types.FunctionType):
            return self
        bound: PerElement = vars(instance).setdefault(
            self._attribute, PerElement(types.MethodType(f, instance), **self._keywords())
        )
        return bound

    def _trace(
        self, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> tuple[Trace, list[Operand], list[float]]:
        names, values, positional = self._function.arrange(args, kwargs)
        arguments = list(map(to_argument, values, names))
        self._forget_if_changed()
        forms: Forms = tuple(SCALAR if isinstance(x, float) else x.shape[1:] for x in arguments)
        inputs = [x for x in arguments if isinstance(x, Operand)]
        try:
            trace = self._function.trace(names, forms, positional)
        except Exception:
            if inputs:  # An array with no axis of elements has also reached `f` an axis short.
                count_elements(inputs, [])
            raise
        return trace, inputs, [x for x in arguments if isinstance(x, float)]

    def _forget_if_changed(self) -> None:
        if self._function.forget_if_changed():
            for cache in self._plans, self._launches, self._mesh_launches, self._relatives:
                cache.clear()

    def _trace_within(self, args: Sequence[Any]) -> Trace:
        """For the values of a function that is being traced."""
        names, values, positional = self._function.arrange(tuple(args), {})
        self._forget_if_changed()
        return self._function.trace_within(names, tuple(map(shape_of, values)), positional)

    def _call_within(self, args: tuple[Any, ...], kwargs: Mapping[str, Any], out: Any) -> Any:
        if isinstance(self._function, PythonFunction):
            return self._function.f(*args, **kwargs, **({} if out is None else {"out": out}))
        if out is not None:
            raise InvalidArgumentError("inside an element function, assign the result: drop out=")
        values = self._function.arrange(args, kwargs)[1]
        trace = self._trace_within(values)
        results = replay(trace.function, values)
        return results if trace.returns_tuple else results[0]

    def _call_tracked(
        self, args: tuple[Any, ...], kwargs: Mapping[str, Any], out: Sequence[Any] | None
    ) -> Any:
        """The backward pass must find this trace, even if a constant has changed by then."""
        plain = {name: detached(value) for name, value in kwargs.items()}
        job = self._check(tuple(map(detached, args)), plain, out and [*map(detached, out)])
        check_outputs(self._device, job.operands[0], job.outputs)
        frozen = self._derived(job.trace.function, lambda: job.trace.function)
        values = self._function.arrange(args, kwargs)[1]
        results = call_per_element(frozen, values, out or [None] * len(job.outputs))
        return results if job.trace.returns_tuple else results[0]

    def _relative(self, key: Hashable, make: Callable[[], T]) -> T:
        known: T | None = self._relatives.get(key)
        return self._relatives.setdefault(key, make()) if known is None else known

    def _derived(self, key: Hashable, make: Callable[[], Function]) -> "PerElement":
        """The operation of a function that comes from one of this one's traces."""
        return self._relative(key, lambda: PerElement(SavedFunction([make()]), **self._keywords()))

    def _helper(self, key: Hashable, f: Callable[..., Any]) -> "PerElement":
        return self._relative(key, lambda: PerElement(f, **self._keywords()))

    def _summation(self) -> Reduce:
        return self._relative(Reduce, lambda: Reduce(device=self._device, tune=self._tune))

    def _keywords(self) -> dict[str, Any]:
        return {"device": self._device, "tune": self._tune, "variant": self._variant}

    def _check(self, args: tuple[Any, ...], kwargs: Mapping[str, Any], out: Any) -> _Job:
        trace, inputs, scalars = self._trace(args, kwargs)
        outputs = to_outputs(out, trace.results, trace.returns_tuple)
        return _Job(trace, inputs, scalars, outputs, count_elements(inputs, outputs))

    def _plan_for(self, job: _Job, call: Call | Binding, views: list[View]) -> PerElementPlan:
        function, in_place = job.trace.function, job.in_place(views)
        layouts = ((view.layout, view.block) for view in views)
        return self._plan_once(
            (call.device, call.dtype, function, size_class(job.elements), in_place, *layouts),
            lambda: _core.plan_per_element(
                call.device,
                function,
                views,
                in_place,
                [mesh._native for mesh in job.restrictions],
                self._options(),
            ),
        )

    def _new_caches(self) -> dict[str, Any]:
        return super()._new_caches() | {
            "_mesh_launches": weakref.WeakKeyDictionary(),
            "_relatives": {},
        }

    def _description(self) -> dict[str, Any]:
        return {k: v for k, v in super()._description().items() if not k.startswith("__")}

    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None:
        super().__setstate__(state)
        self._describe_self()

    def _describe_self(self) -> None:
        if isinstance(self._function, PythonFunction):
            functools.update_wrapper(self, self._function.f, _ABOUT, updated=())


@overload
def per_element(
    f: Callable[..., Any], /, *, device: Device | str = ..., tune: Tune = ..., variant: str = ...
) -> PerElement: ...
@overload
def per_element(
    *, device: Device | str = ..., tune: Tune = ..., variant: str = ...
) -> Callable[[Callable[..., Any]], PerElement]: ...
def per_element(
    f: Callable[..., Any] | None = None,
    /,
    *,
    device: Device | str = "auto",
    tune: Tune = "stored",
    variant: str = "",
) -> PerElement | Callable[[Callable[..., Any]], PerElement]:
    """Makes an operation of `f`, which is plain NumPy on one element's arrays.

    The operation takes arrays whose first axis is the elements, in any strides, and numbers. What
    `f` closes over is constant. It is also a decorator, with or without the keywords.

    Constants are copied when `f` is traced. If you give one of their names a new value, `f` is
    traced again. That covers globals, variables of enclosing functions, defaults, objects'
    attributes and the items of lists and dictionaries, in `f` and in the functions of yours that it
    calls. Writing into a constant array changes nothing.

    `f` may be a method, and may call other functions, element functions and saved ones among them.
    If it changes an argument, the caller's array stays as it was. Its arrays usually have the
    points as their last axis. Other orders work too, such as (nodes, components) or a grid of
    (5, 5, 5), and kiln then works out which axes to treat as points.

    These trace:

    - Arithmetic: `+ - * / // % **`, comparisons, `& | ^ ~` on conditions, and broadcasting.
    - Functions of a point: NumPy's real ufuncs but `nextafter` and `spacing`; `where`, `clip` and
      `round`.
    - Products: `@`, `einsum`, `dot`, `tensordot`, `inner`, `outer` and `cross`, with constants or
      between arguments. Write `A @ u`, since `A.dot(u)` cannot be traced.
    - Reductions: `sum`, `prod`, `mean`, `max`, `min`, `any`, `all`, `trace` and `linalg.norm`,
      along any axes.
    - Small matrices: `linalg.det` and `linalg.inv`, of 2 x 2 or 3 x 3 in the last two axes.
    - Picking: indexing and slicing by constants, with integer arrays and masks; `take`, `diagonal`,
      `split` and `diff`.
    - Arranging: `reshape`, `ravel`, `T`, `transpose`, `moveaxis`, `stack`, `concatenate`, `roll`,
      `flip`, `tile`, `repeat`, `pad` and their like.
    - Building: `zeros_like`, `ones_like`, `full_like` and `empty_like`, which take `shape=`;
      assignment to a part; `+=` and its like.
    """
    make = functools.partial(PerElement, device=device, tune=tune, variant=variant)
    return make if f is None else make(f)
