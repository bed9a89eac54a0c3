"""Loads GiMMiK's cubins and binds their arguments."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kilnbench.gpu.contest import Entrant
from kilnbench.gpu.device import call, device, driver
from kilnbench.gpu.scratch import Operands, Scratch
from kilnbench.gpu.tensor_map import upload_tensor_map
from kilnbench.gpu.timer import Launch

ENTRY = "gimmik_mm"


@dataclass(frozen=True)
class Kernel:
    """n is baked in, shared memory is static, and every argument is an address."""

    name: str
    cubin: Path
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    arguments: tuple[str, ...]  # Each is "b", "c" or a key of `tensor_maps`.
    tensor_maps: dict[str, dict[str, Any]]
    build_s: float


def entrants(
    kernels: Sequence[Kernel], scratch: Scratch, resources: ExitStack
) -> Iterator[Entrant]:
    def bind_all(kernel: Kernel) -> list[Launch]:
        function = load(kernel, resources)
        return [bind(kernel, function, operands) for operands in scratch.sets]

    return ((kernel.name, partial(bind_all, kernel)) for kernel in kernels)


def load(kernel: Kernel, resources: ExitStack) -> Any:
    module = call(driver.cuModuleLoadData, kernel.cubin.read_bytes())
    resources.callback(driver.cuModuleUnload, module)
    function = call(driver.cuModuleGetFunction, module, ENTRY.encode())

    # As PyFR does, give the whole of L1 to a kernel that spills and has no other use for it.
    attributes = driver.CUfunction_attribute
    spills = call(
        driver.cuFuncGetAttribute, attributes.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function
    )
    shared = call(
        driver.cuFuncGetAttribute, attributes.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function
    )
    if spills and not shared:
        carveout = attributes.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
        call(driver.cuFuncSetAttribute, function, carveout, 0)
    return function


def bind(kernel: Kernel, function: Any, operands: Operands) -> Launch:
    addresses = operands._asdict()
    for name, spec in kernel.tensor_maps.items():
        addresses[name] = upload_tensor_map(spec, addresses[spec["operand"]])
    values = tuple(addresses[name] for name in kernel.arguments)
    parameters = values, (ctypes.c_void_p,) * len(values)
    shape = *kernel.grid, *kernel.block
    return partial(call, driver.cuLaunchKernel, function, *shape, 0, device().stream, parameters, 0)
