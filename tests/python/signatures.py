"""The parameters that functions take by name."""

import ast
import re


def is_public(name):
    return not name.startswith("_")


def parameters(function):
    """Of a function's syntax tree."""
    names = [argument.arg for argument in function.args.args + function.args.kwonlyargs]
    return tuple(name for name in names if name != "self" and not re.fullmatch(r"arg\d*", name))


def native_parameters(function):
    """Of each overload of a native function."""
    # What nanobind writes for an array's constraints and for a default is not Python.
    texts = (
        re.sub(r"ndarray\[[^]]*\]|\\=?\d+", "_", text) for text, *_ in function.__nb_signature__
    )
    return {parameters(ast.parse(f"{text}: ...").body[0]) for text in texts}
