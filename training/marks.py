"""Small or brief parts of a scene that could be taken for noise or dirt, and are to stay.

Each function adds to RGB clips, and to `care`, the weight of each sample in the loss.
"""

import math

import torch
from chance import Chance, filtered, frequencies, gaussian
from formats import SIDE
from torch import Tensor

MOST_CARE = 11


def streak(length: Tensor, width: Tensor, angle: Tensor) -> Tensor:
    """The response that turns a point into a line with a height of 1."""
    across, down = frequencies()
    response = torch.sinc(length * (across * angle.cos() + down * angle.sin())) * gaussian(width)
    return response / torch.fft.irfft2(response, (SIDE, SIDE)).amax((-2, -1), keepdim=True)


def scattered(density: Tensor, frames: int) -> Tensor:
    shape = (len(density), frames, 1, SIDE, SIDE)
    return (torch.rand(shape) < density) * (0.6 + 0.4 * torch.rand(shape))


def times(frames: int) -> Tensor:
    return (torch.arange(frames) - frames // 2).view(1, -1, 1, 1, 1)


def marked(clips: Tensor, care: Tensor, marks: Tensor, height: Tensor) -> tuple[Tensor, Tensor]:
    return (clips + marks * height).clamp(0, 1), torch.maximum(
        care, 1 + (MOST_CARE - 1) * (1.4 * marks - 0.2).clamp(0, 1)
    )


def add_weather(
    chance: Chance, clips: Tensor, care: Tensor, sigma: Tensor, spark_share: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Rain, snow and sparks, which no two frames share. Most are a few times the noise to come, of `sigma` codes."""
    length = torch.where(~chance.happens(spark_share), chance.spread(14, 45), 0.1)
    response = streak(length, chance.spread(0.08, 0.8), math.pi / 2 + chance.uniform(-1, 1) ** 3 * 1.5)
    drops = filtered(scattered(chance.spread(0.012, 0.1) / (length + 12), clips.shape[1]), response)
    height = torch.where(length > 1, chance.spread(3, 9), chance.spread(7, 20)) * sigma.clamp(min=1.5)
    return *marked(clips, care, drops, height.clamp(max=150) / 255 * torch.where(chance.happens(0.85), 1, -1)), sigma


def add_steady_marks(chance: Chance, clips: Tensor, care: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Stars, and thin lines of light or of colour, that stay or drift over a scene that is often nearly flat."""
    is_line, is_colour = chance.happens(0.35), chance.happens(0.65)
    length = torch.where(is_line, chance.spread(20, 150), 0.1)
    angle = chance.uniform(0, math.pi).where(chance.happens(0.6), math.pi / 2 * chance.happens(0.6))
    is_colour &= is_line
    response = streak(length, chance.spread(0.1, 1).where(~is_colour, chance.spread(0.6, 1.2)), angle)
    across, down = frequencies()
    velocity = torch.randn(chance.clips, 1, 2, 1, 1) * chance.spread(0.1, 2) * chance.happens(0.6)
    phase = -2 * math.pi * times(clips.shape[1]) * (across * velocity[:, :, :1] + down * velocity[:, :, 1:])
    marks = filtered(scattered(chance.spread(0.01, 0.08) / (length + 12), 1), response * torch.exp(1j * phase))
    tint = torch.randn(chance.clips, 1, 3, 1, 1)
    tint -= (tint * torch.tensor([0.299, 0.587, 0.114]).view(3, 1, 1)).sum(2, keepdim=True)
    tint = (1.5 * tint / tint.norm(dim=2, keepdim=True)).where(is_colour, torch.where(chance.happens(0.8), 1, -1))
    clips = clips.lerp(chance.uniform(0.1, 0.6), chance.uniform(0.7, 1) * chance.happens(0.6))
    return *marked(
        clips, care, marks, (chance.spread(3.5, 10) * sigma.clamp(min=1.5)).clamp(max=120) / 255 * tint
    ), sigma


def add_missiles(chance: Chance, clips: Tensor, care: Tensor) -> tuple[Tensor, Tensor]:
    """Balls, birds and hands: small things that move further than their own size in each frame."""
    steps, time = torch.arange(SIDE), times(clips.shape[1])
    for _ in range(5):
        angle, speed, radius = chance.uniform(0, 2 * math.pi), chance.spread(5, 30), chance.spread(3, 13)
        angle = angle.where(chance.happens(0.7), math.pi * chance.happens(0.5))
        x, y = (
            (steps.view(shape) - chance.uniform(0, SIDE) - speed * way * time - chance.uniform(-0.3, 0.3) * time**2)
            % SIDE
            - SIDE / 2
            for shape, way in (((-1,), angle.cos()), ((-1, 1), angle.sin()))
        )
        blur = speed * chance.uniform(0, 0.25) * chance.happens(0.5)
        along = ((x * angle.cos() + y * angle.sin()).abs() - blur).clamp(min=0)
        beside = (y * angle.cos() - x * angle.sin()) * chance.spread(0.5, 2).where(chance.happens(0.5), 1)
        cover = ((radius - torch.hypot(along, beside)) * chance.spread(0.6, 4) + 0.5).clamp(0, 1)
        colour = chance.uniform(0, 1) + chance.uniform(-0.2, 0.2, 3) * chance.happens(0.6)
        clips = clips.lerp(colour.clamp(0, 1), cover * radius / (radius + blur / 2))
        care = torch.maximum(care, 1 + 4 * cover)
    return clips, care
