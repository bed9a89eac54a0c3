"""Devices, matrices, plans, launches and graphs."""

import kiln
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import A, integers, uploaded


@pytest.fixture(scope="module")
def plan(device):
    return kiln.Matmul(A).plan(device, np.float64, columns=64)


def test_backends_list_the_open_device(device):
    (backend,) = [found for found in kiln.backends() if found.name == device.info.backend]
    assert backend.unavailable == ""
    assert backend.devices[device.info.index].name == device.info.name
    assert device.info.name in repr(device.info)


def test_launch_rebind_and_graph(device, plan):
    stream, host = device.create_stream(), [integers(3, 64), integers(3, 64, seed=1)]
    b = [uploaded(device, array) for array in host]
    c = [device.allocate("f64", 2, 64) for _ in host]
    first = plan.bind(b[0], c[0])
    second = first.rebind(b[1], c[1])
    stream.launch(second)
    assert_array_equal(stream.download(c[1]), A @ host[1])

    stream.copy(b[1], b[0])
    stream.launch(device.create_graph([first, second]))
    for result in c:
        assert_array_equal(stream.download(result), A @ host[0])


def test_borrows_by_native_handle(device, plan):
    own, other, host = device.create_stream(), device.create_stream(), integers(5, 64)
    whole = uploaded(device, host)
    memory = whole.buffer
    b = kiln.Matrix(device.borrow_buffer(memory.native, 0, 3 * 512), "f64", 3, 64, 64)
    c = kiln.Matrix(device.borrow_buffer(memory.native, 3 * 512, 2 * 512), "f64", 2, 64, 64)

    start = own.record()
    device.borrow_stream(own.native).launch(plan.bind([b], c))
    done = own.record()
    other.wait(device.borrow_event(done.native) if done.native else done)  # A CPU's has no handle.
    assert_array_equal(other.download(whole.slice_rows(3, 2)), A @ host[:3])
    assert done.seconds_since(start) > 0


def test_one_plan_pins_the_choice_of_another(device, plan):
    explanation = plan.explain()
    (chosen,) = [trial for trial in explanation.trials if trial.outcome == "chosen"]
    assert chosen.variant == explanation.variant
    assert explanation.variant in str(explanation)

    pinned = kiln.Matmul(A, variant=explanation.variant).plan(device, columns=64).explain()
    assert (pinned.variant, pinned.origin) == (explanation.variant, "pinned")


def test_objects_say_what_they_are(device, plan):
    matrix = device.allocate("f32", 6, 5)
    assert device.info.name in repr(device)
    assert repr(matrix) == "<Matrix 6 x 5 of f32, ld 32>"
    batch = kiln.MatrixBatch(matrix.buffer, "f32", 3, 2, 5, 32, 64)
    assert repr(batch) == "<MatrixBatch 3 x 2 x 5 of f32, ld 32, stride 64>"
    assert f"<{plan.explain().variant}, chosen>" in repr(plan.explain().trials)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int32])
def test_round_trip(device, dtype):
    host = integers(7, 3, dtype=dtype).T
    back = device.create_stream().download(uploaded(device, host))
    assert_array_equal(back, host, strict=True)
    assert back.flags.writeable


def test_refuses_bad_operands(device, plan):
    b, c = device.allocate("f64", 3, 64), device.allocate("f64", 2, 64)
    stream = device.create_stream()
    refusals = {
        "B is 2 x 64, but must be 3 x 64": lambda: plan.bind(c, c),
        "B overlaps C": lambda: plan.bind(b, b.slice_rows(0, 2)),
        "bound for 64": lambda: plan.bind(b, c).rebind(
            b.slice_columns(0, 8), c.slice_columns(0, 8)
        ),
        "the type is int64": lambda: device.allocate(np.int64, 1, 1),
        "needs 1536 bytes, but its buffer has 1024": lambda: kiln.Matrix(
            c.buffer, "f64", 3, 64, 64
        ),
        r"shape \(64, 3\), but the matrix is 3 x 64": lambda: stream.upload(b, integers(64, 3)),
        "is f32, but must be f64": lambda: stream.upload(b, integers(3, 64, dtype=np.float32)),
        "the type is complex128": lambda: stream.upload(b, integers(3, 64) * 1j),
        "null context": lambda: kiln.adopt("opencl", 0),
    }
    if not device.info.uses_host_memory:
        refusals["cannot use in place"] = lambda: kiln.from_dlpack(integers(3, 64), device)
    for message, action in refusals.items():
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()


def test_refuses_wrong_types(device, plan):
    c, stream = device.allocate("f64", 2, 64), device.create_stream()
    for action in (
        lambda: plan.bind(integers(3, 64), c),
        lambda: plan.bind([None], c),
        lambda: stream.launch(None),
        lambda: stream.launch(plan),
        lambda: stream.upload(c, "text"),
        lambda: device.create_graph([None]),
        lambda: device.allocate(-1),
        lambda: kiln.from_dlpack([1.0]),
        lambda: kiln.Device(),
    ):
        with pytest.raises(TypeError):
            action()


def test_lack_of_memory_is_a_memory_error(device):
    with pytest.raises(MemoryError) as caught:
        device.allocate(2**50)
    assert isinstance(caught.value, kiln.OutOfMemoryError)
