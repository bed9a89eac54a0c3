"""Users' own kernels and their configs."""

import ctypes
import struct

import kiln
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import integers, uploaded

SOURCE = """
kernel void scale(global float* to, global const float* from, float factor) {
  to[get_global_id(0)] = factor * from[get_global_id(0)];
}"""
CONFIG = kiln.LaunchConfig(2, 32)


@pytest.fixture(scope="module")
def scale(opencl):
    return opencl.compile(SOURCE).kernel("scale")


def test_a_config_is_a_read_only_value():
    config = kiln.LaunchConfig((4, 2), np.int64(32), cluster=[2], shared_bytes=64, cooperative=True)
    assert (config.grid, config.block, config.cluster) == ((4, 2, 1), (32, 1, 1), (2, 1, 1))
    assert (config.shared_bytes, config.cooperative, config.dependent_launch) == (64, True, False)
    same = eval(repr(config), vars(kiln).copy())
    assert len({config, same, CONFIG, "text"}) == 3
    assert config == same != CONFIG != "text"
    for name in ("grid", "block", "cluster", "shared_bytes", "cooperative", "new"):
        with pytest.raises(AttributeError):
            setattr(config, name, 1)


@pytest.mark.parametrize(
    ("grid", "error", "message"),
    [
        (-1, ValueError, "grid has -1, which is outside 0 to 4294967295"),
        ((1, 2**32), ValueError, "grid has 4294967296, which is outside"),
        ((1, 1, 1, 1), ValueError, "grid has 4 sides"),
        ((), ValueError, "grid has 0 sides"),
        (2.0, TypeError, "grid has 2.0 where an integer must be"),
        ("8", TypeError, "grid has '8' where an integer must be"),
    ],
)
def test_refuses_a_bad_config(grid, error, message):
    with pytest.raises(error, match=message):
        kiln.LaunchConfig(grid, 32)


@pytest.mark.parametrize("three", [np.float32(3), ctypes.c_float(3), struct.pack("f", 3)])
def test_bound_rebound_and_unbound(opencl, scale, three):
    stream, host = opencl.create_stream(), integers(1, 64, dtype=np.float32)
    x, y = uploaded(opencl, host), opencl.allocate("f32", 1, 64)
    there = scale.bind(CONFIG, y, x, three)
    stream.launch(there)
    stream.launch(there.rebind(x, y))
    stream.launch_kernel(scale, CONFIG, y.buffer, x.buffer, three)
    assert_array_equal(stream.download(y), 27 * host)


def test_refuses_bad_arguments(opencl, scale):
    x, two = opencl.allocate(256), np.float32(2)
    for arguments, error, message in [
        ((x, x, 2.0), TypeError, "argument 3 is of type float, .* numpy.float32"),
        ((x, np.ones(1), two), TypeError, "argument 2 is of type .*ndarray"),
        ((x, None, two), TypeError, "argument 2 is of type NoneType"),
        ((x, x, b""), ValueError, "cannot have 0 bytes"),
        ((x, x), ValueError, "takes 3 arguments, but was given 2"),
    ]:
        with pytest.raises(error, match=message):
            scale.bind(CONFIG, *arguments)
    with pytest.raises(kiln.UnsupportedError, match="cluster"):
        scale.bind(kiln.LaunchConfig(2, 32, cluster=2), x, x, two)


def test_a_compilers_log_reaches_the_error(opencl):
    with pytest.raises(kiln.Error, match="no_such_name"):
        opencl.compile("kernel void k(global int* x) { *x = no_such_name % 2; }")
