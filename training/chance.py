"""Random settings with one value for each clip of a batch, and random fields."""

import math
from collections.abc import Callable

import torch
from formats import SIDE, resize
from torch import Tensor


class Chance:
    """Its values are shaped to go with [clip, frame, plane, y, x]."""

    def __init__(self, clips: int) -> None:
        self.clips = clips

    def uniform(self, low: float, high: float, planes: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self.clips, 1, planes, 1, 1)

    def spread(self, low: float, high: float, planes: int = 1) -> Tensor:
        """Even in the logarithm."""
        return self.uniform(math.log(low), math.log(high), planes).exp()

    def happens(self, share: float) -> Tensor:
        return self.uniform(0, 1) < share

    def smooth(self, frames: int, planes: int, cells: int) -> Tensor:
        """A field with a deviation of about 1 and that many waves across."""
        return resize(torch.randn(self.clips, frames, planes, cells, cells), (SIDE, SIDE), "bicubic")

    def some(self, share: float) -> Tensor:
        """The indices of about that share of the clips."""
        return self.happens(share).flatten().nonzero()[:, 0]


def change_some(share: float, change: Callable[..., Tensor | tuple[Tensor, ...]], *batches: Tensor) -> None:
    """Replaces the same clips in each batch by `change(chance, *those)`."""
    chosen = Chance(len(batches[0])).some(share)
    if len(chosen):
        changed = change(Chance(len(chosen)), *(batch[chosen] for batch in batches))
        for batch, new in zip(batches, changed if isinstance(changed, tuple) else (changed,), strict=True):
            batch[chosen] = new


def frequencies() -> tuple[Tensor, Tensor]:
    """Across and down, in cycles a sample, for rfft2."""
    return torch.fft.rfftfreq(SIDE), torch.fft.fftfreq(SIDE)[:, None]


def gaussian(size: Tensor | float, stretch: Tensor | float = 1) -> Tensor:
    """The response of a blur with that deviation."""
    across, down = frequencies()
    return torch.exp(-2 * math.pi**2 * size**2 * ((across * stretch) ** 2 + (down / stretch) ** 2))


def filtered(clips: Tensor, response: Tensor) -> Tensor:
    return torch.fft.irfft2(torch.fft.rfft2(clips) * response, (SIDE, SIDE))
