"""The stub of the native module is written by hand, so it is compared with the module."""

import ast
from pathlib import Path

from kiln import _core
from signatures import is_public, native_parameters, parameters

STUB = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())


def stub_members(node):
    classes = {item.name: item for item in STUB.body if isinstance(item, ast.ClassDef)}
    members = {}
    for base in getattr(node, "bases", []):
        members |= stub_members(classes[base.id])
    for item in node.body:
        if isinstance(item, ast.ClassDef) and is_public(item.name):
            members[item.name] = stub_members(item)
        elif isinstance(item, ast.FunctionDef):
            if "property" in map(ast.unparse, item.decorator_list):
                members[item.name] = "property"
            else:
                members.setdefault(item.name, set()).add(parameters(item))
    return members


def native_members(scope):
    members = {}
    for name, item in vars(scope).items():
        if isinstance(item, type):
            members[name] = native_members(item)
        elif isinstance(item, property):
            members[name] = "property"
        elif hasattr(item, "__nb_signature__") and (is_public(name) or name == "__init__"):
            members[name] = native_parameters(item)
    return members


def test_the_stub_has_the_modules_names_and_parameters():
    assert stub_members(STUB) == native_members(_core)
