"""A stage's input and the use of its output, as in kernels/learned/features.cl and blend.cl.

A quad is 2x2 samples. A picture in quads is [frame, plane * 4 + sample, y, x].
"""

from typing import NamedTuple

import torch
from layers import PIECE
from motion import FLOW_CELL
from scale import OTHER_SURFACE, Scale
from torch import Tensor
from torch.nn import functional

HIDDEN = 7  # The channels that a stage hands on with its picture.
QUAD, CONTEXT, CHANGE = 12, 6, 6  # A change has a quad of brightness, and the mean of each colour.
DETAIL_SCALE, CHANGE_SCALE, MOST_FEATURE = 0.25, 0.5, 32


class Seen(NamedTuple):
    """Other frames where the motion leads, each as [neighbour, frame, channel, y, x]."""

    light: Tensor
    colour: Tensor
    hidden: Tensor | None
    mismatch: Tensor
    is_there: Tensor


def list_inputs(neighbours: int, is_first: bool) -> dict[str, int]:
    """The channels of each part of the features, in order. Each neighbour has a change, a trust and hidden channels."""
    hidden = 0 if is_first else HIDDEN
    parts = {"detail": QUAD, "context": CONTEXT, "removed": 0 if is_first else QUAD, "hidden": hidden}
    return parts | {"neighbours": neighbours * (CHANGE + 1 + hidden)}


def list_outputs(neighbours: int, is_first: bool, is_last: bool) -> dict[str, int]:
    """After the first stage, the noisy frame is one more picture to weigh."""
    return {
        "correction": QUAD,
        "logits": 2 * (neighbours + (not is_first)),
        "gates": 2,
        "hidden": 0 if is_last else HIDDEN,
    }


def colour_means(quads: Tensor) -> Tensor:
    return quads[:, 4:].unflatten(1, (2, 4)).mean(2)


def find_grids(flows: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Where each sample and each quad looks, the mismatch, and whether that is inside the frame."""
    flows = functional.interpolate(flows, scale_factor=FLOW_CELL // 2, mode="bilinear")
    height, width = flows.shape[2:]
    x = (2 * torch.arange(width, device=flows.device) + 1 + flows[:, 0]) / width - 1
    y = (2 * torch.arange(height, device=flows.device)[:, None] + 1 + flows[:, 1]) / height - 1
    half = torch.arange(2, device=flows.device) - 0.5
    across, down = x[:, :, None, :, None] + half / width, y[:, :, None, :, None] + half[:, None, None] / height
    samples = torch.stack(torch.broadcast_tensors(across, down), -1).reshape(-1, 2 * height, 2 * width, 2)
    return samples, torch.stack([x, y], -1), flows[:, 2:], ((x.abs() < 1) & (y.abs() < 1))[:, None]


def look(sources: Tensor, frames: Tensor, grid: Tensor, mode: str) -> Tensor:
    return functional.grid_sample(sources.index_select(0, frames), grid, mode, "border", align_corners=False)


def as_features(units: Tensor, factor: float) -> Tensor:
    return (units * factor).clamp(-MOST_FEATURE, MOST_FEATURE) * (units.abs() < OTHER_SURFACE)


def find_detail(picture: Tensor, scale: Scale) -> Tensor:
    """In units, as [frame, plane, sample, y, x]."""
    return (picture.unflatten(1, (3, 4)) - scale.level[:, :, None]) / scale.unit[:, :, None]


def make_features(
    picture: Tensor, noisy: Tensor, hidden: Tensor | None, scale: Scale, seen: Seen | None, dtype: torch.dtype
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Also the changes from the picture to the noisy frame and to each neighbour, which blend() weighs."""

    def scaled(values: Tensor, factor: float) -> Tensor:
        return as_features(values / scale.unit, factor)

    removed, changes = scaled(noisy - picture, CHANGE_SCALE), None
    is_own = find_detail(noisy, scale)[:, :1].abs() < OTHER_SURFACE
    parts = [(as_features(find_detail(picture, scale), DETAIL_SCALE) * is_own).flatten(1, 2), scale.context]
    if hidden is not None:
        parts += [removed, hidden]
    if seen is not None:
        is_seen = seen.is_there & (seen.mismatch / scale.unit < MOST_FEATURE / CHANGE_SCALE)
        light = functional.pixel_unshuffle(seen.light, 2) - picture[:, :4]
        changes = scaled(torch.cat([light, seen.colour - colour_means(picture)], 2), CHANGE_SCALE) * is_seen
        each = [changes, 2 / (1 + 2 * seen.mismatch / scale.unit) * is_seen]
        if seen.hidden is not None:
            each.append(seen.hidden * is_seen)
        parts.append(torch.cat([part.to(dtype) for part in each], 2).transpose(0, 1).flatten(1, 2))
    features = torch.cat([part.to(dtype) for part in parts], 1)
    return functional.pad(features, (0, 0, 0, 0, 0, -features.shape[1] % PIECE)), removed, changes


def weigh(logits: Tensor, changes: Tensor, removed: Tensor | None) -> tuple[Tensor, Tensor]:
    """The weighted means of the changes in brightness, and in the colours."""
    logits = logits.unflatten(1, (2, -1))
    highest = logits.amax(2, keepdim=True).clamp(min=0)
    weights = (1 + (highest - logits) / 8) ** -8
    weights = weights / (weights.sum(2, keepdim=True) + (1 + highest / 8) ** -8)
    light_weights, colour_weights = weights[:, :, : len(changes), None].permute(1, 2, 0, 3, 4, 5)
    light, colour = (light_weights * changes[:, :, :4]).sum(0), (colour_weights * changes[:, :, 4:]).sum(0)[:, :, None]
    if removed is not None:
        light = light + weights[:, 0, -1:] * removed[:, :4]
        colour = colour + weights[:, 1, None, -1:] * removed[:, 4:].unflatten(1, (2, 4))
    return light, colour


def blend(
    output: Tensor, picture: Tensor, removed: Tensor | None, changes: Tensor | None, scale: Scale, subsampled: Tensor
) -> tuple[Tensor, Tensor]:
    """The next picture and its hidden channels. `subsampled` is 1 for each axis that the colour is, across first."""
    output = output.to(picture.dtype)
    count = 0 if changes is None else len(changes) + (removed is not None)
    gates, hidden = output[:, QUAD + 2 * count :][:, :2, None], output[:, QUAD + 2 * count + 2 :][:, :HIDDEN]
    units = find_detail(picture, scale)
    detail = as_features(units, DETAIL_SCALE) * (CHANGE_SCALE / DETAIL_SCALE)
    detail = detail - detail.mean(2, keepdim=True)
    light = output[:, :4] + gates[:, 0] * detail[:, 0]
    colour = output[:, 4:QUAD].unflatten(1, (2, 4)) + gates[:, 1:] * detail[:, 1:]
    if changes is not None:
        means = weigh(2 * output[:, QUAD : QUAD + 2 * count], changes, removed)
        light, colour = light + means[0], colour + means[1]
    colour = colour.unflatten(2, (2, 2))
    for axis, share in zip((3, 2), subsampled.view(-1, 2, 1, 1, 1, 1, 1).unbind(1), strict=True):
        colour = colour + share * (colour.mean(axis, keepdim=True) - colour)
    change = (
        torch.cat([light[:, None], colour.flatten(2, 3)], 1) * (scale.alive * scale.unit / CHANGE_SCALE)[:, :, None]
    )
    change = change * (units.abs() < OTHER_SURFACE)
    return picture + change.flatten(1, 2), hidden.clamp(-MOST_FEATURE, MOST_FEATURE).contiguous()
