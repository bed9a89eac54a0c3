"""Says on standard error what kiln did, each thing once for all ranks."""

import sys
from typing import Any

from pyfr.mpiutil import get_comm_rank_root


class Log:
    def __init__(self) -> None:
        world, rank, _ = get_comm_rank_root()
        self.where = f" on rank {rank}" if world.size > 1 else ""
        self._seen: set[str] = set()
        self._pending: list[str] = []

    def add(self, line: str) -> None:
        self._pending.append(line)

    def flush(self, comm: Any) -> None:
        """Every rank of `comm` calls this, and the first one prints."""
        for lines in comm.gather(self._pending) or []:
            for line in lines:
                if line not in self._seen:
                    self._seen.add(line)
                    sys.stderr.write(f"kiln: {line}\n")  # In one piece, as ranks share the file.
        self._pending = []
