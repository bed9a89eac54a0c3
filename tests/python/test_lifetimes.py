"""What keeps what alive, and that nothing depends on the order of dropping."""

import ctypes
import gc
import os
import random
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import kiln
import pytest
from numpy.testing import assert_array_equal
from support import A, integers, uploaded


class Owner:
    pass


def watched_owner():
    owner = Owner()
    return owner, weakref.ref(owner)


def borrowed(device, matrix, owner):
    memory = device.borrow_buffer(matrix.buffer.native, 0, matrix.buffer.size, owner=owner)
    return kiln.Matrix(memory, matrix.dtype, matrix.rows, matrix.columns, matrix.ld)


def context_of(stream):
    queue_context, context = 0x1090, ctypes.c_void_p()
    status = ctypes.CDLL("libOpenCL.so.1").clGetCommandQueueInfo(
        ctypes.c_void_p(stream.native),
        queue_context,
        ctypes.c_size_t(ctypes.sizeof(context)),
        ctypes.byref(context),
        None,
    )
    assert status == 0
    return context.value


def test_launches_and_graphs_keep_an_owner_but_a_rebound_launch_does_not(device):
    b, c = device.allocate("f64", 3, 64), device.allocate("f64", 2, 64)
    owner, alive = watched_owner()
    launch = kiln.Matmul(A).plan(device, columns=64).bind(borrowed(device, b, owner), c)
    del owner
    assert alive()
    graph, rebound = device.create_graph([launch]), launch.rebind(b, c)
    del launch
    assert alive()
    del graph
    assert not alive()
    assert rebound


def test_all_that_is_made_in_an_adopted_context_keeps_its_owner(opencl):
    queue = opencl.create_stream()
    owner, alive = watched_owner()
    adopted = kiln.adopt("opencl", context_of(queue), owner=owner)
    stream, host = adopted.borrow_stream(queue.native, owner=queue), integers(3, 64)
    c = adopted.allocate("f64", 2, 64)
    launch = kiln.Matmul(A).plan(adopted, columns=64).bind(uploaded(adopted, host), c)
    with pytest.raises(kiln.InvalidArgumentError, match="another device or context"):
        queue.launch(launch)
    del owner, adopted, queue
    stream.launch(launch)
    assert_array_equal(stream.download(c), A @ host)
    del stream, c
    gc.collect()
    assert alive()
    del launch
    assert not alive()


def one_of_everything():
    device, product = kiln.open(), kiln.Matmul(A)
    product(integers(3, 64))
    plan, stream = product.plan(device, columns=64), device.create_stream()
    b, c = uploaded(device, integers(3, 64)), device.allocate("f64", 2, 64)
    launch = plan.bind(borrowed(device, b, owner=b), c)
    graph = device.create_graph([launch])
    stream.launch(graph)
    return [device, product, plan, stream, b, c, launch, graph, stream.record(), plan.explain()]


def start_daemon():
    stream = kiln.open().create_stream()

    def wait_for_ever():
        while True:
            stream.synchronize()

    threading.Thread(target=wait_for_ever, daemon=True).start()


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("seed", range(8))
def test_a_launch_works_whatever_else_is_dropped(seed):
    objects = one_of_everything()
    stream, c, launch = objects[3], objects[5], objects[6]
    random.Random(seed).shuffle(objects)
    while objects:
        objects.pop()
    stream.launch(launch)
    assert_array_equal(stream.download(c), A @ integers(3, 64))


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    "ending",
    [
        "kept = one_of_everything()",
        "cycle = one_of_everything(); cycle.append(cycle); del cycle",
        "sys.kept = one_of_everything(); sys.kept.reverse()",
        "ctypes.pythonapi.Py_IncRef(ctypes.py_object(one_of_everything()))",
        "start_daemon()",
    ],
)
def test_the_interpreter_exits_quietly(ending):
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    result = subprocess.run(
        [sys.executable, "-c", f"from test_lifetimes import *\n{ending}"],
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (result.returncode, result.stderr) == (0, "")
