"""Only what the package means to be public looks so."""

import pickle
import pkgutil

import kiln
import kiln.pyfr
import pytest
from signatures import is_public


@pytest.mark.parametrize(("module", "children"), [(kiln, {"pyfr"}), (kiln.pyfr, set())])
def test_nothing_else_looks_public(module, children):
    found = [child.name for child in pkgutil.iter_modules(module.__path__)] + dir(module)
    assert {*filter(is_public, found)} == {*filter(is_public, module.__all__), *children}


def test_a_pickled_error_names_no_private_module():
    assert b"kiln._" not in pickle.dumps(kiln.InvalidArgumentError("why"))
