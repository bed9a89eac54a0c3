"""Element kernels: the cases, who runs them, and what is made of the times."""
