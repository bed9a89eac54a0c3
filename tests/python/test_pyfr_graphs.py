"""What kiln makes of PyFR's graphs, on its CUDA backend over a mock driver."""

import re
from types import SimpleNamespace

import kiln
import mock_cuda
import numpy as np
import pytest
from kiln.pyfr import _fuser, _halos, attach
from kiln.pyfr._chains import find_chains
from kiln.pyfr._functions import trace_chain
from kiln.pyfr._program import UntraceableError
from kiln.pyfr._provider import provider_of
from kiln.pyfr._recording import Recording
from pyfr.backends import get_backend
from pyfr.backends.base import Kernel
from pyfr.inifile import Inifile
from pyfr.readers.native import NativeReader
from pyfr.solvers import get_solver
from pyfr_cases import (
    CASES,
    CORRECTION,
    FACES,
    FORWARD_EULER,
    NAVIER_STOKES,
    SOURCE,
    UNREAD,
    VISCOUS,
    Case,
    chains_in,
    lines_of,
    with_gathers,
)

HALVES = ("M4 - M6*M0, M6", "tflux, M0, M1 - M3*M2")


@pytest.fixture
def mock(monkeypatch):
    return mock_cuda.install(monkeypatch)


def solver_for(case, folder, tune="model", **options):
    case.write(folder, {"backend-cuda": {"device-id": 0}})
    config = Inifile((folder / "case.ini").read_text())
    if not case.gradients:
        config.rename_section("soln-plugin-writer", "unused")
    config.set("soln-plugin-writer" if case.gradients else "unused", "basedir", folder)
    backend = get_backend("cuda", config)
    attach(backend, tune=tune, **options)
    return get_solver(backend, NativeReader(str(folder / "mesh.pyfrm")).mesh, None, config)


def launches_in(cuda, graphs):
    nodes = [node for graph in graphs for node in cuda.graphs.get(int(graph.graph), {}).values()]
    return [launch for node in nodes for launch in node.launches]


def addresses(launch):
    return [view.address for view in launch.views]


@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_case_has_its_chains_fused(name, mock, tmp_path, capsys):
    solver_for(CASES[name], tmp_path).step(0, 1)
    log = capsys.readouterr().err
    assert chains_in(log) == with_gathers(CASES[name].chains)
    untraced = {line.partition(":")[0] for line in lines_of(log, "did not trace")}
    assert untraced == set(CASES[name].untraced)
    assert tuple(lines_of(log, "did not fuse")) == CASES[name].unfused


def test_one_plan_serves_each_pair_of_banks_in_its_own_graphs(mock, tmp_path):
    cuda, device = mock
    system = solver_for(Case(order=1), tmp_path).system
    (banks,) = system.ele_banks
    for source, result in [(0, 1), (1, 1), (2, 0)]:
        cuda.launched.clear()
        system.rhs(0, source, result)
        faces, flux = launches_in(cuda, system._rhs_graphs(source, result))
        flux = addresses(flux)
        (correction,) = map(addresses, cuda.launched)
        assert faces[0] == flux[0] == banks[source].data
        assert flux[-1] == correction[0] == correction[-1] == banks[result].data
    assert (len(device.element_plans), device.planned) == (4, 1)


def test_each_region_has_a_launch_on_its_own_elements(mock, tmp_path):
    system = solver_for(Case("tet", curved=5), tmp_path).system
    _, curved, straight = launches_in(mock[0], system._rhs_graphs(0, 1))
    assert [launch.views[0].shape[0] for launch in (curved, straight)] == [32, 130]
    assert addresses(straight)[-1] - addresses(curved)[-1] == 32 * 5 * 8


def test_what_walls_compute_is_set_aside_before_it_is_gathered(mock, tmp_path):
    system = solver_for(Case(order=1, walls=True), tmp_path).system
    graphs = system._rhs_graphs(0, 1)
    nodes = mock[0].graphs[int(graphs[1].graph)]
    (first, relay), (_, flux) = ((key, node) for key, node in nodes.items() if node.launches)
    assert flux.after == [first]
    assert addresses(relay.launches[0])[1] in addresses(flux.launches[0])
    assert [len(graph.knodes) for graph in graphs[:1]] == [
        1 + len(system._kernels["bcint/con_u", None, None])
    ]


def test_a_mean_of_both_sides_is_not_gathered(mock, tmp_path, capsys):
    solver_for(Case(order=1, settings={"solver-interfaces": {"ldg-beta": 0}}), tmp_path).step(0, 1)
    assert "intconu" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        ("_scal_fpts", "what it copies changes before that is read"),
        ("_vect_fpts", "another kernel uses its results"),
    ],
)
def test_an_unknown_kernel_in_between_stops_the_gather(array, reason, mock, tmp_path, capsys):
    system = solver_for(Case(order=1), tmp_path).system
    (copy,) = system._kernels["eles/copy_fpts", None, None]
    stranger = Kernel([copy.mats[array == "_scal_fpts"]])
    stranger.add_to_graph = lambda graph, after: graph.graph.add_empty(after)
    system._kernels["iint/con_u", None, None].append(stranger)
    system._rhs_graphs(0, 1)
    assert lines_of(capsys.readouterr().err, "did not fuse") == [f"intconu: {reason}"]


def test_each_stage_is_launched_with_its_own_time_and_weights(mock, tmp_path):
    solver = solver_for(Case(order=1, settings={"solver-plugin-source": SOURCE}), tmp_path)
    for t, dt in [(0, 6), (6, 6), (12, 12)]:
        mock[0].launched.clear()
        solver.step(t, dt)
        assert [list(launch.scalars) for launch in mock[0].launched] == [
            [t, 1, dt / 2],
            [t + dt / 2, dt / 6, 1, dt / 3, dt / 2, 1],
            [t + dt / 2, 1, dt / 3, dt, 1],
            [t + dt, 1, dt / 6],
        ]


def test_an_update_that_is_bound_again_first_runs_as_it_was(mock, tmp_path):
    solver = solver_for(Case(order=1), tmp_path)
    with provider_of(solver.backend)._backlog.stepping():
        solver.system.rhs(0, 0, 1)
        solver._add(1.0, 0, 0.5, 1)
        assert not mock[0].launched
        solver._add(1.0, 0, 0.25, 1)
    assert [launch.scalars for launch in mock[0].launched] == [(1, 0.5)]


TURBULENCE = {"avg-rho": 1, "avg-u": 1, "avg-mach": 0.1, "sigma": 0.7, "centre": (0, 0, 0)}
TURBULENCE |= {"turbulence-intensity": 1, "turbulence-length-scale": 1, "y-dim": 4, "z-dim": 4}
TURBULENCE |= {"rot-axis": (0, 0, 1), "rot-angle": 0}
SOURCES = {
    "it calls erf": {"solver-plugin-source": SOURCE | {"E": "erf(x)"}},
    "it has a value of type uint32_t": {"solver-plugin-turbulence": TURBULENCE},
}


@pytest.mark.parametrize(("reason", "settings"), SOURCES.items())
def test_an_untraceable_source_leaves_the_rest_fused(reason, settings, mock, tmp_path, capsys):
    solver_for(Case(order=1, settings=settings | FORWARD_EULER), tmp_path).run()
    log = capsys.readouterr().err
    assert lines_of(log, "did not trace") == [f"negdivconf: {reason}"]
    assert chains_in(log).keys() == with_gathers({FACES: 0, VISCOUS: 2}).keys()
    assert [line.partition(",")[0] for line in lines_of(log, "took")] == ["M0", "M3"]


def test_a_chain_that_cannot_be_planned_stays_apart(mock, tmp_path, capsys, monkeypatch):
    def refuse(*_):
        raise kiln.UnsupportedError("it does not fit\nand more")

    monkeypatch.setattr(kiln._core, "plan_per_element", refuse)
    solver_for(Case(order=1, settings=FORWARD_EULER), tmp_path).run()
    log = capsys.readouterr().err
    chains = (FACES, VISCOUS, CORRECTION, *HALVES)
    assert lines_of(log, "did not fuse") == [
        *(f"[{chain}]: it does not fit" for chain in chains),
        UNREAD,
    ]
    assert len(lines_of(log, "took")) == 5


def test_a_slower_chain_is_halved_and_never_timed_again(mock, tmp_path, capsys, monkeypatch):
    def seconds_for(_, contenders):
        (*_, fused), apart = contenders
        return 100 if len(fused.chain.kernels) == 5 else 1, len(apart)

    monkeypatch.setenv("KILN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(_fuser, "seconds_for", seconds_for)
    # The gradient goes from one half to the other through memory, and the flux stays on chip.
    halved = {chain: count for chain, count in NAVIER_STOKES.items() if chain != VISCOUS}
    halved |= {HALVES[0]: 0, HALVES[1]: 1}
    starts = [("stored", False, False), ("cached", True, True), ("cached", False, True)]
    starts += [("stored", False, True), ("model", False, False), ("fresh", True, True)]
    for number, (tune, times, drops) in enumerate(starts):
        solver_for(Case(order=1, steps=1), tmp_path / str(number), tune).run()
        log = capsys.readouterr().err
        assert bool(lines_of(log, "timed")) == times
        assert (
            lines_of(log, "did not fuse")
            == [f"[{VISCOUS}]: its kernels are faster apart", UNREAD] * drops
        )
        assert chains_in(log) == (halved if drops else with_gathers(NAVIER_STOKES))


class Pair:
    """`c = A*b1` and `b2 = A*c`, with kernels to put round them. `c` is declared a temporary."""

    def __init__(self):
        self.backend = backend = get_backend("cuda", Inifile("[backend-cuda]\ndevice-id = 0"))
        attach(backend)
        self.a = backend.const_matrix(np.eye(4) + 1)
        self.b1, self.b2, self.c, self.other = (backend.matrix((4, 32)) for _ in range(4))
        self.first = self.mul(self.b1, self.c)
        self.second = self.mul(self.c, self.b2)
        self.lines = []

    def mul(self, b, out, **scalars):
        return self.backend.kernel("mul", self.a, b, out, **scalars)

    def view_of(self, matrix):
        zero = np.zeros(1, int)
        return self.backend.xchg_view(np.array([matrix.mid]), zero, zero)

    def graph(self, *nodes):
        """Each node is a kernel and those that it follows."""
        graph = Recording()
        for kernel, *after in nodes:
            graph.add(kernel, after)
        graph.group([], [[(self.first, "out"), (self.second, "b")]])
        return graph

    def chains(self, graph, *others):
        steps_of = provider_of(self.backend)._catalogue.steps_of
        steps = {kernel: steps for kernel in graph.kernels if (steps := steps_of(kernel))}
        return find_chains(graph, [steps], [graph, *others], self.lines.append)

    def results(self, graph, *others):
        (chain,) = self.chains(graph, *others)
        (region,) = trace_chain(chain)
        return [port.matrix for port in region.results]


@pytest.fixture
def pair(mock):
    return Pair()


READERS = {
    "has it": lambda p: Kernel([p.c]),
    "has a slice": lambda p: Kernel({"u": (0, p.c.slice(1, 2))}),
    "has an alias": lambda p: Kernel([p.backend.matrix((1, 32), aliases=p.c)]),
    "packs a view": lambda p: Kernel([p.view_of(p.c)]),
    "has a view": lambda p: Kernel({}, {"u": (0, p.view_of(p.c).view)}),
    "declares nothing": lambda p: Kernel(),
    "has a part that has it": lambda p: p.backend.ordered_meta_kernel([Kernel([p.c])]),
}


@pytest.mark.parametrize("name", READERS)
def test_a_temporary_is_stored_if_a_kernel_of_any_graph_may_read_it(name, pair):
    chain, reader = ([pair.first], [pair.second, pair.first]), READERS[name](pair)
    assert pair.results(pair.graph(*chain, [Kernel([pair.other]), pair.second])) == [pair.b2]
    assert pair.results(pair.graph(*chain, [reader, pair.second])) == [pair.c, pair.b2]
    assert pair.results(pair.graph(*chain), pair.graph([reader])) == [pair.c, pair.b2]


def test_what_pyfr_does_not_declare_a_temporary_is_stored(pair):
    graph = pair.graph([pair.first], [pair.second, pair.first])
    graph.temporaries.clear()
    assert pair.results(graph) == [pair.c, pair.b2]


def test_a_temporary_that_is_read_first_is_stored(pair):
    pair.first = pair.mul(pair.b1, pair.c, beta=1)
    assert pair.results(pair.graph([pair.first], [pair.second, pair.first])) == [pair.c, pair.b2]


def test_a_kernel_that_has_to_run_between_keeps_two_apart(pair):
    x, y = Kernel([pair.other]), Kernel([pair.other])
    assert not pair.chains(pair.graph([pair.first], [x, pair.first], [y, x], [pair.second, y]))
    assert pair.lines == [
        "did not fuse operator (4 x 4) with operator (4 x 4): "
        "another kernel has to run between them"
    ]


def test_two_chains_never_wait_for_each_other(pair):
    copies = [pair.backend.matrix((4, 32)) for _ in range(2)]
    third, fourth = pair.mul(pair.other, copies[0]), pair.mul(*copies)
    crossed = [pair.first], [third], [pair.second, pair.first, third], [fourth, third, pair.first]
    assert [list(c.kernels) for c in pair.chains(pair.graph(*crossed))] == [
        [pair.first, pair.second]
    ]


def test_kernels_that_only_read_the_same_memory_stay_apart(pair):
    other = pair.mul(pair.b1, pair.other)
    assert not pair.chains(pair.graph([pair.first], [other, pair.first]))


def test_a_chain_with_an_alias_or_a_halo_is_refused(pair):
    aliased = pair.mul(pair.backend.matrix((4, 32), aliases=pair.c), pair.b2)
    with pytest.raises(UntraceableError, match="two of its matrices share memory"):
        pair.results(pair.graph([pair.first], [aliased, pair.first]))
    to_halo = pair.mul(pair.c, pair.backend.xchg_matrix((4, 32)))
    assert not pair.chains(pair.graph([pair.first], [to_halo, pair.first]))


def test_a_stand_in_keeps_every_order_and_has_no_edge_twice():
    graph, calls = Recording(), []
    graph.add("first")
    graph.add("pack", ["first"])
    graph.add_mpi_req("send", ["first", "pack"])
    graph.add("unpack")
    graph.add("second", ["first", "unpack"], pdeps=["pack"])
    graph.add("last", ["first", "second"], pdeps=["second", "pack"])
    graph.replace(["first", "second"], "fused")

    def note(*call):
        calls.append(call)

    graph.replay(SimpleNamespace(add=note, add_mpi_req=note, commit=list))
    assert calls == [
        ("unpack", [], []),
        ("fused", ["unpack"], []),
        ("pack", ["fused"], []),
        ("last", ["fused"], ["pack"]),
        ("send", ["fused", "pack"]),
    ]


def test_a_product_outside_graphs_goes_to_the_stream(pair, mock):
    pair.backend.run_kernels([pair.first, pair.second])
    assert mock[0].launched == [(pair.b1.data, pair.c.data), (pair.c.data, pair.b2.data)]


def test_what_kiln_cannot_take_is_left_to_pyfr(pair, capsys):
    backend = pair.backend
    wide = backend.const_matrix(np.ones((4, 4097)))
    for a, b in [(backend.matrix((4, 4)), pair.b1), (wide, backend.matrix((4097, 32)))]:
        with pytest.raises(KeyError, match="has no providers"):  # The mock's others decline too.
            backend.kernel("mul", a, b, pair.c)
    backend.run_kernels([pair.first])
    log = capsys.readouterr().err
    assert "left operator (4 x 4) to PyFR: it is not constant" in log
    assert re.search(r"left operator \(4 x 4097\) to PyFR: .*4096", log)


def test_bad_use_is_refused(pair):
    with pytest.raises(kiln.InvalidArgumentError, match="4 x 4 by 5 x 32 into 4 x 32"):
        pair.mul(pair.backend.matrix((5, 32)), pair.c)
    with pytest.raises(kiln.InvalidArgumentError, match="already attached"):
        attach(pair.backend)


@pytest.fixture
def calls(monkeypatch):
    """A list that gains each request as it is started, on what seems to be one of two ranks."""
    calls = []
    requests = SimpleNamespace(Startall=calls.extend)
    monkeypatch.setattr(_halos, "mpi", SimpleNamespace(Prequest=requests))
    monkeypatch.setattr(_halos, "get_comm_rank_root", lambda: (SimpleNamespace(size=2), 0, 0))
    return calls


def run_a_receive(backend, calls, *watched):
    """Each of `watched` is an object and a method, whose calls are only listed."""
    graph = backend.graph()
    graph.add_mpi_req("receive")
    graph.commit()
    graph._waitall = lambda _: None
    for owner, name in watched:
        setattr(owner, name, lambda *_, name=name: calls.append(name))
    backend.run_graph(graph)


def test_a_receive_waits_for_earlier_graphs_but_not_for_its_own(mock, calls):
    cuda, _ = mock
    backend = get_backend("cuda", Inifile("[backend-cuda]\ndevice-id = 0"))
    attach(backend)
    names = ["cuEventRecord", "cuGraphLaunch", "cuEventSynchronize"]
    run_a_receive(backend, calls, *((cuda, name) for name in names))
    assert calls == [*names, "receive"]


@pytest.mark.usefixtures("opencl")
def test_a_receive_waits_on_opencl_too_and_its_queue_is_in_order(calls):
    """Whole runs show these races only now and then."""
    backend = get_backend("opencl", Inifile("[backend-opencl]\ndevice-id = 0"))
    attach(backend)
    queue = backend.queue
    assert not queue.out_of_order
    run_a_receive(
        backend, calls, (queue, "marker"), (queue, "flush"), (backend.cl, "wait_for_events")
    )
    assert calls[:4] == ["marker", "flush", "wait_for_events", "receive"]
