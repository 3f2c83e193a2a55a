"""The pixel Transformer of Boccato, Testolin & Zorzi (2021), in plain PyTorch."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from numlib import checks
from numlib.checks import LEVELS, PIXELS
from numlib.models.initialisation import INITIALISATIONS


@dataclass(frozen=True)
class Shape:
    width: int
    heads: int
    layers: int
    hidden: int


SIZES = {  # Table A1
    "S": Shape(width=16, heads=2, layers=6, hidden=64),
    "M": Shape(width=32, heads=2, layers=8, hidden=128),
    "L": Shape(width=64, heads=4, layers=10, hidden=256),
}


class Layer(nn.Module):
    """Causal self-attention, then a point-wise network, each followed by a norm."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.qkv = nn.Linear(shape.width, 3 * shape.width)
        self.mix = nn.Linear(shape.width, shape.width)
        self.norm1 = nn.LayerNorm(shape.width)
        self.up = nn.Linear(shape.width, shape.hidden)
        self.down = nn.Linear(shape.hidden, shape.width)
        self.norm2 = nn.LayerNorm(shape.width)

    def project(self, h: Tensor) -> Tensor:
        """Queries, keys and values: (3, batch, heads, length, width / heads)."""
        return self.qkv(h).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def combine(self, h: Tensor, attended: Tensor) -> Tensor:
        a = self.norm1(h + self.mix(attended.transpose(1, 2).flatten(2)))  # equation 6
        return self.norm2(a + self.down(F.relu(self.up(a))))  # equation 7

    def forward(self, h: Tensor) -> Tensor:  # (batch, length, width)
        q, k, v = self.project(h)
        return self.combine(h, F.scaled_dot_product_attention(q, k, v, is_causal=True))


class PixelTransformer(nn.Module):
    """Predicts each pixel of a 32 × 32 image from the pixels before it and a start vector.

    Args:
        size: "S", "M" or "L", as in the paper's Table A1.
        numerosities: the counts that get a start vector.
        init: "random" is the paper's. "waves" starts positions and grey levels as smooth
            codes, which the "fast" recipe is made for. Start vectors are random in both.
        seed: fixes the initial weights.
    """

    def __init__(
        self,
        size: str = "M",
        numerosities: Iterable[int] = range(1, 9),
        init: str = "waves",
        seed: int = 0,
    ) -> None:
        super().__init__()
        checks.one_of("size", size, SIZES)
        checks.one_of("init", init, INITIALISATIONS)
        self.size, self.shape, self.init, self.seed = size, SIZES[size], init, checks.seed(seed)
        self.numerosities = checks.numerosities(numerosities)
        self.runs: list[dict[str, Any]] = []  # one record for each finished call of `train`
        self.unfinished: dict[str, Any] | None = None  # the settings of a call that has not ended
        with torch.random.fork_rng(devices=[]):  # leaves the caller's random state alone
            torch.default_generator.manual_seed(self.seed)
            self.pixels = nn.Parameter(torch.randn(LEVELS, self.shape.width))
            self.starts = nn.Parameter(torch.randn(len(self.numerosities), self.shape.width))
            self.positions = nn.Parameter(torch.randn(PIXELS, self.shape.width))
            self.layers = nn.ModuleList(Layer(self.shape) for _ in range(self.shape.layers))
            self.head = nn.Linear(self.shape.width, LEVELS)
            INITIALISATIONS[init](self)

    def embed(self, images: Tensor, starts: Tensor) -> Tensor:
        """Equation 5. The start vector shifts the pixels by one, so none sees itself."""
        if not starts.is_floating_point():
            starts = self.starts[self.rows(starts.tolist())]
        x = F.embedding(images.flatten(1)[:, :-1].long(), self.pixels)
        return torch.cat([starts[:, None], x], dim=1) + self.positions[: x.shape[1] + 1]

    def embed_in_turn(self, levels: Tensor, starts: Tensor) -> Iterator[Tensor]:
        """`embed`, one place at a time (batch, 1, width), while the caller fills in `levels`."""
        for i in range(PIXELS):
            yield ((self.pixels[levels[:, i - 1]] if i else starts) + self.positions[i])[:, None]

    def forward(self, images: Tensor, starts: Tensor) -> Tensor:
        """Logits (batch, pixels, 16) for a batch of images, or of their first pixels.

        `starts` holds start vectors (batch, d), or numerosities (batch,).
        """
        h = self.embed(images, starts)
        for layer in self.layers:
            h = layer(h)
        return self.head(h)  # equation 8, before its softmax

    def rows(self, counts: Iterable[int]) -> list[int]:
        """Where each numerosity's start vector lies in `starts`."""
        listed = [checks.whole("A numerosity", n) for n in counts]
        for n in sorted(set(listed) - set(self.numerosities)):
            known = self.numerosities
            message = (
                f"This model was trained on numerosities {', '.join(map(str, known))} "
                f"and has no start vector for {n}."
            )
            if known[0] < n < known[-1]:
                message += f"\nMake one with numlib.interpolate(model, {n})."
            elif n > known[-1] and len(known) > 1:
                message += "\nMake one with numlib.extrapolate(model, alpha)."
            raise ValueError(f"{message}\nTo train on it, call model.add_start({n}, vector).")
        return [self.numerosities.index(n) for n in listed]

    def start_token(self, n: int) -> Tensor:
        """A copy of the start vector that asks for `n` items: (d,)."""
        return self.starts[self.rows([n])[0]].detach().clone()

    def as_start(self, start: Any) -> Tensor:
        """The start vector for a numerosity, or a checked copy of a given vector: (d,)."""
        if getattr(start, "shape", None) == ():  # a NumPy or PyTorch scalar
            start = start.item()
        if not isinstance(start, Sized) or isinstance(start, str):
            return self.start_token(start)  # type: ignore[arg-type]
        vector = torch.as_tensor(start).detach().to(self.starts, copy=True)
        if vector.shape != (self.shape.width,):
            raise ValueError(
                f"A start vector for size {self.size} must have shape ({self.shape.width},), "
                f"not {tuple(vector.shape)}."
            )
        if not vector.isfinite().all():
            raise ValueError("The start vector holds NaN or infinity.")
        return vector

    def add_start(self, n: int, vector: Tensor) -> None:
        """Give a new numerosity a start vector, so that it can be trained on."""
        if n in self.numerosities:
            raise ValueError(f"This model already has a start vector for {n}.")
        numerosities = checks.numerosities([*self.numerosities, n])
        rows = list(self.starts.detach())
        rows.insert(numerosities.index(n), self.as_start(vector))
        self.numerosities = numerosities
        self.starts = nn.Parameter(torch.stack(rows), self.starts.requires_grad)
