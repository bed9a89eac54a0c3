"""Operations can be pickled and copied, before a call and after one."""

import copy
import pickle

import kiln
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import A, integers

B = integers(3, 64)
K = np.array([[4.0, 2.0], [2.0, 5.0]])

CASES = {
    "matmul": (lambda device: kiln.Matmul(A, device=device), lambda op: op(B), A @ B),
    "reduce": (lambda device: kiln.Reduce("max", device=device), lambda op: op(B), B.max(1)),
    "cholesky": (
        lambda device: kiln.Cholesky(device=device),
        lambda op: op.factor(K),
        [[2, 0], [1, 2]],
    ),
}


def pickled(operation):
    return pickle.loads(pickle.dumps(operation))


@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("case", CASES)
def test_a_copy_works(device, duplicate, case):
    make, call, expected = CASES[case]
    for operation in make("auto"), make(device):
        before = duplicate(operation)
        call(operation)
        for twin in before, duplicate(operation):
            assert twin is not operation
            assert_allclose(call(twin), expected, rtol=1e-15)


def test_a_pickle_of_a_later_format_is_refused():
    _, description = kiln.Reduce().__getstate__()
    with pytest.raises(kiln.InvalidArgumentError, match="format 2, but this kiln reads format 1"):
        kiln.Reduce().__setstate__((2, description))
