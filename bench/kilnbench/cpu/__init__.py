"""The CPU as an OpenCL device, and OpenBLAS on it."""
