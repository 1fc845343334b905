"""Fine detail that the photographs have too little of. It is drawn on canvases, and so moves with the picture."""

import math

import torch
from chance import Chance
from torch import Tensor
from torch.nn import functional

CANVAS = 416  # What a layer moves over. It is mirrored beyond that.


def smooth_field(chance: Chance, cells: int) -> Tensor:
    return functional.interpolate(torch.randn(chance.clips, 1, cells, cells), (CANVAS, CANVAS), mode="bicubic")


def add_texture(chance: Chance, canvases: Tensor) -> Tensor:
    """As paper, cloth or asphalt has."""
    white = torch.randn(chance.clips, 1, CANVAS, CANVAS)
    texture = white.lerp(2.5 * functional.avg_pool2d(white, 3, 1, 1), chance.uniform(0, 1)[:, 0])
    return canvases + texture * chance.spread(0.7, 6)[:, 0] / 255 * (0.8 + smooth_field(chance, 5)).clamp(0, 1.5)


def add_wires(chance: Chance, canvases: Tensor) -> Tensor:
    """Thin straight lines, of which most are upright."""
    steps = torch.arange(CANVAS) - CANVAS // 2
    for _ in range(7):
        angle = chance.uniform(-1.6, 1.6).where(chance.happens(0.35), chance.uniform(-0.03, 0.03) * chance.happens(0.4))
        distance = steps * angle.cos() + steps[:, None] * angle.sin() - chance.uniform(-130, 130).round()
        cover = (chance.spread(1, 2.2) - distance.abs()).clamp(0, 1) * chance.uniform(0.3, 1)
        canvases = canvases.lerp((chance.uniform(0, 0.3) + 0.7 * chance.happens(0.4))[:, 0], cover[:, 0])
    return canvases


def stripes(chance: Chance, angle: Tensor, period: Tensor) -> Tensor:
    """From -1 to 1, soft or sharp. They bend, as over folds."""
    steps = torch.arange(CANVAS)
    folds = smooth_field(chance, 5) + chance.uniform(0, 0.2)[:, 0] * smooth_field(chance, 16)
    way = steps * angle.cos() + steps[:, None] * angle.sin() + folds * chance.spread(0.5, 14)[:, 0]
    waves = torch.sin(2 * math.pi * way / period) + (chance.uniform(-0.8, 0.8) * chance.happens(0.4))[:, 0]
    return (waves * (period / 4).clamp(min=1) ** chance.uniform(-1, 1).clamp(min=0)[:, 0]).clamp(-1, 1)


def add_patterns(chance: Chance, canvases: Tensor) -> Tensor:
    """Patches of stripes and checks, as cloth, fences, tiles and bricks have."""
    for _ in range(3):
        angle = chance.uniform(0, math.pi).where(chance.happens(0.7), chance.happens(0.5) * math.pi / 2)[:, 0]
        period = chance.spread(2.6, 7).where(chance.happens(0.6), chance.spread(7, 30))[:, 0]
        across = stripes(chance, angle + chance.uniform(1.2, 1.9)[:, 0], period * chance.spread(0.9, 2)[:, 0])
        pattern = stripes(chance, angle, period) + across * chance.happens(0.3)[:, 0]
        patch = ((smooth_field(chance, 6) - chance.uniform(0.3, 1.2)[:, 0]) * chance.spread(1, 60)[:, 0]).clamp(0, 1)
        depth = chance.spread(0.03, 0.4) * (1 + chance.uniform(-1, 1, 3) * chance.happens(0.2))
        canvases = canvases + (canvases + 0.15) * depth[:, 0] * pattern * patch
    return canvases
