"""Finds the CPU among kiln's OpenCL devices, and fixes its number of threads."""

import ctypes
import json
import os
import subprocess
from pathlib import Path

CL_DEVICE_TYPE_ALL = ctypes.c_uint64(0xFFFFFFFF)
CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002


def compute_units(index: int) -> int:
    """Devices are numbered through all the platforms, as kiln numbers them."""
    opencl = ctypes.CDLL("libOpenCL.so.1")

    def list_ids(function: str, *arguments: object) -> list[ctypes.c_void_p]:
        ids, count = (ctypes.c_void_p * 64)(), ctypes.c_uint()
        opencl[function](*arguments, len(ids), ids, ctypes.byref(count))  # An error means none.
        return [ctypes.c_void_p(each) for each in ids[: count.value]]

    devices = [
        device
        for platform in list_ids("clGetPlatformIDs")
        for device in list_ids("clGetDeviceIDs", platform, CL_DEVICE_TYPE_ALL)
    ]
    units = ctypes.c_uint()
    size = ctypes.c_size_t(ctypes.sizeof(units))
    opencl.clGetDeviceInfo(
        devices[index], CL_DEVICE_MAX_COMPUTE_UNITS, size, ctypes.byref(units), None
    )
    return units.value


def claim(program: Path, threads: int) -> str:
    """Returns kiln's name for the CPU, which has `threads` threads in every later child process."""
    # PoCL 4 renamed the variable.
    os.environ["POCL_MAX_PTHREAD_COUNT"] = os.environ["POCL_CPU_MAX_CU_COUNT"] = str(threads)

    listing = subprocess.run([program, "backends", "--json"], stdout=subprocess.PIPE, check=True)
    indices = [
        device["index"]
        for backend in json.loads(listing.stdout)["backends"]
        for device in backend["devices"]
        if backend["name"] == "opencl" and device["is_cpu"]
    ]
    if not indices:
        raise ValueError("kiln finds no OpenCL device that is a CPU: install PoCL")
    for index in indices:
        if compute_units(index) == threads:
            return f"opencl:{index}" if index else "opencl"
    raise ValueError(f"OpenCL runs {compute_units(indices[0])} threads on the CPU, not {threads}")
