"""Row reductions beside CUB and PyTorch."""
