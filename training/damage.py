"""What age does to film and tape: flicker, dust, hairs, blotches, scratches and dropouts."""

import torch
from chance import Chance, filtered, gaussian
from formats import SIDE, Format, neutral
from torch import Tensor


def flicker(chance: Chance, frames: int) -> Tensor:
    """A gain of up to a fifth either way, which varies across the frame."""
    whole = torch.randn(chance.clips, frames, 1, 1, 1)
    whole = whole + whole.roll(1, 1) * chance.uniform(-0.5, 0.6) * chance.happens(0.3)
    field = (
        whole
        + chance.uniform(0, 0.8) * chance.smooth(frames, 1, 2)
        + chance.uniform(0, 0.3) * chance.smooth(frames, 1, 4)
    )
    size = chance.spread(0.008, 0.09).where(chance.happens(0.5), chance.uniform(0.02, 0.11))
    return 1 + (field * size * chance.happens(0.8)).clamp(-0.22, 0.22)


def specks(chance: Chance, frames: int, cells: int, rarity: tuple[float, float]) -> Tensor:
    """The peaks of a rough field. Few `cells` make large blotches."""
    field = chance.smooth(frames, 1, cells) + chance.uniform(0.05, 0.35) * chance.smooth(
        frames, 1, min(4 * cells, SIDE)
    )
    return ((field - chance.uniform(*rarity)) * chance.spread(3, 40)).clamp(0, 1)


def hairs(chance: Chance, frames: int) -> Tensor:
    """Pieces of the lines on which a smooth field is 0."""
    field = chance.smooth(frames, 1, 10) + chance.uniform(0, 0.25) * chance.smooth(frames, 1, 32)
    slope = torch.hypot(field.roll(1, 3) - field, field.roll(1, 4) - field) + 1e-3
    pieces = ((chance.smooth(frames, 1, 12) - chance.uniform(1.5, 2.6)) * 10).clamp(0, 1)
    return (chance.spread(0.7, 3.2) - field.abs() / slope).clamp(0, 1) * pieces


def scratch(chance: Chance, frames: int) -> Tensor:
    """An upright line that stays for some frames or for all, and wanders."""
    steps, time = torch.arange(SIDE), torch.arange(frames).view(-1, 1, 1, 1)
    moves = torch.randn(chance.clips, frames, 1, 1, 1) * chance.spread(0.15, 2.5)
    place = chance.uniform(0, SIDE) + moves.cumsum(1).where(chance.happens(0.7), moves)
    place = place + chance.uniform(-0.012, 0.012) * chance.happens(0.6) * steps[:, None]
    first = chance.uniform(-frames, frames)
    shows = (time >= first) & (time < first + chance.spread(1, 3 * frames)) | chance.happens(0.6)
    unevenness = (1 + chance.uniform(0, 0.5) * chance.smooth(frames, 1, 6)).clamp(0, 1.5)
    return (
        torch.exp(-(((steps - place) / chance.spread(0.5, 2.2)) ** 2)) * chance.spread(0.08, 0.65) * unevenness * shows
    )


def dropouts(chance: Chance, frames: int) -> Tensor:
    """Parts of rows, which start abruptly and may fade out."""
    shape = (chance.clips, frames, 1, SIDE, 1)
    along = (torch.arange(SIDE) - SIDE * torch.rand(shape)) / (8 * 25 ** torch.rand(shape))
    cover = ((along > 0) & (along < 1) & (torch.rand(shape) < chance.spread(0.002, 0.02))) * (
        1 - along * chance.uniform(0, 1)
    )
    return torch.maximum(cover, cover.roll(1, 3) * chance.happens(0.4)).clamp(0, 1)


def damaged(form: Format, clips: Tensor) -> Tensor:
    chance, frames = Chance(len(clips)), clips.shape[1]
    is_light = torch.ones(3, 1, 1) if form.is_rgb else (torch.arange(3) == 0).float().view(3, 1, 1)
    grey, black = neutral() * (1 - is_light), 16 / 255 * chance.happens(0.6) * is_light
    clips = clips + (clips - grey - black) * (flicker(chance, frames) - 1) * is_light.lerp(
        torch.ones(()), chance.happens(0.5).float()
    )

    def opaque(cover: Tensor, share: float) -> Tensor:
        soft = filtered(cover, gaussian(chance.spread(0.25, 1.2))).clamp(0, 1)
        return (
            soft
            * (chance.uniform(0.45, 1.15) + 0.2 * chance.smooth(frames, 1, 16)).clamp(0.15, 1)
            * chance.happens(share)
        )

    dirt = [
        opaque(specks(chance, frames, 128, (2.4, 3.4)), 0.65),
        opaque(specks(chance, frames, 56, (2.2, 3.2)), 0.7),
        opaque(specks(chance, frames, 22, (2, 3)), 0.6),
        opaque(specks(chance, frames, 6, (1.8, 2.7)), 0.25),
        opaque(hairs(chance, frames), 0.65),
    ]
    bright_above = chance.uniform(-1.8, 2.2)
    layers = [(cover, chance.smooth(frames, 1, 4) > bright_above) for cover in dirt]
    is_scratched = chance.happens(0.75)
    layers += [(scratch(chance, frames) * (is_scratched & chance.happens(0.7)), chance.happens(0.5)) for _ in range(4)]
    layers.append((dropouts(chance, frames) * chance.happens(0.25), chance.happens(0.6)))
    for cover, is_bright in layers:
        tone = torch.where(is_bright, chance.uniform(0.8, 1), chance.uniform(0, 0.12))
        # Some dirt leaves the colour as it is.
        clips = clips.lerp(grey + tone * is_light, cover * is_light.lerp(torch.ones(()), chance.happens(0.7).float()))
    return form.subsampled(clips.clamp(0, 1))
