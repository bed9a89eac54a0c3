"""kiln as a guest in a process: signals, fork, and the drivers' own caches."""

import ctypes
import os
import subprocess
import sys
import textwrap

import kiln
import numpy as np
import pytest

PRELUDE = """
import ctypes, gc, multiprocessing, os, signal, sys
import kiln
import numpy as np

def product(device="auto"):
    plan = kiln.Matmul(np.array([[1.0, 2.0]]), device=device, variant="stream-c:default")
    return float(plan(np.ones((2, 4)))[0, 0])

def value_of(expression, prelude=""):
    device = kiln.open("opencl")
    source = f"{prelude}\\nkernel void f(global float* x) {{ *x = {expression}; }}"
    x, stream = device.allocate(np.float32, 1, 1), device.create_stream()
    stream.launch_kernel(device.compile(source).kernel("f"), kiln.LaunchConfig(1, 1), x)
    return float(stream.download(x)[0, 0])
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script in a new process, which has started no driver."""

    def run(script, **variables):
        environment = os.environ | {"KILN_CACHE_DIR": str(tmp_path / "kiln")} | variables
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
        return subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=300
        )

    return run


def output(process):
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


@pytest.fixture
def pocl(opencl):
    if "pocl" not in opencl.info.driver.lower():
        pytest.skip("needs PoCL")


# Without its own handler for SIGFPE, PoCL lets LLVM take the signals only at the first compile.
@pytest.mark.parametrize("variables", [{}, {"POCL_SIGFPE_HANDLER": "0"}])
def test_signal_handlers_stay_the_hosts(run, opencl, variables):
    script = """
        def handlers():
            action = (ctypes.c_void_p * 32)()
            libc = ctypes.CDLL(None)
            return [(libc.sigaction(number, None, action), action[0]) for number in range(1, 32)]

        signal.signal(signal.SIGUSR1, lambda *_: print("checkpoint"))
        before = handlers()
        for step in (kiln.backends, lambda: product("opencl"), lambda: value_of(1)):
            step()
            assert handlers() == before
        signal.raise_signal(signal.SIGUSR1)
    """
    for _ in ("compiled", "from the cache"):
        assert output(run(script, **variables)) == "checkpoint"


def test_a_fork_before_any_use_works(run, device):
    script = "print(multiprocessing.get_context('fork').Pool(1).apply(product), product())"
    assert output(run(script)) == "3.0 3.0"


def test_auto_does_not_start_pocl_beside_the_cpu(run, cpu, pocl, tmp_path):
    (tmp_path / "pocl.icd").write_text("libpocl.so.2\n")
    script = """
        backend = kiln.open().info.backend
        print(backend == "opencl", "libpocl" in open("/proc/self/maps").read())
    """
    assert (
        output(run(script, OCL_ICD_VENDORS=f"{tmp_path}/", OCL_ICD_FILENAMES="")) == "False False"
    )


@pytest.mark.parametrize("backend", ["ptx", "cuda", "hip", "opencl"])
def test_use_after_fork_is_an_error(run, backend):
    if not any(each.name == backend and each.devices for each in kiln.backends()):
        pytest.skip(f"{backend} has no device")
    script = f"""
        device = kiln.open({backend!r})
        stream, x = device.create_stream(), device.allocate(np.float64, 1, 4)
        product(device)
        if os.fork() == 0:
            for use in (lambda: product({backend!r}), lambda: product(device), stream.synchronize):
                try:
                    use()
                except kiln.UnavailableError as error:
                    print("after fork" in str(error))
            del device, stream, x, use
            gc.collect()
            sys.exit(0)
        print(os.wait()[1], product(device))
    """
    assert output(run(script)).split() == ["True", "True", "True", "0", "3.0"]


def test_a_fork_after_the_hosts_own_use_of_pocl_is_an_error(run, pocl):
    script = """
        cl = ctypes.CDLL("libOpenCL.so.1")
        platforms, count = (ctypes.c_void_p * 8)(), ctypes.c_uint()
        cl.clGetPlatformIDs(8, platforms, None)
        for platform in filter(None, platforms):
            cl.clGetDeviceIDs(ctypes.c_void_p(platform), 2, 0, None, ctypes.byref(count))
        multiprocessing.get_context("fork").Pool(1).apply(product, ["opencl"])
    """
    assert "after fork" in run(script).stderr


def test_a_changed_header_gives_the_new_value(run, pocl):
    script = """
        for gamma in (1.5, 1.25):
            with open("gas.h", "w") as header:
                header.write(f"#define GAMMA {gamma}f")
            print(value_of("GAMMA", '#include "gas.h"'))
    """
    assert output(run(script)).split() == ["1.5", "1.25"]


def test_a_compilers_variable_is_never_missed(run, pocl):
    script = r"print(value_of('GAMMA', '#ifndef GAMMA\n#define GAMMA 1\n#endif'))"
    assert output(run(script, POCL_EXTRA_BUILD_FLAGS="-DGAMMA=2")) == "2.0"
    assert output(run(script)) == "1.0"
    assert output(run(script, POCL_EXTRA_BUILD_FLAGS="-DGAMMA=3")) == "3.0"


def test_clearing_the_cache_cures_a_damaged_one_of_pocl(run, pocl, tmp_path):
    if "KILN_COMMAND" not in os.environ:
        pytest.skip("KILN_COMMAND does not name the command")
    folder = tmp_path / "pocl"
    for _ in range(2):
        assert output(run("print(value_of(7))", POCL_CACHE_DIR=str(folder))) == "7.0"
        programs = list(folder.rglob("program.bc"))
        assert programs
        for program in programs:
            program.write_bytes(b"")
        subprocess.run(
            [os.environ["KILN_COMMAND"], "cache", "clear", "--all"],
            env=os.environ | {"KILN_CACHE_DIR": str(tmp_path / "kiln")},
            check=True,
        )
        assert all(program.exists() for program in programs)  # They may be another program's.
    assert output(run("print(value_of(7))", POCL_CACHE_DIR=str(folder))) == "7.0"


def test_a_scalar_of_another_type_is_refused(opencl):
    kernel = opencl.compile("kernel void f(float a, int n) {}").kernel("f")
    config = kiln.LaunchConfig(1, 1)
    kernel.bind(config, np.float32(2), ctypes.c_int(3))
    kernel.bind(config, bytes(4), np.uint32(3))
    with pytest.raises(ValueError, match="is an integer, but its parameter is float"):
        kernel.bind(config, np.int32(2), np.int32(3))
    with pytest.raises(ValueError, match="is a real, but its parameter is int"):
        kernel.bind(config, np.float32(2), ctypes.c_float(3))
