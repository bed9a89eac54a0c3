"""The batched Cholesky beside cuSOLVER and cuBLAS."""
