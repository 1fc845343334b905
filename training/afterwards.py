"""What happens to footage after its noise, to the noisy clips and the clean ones alike."""

import random

import torch
from chance import Chance, change_some
from formats import SIDE, Format, neutral, resize
from scenes import Stills
from torch import Tensor

Pair = tuple[Tensor, Tensor]


def add_overlay(chance: Chance, form: Format, stills: Stills, noisy: Tensor, clean: Tensor) -> Pair:
    """Bars, a flat card, or a panel of graphics."""
    steps = torch.arange(SIDE) // 2 * 2
    left, top = chance.uniform(-80, 200), chance.uniform(-80, 200)
    box = (steps >= left) & (steps < left + chance.uniform(40, 260))
    box = box & (steps[:, None] >= top) & (steps[:, None] < top + chance.uniform(40, 260))
    edge = torch.minimum(steps, SIDE - 2 - steps)
    bars = (edge[:, None] < chance.spread(2, 50)) | (edge < chance.spread(2, 40) * chance.happens(0.3))
    is_bars = chance.happens(0.4)
    graphics = stills.canvases([True] * chance.clips)[:, None, :, :SIDE, :SIDE]
    flat = chance.uniform(0, 1, 3).where(~is_bars, 16 / 255 * chance.happens(0.7))
    cover = (form.from_rgb(graphics.where(chance.happens(0.5) & ~is_bars, flat)) * 255).round() / 255
    hidden = bars.where(is_bars, box)
    return cover.where(hidden, noisy), cover.where(hidden, clean)


def repeat_frames(chance: Chance, *batches: Tensor) -> tuple[Tensor, ...]:
    """As after a rise in the frame rate."""
    order = (torch.arange(batches[0].shape[1]) * random.choice([0.8, 0.8, 0.6, 0.5, 0.5, 0.4, 0.4, 0, 0, 0])).long()
    return tuple(batch[:, order] for batch in batches)


def shift(chance: Chance, *batches: Tensor) -> tuple[Tensor, ...]:
    """Cropping moves an encoder's grid."""
    offsets = (2 * random.randrange(8), 2 * random.randrange(8))
    return tuple(batch.roll(offsets, (3, 4)) for batch in batches)


def enlarge(chance: Chance, form: Format, *batches: Tensor) -> tuple[Tensor, ...]:
    side = random.randint(SIDE // 2, SIDE - 16)
    noisy, clean, care = (resize(each[..., :side, :side], (SIDE, SIDE), "bicubic") for each in batches)
    noisy = form.subsampled(noisy)
    return ((noisy * 255).round() / 255).where(chance.happens(0.8), noisy), form.subsampled(clean), care.clamp(min=1)


def empty_planes(chance: Chance, noisy: Tensor, clean: Tensor) -> Pair:
    """RGB that holds one or two channels of something else."""
    is_kept = chance.uniform(0, 1, 3) < 0.6
    return noisy * is_kept, clean * is_kept


def perceptual_quantiser(nits: Tensor) -> Tensor:
    """SMPTE ST 2084."""
    power = (nits / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def deepen(chance: Chance, form: Format, noisy: Tensor, clean: Tensor) -> Pair:
    """Deep samples that use part of their range, or that are HDR."""
    is_hdr, gain, white, colour = (
        chance.happens(0.55),
        chance.spread(0.3, 1),
        chance.spread(100, 600),
        chance.uniform(0.25, 0.6),
    )

    def convert(clips: Tensor) -> Tensor:
        result = torch.where(is_hdr, perceptual_quantiser(white * clips.clamp(0, 1) ** 2.4), clips * gain)
        if not form.is_rgb:
            result[:, :, 1:] = neutral()[1:] + (clips[:, :, 1:] - neutral()[1:]) * colour.where(is_hdr, gain)
        return result

    return convert(noisy), convert(clean)


def before_encoding(
    form: Format, stills: Stills, noisy: Tensor, clean: Tensor, care: Tensor, repeated_share: float
) -> None:
    change_some(0.08, lambda chance, *pair: add_overlay(chance, form, stills, *pair), noisy, clean)
    change_some(repeated_share, repeat_frames, noisy, clean, care)


def after_encoding(form: Format, stills: Stills, noisy: Tensor, clean: Tensor, care: Tensor) -> None:
    change_some(0.2, shift, noisy, clean, care)
    change_some(0.07, lambda chance, *batches: enlarge(chance, form, *batches), noisy, clean, care)
    change_some(0.03, lambda chance, *pair: add_overlay(chance, form, stills, *pair), noisy, clean)
    change_some(0.05, lambda chance, *pair: deepen(chance, form, *pair), noisy, clean)
    change_some(0.03 * form.is_rgb, empty_planes, noisy, clean)
