"""The algorithms that cuBLASLt's heuristic offers. Constants and layouts are from cublasLt.h."""

from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import (
    Structure,
    byref,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from functools import cache, partial

from kilnbench.cases import ALIGNMENT
from kilnbench.gpu.blas_library import WORKSPACE_BYTES, call, create, scalar, stream, workspace
from kilnbench.gpu.contest import Entrant
from kilnbench.gpu.scratch import Scratch
from kilnbench.gpu.timer import Launch

DATA_TYPES = {"f64": 1, "f32": 0}
COMPUTE_TYPES = {"f64": 70, "f32": 68}  # CUBLAS_COMPUTE_32F excludes TF32.
PREF_MAX_WORKSPACE_BYTES = 1
PREF_MIN_ALIGNMENTS = (5, 6, 7, 8)
MAX_ALGORITHMS = 64


class Heuristic(Structure):
    _fields_ = (
        ("algorithm", c_uint64 * 8),
        ("workspace_bytes", c_size_t),
        ("state", c_int),
        ("waves", c_float),
        ("reserved", c_int * 4),
    )


@cache
def handle() -> c_void_p:
    return create("cublasLtCreate")


@cache
def preference() -> c_void_p:
    preference = create("cublasLtMatmulPreferenceCreate")

    def prefer(attribute: int, value: c_uint32 | c_uint64) -> None:
        size = c_size_t(sizeof(value))
        call("cublasLtMatmulPreferenceSetAttribute", preference, attribute, byref(value), size)

    prefer(PREF_MAX_WORKSPACE_BYTES, c_uint64(WORKSPACE_BYTES))
    for attribute in PREF_MIN_ALIGNMENTS:
        prefer(attribute, c_uint32(ALIGNMENT))
    return preference


def entrants(scratch: Scratch, resources: ExitStack) -> Iterator[Entrant]:
    case = scratch.case
    data_type = DATA_TYPES[case.dtype]

    def describe(kind: str, *arguments: object) -> c_void_p:
        descriptor = create(f"cublasLt{kind}Create", *arguments)
        resources.callback(call, f"cublasLt{kind}Destroy", descriptor)
        return descriptor

    def transposed(rows: int, columns: int, ld: int) -> c_void_p:
        return describe("MatrixLayout", data_type, c_uint64(columns), c_uint64(rows), c_int64(ld))

    product = describe("MatmulDesc", COMPUTE_TYPES[case.dtype], data_type)
    a_layout = transposed(case.m, case.k, scratch.lda)
    b_layout = transposed(case.k, case.n, case.ld)
    c_layout = transposed(case.m, case.n, case.ld)

    def bind_all(heuristic: Heuristic) -> list[Launch]:
        return [
            partial(
                call,
                "cublasLtMatmul",
                *(handle(), product),
                scalar(1, case.dtype),
                *(c_void_p(b), b_layout),
                *(c_void_p(scratch.a), a_layout),
                scalar(case.beta, case.dtype),
                *(c_void_p(c), c_layout) * 2,
                byref(heuristic.algorithm),
                *(workspace(), c_size_t(WORKSPACE_BYTES), stream()),
            )
            for b, c in scratch.sets
        ]

    offers, count = (Heuristic * MAX_ALGORITHMS)(), c_int()
    call(
        "cublasLtMatmulAlgoGetHeuristic",
        *(handle(), product, b_layout, a_layout, c_layout, c_layout, preference()),
        *(MAX_ALGORITHMS, offers, byref(count)),
    )
    for rank, offer in enumerate(offers[: count.value], 1):
        if offer.state == 0:
            yield f"heuristic {rank} of {count.value}", partial(bind_all, offer)
