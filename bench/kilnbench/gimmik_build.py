"""GiMMiK's candidates, named as `ptx:bstream/x64` or `cuda:cstream/w2`, and their cubins."""

# mypy: disable-error-code="import-not-found, import-untyped"

import hashlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gimmik

from kilnbench import compilers
from kilnbench.cases import ALIGNMENT, Case
from kilnbench.gpu.gimmik_launch import ENTRY, Kernel
from kilnbench.results import Target, replace_file

GENERATORS = {"ptx": gimmik.PTXMatMul, "cuda": gimmik.CUDAMatMul}


def candidates(
    case: Case, target: Target, language: str
) -> Iterator[tuple[str, Callable[[], str], dict[str, Any]]]:
    """Each one's name, a function that renders its source, and GiMMiK's description of it."""
    generator = GENERATORS[language](
        case.a,
        beta=case.beta,
        aligne=ALIGNMENT // case.a.itemsize,
        n=case.n,
        ldb=case.ld,
        ldc=case.ld,
    )
    # GiMMiK renders every kernel that it lists, which can take seconds: put that off.
    render = generator._render_kernel
    generator._render_kernel = lambda *arguments: partial(render, *arguments)

    for source, meta in generator.kernels(
        case.a.dtype,
        ENTRY,
        sigs=generator.sigs,
        compute_capability=target.capability,
        smem_max=target.shared_bytes,
    ):
        variant = meta.get("variant") or f"{meta['tplname']}/w{meta['width']}"
        yield f"{language}:{variant}", source, meta


def candidate_names(case: Case, target: Target) -> list[str]:
    return [name for language in GENERATORS for name, _, _ in candidates(case, target, language)]


def build(case: Case, target: Target, name: str, cache: Path) -> Kernel:
    start = time.perf_counter()
    language = name.partition(":")[0]
    render, meta = next(
        (render, meta) for each, render, meta in candidates(case, target, language) if each == name
    )

    tools = gimmik.__version__, compilers.version(language)
    key = repr((tools, target, name, case.dtype, case.a.shape, case.beta, case.n, case.ld))
    path = cache / f"{hashlib.sha256(key.encode() + case.a.tobytes()).hexdigest()[:32]}.cubin"
    if not path.exists():
        if language == "ptx":
            replace_file(path, compilers.compile_ptx(render()))
        else:
            replace_file(path, compilers.compile_cuda(render(), target.capability))

    return Kernel(
        name=name,
        cubin=path,
        grid=meta["grid"],
        block=meta["block"],
        arguments=meta["args"],
        tensor_maps=meta["operands"],
        build_s=time.perf_counter() - start,
    )
