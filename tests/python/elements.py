"""What the tests of element functions share: NumPy's answer, and a reader of saved functions."""

import functools
import re

import kiln
import numpy as np
import scipy.sparse
from numpy.testing import assert_allclose


def reals(*shape, seed=0, dtype=np.float64):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(dtype)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def by_numpy(f, *arguments):
    """The function called on each element in turn, as a tuple of f64 results."""
    arrays = [x for x in arguments if np.ndim(x)]
    each = []
    for element in range(max(map(len, arrays))):
        own = (x[element % len(x)].astype(np.float64) if np.ndim(x) else x for x in arguments)
        with np.errstate(all="ignore"):
            each.append(as_tuple(f(*own)))
    return tuple(np.array(result, np.float64) for result in zip(*each, strict=True))


def gathered(index, vector):
    return np.moveaxis(np.where(index >= 0, vector[..., np.maximum(index, 0)], 0), -2, 0)


def assembled(index, size, local):
    """The sum over the elements, in their order."""
    vector = np.zeros((size, *local.shape[1:-1]))
    np.add.at(vector, index[index >= 0], np.moveaxis(local, -1, 1)[index >= 0])
    return np.moveaxis(vector, 0, -1)


def assert_close(actual, expected, dtype=np.float64):
    """To 256 eps of each result's largest value. The tests' functions are well conditioned."""
    for got, wanted in zip(as_tuple(actual), as_tuple(expected), strict=True):
        assert got.shape == wanted.shape
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        assert_allclose(got, wanted, rtol=0, atol=256 * np.finfo(dtype).eps * scale)


def check(f, *arguments, **options):
    """A kernel gives what NumPy does."""
    results = kiln.per_element(f, **options)(*arguments)
    assert_close(results, by_numpy(f, *arguments), as_tuple(results)[0].dtype)
    return results


def check_trace(f, *arguments):
    """The trace gives what NumPy does. It compiles nothing, and returns the saved text."""
    text = kiln.per_element(f).save(*arguments)
    assert_close(by_numpy(functools.partial(interpret, text), *arguments), by_numpy(f, *arguments))
    return text


def count(operation, text):
    """How many of a saved function's fields come from an operation."""
    return len(re.findall(rf"(?m)^f\d+ \d+ = {operation}\b", text))


def _indices(words):
    index = []
    for word in words:
        value, _, copies = word.partition("*")
        index += (
            range(*map(int, word.split(":"))) if ":" in word else [int(value)] * int(copies or 1)
        )
    return np.array(index, int)


def _field(operation, words, known):
    index = _indices(words[words.index("at") + 1 :]) if "at" in words else None
    operands = [known[word] for word in words if word in known]
    match operation:
        case "constant":
            return np.array(words, np.float64)
        case "scalar":
            return operands[0]
        case "input" | "gather":
            return np.concatenate(operands)[index]
        case "apply":
            x = operands.pop()
            for factor in operands:
                x = (factor.tocsr() @ x.reshape(factor.shape[1], -1)).T
            return x.ravel()
    return getattr(np, operation)(*operands).astype(np.float64)


def interpret(text, *arguments):
    """The results of a saved function for one element."""
    known = {f"a{k}": np.ravel(x).astype(np.float64) for k, x in enumerate(arguments)}
    results, lines = [], iter(re.sub(r'".*"', "", text).splitlines())
    for line in lines:
        match line.split():
            case "result", label, *shape:
                results.append(known.setdefault(label, np.full(tuple(map(int, shape)), np.nan)))
            case "matrix", label, rows, columns:
                matrix = known[label] = scipy.sparse.lil_array((int(rows), int(columns)))
                for row in range(int(rows)):
                    places, values = (part.split() for part in next(lines).split("="))
                    matrix.rows[row] = _indices(places[1:]).tolist()
                    matrix.data[row] = list(map(float, values))
            case "store", label, _, "=", field, "at", *words:
                known[label].flat[_indices(words)] = known[field]
            case label, points, "=", operation, *words:
                known[label] = _field(operation, words, known)
                assert known[label].shape == (int(points),), line
    return tuple(results)
