"""Prints the first OpenCL platform on which PyFR can compile, if there is one.

PyFR asks for OpenCL C 2.0, which PoCL 3.1 grants and PoCL 5 refuses.
"""

from pyfr.backends.opencl.driver import OpenCL, OpenCLError


def compiles(device):
    cl = OpenCL()
    cl.set_device(device)
    try:
        cl.program("kernel void nothing() {}", ["-cl-std=CL2.0"])
    except OpenCLError:
        return False
    return True


if __name__ == "__main__":
    try:
        platforms = OpenCL().get_platforms()
    except (OSError, OpenCLError):
        platforms = []
    for platform in platforms:
        if any(map(compiles, platform.get_devices()[:1])):
            print(platform.name)
            break
