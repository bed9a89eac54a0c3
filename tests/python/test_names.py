"""A public name must work for ever, so none may appear or vanish unnoticed.

A line of a release's python_names.txt is a name, and then the parameters that it takes by name.
What is new goes in the next release's list.
"""

import inspect
import pickle
import pkgutil
from pathlib import Path
from types import WrapperDescriptorType

import kiln
import kiln.pyfr
import pytest
from signatures import is_public, native_parameters

RELEASES = Path(__file__).parents[1] / "released"


def keywords(item):
    if hasattr(item, "__nb_signature__"):
        return [name for overload in sorted(native_parameters(item)) for name in overload]
    if not inspect.isfunction(item):
        return []
    return [
        name
        for name, parameter in inspect.signature(item).parameters.items()
        if name != "self"
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]


def members(kind):
    """Those that kiln wrote: not its bases', nor nanobind's stand-in for no constructor."""
    for name in dir(kind):
        owner = next(base for base in kind.__mro__ if name in vars(base))
        item = vars(owner)[name]
        is_call = name in ("__init__", "__call__") and type(item) is not WrapperDescriptorType
        if owner.__module__.split(".")[0] == "kiln" and (is_public(name) or is_call):
            yield name, item


def surface(module):
    for name in module.__all__:
        item = getattr(module, name)
        yield f"{module.__name__}.{name}", keywords(item)
        for member, value in members(item) if isinstance(item, type) else ():
            yield f"{module.__name__}.{name}.{member}", keywords(value)


def spelt_out(entries):
    return {f"{name} {word}".strip() for name, words in entries for word in ("", *words)}


def test_the_names_are_those_that_were_released():
    lists = [path.read_text() for path in RELEASES.glob("*/python_names.txt")]
    lines = [line.split() for text in lists for line in text.splitlines()]
    released = spelt_out((name, words) for name, *words in lines)
    assert spelt_out([*surface(kiln), *surface(kiln.pyfr)]) == released


@pytest.mark.parametrize(("module", "children"), [(kiln, {"pyfr"}), (kiln.pyfr, set())])
def test_nothing_else_looks_public(module, children):
    found = [child.name for child in pkgutil.iter_modules(module.__path__)] + dir(module)
    assert {*filter(is_public, found)} == {*filter(is_public, module.__all__), *children}


def test_a_pickled_error_names_no_private_module():
    assert b"kiln._" not in pickle.dumps(kiln.InvalidArgumentError("why"))
