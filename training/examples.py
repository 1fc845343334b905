"""Training examples: noisy clips, the clean ones, and the motion that the library would find."""

import functools
import random
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from afterwards import after_encoding, before_encoding
from chance import Chance, change_some, filtered, gaussian
from damage import damaged
from encoders import choose_encoder, through_encoder, through_jpeg
from formats import GREY, RGB, SIDE, YUV420, YUV422, Format, neutral
from marks import add_missiles, add_steady_marks, add_weather
from model import OFFSETS
from motion import find_flows
from noise import camera_noise, count_photons, grain, normalised, plain_noise
from scenes import Look, Stills, make_scenes
from torch import Tensor

FRAMES, KEPT = 12, 208
STEPS = 64  # In which a code value is stored.
LIVELY_SHARE, MOST_LIVELY = 0.2, 2.2  # Of the change from frame to frame, and in code values.


class Examples(NamedTuple):
    pictures: Tensor  # [clip, frame, plane, y, x] in STEPS: three noisy planes, three clean ones, and the care.
    flows: Tensor  # [clip, frame, offset, (x, y, mismatch), row, column]
    scenes: Tensor  # [clip, frame]. Frames with other numbers are no neighbours.
    facts: Tensor  # [clip, (subsampled across, and down, quantum, weight of brightness, and of each colour)]


@dataclass(frozen=True)
class Kind:
    share: float  # Of the examples.
    form: Format
    sigma: tuple[float, float]  # Of grain and of a camera's noise, in code values.
    plain_share: float  # Of even noise, which may be far stronger where there is no encoder.
    look: Look
    jpeg_share: float = 0
    crf: tuple[float, float] | None = None
    noiseless_share: float = 0
    counted_share: float = 0  # Of photon counts.
    is_old: bool = False  # Film with dirt and flicker, which is often grey and has repeated frames.
    is_repaired: bool = False  # The truth then has neither dirt nor flicker.


VIDEO = Look(textured_share=0.25, patterned_share=0.15, soft_share=0.15)
CODED = Look(textured_share=0.1, soft_share=0.12)
SHARP = Look(textured_share=0.55, fixed_share=0.45, soft_share=0.1, drawn_share=0.08)
STILL = Look(is_still=True, patterned_share=0.3)
PHOTO = replace(STILL, soft_share=0.7, drawn_share=0.03)
FILM = Look(textured_share=0.15, flickers=False, wired_share=0.3, fading_share=0.33, drawn_share=0.04)
VIDEO_KINDS = [
    Kind(0.25, YUV420, (2.5, 13), 0.1, CODED, crf=(19, 31)),
    Kind(0.22, YUV420, (0.5, 3), 0.12, replace(CODED, drawn_share=0.12), crf=(25, 37), noiseless_share=0.45),
    Kind(0.065, YUV420, (0.5, 2), 0.12, SHARP, crf=(12, 23), noiseless_share=0.6),
    Kind(0.08, YUV420, (1, 8), 0.12, replace(FILM, fading_share=0.03), crf=(18, 31), is_old=True),
    Kind(0.19, YUV420, (2.5, 20), 0.55, VIDEO, 0.02),
    Kind(0.19, YUV420, (3, 8), 0.8, VIDEO),
    Kind(0.12, YUV420, (0.6, 3), 0.35, SHARP),
    Kind(0.01, YUV422, (1, 16), 0.4, VIDEO, 0.1),
    Kind(0.13, RGB, (1.5, 18), 0.8, VIDEO, 0.02),
    Kind(0.025, GREY, (1.5, 18), 0.5, VIDEO, counted_share=0.5),
    Kind(0.015, RGB, (1.5, 9), 0.2, PHOTO, 0.7),
    Kind(0.015, YUV420, (1, 16), 0.5, replace(STILL, soft_share=0.4), 0.4),
    Kind(0.01, GREY, (2, 16), 0.9, replace(STILL, drawn_share=0.03), 0.02, counted_share=0.2),
]
STILL_KINDS = [
    Kind(0.33, RGB, (1.5, 9), 0.03, PHOTO, 0.88),
    Kind(0.12, RGB, (1, 16), 0.6, STILL),
    Kind(0.12, YUV420, (0.6, 16), 0.3, replace(STILL, soft_share=0.4), 0.5),
    Kind(0.02, YUV422, (1, 16), 0.3, replace(STILL, soft_share=0.4), 0.5),
    Kind(0.04, YUV420, (0.5, 2), 0.3, STILL, 0.6, noiseless_share=0.6),
    Kind(0.6, GREY, (2, 16), 0.95, replace(STILL, drawn_share=0.03), 0.02),
    Kind(0.07, GREY, (1, 12), 0.3, replace(STILL, soft_share=0.5), 0.1, counted_share=0.6),
]
FILM_KINDS = [
    Kind(0.52, YUV420, (1.5, 10), 0.12, FILM, crf=(16, 29), is_old=True, is_repaired=True),
    Kind(0.1, YUV420, (1, 12), 0.3, FILM, is_old=True, is_repaired=True),
    Kind(0.05, RGB, (1, 12), 0.3, FILM, is_old=True, is_repaired=True),
    Kind(0.03, GREY, (1, 12), 0.3, FILM, is_old=True, is_repaired=True),
    Kind(0.14, YUV420, (2, 14), 0.12, FILM, crf=(17, 31)),
    Kind(0.08, YUV420, (0.5, 3), 0.12, FILM, crf=(23, 38), noiseless_share=0.4),
    Kind(0.07, YUV420, (0.6, 5), 0.3, replace(FILM, textured_share=0.5), noiseless_share=0.15),
    Kind(0.01, YUV420, (1, 12), 0.3, replace(FILM, is_still=True)),
]
# For each subject of a model.
KINDS = {"video": VIDEO_KINDS, "film": FILM_KINDS, "still": STILL_KINDS}


@dataclass
class Batch:
    kind: Kind
    noisy: Tensor
    clean: Tensor
    care: Tensor
    scenes: Tensor
    decoded: Sequence[Future[bytes]] = ()


def make_noise(kind: Kind, chance: Chance, rgb: Tensor, clean: Tensor, is_plain: Tensor) -> Tensor:
    noise = torch.where(chance.happens(0.4), camera_noise(chance, kind.form, rgb), grain(chance, kind.form, clean))
    return plain_noise(chance, kind.form, clean).where(is_plain, noise)


def liveliness(chance: Chance, clean: Tensor) -> Tensor:
    """Real detail that moves is never quite the same twice. Layers of stills lack that, so the truth gets a little."""
    changes = clean[:, :, :1].diff(dim=1).abs()
    changes = torch.minimum(torch.cat([changes[:, :1], changes], 1), torch.cat([changes, changes[:, -1:]], 1))
    size = (LIVELY_SHARE * filtered(changes, gaussian(2.5))).clamp(0, MOST_LIVELY / 255)
    return size * normalised(filtered(torch.randn_like(size), gaussian(chance.uniform(0, 0.6))))


def make_batch(kind: Kind, stills: Stills, count: int) -> Batch:
    """As the clips are before any video encoder."""
    form, chance = kind.form, Chance(count)
    rgb, drawn, scenes = make_scenes(stills, count, FRAMES, kind.look)
    is_plain, sigma = chance.happens(kind.plain_share), chance.spread(*kind.sigma)
    if kind.crf is None and kind.sigma[1] > 15:
        sigma = (
            chance.spread(3, 45)
            .where(chance.happens(0.3 if kind.look.is_still else 0.65), chance.uniform(16, 30))
            .where(is_plain, sigma)
        )
    care = torch.ones_like(rgb[:, :, :1])
    if not kind.look.is_still:
        # A spark cannot be told from dust.
        weather = functools.partial(add_weather, spark_share=0.05 * kind.look.flickers)
        change_some(0.04 if kind.crf else 0.22 if kind.look.flickers else 0.1, weather, rgb, care, sigma)
        change_some(0.02 if kind.crf else 0.15, add_steady_marks, rgb, care, sigma)
        change_some(0.03 if kind.look.flickers else 0.4, add_missiles, rgb, care)
    rgb = rgb.lerp(torch.tensor(0.5), 36 / 255 * chance.happens(0 if form.is_rgb else 0.6))  # Limited range.
    is_grey = chance.happens(0.35 if kind.is_old else 0.03 if form.is_rgb else 0.14)
    rgb = rgb.lerp(rgb.mean(2, keepdim=True), is_grey.float())
    clean = form.from_rgb(rgb)
    noise = make_noise(kind, chance, rgb, clean, is_plain)
    if not form.is_rgb:
        noise[:, :, 1:] *= ~(is_grey & chance.happens(0.75))
    if not kind.look.is_still:
        clean[:, :, : 3 if form.is_rgb else 1] += liveliness(chance, clean) * ~drawn
    clean = clean.clamp(0, 1)
    is_render = drawn & chance.happens(0 if kind.crf else 0.35)
    sigma = sigma * ~(is_render | chance.happens(kind.noiseless_share))
    clean = ((clean * 255).round() / 255).where(is_render, clean)
    noisy = damaged(form, clean) if kind.is_old else clean
    clean = clean if kind.is_repaired else noisy
    noisy = (noisy + noise * sigma / 255).clamp(0, 1)
    if form is GREY:
        noisy[:, :, 1:] = neutral()[1:]
        change_some(kind.counted_share, count_photons, noisy[:, :, :1], clean[:, :, :1])
    repeated_share = 0 if kind.look.is_still else 0.25 if kind.is_repaired else 0.6 if kind.is_old else 0.05
    before_encoding(form, stills, noisy, clean, care, repeated_share)
    change_some(kind.jpeg_share, lambda some, *pair: through_jpeg(some, form, *pair), noisy, clean)
    return Batch(kind, ((noisy * 255).round() / 255).where(chance.happens(0.9), noisy), clean, care, scenes)


def finish_batch(batch: Batch, stills: Stills, subject: str) -> Examples:
    form, noisy, clean, count = batch.kind.form, batch.noisy, batch.clean, len(batch.noisy)
    if batch.decoded:
        samples = torch.frombuffer(bytearray().join(clip.result() for clip in batch.decoded), dtype=torch.uint8)
        noisy = form.unpack(samples.to(clean.device).view(count, FRAMES, -1) / 255)
    after_encoding(form, stills, noisy, clean, batch.care)
    kept = (..., slice((SIDE - KEPT) // 2, (SIDE + KEPT) // 2), slice((SIDE - KEPT) // 2, (SIDE + KEPT) // 2))
    noisy, clean = (255 * each[kept].nan_to_num().clamp(0, 1) for each in (noisy, clean))
    quantum = ((noisy - noisy.round()).abs().amax((1, 2, 3, 4)) < 0.01).float()
    noisy, clean = form.to_working(noisy), form.to_working(clean)
    pictures = (torch.cat([noisy, clean, batch.care[kept]], 2) * STEPS).round()
    flows = torch.zeros(FRAMES, count, len(OFFSETS), 3, KEPT // 8, KEPT // 8)
    if not batch.kind.look.is_still:
        flows = find_flows(pictures[:, :, 0].transpose(0, 1) / STEPS, OFFSETS, is_stiff=subject == "film")
    # Every sample of the format counts alike.
    weights = (1, 0) if form is GREY else (1, 1) if form.is_rgb else (0.7, 0.15)
    facts = torch.tensor([*form.subsampling, 0, *weights]).float().repeat(count, 1)
    facts[:, 2] = quantum
    return Examples(pictures.short(), flows.transpose(0, 1).half(), batch.scenes, facts)


def make_examples(subject: str, stills: Stills, count: int, ffmpeg: str, pool: Executor) -> Iterator[Examples | None]:
    """Without end. It gives None while it waits for the video encoders."""
    made = dict.fromkeys(KINDS[subject], 0.5)
    encoding: deque[Batch] = deque()
    while True:
        kind = min(made, key=lambda each: made[each] / each.share)
        if encoding and all(clip.done() for clip in encoding[0].decoded):
            yield finish_batch(encoding.popleft(), stills, subject)
        elif kind.crf and len(encoding) >= 4:
            yield None
        else:
            made[kind] += 1
            batch = make_batch(kind, stills, count)
            if kind.crf is None:
                yield finish_batch(batch, stills, subject)
                continue
            clips = (kind.form.pack(batch.noisy) * 255).round().byte().cpu().numpy()
            encoders = [choose_encoder(random.uniform(*kind.crf)) for _ in clips]
            batch.decoded = [
                pool.submit(through_encoder, ffmpeg, encoder, clip.tobytes())
                for encoder, clip in zip(encoders, clips, strict=True)
            ]
            encoding.append(batch)
