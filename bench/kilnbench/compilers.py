"""Source to cubin, with no need of a GPU."""

# mypy: disable-error-code="import-not-found, import-untyped"

import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from cuda.bindings import nvjitlink, nvrtc


class CompileError(Exception):
    pass


def run_ptxas(*arguments: str | Path) -> str:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    program = shutil.which("ptxas") or toolkit / "bin/ptxas"
    done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise CompileError(done.stderr.strip())
    return done.stdout


@cache
def version(language: str) -> str:
    return run_ptxas("--version") if language == "ptx" else str(nvrtc.nvrtcVersion()[1:])


def compile_ptx(source: str) -> bytes:
    """For the architecture that the source names. nvJitLink would give longer code than ptxas."""
    (architecture,) = re.findall(r"^\.target (\w+)", source, re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        ptx, cubin = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        ptx.write_text(source)
        run_ptxas(f"-arch={architecture}", ptx, "-o", cubin)
        return cubin.read_bytes()


def _run_nvrtc(
    source: str, capability: tuple[int, int], options: list[bytes], output: str
) -> bytes:
    major, minor = capability
    # NVRTC's own cache would start the driver in every worker.
    options = [f"--gpu-architecture=sm_{major}{minor}".encode(), *options, b"--no-cache"]
    text = f'extern "C" {{\n{source}\n}}'.encode()
    _, program = nvrtc.nvrtcCreateProgram(text, b"kernel.cu", 0, [], [])
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
            nvrtc.nvrtcGetProgramLog(program, log)
            raise CompileError(log.decode().strip("\0\n"))
        code = bytearray(getattr(nvrtc, f"nvrtcGet{output}Size")(program)[1])
        getattr(nvrtc, f"nvrtcGet{output}")(program, code)
        return bytes(code)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def compile_cuda(source: str, capability: tuple[int, int]) -> bytes:
    """With the options that PyFR gives GiMMiK's kernels."""
    return _run_nvrtc(source, capability, [b"--ftz=true", b"--fmad=true"], "CUBIN")


def link_cuda(source: str, libraries: list[bytes], capability: tuple[int, int]) -> bytes:
    """With link-time optimisation."""
    parts = [
        _run_nvrtc(source, capability, [b"-dlto", b"-rdc=true", b"-default-device"], "LTOIR"),
        *libraries,
    ]
    options = ["-lto", "-arch=sm_{}{}".format(*capability), "-no-cache"]
    link = nvjitlink.create(len(options), options)
    try:
        for part in parts:
            nvjitlink.add_data(link, nvjitlink.InputType.ANY, part, len(part), "part")
        nvjitlink.complete(link)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(link))
        nvjitlink.get_linked_cubin(link, cubin)
        return bytes(cubin)
    except nvjitlink.nvJitLinkError as error:
        log = bytearray(nvjitlink.get_error_log_size(link))
        nvjitlink.get_error_log(link, log)
        raise CompileError(f"{error}: " + log.decode().strip("\0\n")) from None
    finally:
        nvjitlink.destroy(link)
