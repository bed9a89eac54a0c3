"""What runs in the worker process that owns the GPU."""
