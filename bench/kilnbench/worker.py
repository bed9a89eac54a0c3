"""Function calls in a child process.

A compiler cannot be interrupted, and a kernel that faults ruins CUDA for its whole process. In a
child, either costs one result and a restart.
"""

import multiprocessing
import pickle
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Self, TypeVar

T = TypeVar("T")


class WorkerError(Exception):
    """The call raised an exception, ran out of time or ended its process."""


def serve(pipe: Connection) -> None:
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            message = pipe.recv_bytes()
            try:
                function, arguments = pickle.loads(message)
                result = function(*arguments)
            except Exception as error:
                result = WorkerError(f"{type(error).__name__}: {error}")
            pipe.send(result)


class Worker:
    """The process starts at the first call, and again at the first after `stop`."""

    def __init__(self) -> None:
        self._child: tuple[BaseProcess, Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(
        self, function: Callable[..., T], *arguments: object, limit_s: float | None = None
    ) -> T:
        _, pipe = self._child or self._start()
        try:
            pipe.send((function, arguments))
            if not pipe.poll(limit_s):
                self.stop()
                raise WorkerError(f"not done in {limit_s} s")
            result: T | WorkerError = pipe.recv()
        except (EOFError, OSError):
            self.stop()
            raise WorkerError("its process died") from None
        if isinstance(result, WorkerError):
            raise result
        return result

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            process, _ = child
            process.kill()
            process.join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")  # The parent has threads.
        ours, theirs = context.Pipe()
        process = context.Process(target=serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        self._child = process, ours
        return self._child
