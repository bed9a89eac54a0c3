"""What tests share. Every kernel takes PoCL a second to build, so they use these few operators."""

import numpy as np

A = np.array([[1.0, 0.0, 2.0], [0.0, -3.0, 0.5]])
A2 = np.array([[4.0], [-1.0]])

# Open MPI runs as root, on any number of cores, and by shared memory and loopback alone.
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "oob_tcp_if_include", "lo"]
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


def integers(*shape, dtype=np.float64, seed=0):
    """Small enough that their sums and products are exact in any order."""
    return np.random.default_rng(seed).integers(-8, 9, shape).astype(dtype)


def uploaded(device, array):
    matrix = device.allocate(array.dtype, *array.shape)
    device.create_stream().upload(matrix, array)
    return matrix
