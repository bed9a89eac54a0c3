"""Measures the rates that set the floor."""

from functools import partial

from kilnbench.cases import DTYPES, STANDARD_BYTES
from kilnbench.gpu.cublas import Gemm
from kilnbench.gpu.device import device
from kilnbench.gpu.scratch import Operands, fill
from kilnbench.gpu.timer import sample
from kilnbench.results import Gpu, Target

COPY_BYTES = 2 * STANDARD_BYTES  # As in kiln: the cost of starting a copy must not flatter scores.
GEMM_ORDER = 8192


def copy_gb_s() -> float:
    """Counts the bytes read and the bytes written."""
    source = device().pool(2 * COPY_BYTES)
    copy = partial(device().copy, source + COPY_BYTES, source, COPY_BYTES)
    return 2 * COPY_BYTES / sample(copy, 9).seconds / 1e9


def gemm_tflops(dtype: str) -> float:
    order = GEMM_ORDER
    size = order**2 * DTYPES[dtype].itemsize
    a = device().pool(3 * size)
    fill(a, 3 * size, dtype)  # Zeros would draw less power, and so run faster.
    gemm = Gemm(dtype, m=order, n=order, k=order, lda=order, ld=order, beta=0)
    launch = gemm.bind(a, Operands(a + size, a + 2 * size))
    return 2 * order**3 / sample(launch, 5).seconds / 1e12


def target() -> Target:
    return Target(device().capability, device().attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"))


def survey() -> Gpu:
    return Gpu(device().name, copy_gb_s(), {each: gemm_tflops(each) for each in DTYPES}, target())
