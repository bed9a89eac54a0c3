"""One way for the tests to use NumPy, and PyTorch and CuPy on a GPU."""

import numpy as np
import pytest


class NumPy:
    array = staticmethod(np.array)
    host = staticmethod(np.asarray)


class PyTorch:
    def __init__(self):
        self.torch = pytest.importorskip("torch", reason="needs PyTorch and a GPU")
        if not self.torch.cuda.is_available():
            pytest.skip("PyTorch finds no GPU")

    def array(self, host):
        return self.torch.tensor(host, device="cuda")

    def host(self, array):
        return array.cpu().numpy()

    def new_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def synchronize(self):
        self.torch.cuda.synchronize()

    def is_busy(self):
        return not self.torch.cuda.current_stream().query()

    def capture(self, action):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            action()
        return graph.replay


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy", reason="needs CuPy and a GPU")
        if not self.cupy.cuda.is_available():
            pytest.skip("CuPy finds no GPU")

    def array(self, host):
        return self.cupy.array(host)

    def host(self, array):
        return array.get()

    def new_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def synchronize(self):
        self.cupy.cuda.Device().synchronize()

    def is_busy(self):
        return not self.cupy.cuda.get_current_stream().done

    def capture(self, action):
        with self.new_stream() as stream:
            stream.begin_capture()
            action()
            return stream.end_capture().launch
