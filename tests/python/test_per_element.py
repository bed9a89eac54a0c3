"""`kiln.per_element` as an operation. Each kernel takes PoCL a second, so the tests share a few."""

import copy
import pickle
import threading
import weakref

import kiln
import numpy as np
import pytest
from elements import assert_close, by_numpy, reals
from support import uploaded

pytestmark = pytest.mark.usefixtures("device")

A = reals(4, 5)
ELEMENTS = 11
U, G = reals(ELEMENTS, 5), reals(ELEMENTS, 2, 4)


def plain(u, g, nu):
    """A product and its sum."""
    v = nu * g * (A @ u)
    return v, v.sum()


@kiln.per_element
def decorated(u, g, nu):
    return plain(u, g, nu)


@pytest.fixture(scope="module")
def op():
    return kiln.per_element(plain)


def interleaved(host):
    return np.asfortranarray(host)


def test_is_the_function_on_each_element(op, library):
    for dtype in np.float64, np.float32:
        u, g = U.astype(dtype), G.astype(dtype)
        results = op(library.array(u), library.array(g), 0.5)
        assert [type(x) for x in results] == [type(library.array(u))] * 2
        hosts = tuple(map(library.host, results))
        assert [x.dtype for x in hosts] == [dtype] * 2
        assert_close(hosts, by_numpy(plain, u, g, 0.5), dtype)


def test_numbers_and_keywords_need_no_new_plan(op):
    plan = op.plan(U, G, 0.5)
    for nu in 2, -0.25, True, np.float32(3), np.int64(4), np.array(1.5):
        assert_close(op(U, nu=nu, g=G), by_numpy(plain, U, G, float(nu)))
        assert op.plan(nu=nu, u=U, g=G) is plan


def test_keyword_only_arguments_and_defaults():
    def f(u, scale=2.0, *, shift, **more):
        return scale * u + shift + more["bias"]

    text = kiln.per_element(f).save(U, bias=U, shift=1.0)
    assert '\narray a0 "u" 5\nscalar a1 "shift"\narray a2 "bias" 5\n' in text


def test_out_may_be_a_tuple_with_gaps(op):
    v, total = np.full((ELEMENTS, 2, 4), np.nan), np.full(ELEMENTS, np.nan)
    results = op(U, G, 0.5, out=(v, total))
    assert results[0] is v and results[1] is total
    assert_close(results, by_numpy(plain, U, G, 0.5))
    new, _ = op(U, G, 2, out=(None, total))
    assert_close((new, total), by_numpy(plain, U, G, 2))


def test_works_in_place(library):
    def step(u, w):
        return u[::-1] + (A.T @ A) @ w, u

    u, w = library.array(U), library.array(-U[::-1])
    kiln.per_element(step)(u, w, out=(u, w))
    assert_close((library.host(u), library.host(w)), by_numpy(step, U, -U[::-1]))


def test_any_strides_on_the_host(op):
    wide, out = reals(ELEMENTS, 12), np.zeros((2 * ELEMENTS, 2, 8))
    u, g, v = wide[::-1, 1:11:2], G[:, ::-1], out[::-2, :, 4:]
    op(u, g, 0.5, out=(v, None))
    assert_close(v, by_numpy(plain, u, g, 0.5)[0])
    assert np.count_nonzero(out) == v.size


def test_an_array_of_one_element_is_shared(op):
    expected = by_numpy(plain, U, G[:1], 0.5)
    for g in G[:1], np.broadcast_to(G[0], G.shape):
        assert_close(op(U, g, 0.5), expected)


def test_new_results_lie_as_the_inputs_do(op):
    assert op(U, G, 0.5)[0].flags.c_contiguous
    results = op(interleaved(U), interleaved(G), 0.5)
    assert results[0].T.flags.c_contiguous
    assert_close(results, by_numpy(plain, U, G, 0.5))

    by_component = np.moveaxis(np.ascontiguousarray(np.moveaxis(G, 0, -1)), -1, 0)
    results = op(interleaved(U), by_component, 0.5)
    assert np.moveaxis(results[0], 0, -1).flags.c_contiguous
    assert_close(results, by_numpy(plain, U, G, 0.5))


def test_no_elements_and_one(op):
    assert [x.shape for x in op(U[:0], G[:1], 0.5)] == [(0, 2, 4), (0,)]
    assert_close(op(U[:1], G[:1], 0.5), by_numpy(plain, U[:1], G[:1], 0.5))


def test_refusals_write_nothing(op):
    v, total = np.ones((ELEMENTS, 2, 4)), np.ones(ELEMENTS)
    frozen, out = np.broadcast_to(total, total.shape), (v, total)
    repeated = np.lib.stride_tricks.as_strided(total, strides=(0,))
    refusals = {
        "g has 10 elements, but u has 11": lambda: op(U, G[1:], 1, out=out),
        r"c has 2 elements, .* c\[None\]": lambda: kiln.per_element(lambda u, c: c[0] * u)(
            U, np.ones(2)
        ),
        r"out\[1\] has 1 elements, but u has 11": lambda: op(U, G, 1, out=(v, total[:1])),
        r"out\[0\] has shape \(11, 4\), .* \(elements, 2, 4\)": lambda: op(
            U, G, 1, out=(v[:, 0], None)
        ),
        "out has 1 array, but the function returns a tuple of 2": lambda: op(U, G, 1, out=v),
        "g is f32, but must be f64": lambda: op(U, G.astype(np.float32), 1, out=out),
        "u is f16, but must be f64 or f32": lambda: op(U.astype(np.float16), G, 1, out=out),
        "g holds int64": lambda: op(U, G.astype(np.int64), 1, out=out),
        r'g"? overlaps "?out\[0\]': lambda: op(U, v[::-1], 1, out=out),
        r"out\[1\] overlaps another": lambda: op(U, G, 1, out=(v, v[:, 0, 0])),
        r'out\[1\]( overlaps itself|" .* cannot share it)': lambda: op(U, G, 1, out=(v, repeated)),
        r"out\[1\] is read-only": lambda: op(U, G, 1, out=(v, frozen)),
        "no array to give the number of elements": lambda: kiln.per_element(np.sin)(1.0),
    }
    if not kiln.open().info.uses_host_memory:
        refusals["u is on the host"] = lambda: op.bind(U, G, 1, out=out)
    for message, action in refusals.items():
        with pytest.raises(kiln.InvalidArgumentError, match=message):
            action()
    for message, action in {
        "nu is of type str": lambda: op(U, G, "1", out=out),
        "nu is of type complex": lambda: op(U, G, np.complex128(1j), out=out),
        "g is of type list": lambda: op(U, G.tolist(), 1, out=out),
        "u is a masked array": lambda: op(np.ma.array(U), G, 1, out=out),
        "missing .*'nu'": lambda: op(U, G, out=out),
        "unexpected keyword .*'mu'": lambda: op(U, G, 1, mu=1, out=out),
        r"out\[0\] is of type int": lambda: op(U, G, 1, out=(0, total)),
        "takes a function": lambda: kiln.per_element(A),
    }.items():
        with pytest.raises(TypeError, match=message):
            action()
    assert (v == 1).all() and (total == 1).all()


def device_view(device, host, strides=None, origin=0):
    """A view of a copy of the array's memory."""
    buffer = uploaded(device, host.reshape(1, -1)).buffer
    strides = strides or [stride // host.itemsize for stride in host.strides]
    return kiln.View(buffer, host.dtype, host.shape, strides, origin)


def downloaded(stream, view):
    size = int(np.prod(view.shape))
    return stream.download(kiln.Matrix(view.buffer, view.dtype, 1, size, size)).reshape(view.shape)


def test_launches_rebinding_and_graphs(device):
    op, stream = kiln.per_element(plain, device=device), device.create_stream()
    u, g = device_view(device, U), device_view(device, G)
    outs = [(device_view(device, 0 * G), device_view(device, np.zeros(ELEMENTS))) for _ in range(4)]
    first = op.bind(u, g, 0.5, out=outs[0])
    launches = [
        first,
        first.rebind(u, g, *outs[1]),
        first.rebind(u, g, 2, *outs[2]),
        op.plan(u, g, 0.5, out=outs[3]).bind(u, g, np.float32(3), *outs[3]),
    ]
    stream.launch(device.create_graph(launches))
    for out, nu in zip(outs, (0.5, 0.5, 2, 3), strict=True):
        assert_close(tuple(downloaded(stream, x) for x in out), by_numpy(plain, U, G, nu))

    with pytest.raises(kiln.InvalidArgumentError, match=r"out\[1\] must be given"):
        op.bind(u, g, 0.5, out=(outs[0][0], None))
    with pytest.raises(kiln.InvalidArgumentError, match="their device must be named"):
        kiln.per_element(plain).bind(u, g, 0.5, out=outs[0])
    with pytest.raises(kiln.InvalidArgumentError, match="overlaps"):
        first.rebind(u, g, g, outs[0][1])


def test_views_with_negative_strides_blocks_and_matrices(device):
    op, stream = kiln.per_element(plain, device=device), device.create_stream()
    backwards = device_view(device, U, (-5, -1), origin=U.size - 1)
    blocks = reals(3, 4, 2, 4)  # By block, point, component and element.
    g = kiln.View.blocked(device_view(device, blocks).buffer, "f64", G.shape, (1, 4, 8), 4, 32)
    v, total = device_view(device, 0 * G), device.allocate("f64", 1, ELEMENTS)
    assert [view.layout for view in (backwards, g, v)] == ["strided", "blocked", "packed"]
    assert kiln.View(total).shape == kiln.View(total).T.shape[::-1] == (ELEMENTS, 1)

    out = v, kiln.View(total.buffer, "f64", [ELEMENTS], [1])
    stream.launch(op.bind(backwards, g, 0.5, out=out))
    host_g = blocks.transpose(0, 3, 2, 1).reshape(-1, 2, 4)[:ELEMENTS]
    expected = by_numpy(plain, U[::-1, ::-1], host_g, 0.5)
    assert_close((downloaded(stream, v), stream.download(total)[0]), expected)


def test_explains_itself_and_takes_a_variant(op):
    explanation = op.explain(U, G, 0.5)
    assert "flops" in explanation.notes and explanation.notes in str(explanation)
    pinned = kiln.per_element(tune="model", variant=explanation.variant)(plain).explain(U, G, 0.5)
    assert (pinned.variant, pinned.origin) == (explanation.variant, "pinned")


def test_cost():
    product = kiln.per_element(lambda u, g: g * (A @ u))
    flops = ELEMENTS * (2 * A.size + 8)
    assert product.cost(U, G) == (flops, 8 * (U.size + 2 * G.size))
    assert product.cost(U, G[:1]).bytes == 8 * (U.size + G[0].size + G.size)
    mesh = kiln.Restriction(np.zeros((ELEMENTS, 5), int), 30)
    assert product.cost(mesh(np.ones(30)), G) == (flops, 8 * (30 + 2 * G.size) + 4 * U.size)


def test_a_saved_function_is_an_operation(op):
    text = op.save(U, G, 0.5)
    loaded = kiln.PerElement.load(text)
    assert loaded.save(U, G, 0) == text
    assert_close(loaded(U, nu=2, g=G), by_numpy(plain, U, G, 2))
    with pytest.raises(kiln.InvalidArgumentError, match=r"g of shape \(2, 4\).* g of shape \(4,\)"):
        loaded(U, G[:, 0], 2)
    with pytest.raises(TypeError, match="plain takes the arguments u, g, nu"):
        loaded(U, G)
    with pytest.raises(kiln.InvalidArgumentError, match="line"):
        kiln.PerElement.load(text[:-20])


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])
def test_a_copy_works(op, duplicate):
    for original in op, decorated:
        twin = duplicate(original)
        assert twin is not original
        assert (twin.__name__, twin.__doc__) == (original.__name__, original.__doc__)
        assert_close(twin(U, G, 0.5), by_numpy(plain, U, G, 0.5))


def test_a_function_with_no_name_is_pickled_as_its_traces():
    op = kiln.per_element(lambda u: (A @ u,))
    with pytest.raises((AttributeError, pickle.PicklingError), match="lambda"):
        pickled(op)
    texts = [op.save(u) for u in (U, reals(1, 5, 2))]
    twin = pickled(pickled(op))
    assert [twin.save(u) for u in (U, reals(1, 5, 2))] == texts
    assert_close(twin(U), (U @ A.T,))


SCALE = 2.0


def test_traces_again_when_a_name_has_a_new_value(monkeypatch):
    class Gas:
        gamma = 1.4

    matrix, gas, table, traces = A, Gas(), {"shift": 0.0}, 0

    def helper(x):
        return SCALE * x

    def f(u):
        nonlocal traces
        traces += 1
        return helper(matrix @ u) * gas.gamma + table["shift"]

    op = kiln.per_element(f)
    texts = [op.save(U), op.save(U)]
    matrix = 2 * A
    texts.append(op.save(U))
    gas.gamma = 1.25
    texts.append(op.save(U))
    table["shift"] = 1.0
    assert_close(op(U), 2 * (U @ matrix.T) * 1.25 + 1)
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    assert_close(op(U), 3 * (U @ matrix.T) * 1.25 + 1)
    assert (traces, len(set(texts))) == (5, 3)

    text = op.save(U)
    matrix[0, 0] = 9  # It was copied.
    assert op.save(U) == text


def test_a_method_takes_its_constants_from_its_object():
    class Solver:
        def __init__(self, scale):
            self.scale = scale

        @kiln.per_element
        def residual(self, u):
            return self.scale * u

    first, second = Solver(2.5), Solver(3.5)
    assert first.residual is first.residual
    assert "2.5" in first.residual.save(U) and "3.5" in second.residual.save(U)
    first.scale = 4.5
    assert "4.5" in first.residual.save(U)


def test_threads_share_an_operation(op):
    results = {}

    def work(nu):
        results[nu] = [op(U, G, nu) for _ in range(5)][-1]

    threads = [threading.Thread(target=work, args=[nu]) for nu in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for nu in range(4):
        assert_close(results[nu], by_numpy(plain, U, G, nu))


def test_a_call_keeps_no_array(op, library):
    u, g = library.array(U), library.array(G)
    arrays = [weakref.ref(x) for x in (u, g, *op(u, g, 0.5))]
    del u, g
    assert [alive() for alive in arrays] == [None] * 4
