"""Times what it costs Python to queue an empty kernel, through kiln and through cuda.core, and a
small product of PyTorch's tensors, through kiln and through torch.matmul.

All ways use one stream, and the empty ones one binary. Clocks and load drift by more than the
differences sought, so a round takes a short sample of each way, in an order that changes, and
ratios are taken within a round. The exit status is 1 if a bound launch costs more than cuda.core's
with a reused config, or a product more than 1.5 times torch.matmul's.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import itertools
import random
import sys
import timeit

import cuda.core
import kiln
import torch
from kilnbench.options import positive
from kilnbench.timing import Timing

SOURCE = 'extern "C" __global__ void empty() {}'
SAMPLE_LAUNCHES = 200  # Too few to fill the driver's queue, which would have the host wait.
WARM_UP_ROUNDS = 10

BOUND = "kiln, bound"
PEER = "cuda.core, config reused"
PRODUCT = "kiln, op(B, out=C)"
TORCH = "torch.matmul"


def ways_to_launch(backend: str) -> tuple[kiln.Stream, dict[str, timeit.Timer]]:
    device = kiln.open(backend)
    peer = cuda.core.Device(device.info.index)
    peer.set_current()
    peer_stream = peer.create_stream()
    options = cuda.core.ProgramOptions(arch=device.info.architecture)
    binary = cuda.core.Program(SOURCE, "c++", options).compile("cubin")

    stream = device.borrow_stream(int(peer_stream.handle), owner=peer_stream)
    kernel, config = device.load(bytes(binary.code)).kernel("empty"), kiln.LaunchConfig(1, 32)
    ours = {
        "stream": stream,
        "kernel": kernel,
        "config": config,
        "bound": kernel.bind(config),
        "Config": kiln.LaunchConfig,
    }
    theirs = {
        "stream": peer_stream,
        "kernel": binary.get_kernel("empty"),
        "config": cuda.core.LaunchConfig(grid=1, block=32),
        "launch": cuda.core.launch,
        "Config": cuda.core.LaunchConfig,
    }
    statements = {
        BOUND: ("stream.launch(bound)", ours),
        "kiln, config reused": ("stream.launch_kernel(kernel, config)", ours),
        "kiln, fresh config": ("stream.launch_kernel(kernel, Config(1, 32))", ours),
        PEER: ("launch(stream, config, kernel)", theirs),
        "cuda.core, fresh config": ("launch(stream, Config(grid=1, block=32), kernel)", theirs),
    }
    return stream, {
        way: timeit.Timer(statement, globals=names)
        for way, (statement, names) in statements.items()
    }


def ways_to_multiply(stream: kiln.Stream, backend: str) -> dict[str, timeit.Timer]:
    """The product is so small that the GPU keeps up with the host."""
    torch.cuda.set_stream(torch.cuda.ExternalStream(stream.native))
    a, b, c = (
        torch.rand(shape, dtype=torch.float64, device="cuda")
        for shape in ((12, 9), (9, 256), (12, 256))
    )
    op = kiln.Matmul(a.cpu().numpy(), device=backend)
    names = {
        "op": op,
        "matmul": torch.matmul,
        "A": a,
        "B": b,
        "C": c,
        "steps": itertools.count(1.0),
    }
    statements = {
        PRODUCT: "op(B, out=C)",
        "kiln, a new alpha": "op(B, out=C, alpha=next(steps))",
        TORCH: "matmul(A, B, out=C)",
    }
    return {way: timeit.Timer(statement, globals=names) for way, statement in statements.items()}


def sample(
    stream: kiln.Stream, ways: dict[str, timeit.Timer], rounds: int
) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(WARM_UP_ROUNDS + rounds):
        for way in random.sample(list(ways), len(ways)):
            seconds[way].append(ways[way].timeit(SAMPLE_LAUNCHES) / SAMPLE_LAUNCHES)
            stream.synchronize()
    return {way: samples[WARM_UP_ROUNDS:] for way, samples in seconds.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-b", "--backend", default="ptx", help="on an NVIDIA GPU; default: ptx")
    parser.add_argument("--rounds", type=positive, default=200, help="default: %(default)s")
    options = parser.parse_args()

    stream, launches = ways_to_launch(options.backend)
    print(f"{kiln.open(options.backend).info}, cuda.core {cuda.core.__version__}")
    print(f"{'':26}{'us':>6}{'spread':>8}{'ratio':>8}")
    ratios = {}
    for ways, peer in ((launches, PEER), (ways_to_multiply(stream, options.backend), TORCH)):
        seconds = sample(stream, ways, options.rounds)
        for way, samples in seconds.items():
            pairs = zip(samples, seconds[peer], strict=True)
            timing, ratios[way] = Timing.of(samples), Timing.of(a / b for a, b in pairs).seconds
            print(f"{way:26}{timing.seconds * 1e6:6.2f}{timing.spread:8.1%}{ratios[way]:8.3f}")
    return 0 if ratios[BOUND] <= 1 and ratios[PRODUCT] <= 1.5 else 1


if __name__ == "__main__":
    sys.exit(main())
