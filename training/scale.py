"""What kernels/learned/scale.cl measures of each frame: the local level and unit, and the context.

A picture is [frame, plane, y, x]. Its planes are brightness and two colour differences round 0, and subsampled colour
is repeated.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

BLOCK, CELL = 8, 16
FAINT_UNIT = 2 / 255  # Of white.
MOST_LIFT = 3
EDGE_STEP, MOST_FROM_EDGE = 4, 16
OTHER_SURFACE = 256  # Units.


class Scale(NamedTuple):
    """For each quad."""

    level: Tensor
    unit: Tensor
    alive: Tensor  # For each plane. It falls to 0 where that is wholly flat.
    context: Tensor


def steps_of(planes: Tensor) -> Tensor:
    """The sizes of the steps to the right and down, along a new first axis."""
    wider = functional.pad(planes, (0, 1, 0, 1), "replicate")
    return torch.stack([wider[..., :-1, 1:] - planes, wider[..., 1:, :-1] - planes]).abs()


def lower_medians(windows: Tensor, counts: Tensor) -> Tensor:
    """Along the last axis, of the values that count."""
    ranked = windows.masked_fill(~counts, torch.inf).sort(4).values
    return ranked.gather(4, ((counts.sum(4, keepdim=True) - 1) // 2).expand(*windows.shape[:4], 1))[..., 0]


def measure_cells(pictures: Tensor, white: Tensor, quantum: Tensor) -> Tensor:
    """Three levels, the unit, two channels of context, and whether brightness and colour vary at all."""
    quads, steps = functional.avg_pool2d(pictures, 2), steps_of(pictures[:, :1])
    light = functional.avg_pool2d(steps.mean(0), BLOCK)
    repeats = functional.avg_pool2d((steps == 0).to(steps.dtype).mean(0), BLOCK)
    colour = functional.avg_pool2d(steps_of(quads[:, 1:]).mean(0), BLOCK // 2).amax(1, keepdim=True)
    is_low = steps < EDGE_STEP * functional.interpolate(light, scale_factor=BLOCK)
    most = MOST_FROM_EDGE * functional.avg_pool2d((steps * is_low).mean(0), BLOCK)
    activity = torch.minimum(torch.maximum(light, colour), most)
    blocks = torch.cat([functional.avg_pool2d(quads, BLOCK // 2), activity, light, colour, repeats], 1)
    windows = functional.pad(blocks, (1, 2, 1, 2), "replicate").unfold(2, 4, 2).unfold(3, 4, 2).flatten(4)
    activity, light, colour, repeats = windows[:, 3:].split(1, 1)

    counts = (activity > 0) | (activity.amax(4, keepdim=True) == 0)
    medians = lower_medians(windows[:, :4], counts)
    typical, faint = medians[:, 3:], FAINT_UNIT * white
    unit = (typical + torch.minimum(faint, MOST_LIFT * (typical + quantum))).clamp(min=1e-30)
    is_own = (windows[:, :1] - medians[:, :1, ..., None]).abs() <= OTHER_SURFACE * unit[..., None]
    colours = lower_medians(windows[:, 1:3], counts & is_own)
    size = ((typical + quantum / 4) / faint).log2().clamp(-6, 6) / 3
    repeats = 2 * (light * repeats).sum(4) / light.sum(4).clamp(min=1e-30)
    return torch.cat([medians[:, :1], colours, unit, size, repeats, light.amax(4) > 0, colour.amax(4) > 0], 1)


def spread_cells(cells: Tensor, quads: Tensor, white: Tensor) -> Scale:
    """Interpolates between cells, but for those on another surface than the quad, as a lamp is."""
    side, (height, width) = CELL // 2, quads.shape[2:]
    cells = functional.pad(cells, (1, 1, 1, 1), "replicate")
    corners, shares = [], []
    y, x = (torch.arange(length, device=cells.device) + side // 2 for length in (height, width))
    share_y, share_x = ((y % side + 0.5) / side)[:, None], (x % side + 0.5) / side
    for down in (0, 1):
        for right in (0, 1):
            corners.append(cells[:, :, y[:, None] // side + down, x // side + right])
            shares.append((share_y if down else 1 - share_y) * (share_x if right else 1 - share_x))
    least = torch.stack([corner[:, 3:4] for corner in corners]).amin(0)
    weights = []
    for corner, share in zip(corners, shares, strict=True):
        apart = (corner[:, :1] - quads[:, :4]).abs().amin(1, keepdim=True) / (2 * OTHER_SURFACE * least)
        weights.append(share * (least / corner[:, 3:4]) / (1 + apart.clamp(max=1e3) ** 8))
    total = torch.stack(weights).sum(0)
    mixed = torch.stack([corner * (weight / total) for corner, weight in zip(corners, weights, strict=True)]).sum(0)
    absolute = (quads.unflatten(1, (3, 4)).mean(2) / white).clamp(-1.5, 1.5)
    context = [2 * absolute[:, :1] - 1, 4 * absolute[:, 1:], mixed[:, 4:6], torch.ones_like(least)]
    return Scale(mixed[:, :3], mixed[:, 3:4], torch.cat([mixed[:, 6:], mixed[:, 7:]], 1), torch.cat(context, 1))
