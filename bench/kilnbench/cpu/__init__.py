"""The peers on a CPU: OpenBLAS, LAPACK and libxsmm."""
