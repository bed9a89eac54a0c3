"""`op.jvp` and `op.vjp`. Core derives the function, and this matches the user's arrays to it."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, final

from kiln._array import Shape
from kiln._autograd import detached
from kiln._checks import as_tuple
from kiln._core import Explanation, Function, Launch, PerElementPlan, Port
from kiln._element_arguments import Cost, check_outputs, count_elements, to_argument, to_operand
from kiln._element_totals import Total, total_for
from kiln._errors import InvalidArgumentError
from kiln._restriction import Restricted, new_vector
from kiln._tracing import Trace, is_traced, shape_of, showing_steps

if TYPE_CHECKING:
    from kiln._per_element import PerElement


class _Request(NamedTuple):
    """A call of the derived operation."""

    operation: "PerElement"
    arguments: tuple[Any, ...]
    out: Any


def check_sequence(values: Any, name: str) -> None:
    if not isinstance(values, tuple | list):
        raise TypeError(
            f"{name} is of type {type(values).__name__}, but must be a tuple or a list, with an "
            "item for each of the function's arguments"
        )


def _check_count(values: Sequence[Any], name: str, ports: Sequence[Port]) -> None:
    if len(values) != len(ports):
        raise InvalidArgumentError(
            f"{name} has {len(values)} item{'s' * (len(values) != 1)}, but must have one, which "
            f"may be None, for each of {', '.join(port.name for port in ports)}"
        )


def place_of_argument(which: int | str, ports: Sequence[Port]) -> int:
    names = [port.name for port in ports]
    if which in names:
        return names.index(which)
    if isinstance(which, str) or not -len(names) <= operator.index(which) < len(names):
        raise InvalidArgumentError(
            f"wrt has {which!r}, but must have places or names of the arguments {', '.join(names)}"
        )
    return operator.index(which) % len(names)


def _like_input(value: Any, given: Any) -> Any:
    """A plain vector goes through the restriction of the input that it belongs to."""
    if not isinstance(given, Restricted) or value is None or isinstance(value, Restricted):
        return value
    operand = to_operand(value, "")
    return value if operand and len(operand.shape) == len(given.shape) else given.restriction(value)


def _kind_of(seed: Any, name: str, shape: Shape, is_nested: bool) -> bool | None:
    """Whether a tangent or a cotangent is a number, or None if there is none."""
    if seed is None:
        return None
    if is_nested:
        given = shape_of(seed)
    else:
        argument = to_argument(detached(seed), name)
        given = () if isinstance(argument, float) else argument.shape
        shape = (*given[:1], *shape)
    if given and given != shape:
        raise InvalidArgumentError(f"{name} has shape {given}, but must have shape {shape}")
    return not given


def _kinds_of(
    seeds: Sequence[Any], role: str, ports: Sequence[Port], is_nested: bool
) -> tuple[bool | None, ...]:
    return tuple(
        _kind_of(seed, f"the {role} of {port.name}", port.shape, is_nested)
        for seed, port in zip(seeds, ports, strict=True)
    )


class _Derivative(ABC):
    """Its methods take the arguments of a call, and do what those of the operation do."""

    def __init__(self, operation: "PerElement") -> None:
        self.__wrapped__ = operation  # By this name, a function that calls it sees its constants.

    def bind(self, /, *args: Any, **kwargs: Any) -> Launch:
        operation, arguments, out = self._request(*args, **kwargs)
        return operation.bind(*arguments, out=out)

    def plan(self, /, *args: Any, **kwargs: Any) -> PerElementPlan:
        operation, arguments, out = self._request(*args, **kwargs)
        return operation.plan(*arguments, out=out)

    def explain(self, /, *args: Any, **kwargs: Any) -> Explanation:
        return self.plan(*args, **kwargs).explain()

    def cost(self, /, *args: Any, **kwargs: Any) -> Cost:
        operation, arguments, out = self._request(*args, **kwargs)
        return operation.cost(*arguments, out=out)

    def save(self, /, *args: Any, **kwargs: Any) -> str:
        """The saved function takes the inputs, and then each tangent or cotangent that is given."""
        operation, arguments, _ = self._request(*args, **kwargs)
        return operation.save(*arguments)

    @abstractmethod
    def _request(self, *args: Any, **kwargs: Any) -> _Request: ...

    def _trace(self, inputs: Sequence[Any], is_nested: bool) -> Trace:
        check_sequence(inputs, "inputs")
        if is_nested:
            return self.__wrapped__._trace_within(inputs)
        return self.__wrapped__._trace(tuple(map(detached, inputs)), {})[0]

    def _derived(self, trace: Trace, derive: Callable[..., Function], *how: Any) -> "PerElement":
        def make() -> Function:
            with showing_steps(trace.steps):
                return derive(trace.function, *how)

        return self.__wrapped__._derived((trace.function, derive, *how), make)


def _given(inputs: Sequence[Any], seeds: Sequence[Any]) -> tuple[Any, ...]:
    return (*inputs, *(seed for seed in seeds if seed is not None))


@final
class Jvp(_Derivative):
    """What `op.jvp` gives. Its other methods take the arguments of a call.

    A tangent may be a number, which stands for all its entries. A plain vector, as the tangent of a
    restricted input, goes through that input's restriction. A launch takes the inputs, and then the
    tangents that are not None.
    """

    def __call__(self, inputs: Sequence[Any], tangents: Sequence[Any], *, out: Any = None) -> Any:
        """How the results move as the inputs move along their tangents, from one kernel.

        A tangent is like its input, or None if that is held fixed. It returns, and takes as `out`,
        what a call of the function does.
        """
        trace, (operation, arguments, out) = self._match(inputs, tangents, out)
        results = as_tuple(operation(*arguments, out=out))
        return results if trace.returns_tuple else results[0]

    def _request(self, inputs: Sequence[Any], tangents: Sequence[Any], out: Any = None) -> _Request:
        return self._match(inputs, tangents, out)[1]

    def _match(
        self, inputs: Sequence[Any], tangents: Sequence[Any], out: Any
    ) -> tuple[Trace, _Request]:
        is_nested = is_traced(inputs, tangents)
        trace = self._trace(inputs, is_nested)
        ports = trace.function.arguments
        check_sequence(tangents, "tangents")
        _check_count(tangents, "tangents", ports)
        tangents = list(map(_like_input, tangents, inputs))
        kinds = _kinds_of(tangents, "tangent", ports, is_nested)
        operation = self._derived(trace, Function.jvp, kinds)
        return trace, _Request(operation, _given(inputs, tangents), out)


@final
class Vjp(_Derivative):
    """What `op.vjp` gives. Its other methods take the arguments of a call.

    A cotangent may be a number, and `out` has an array or None for each input. A restricted input's
    gradient is a vector, and a plain vector as its `out` goes through its restriction.

    For an input that all elements share, the kernel writes each element's share of the gradient to
    a temporary array. So leave a large one out of `wrt` if you do not need it. An `out` with a row
    for each element gets the shares themselves. A launch or a saved function makes no sum over the
    elements, and takes the inputs and then the cotangents that are not None.
    """

    def __call__(
        self,
        inputs: Sequence[Any],
        cotangent: Any,
        *,
        wrt: int | str | Sequence[int | str] | None = None,
        out: Sequence[Any] | None = None,
    ) -> tuple[Any, ...]:
        """The gradient of `sum(cotangent * result)` by each input, from one kernel.

        Several results take a tuple of cotangents, of which any may be None. `wrt` has the places
        or names of the inputs that are wanted, and the others get None. What all elements share, a
        number or an array of one element, gets the sum over the elements from a second kernel.
        """
        (operation, arguments, outputs), places, totals = self._match(inputs, cotangent, wrt, out)
        if any(total.out is not None for total in totals.values()):
            job = operation._check(tuple(map(detached, arguments)), {}, [*map(detached, outputs)])
            sums = [to_operand(detached(total.out), total.name) for total in totals.values()]
            check_outputs(operation._device, job.operands[0], [*job.outputs, *sums])
        results = dict(zip(places, as_tuple(operation(*arguments, out=outputs)), strict=True))
        for k, total in totals.items():
            results[k] = total.of(results[k], self.__wrapped__._summation())
        return tuple(map(results.get, range(len(inputs))))

    def _request(
        self, inputs: Sequence[Any], cotangent: Any, wrt: Any = None, out: Any = None
    ) -> _Request:
        request, _, totals = self._match(inputs, cotangent, wrt, out)
        for total in totals.values():
            if total.out is not None:
                raise InvalidArgumentError(
                    f"{total.name} is a sum over the elements, which only a call makes. Leave it "
                    "out of wrt, or give it an array with each element's share"
                )
        return request

    def _match(
        self, inputs: Sequence[Any], cotangent: Any, wrt: Any, out: Any
    ) -> tuple[_Request, tuple[int, ...], dict[int, Total]]:
        is_nested = is_traced(inputs, cotangent)
        trace = self._trace(inputs, is_nested)
        ports = trace.function.arguments
        cotangents = as_tuple(cotangent)
        _check_count(cotangents, "the cotangent", trace.results)
        kinds = _kinds_of(cotangents, "cotangent", trace.results, is_nested)
        places = _places_of(wrt, ports)
        operation = self._derived(trace, Function.vjp, kinds, places)
        arguments = _given(inputs, cotangents)
        if is_nested:
            return _Request(operation, arguments, out), places, {}

        out = _outputs_by_input(out, places, ports)
        operands = operation._trace(tuple(map(detached, arguments)), {})[1]
        elements = count_elements(operands, [])
        outputs, totals = [], {}
        for k in places:
            output = _like_input(out[k], inputs[k])
            if isinstance(inputs[k], Restricted):
                output = new_vector(inputs[k]) if output is None else output
            elif total := total_for(inputs[k], ports[k], elements, output):
                output, totals[k] = None, total
            outputs.append(output)
        return _Request(operation, arguments, tuple(outputs)), places, totals


def _places_of(wrt: Any, ports: Sequence[Port]) -> tuple[int, ...]:
    if wrt is None:
        return tuple(range(len(ports)))
    listed = wrt if isinstance(wrt, tuple | list | range) else [wrt]
    return tuple(sorted({place_of_argument(which, ports) for which in listed}))


def _outputs_by_input(out: Any, places: Sequence[int], ports: Sequence[Port]) -> Sequence[Any]:
    if out is None:
        return [None] * len(ports)
    outputs = as_tuple(out)
    _check_count(outputs, "out", ports)
    for k, port in enumerate(ports):
        if outputs[k] is not None and k not in places:
            raise InvalidArgumentError(f"out has an array for {port.name}, which wrt leaves out")
    return outputs
