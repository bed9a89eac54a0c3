import os

import kiln
import pytest
from libraries import CuPy, NumPy, PyTorch


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test touches the user's cache."""
    os.environ.setdefault("KILN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def open_or_skip(name):
    try:
        return kiln.open(name)
    except kiln.UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def device():
    """The best device there is."""
    return open_or_skip("auto")


@pytest.fixture(scope="session")
def opencl():
    return open_or_skip("opencl")


@pytest.fixture(scope="session")
def cpu():
    return open_or_skip("cpu")


@pytest.fixture(params=[PyTorch, CuPy])
def gpu(request):
    return request.param()


@pytest.fixture(params=[NumPy, PyTorch, CuPy])
def library(request, device):
    return request.param()


@pytest.fixture
def torch():
    return PyTorch().torch
