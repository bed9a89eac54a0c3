"""What kiln makes of PyFR's graphs, on its CUDA backend over a mock driver."""

import re
from types import SimpleNamespace

import kiln
import mock_cuda
import numpy as np
import pytest
from kiln.pyfr import _halos, attach
from kiln.pyfr._fusion import fuse
from kiln.pyfr._recording import Recording
from pyfr.backends import get_backend
from pyfr.backends.base import Kernel
from pyfr.inifile import Inifile
from pyfr.readers.native import NativeReader
from pyfr.solvers import get_solver
from pyfr_cases import CASES


@pytest.fixture
def mock(monkeypatch):
    return mock_cuda.install(monkeypatch)


def solver_for(case, folder, **options):
    case.write(folder, {"backend-cuda": {"device-id": 0}})
    config = Inifile((folder / "case.ini").read_text())
    config.rename_section("soln-plugin-writer", "unused")
    backend = get_backend("cuda", config)
    attach(backend, **options)
    return get_solver(backend, NativeReader(str(folder / "mesh.pyfrm")).mesh, None, config)


def launches_in(cuda, graphs):
    nodes = [node for graph in graphs for node in cuda.graphs.get(int(graph.graph), {}).values()]
    return [launch for node in nodes for launch in node.launches]


@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_case_has_its_sums_fused(name, mock, tmp_path, capsys):
    solver_for(CASES[name], tmp_path).run()
    log = re.sub(r" \(\d+ x \d+\)", "", capsys.readouterr().err)
    assert set(re.findall("fused (.*), n =", log)) == set(CASES[name].sums)
    assert "did not fuse" not in log


def test_each_bank_is_paired_within_its_own_graphs(mock, tmp_path):
    cuda, device = mock
    system = solver_for(CASES["hexahedra"], tmp_path).system
    (banks,), (gradient,) = system.ele_banks, system.eles_vect_upts
    for source, result in [(0, 1), (1, 1), (2, 0)]:
        graphs = system._rhs_graphs(source, result)
        sums = [launch for launch in launches_in(cuda, graphs) if len(launch) == 3]
        assert len(sums) == 2
        assert (sums[0][0], sums[0][2]) == (banks[source].data, gradient.data)
        assert sums[1][2] == banks[result].data
    assert device.planned == 3  # M0 and the two sums, but not their terms.


def test_fusion_keeps_every_node_and_edge(mock, tmp_path):
    cuda, _ = mock

    def edges(fuse):
        system = solver_for(CASES["mixed with walls"], tmp_path / str(fuse), fuse=fuse).system
        graphs = [cuda.graphs[int(graph.graph)] for graph in system._rhs_graphs(0, 1)]
        return [[[list(g).index(i) for i in node.after] for node in g.values()] for g in graphs]

    assert edges(fuse=True) == edges(fuse=False)


class Pair:
    """`c = A*b1` and `c += A*b2`, with kernels to put round them."""

    def __init__(self):
        self.backend = backend = get_backend("cuda", Inifile("[backend-cuda]\ndevice-id = 0"))
        attach(backend)
        self.a = backend.const_matrix(np.eye(4))
        self.b1, self.b2, self.c, self.other = (backend.matrix((4, 32)) for _ in range(4))
        self.first = self.mul(self.b1, self.c)
        self.second = self.mul(self.b2, self.c, beta=1)

    def mul(self, b, out, **scalars):
        return self.backend.kernel("mul", self.a, b, out, **scalars)

    def view_of(self, matrix):
        zero = np.zeros(1, int)
        return self.backend.xchg_view(np.array([matrix.mid]), zero, zero)

    def fuse(self, *steps):
        """Each step is a kernel and those that it follows. Returns why the pair is left apart."""
        graph = Recording()
        for kernel, *after in steps:
            graph.add(kernel, after)
        reasons = [reason for _, reason in fuse([graph])]
        kept = [node.kernel for node in graph.nodes]
        assert (self.first in kept, self.second in kept) == (bool(reasons), bool(reasons))
        return reasons


@pytest.fixture
def pair(mock):
    return Pair()


RESULT = "another kernel may use the result of the first"
INPUT = "another kernel may change the input of the first"

HAZARDS = {
    "reads the result": (lambda p: p.mul(p.c, p.other), RESULT),
    "reads a slice": (lambda p: Kernel({"u": (0, p.c.slice(1, 2))}), RESULT),
    "has an alias": (lambda p: Kernel([p.backend.matrix((1, 32), aliases=p.c)]), RESULT),
    "packs a view": (lambda p: Kernel([p.view_of(p.c)]), RESULT),
    "has a view": (lambda p: Kernel({}, {"u": (0, p.view_of(p.c).view)}), RESULT),
    "declares nothing": (lambda p: Kernel(), RESULT),
    "writes the input": (lambda p: p.mul(p.other, p.b1), INPUT),
    "may write the input": (lambda p: Kernel([p.b1]), INPUT),
    "has a part that does": (lambda p: p.backend.ordered_meta_kernel([Kernel([p.b1])]), INPUT),
}


@pytest.mark.parametrize("name", HAZARDS)
def test_a_hazard_stops_fusion_unless_it_is_before_or_after_both(name, pair):
    make, reason = HAZARDS[name]
    first, second, hazard = pair.first, pair.second, make(pair)
    assert pair.fuse([first], [hazard, first], [second, hazard]) == [reason]
    assert pair.fuse([first], [second, first], [hazard, first]) == [reason]
    assert pair.fuse([hazard], [first, hazard], [second, first]) == []
    assert pair.fuse([first], [second, first], [hazard, second]) == []


def test_harmless_kernels_between_do_not_stop_fusion(pair):
    for between in (pair.mul(pair.b1, pair.other), Kernel([pair.b2])):
        assert pair.fuse([pair.first], [between, pair.first], [pair.second, between]) == []


def test_a_halo_is_not_read_later_than_pyfr_meant(pair):
    pair.first = pair.mul(pair.backend.xchg_matrix((4, 32)), pair.c)
    reasons = pair.fuse([pair.first], [pair.second, pair.first])
    assert reasons == ["MPI may touch an operand of the first"]


def test_only_an_ordered_plain_sum_is_fused(pair):
    for second, after in [
        (pair.mul(pair.b2, pair.c, beta=0.5), [pair.first]),
        (pair.mul(pair.b2, pair.c, alpha=2, beta=1), [pair.first]),
        (pair.mul(pair.b2, pair.other, beta=1), [pair.first]),
        (pair.second, []),
    ]:
        graph = Recording()
        graph.add(pair.first)
        graph.add(second, after)
        fuse([graph])
        assert [node.kernel for node in graph.nodes] == [pair.first, second]


@pytest.mark.parametrize(("exchanging", "fused"), [(0, False), (1, True)])
def test_a_product_is_not_moved_out_of_an_exchange(exchanging, fused, pair):
    graphs = [Recording(), Recording()]
    graphs[0].add(pair.first)
    graphs[1].add(pair.second)
    graphs[exchanging].add_mpi_req(object())
    assert (fuse(graphs) == []) == fused
    assert len(graphs[1].nodes[0].kernel.products) == 1 + fused


def test_a_product_outside_graphs_goes_to_the_stream(pair, mock):
    pair.backend.run_kernels([pair.first, pair.second])
    assert mock[0].launched == [(pair.b1.data, pair.c.data), (pair.b2.data, pair.c.data)]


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


def test_a_receive_waits_for_earlier_graphs_but_not_for_its_own(mock, monkeypatch):
    cuda, _ = mock
    backend = get_backend("cuda", Inifile("[backend-cuda]\ndevice-id = 0"))
    graph = backend.graph()
    graph.add_mpi_req("receive")
    graph.commit()
    graph._waitall = lambda _: None

    calls = []
    for name in ("cuEventRecord", "cuGraphLaunch", "cuEventSynchronize"):
        setattr(cuda, name, lambda *_, name=name: calls.append(name))
    requests = SimpleNamespace(Startall=calls.extend)
    monkeypatch.setattr(_halos, "mpi", SimpleNamespace(Prequest=requests))
    monkeypatch.setattr(_halos, "get_comm_rank_root", lambda: (SimpleNamespace(size=2), 0, 0))
    attach(backend)
    backend.run_graph(graph)
    assert calls == ["cuEventRecord", "cuGraphLaunch", "cuEventSynchronize", "receive"]
