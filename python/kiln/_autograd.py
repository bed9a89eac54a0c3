"""PyTorch's autograd, through kiln's own derivatives. Nothing here imports PyTorch."""

import functools
import itertools
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from kiln._checks import as_tuple
from kiln._libraries import has_derivative
from kiln._restriction import Restricted, Restriction

if TYPE_CHECKING:
    from kiln._matmul import Matmul
    from kiln._per_element import PerElement

Tensors = Sequence[Any]


def _array_of(value: Any) -> Any:
    return value.vector if isinstance(value, Restricted) else value


def _restriction_of(value: Any) -> Restriction | None:
    return value.restriction if isinstance(value, Restricted) else None


def _through(mesh: Restriction | None, array: Any) -> Any:
    return array if mesh is None or array is None else mesh(array)


def is_tracked(values: Iterable[Any]) -> bool:
    """Whether autograd follows any of them, in either direction."""
    torch = sys.modules.get("torch")
    return torch is not None and any(
        isinstance(x, torch.Tensor) and has_derivative(x) for x in map(_array_of, values)
    )


def detached(value: Any) -> Any:
    if not is_tracked([value]):
        return value
    return _through(_restriction_of(value), _array_of(value).detach())


class _Derivatives(Protocol):
    """An operation on tensors alone. A tangent or a cotangent that is zero is None."""

    def call(self, inputs: Tensors) -> Tensors: ...
    def jvp(self, inputs: Tensors, tangents: Tensors) -> Tensors: ...
    def vjp(self, inputs: Tensors, cotangents: Tensors, are_wanted: Sequence[bool]) -> Tensors: ...
    def needed(self, inputs: Tensors) -> Tensors:
        """The inputs that the other two are given."""


@functools.cache
def _node_type() -> Any:
    """Derivatives are kiln's calls too, so autograd follows them in turn, to any order."""

    class Kiln(sys.modules["torch"].autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(operation: _Derivatives, *inputs: Any) -> Tensors:
            return operation.call([x.detach() for x in inputs])

        @staticmethod
        def setup_context(context: Any, arguments: Sequence[Any], results: Tensors) -> None:
            context.operation = arguments[0]
            context.save_for_backward(*context.operation.needed(arguments[1:]))
            context.save_for_forward(*context.operation.needed(arguments[1:]))
            context.set_materialize_grads(False)

        @staticmethod
        def jvp(context: Any, _: None, *tangents: Any) -> Any:
            return context.operation.jvp(context.saved_tensors, tangents)

        @staticmethod
        def backward(context: Any, *cotangents: Any) -> Tensors:
            are_wanted = context.needs_input_grad[1:]
            if all(x is None for x in cotangents):
                return (None,) * (1 + len(are_wanted))
            return None, *context.operation.vjp(context.saved_tensors, cotangents, are_wanted)

    return Kiln


class _ElementDerivatives:
    def __init__(self, operation: "PerElement", values: Sequence[Any], outputs: Sequence[Any]):
        tensor = sys.modules["torch"].Tensor
        self._operation = operation
        self.places = [k for k, x in enumerate(values) if isinstance(_array_of(x), tensor)]
        # It holds no tensor, so that autograd alone decides how long each lives.
        self._values = [None if k in self.places else x for k, x in enumerate(values)]
        self._sources = [_restriction_of(values[k]) for k in self.places]
        self._targets = list(map(_restriction_of, outputs))
        self._shapes = [x.vector.shape if isinstance(x, Restricted) else () for x in outputs]

    def call(self, inputs: Tensors) -> Tensors:
        return as_tuple(self._operation(*self._arguments(inputs), out=self._new_vectors(inputs)))

    def jvp(self, inputs: Tensors, tangents: Tensors) -> Tensors:
        seeds = self._among([None] * len(self._values), tangents)
        out = self._new_vectors(inputs)
        return as_tuple(self._operation.jvp(self._arguments(inputs), seeds, out=out))

    def vjp(self, inputs: Tensors, cotangents: Tensors, are_wanted: Sequence[bool]) -> Tensors:
        wrt = list(itertools.compress(self.places, are_wanted))
        seeds = list(map(_through, self._targets, cotangents))
        gradients = self._operation.vjp(self._arguments(inputs), seeds, wrt=wrt)
        return [gradients[k] for k in self.places]

    def needed(self, inputs: Tensors) -> Tensors:
        return inputs

    def _among(self, others: Sequence[Any], tensors: Tensors) -> list[Any]:
        given = dict(zip(self.places, map(_through, self._sources, tensors), strict=True))
        return [given.get(k, other) for k, other in enumerate(others)]

    def _arguments(self, inputs: Tensors) -> list[Any]:
        return self._among(self._values, inputs)

    def _new_vectors(self, inputs: Tensors) -> list[Any]:
        like = max(inputs, key=lambda x: x.ndim)
        return [
            mesh and mesh(like.new_empty(shape))
            for mesh, shape in zip(self._targets, self._shapes, strict=True)
        ]


def call_per_element(operation: "PerElement", values: Sequence[Any], outputs: Sequence[Any]) -> Any:
    """A result for each of `outputs`, which are checked. PyTorch copies to those that are given."""
    derivatives = _ElementDerivatives(operation, values, outputs)
    given = list(map(_array_of, outputs))
    inputs = [_array_of(values[k]) for k in derivatives.places]
    kept = [x.clone() if any(x is out for out in given) else x for x in inputs]
    results = _node_type().apply(derivatives, *kept)
    return tuple(x if out is None else out.copy_(x) for x, out in zip(results, given, strict=True))


class _ProductDerivatives:
    """Of `alpha * (A1 @ B1 + ...)`. It is linear, so they need none of its inputs."""

    def __init__(self, operation: "Matmul", b: Tensors, out: Any, keywords: dict[str, Any]) -> None:
        self._operation, self._keywords = operation, keywords
        self._shapes = [x.shape for x in b]
        self._out = None if out is None else out.new_empty(out.shape)  # The call checks this.

    def call(self, inputs: Tensors) -> Tensors:
        out, self._out = self._out, None
        return (self._operation(*inputs, out=out, **self._keywords),)

    def jvp(self, inputs: Tensors, tangents: Tensors) -> Tensors:
        like = next(x for x in tangents if x is not None)
        pairs = zip(tangents, self._shapes, strict=True)
        return self.call([like.new_zeros(shape) if x is None else x for x, shape in pairs])

    def vjp(self, inputs: Tensors, cotangents: Tensors, are_wanted: Sequence[bool]) -> Tensors:
        return [
            self._operation._transpose_of(k)(cotangents[0], **self._keywords) if is_wanted else None
            for k, is_wanted in enumerate(are_wanted)
        ]

    def needed(self, inputs: Tensors) -> Tensors:
        return ()


def call_matmul(
    operation: "Matmul", b: Tensors, out: Any, axis: int | None, scalars: Sequence[float]
) -> Any:
    """The arrays are of one library. PyTorch adds `beta * out`."""
    beta = scalars[1] if len(scalars) == 2 else operation._beta
    keywords = {"axis": axis, "alpha": scalars[0] if scalars else None}
    keywords["beta"] = None if operation._beta == 0 else 0.0
    (product,) = _node_type().apply(_ProductDerivatives(operation, b, out, keywords), *b)
    if out is None:
        return product
    return out.copy_(product if beta == 0 else product.add(out, alpha=beta))
