"""Time numlib against stock PyTorch on the CPU, and measure its peak memory. Close other work."""

import multiprocessing
import platform
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

import psutil
import torch
from torch import Tensor, nn
from torch.nn import functional as F

import numlib

ROUNDS = 3


class Stock(nn.Module):
    """Size M from a bare torch.nn.TransformerEncoder, without dropout."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(16 + 8, 32), nn.Parameter(torch.randn(1024, 32))
        layer = nn.TransformerEncoderLayer(32, 2, 128, dropout=0, batch_first=True)
        self.encoder, self.head = nn.TransformerEncoder(layer, 8), nn.Linear(32, 16)

    def forward(self, tokens: Tensor) -> Tensor:
        mask = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1])
        h = self.tokens(tokens) + self.positions[: tokens.shape[1]]
        return self.head(self.encoder(h, mask, is_causal=True))


def milliseconds(work: Callable[[], object], images: float) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start) / images


def compare(task: str, stock: Callable[[], float], ours: Callable[[], float]) -> None:
    """Take turns, so that a change in the machine's load falls on both. Round 0 warms up."""
    rounds = [(stock(), ours()) for _ in range(ROUNDS + 1)][1:]
    slow, fast = (median(times) for times in zip(*rounds, strict=True))
    ratios = sorted(a / b for a, b in rounds)
    spread = f"{median(ratios):.1f}× ({ratios[0]:.1f} to {ratios[-1]:.1f})"
    print(f"| {task} | {slow:,.1f} | {fast:.1f} | {spread} |", flush=True)


def training() -> None:
    data, stock = numlib.make_dataset(size=192), Stock()
    adam, pixels = torch.optim.Adam(stock.parameters()), torch.tensor(data.images).flatten(1).long()
    tokens = torch.cat([15 + torch.tensor(data.counts)[:, None], pixels[:, :-1]], dim=1)

    def stock_steps() -> None:
        for batch in torch.arange(48).split(16):
            adam.zero_grad()
            F.cross_entropy(stock(tokens[batch]).flatten(0, 1), pixels[batch].flatten()).backward()
            adam.step()

    model = numlib.PixelTransformer()
    compare(
        "training",
        lambda: milliseconds(stock_steps, 48),
        lambda: milliseconds(lambda: numlib.train(model, data, 192, progress=False), 192),
    )


def sampling() -> None:
    # Left in training mode, which without dropout is the same function: PyTorch's inference path
    # ignores the causal hint and is slower.
    stock, model = Stock(), numlib.load_model("uniform")
    tokens, lengths = torch.zeros(4, 1024, dtype=torch.long), range(32, 1024, 64)

    @torch.no_grad()
    def stock_passes() -> None:
        for length in lengths:  # one pixel in 64 stands for the rest
            stock(tokens[:, :length])

    compare(
        "sampling",
        lambda: milliseconds(stock_passes, len(tokens) * len(lengths) / 1024),
        lambda: milliseconds(lambda: [numlib.generate(model, n, 16) for n in range(1, 9)], 128),
    )


def changed_models() -> None:
    warnings.filterwarnings("ignore", "This model runs through its own forward")
    data, plain, hooked = numlib.make_dataset(size=64), *map(numlib.load_model, ["uniform"] * 2)
    hooked.layers[0].register_forward_hook(lambda *_: None)

    def drawing(model: numlib.PixelTransformer) -> Callable[[], float]:
        return lambda: milliseconds(lambda: numlib.generate(model, 5, 64), 64)

    def learning(model: numlib.PixelTransformer) -> Callable[[], float]:
        return lambda: milliseconds(lambda: numlib.train(model, data, 64, progress=False), 64)

    compare("sampling with a hook", drawing(hooked), drawing(plain))
    compare("training with a hook", learning(hooked), learning(plain))


def strips() -> None:
    data = numlib.make_dataset(size=2_400)

    def learning(model: numlib.PixelTransformer | numlib.StripTransformer, images: int) -> float:
        return milliseconds(lambda: numlib.train(model, data, images, progress=False), images)

    pixels, rows = numlib.PixelTransformer(), numlib.StripTransformer()
    compare("training at 32 px", lambda: learning(pixels, 192), lambda: learning(rows, 2_400))


def larger_scenes() -> None:
    def report(task: str, work: Callable[[], object], images: int) -> None:
        times = sorted([milliseconds(work, images) for _ in range(ROUNDS + 1)][1:])
        print(f"| {task} | {median(times):.2f} ({times[0]:.2f} to {times[-1]:.2f}) |", flush=True)

    for name, n in (("strips-64", 24), ("strips-128", 40)):
        drawing = partial(numlib.generate, numlib.load_model(name), n, 256)
        report(f"sampling {n} dots with {name}, 256 at once", drawing, 256)
    making = partial(numlib.make_dataset, "scattered", 16_000, range(1, 65), side=64)
    report("making 16,000 images of 1 to 64 scattered dots, at 64 px", making, 16_000)


def peak_megabytes(recipe: str) -> float:
    data = numlib.make_dataset()
    numlib.train(
        numlib.PixelTransformer(), data, 64, recipe=recipe, validation=data[:4], progress=False
    )
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak / 1e3


if __name__ == "__main__":
    print(f"{platform.machine()}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    # First, and in fresh processes: a child starts from its parent's peak.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for recipe in ("fast", "paper"):
            peak = pool.submit(peak_megabytes, recipe).result()
            print(f"Peak memory, training by the {recipe} recipe: {peak:,.0f} MB")
    print(f"\n| ms an image | stock PyTorch | numlib | ratio, median (range) of {ROUNDS} |")
    print("|---|---|---|---|")
    training()
    sampling()
    print(f"\n| ms an image | changed | unchanged | ratio, median (range) of {ROUNDS} |")
    print("|---|---|---|---|")
    changed_models()
    print(f"\n| ms an image | the paper's model | strips | ratio, median (range) of {ROUNDS} |")
    print("|---|---|---|---|")
    strips()
    print(f"\n| | ms an image, median (range) of {ROUNDS} |\n|---|---|")
    larger_scenes()
