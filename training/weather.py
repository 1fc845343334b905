"""Rain, snow and sparks, which no two frames share and which are no noise."""

import math

import torch
from chance import Chance, filtered, frequencies, gaussian
from formats import SIDE
from torch import Tensor


def add_weather(chance: Chance, clips: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor]:
    """Most of it is only a few times as bright as the noise to come, whose deviation is `sigma` code values."""
    shape = (*clips.shape[:2], 1, SIDE, SIDE)
    across, down = frequencies()
    length = torch.where(chance.happens(0.88), chance.spread(9, 50), 0.1)
    width, angle = chance.spread(0.2, 0.9), math.pi / 2 + chance.uniform(-1, 1) ** 3 * 1.5
    streak = torch.sinc(length * (across * angle.cos() + down * angle.sin())) * gaussian(width)
    drops = (torch.rand(shape) < chance.spread(0.012, 0.15) / (length + 12)) * (0.6 + 0.4 * torch.rand(shape))
    peak = torch.fft.irfft2(streak, (SIDE, SIDE)).amax((-2, -1), keepdim=True)
    height = (sigma * torch.where(length > 1, chance.spread(2.5, 9), chance.spread(6, 20))).clamp(max=150) / 255
    weather = filtered(drops, streak) * (height / peak) * torch.where(chance.happens(0.85), 1, -1)
    return (clips + weather).clamp(0, 1), sigma
