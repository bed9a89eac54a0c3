"""Plain DGEMM and SGEMM. The default math mode keeps SGEMM out of TF32."""

from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_size_t, c_void_p
from functools import cache, partial
from typing import NamedTuple

from kilnbench.gpu.blas_library import WORKSPACE_BYTES, call, create, scalar, stream, workspace
from kilnbench.gpu.contest import Entrant
from kilnbench.gpu.scratch import Operands, Scratch
from kilnbench.gpu.timer import Launch

ROUTINES = {"f64": "Dgemm", "f32": "Sgemm"}
OP_N = 0


class Gemm(NamedTuple):
    """Row-major, with `ld` for both B and C."""

    dtype: str
    m: int
    n: int
    k: int
    lda: int
    ld: int
    beta: float

    def bind(self, a: int, operands: Operands) -> Launch:
        return partial(
            call,
            f"cublas{ROUTINES[self.dtype]}_v2",
            handle(),
            *(OP_N, OP_N, self.n, self.m, self.k),
            scalar(1, self.dtype),
            *(c_void_p(operands.b), self.ld),
            *(c_void_p(a), self.lda),
            scalar(self.beta, self.dtype),
            *(c_void_p(operands.c), self.ld),
        )


@cache
def handle() -> c_void_p:
    handle = create("cublasCreate_v2")
    call("cublasSetStream_v2", handle, stream())
    # With no workspace of ours, cuBLAS would put allocations into each graph.
    call("cublasSetWorkspace_v2", handle, workspace(), c_size_t(WORKSPACE_BYTES))
    return handle


def entrants(scratch: Scratch, _: ExitStack) -> Iterator[Entrant]:
    case = scratch.case
    gemm = Gemm(case.dtype, case.m, case.n, case.k, scratch.lda, case.ld, case.beta)
    yield ROUTINES[case.dtype], lambda: [gemm.bind(scratch.a, each) for each in scratch.sets]
