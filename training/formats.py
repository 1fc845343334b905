"""Pixel formats. A batch of clips is [clip, frame, plane, y, x] from 0 to 1, with three planes.

Subsampled colour is repeated, and that of grey is neutral.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

SIDE = 256

BT601 = [[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]]
# From R, G and B, as in core/motion/opponents.hpp.
OPPONENTS = [[1 / 3, 1 / 3, 1 / 3], [6**-0.5, 0, -(6**-0.5)], [-(18**-0.5), 2 * 18**-0.5, -(18**-0.5)]]


def mix(matrix: Tensor | list[list[float]], clips: Tensor) -> Tensor:
    """`matrix` may be one for each clip."""
    weights = torch.as_tensor(matrix).view(-1, 1, 3, 3, 1, 1)
    return (
        weights[:, :, :, 0] * clips[:, :, :1]
        + weights[:, :, :, 1] * clips[:, :, 1:2]
        + weights[:, :, :, 2] * clips[:, :, 2:]
    )


def neutral() -> Tensor:
    return torch.tensor([0, 128 / 255, 128 / 255]).view(3, 1, 1)


def to_yuv(clips: Tensor) -> Tensor:
    return mix(BT601, clips) + neutral()


def to_rgb(clips: Tensor) -> Tensor:
    return mix(torch.tensor(BT601).inverse(), clips - neutral())


def resize(clips: Tensor, size: tuple[int, int], mode: str) -> Tensor:
    return functional.interpolate(clips.flatten(0, 1), size, mode=mode).unflatten(0, clips.shape[:2])


@dataclass(frozen=True)
class Format:
    planes: int
    is_rgb: bool = False
    subsampling: tuple[int, int] = (0, 0)  # Logarithms, across and down.

    def from_rgb(self, clips: Tensor) -> Tensor:
        if self.is_rgb:
            return clips
        yuv = self.subsampled(to_yuv(clips))
        yuv[:, :, self.planes :] = neutral()[self.planes :]
        return yuv

    def subsampled(self, clips: Tensor) -> Tensor:
        if not any(self.subsampling):
            return clips
        colour = resize(clips[:, :, 1:], (SIDE >> self.subsampling[1], SIDE >> self.subsampling[0]), "area")
        return torch.cat([clips[:, :, :1], resize(colour, (SIDE, SIDE), "nearest")], 2)

    def pack(self, clips: Tensor) -> Tensor:
        """As [clip, frame, sample], in FFmpeg's order."""
        if self.is_rgb:
            return clips.roll(-1, 2).flatten(2)
        colour = clips[:, :, 1:, :: 1 << self.subsampling[1], :: 1 << self.subsampling[0]]
        return torch.cat([clips[:, :, 0].flatten(2), colour.flatten(2)], 2)

    def unpack(self, samples: Tensor) -> Tensor:
        """For YUV."""
        colour = samples[:, :, SIDE * SIDE :].unflatten(2, (2, SIDE >> self.subsampling[1], -1))
        light = samples[:, :, : SIDE * SIDE].unflatten(2, (1, SIDE, SIDE))
        return torch.cat([light, resize(colour, (SIDE, SIDE), "nearest")], 2)

    def to_working(self, codes: Tensor) -> Tensor:
        """The three planes that the network sees, from clips in code values."""
        if self.is_rgb:
            return mix(OPPONENTS, codes)
        return (codes - 255 * neutral()) * (torch.arange(3) < self.planes).view(3, 1, 1)


GREY, RGB = Format(1), Format(3, is_rgb=True)
YUV420, YUV422 = Format(3, subsampling=(1, 1)), Format(3, subsampling=(1, 0))
