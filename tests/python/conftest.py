import os

import kiln
import pytest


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
