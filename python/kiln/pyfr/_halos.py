"""Mends two races in PyFR's exchange of halos, which give wrong results on several ranks."""

from collections.abc import Callable
from typing import Any

from pyfr.mpiutil import get_comm_rank_root, mpi


def order_halo_exchanges(backend: Any) -> None:
    comm, _, _ = get_comm_rank_root()
    if comm.size == 1:
        return
    if backend.name == "opencl":
        # PyFR copies a halo to the host without waiting for the kernel that packs it. That is wrong
        # on its own out-of-order queue, and right on one that is in order.
        backend.queue.finish()
        backend.queue = backend.cl.queue()
    delay_receives(backend)


def delay_receives(backend: Any) -> None:
    """Holds back a graph's receives until the device has finished all earlier work.

    PyFR queues a graph and starts its receives at once, into buffers that an earlier graph may not
    have unpacked yet. The wait comes after the new graph is queued, so the device stays busy.
    """
    run_graph = backend.run_graph

    def run_graph_in_order(graph: Any, wait: bool = False) -> None:
        if graph.mpi_root_reqs:
            await_earlier_work = mark(backend)

            def start(requests: list[Any]) -> None:
                await_earlier_work()
                mpi.Prequest.Startall(requests)

            graph._startall = start
        run_graph(graph, wait)

    backend.run_graph = run_graph_in_order


def mark(backend: Any) -> Callable[[], object]:
    """Gives a function that waits for all that is queued now."""
    if backend.name == "opencl":
        marker = backend.queue.marker()
        return lambda: backend.cl.wait_for_events([marker])
    event = backend.cuda.create_event()
    event.record(backend._stream)
    return event.synchronize  # type: ignore[no-any-return]
