"""Training examples: the network's input for a part of a noisy frame, and the change that would make it clean."""

import random
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass

import torch
from afterwards import after_encoding, before_encoding
from chance import Chance, change_some
from encoders import choose_encoder, through_encoder, through_jpeg
from features import CROP, Extractor
from formats import GREY, RGB, SIDE, YUV420, YUV422, Format
from model import Design
from noise import camera_noise, count_photons, grain, plain_noise
from scenes import Stills, make_scenes
from torch import Tensor
from torch.nn import functional
from weather import add_weather

# The channels after the features: 12 of the change, 2 that say if colour is subsampled across and down, and the weights
# of the errors in brightness and in each colour.
TARGET_CHANNELS = 16


@dataclass(frozen=True)
class Kind:
    share: float  # Of the examples.
    form: Format
    frames: int
    plain_share: float  # Of even noise. The rest is grain or a camera's.
    jpeg_share: float = 0
    soft_share: float = 0.15
    clean_share: float = 0.1
    is_coded: bool = False

    @property
    def crops(self) -> int:
        """From each clip."""
        return max(self.frames // 3, 1)


KINDS = [
    Kind(0.37, YUV420, 16, 0.12, clean_share=0.17, is_coded=True),
    Kind(0.23, YUV420, 9, 0.5, 0.06, clean_share=0.14),
    Kind(0.015, YUV422, 3, 0.4, 0.1),
    Kind(0.1, RGB, 9, 0.7, 0.03),
    Kind(0.03, GREY, 9, 0.5),
    Kind(0.14, RGB, 1, 0.03, 0.85, soft_share=0.7, clean_share=0.05),
    Kind(0.02, RGB, 1, 0.7),
    Kind(0.025, YUV420, 1, 0.3, 0.5, soft_share=0.4),
    Kind(0.07, GREY, 1, 0.75, 0.05),
]


def make_pairs(kind: Kind, stills: Stills, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Noisy clips before any video encoder, the clean ones, and which of them got no noise."""
    form, chance = kind.form, Chance(count)
    rgb, drawn = make_scenes(stills, count, kind.frames, kind.soft_share)
    is_plain = chance.happens(kind.plain_share)
    mild = chance.spread(2.5, 14) if kind.is_coded else chance.spread(1.8, 9 if kind.soft_share > 0.5 else 16)
    sigma = mild.where(
        ~is_plain | kind.is_coded, chance.spread(3, 45).where(chance.happens(0.6), chance.uniform(14, 30))
    )
    change_some(0.02 if kind.frames == 1 else 0.2 if kind.is_coded else 0.45, add_weather, rgb, sigma)
    rgb = rgb.lerp(torch.tensor(0.5), 36 / 255 * chance.happens(0 if form.is_rgb else 0.6))  # Limited range.
    clean = form.from_rgb(rgb)
    noise = torch.where(chance.happens(0.4), camera_noise(chance, form, rgb), grain(chance, form, clean))
    noise = plain_noise(chance, form, clean).where(is_plain, noise)
    # What people call clean has a faint grain of its own, and that is to stay.
    is_clean = chance.happens(kind.clean_share) | (drawn & chance.happens(0.45))
    faint = (
        noise.roll(1, 0).where(chance.happens(0.5), plain_noise(chance, form, clean))
        * chance.uniform(0, 1.5)
        * (chance.happens(0.4) | is_clean)
        * ~drawn
    )
    clean = (clean + faint / 255).clamp(0, 1)
    noisy = (clean + noise * sigma * ~is_clean / 255).clamp(0, 1)
    change_some(0.12 if form.planes == 1 else 0, count_photons, noisy, clean)
    before_encoding(form, stills, noisy, clean)
    change_some(kind.jpeg_share, lambda some, *pair: through_jpeg(some, form, *pair), noisy, clean)
    return ((noisy * 255).round() / 255).where(chance.happens(0.9), noisy), clean, is_clean


def excuse_faint_artefacts(noisy: Tensor, clean: Tensor, is_clean: Tensor) -> Tensor:
    """Footage that had no noise is to stay as it is, unless an encoder has changed it by more than 3 code values."""
    damage = 255 * (noisy - clean).square().mean((1, 2, 3, 4), keepdim=True).sqrt()
    return noisy.lerp(clean, (damage / 3 - 1).clamp(0, 1).where(is_clean, 1))


@dataclass
class Batch:
    kind: Kind
    noisy: Tensor
    clean: Tensor
    is_clean: Tensor
    decoded: list[Future[bytes]]


def start_batch(kind: Kind, stills: Stills, count: int, ffmpeg: str, pool: Executor) -> Batch:
    noisy, clean, is_clean = make_pairs(kind, stills, count)
    clips = (kind.form.pack(noisy) * 255).round().byte().cpu().numpy() if kind.is_coded else []
    encoders = [choose_encoder(each and random.random() < 0.7) for each in is_clean.flatten().tolist()]
    decoded = [
        pool.submit(through_encoder, ffmpeg, encoders[index], clip.tobytes()) for index, clip in enumerate(clips)
    ]
    return Batch(kind, noisy, clean, is_clean, decoded)


def choose_crops(kind: Kind, count: int) -> Tensor:
    """As [clip, crop, (frame, left, top)]. They keep the encoders' grid of 8 samples."""
    # A first frame is the hardest, so it comes up more often.
    frames = torch.randint(-(kind.frames // 5), kind.frames, (count, kind.crops, 1)).clamp(min=0).sort(1).values
    return torch.cat([frames, 4 * torch.randint((SIDE // 2 - CROP) // 4 + 1, (count, kind.crops, 2))], 2)


def finish_batch(batch: Batch, stills: Stills, extract: Extractor, designs: list[Design]) -> list[Tensor]:
    """Examples for each design, as [example, y, x, channel]."""
    form, noisy, clean, count = batch.kind.form, batch.noisy, batch.clean, len(batch.noisy)
    if batch.decoded:
        samples = torch.frombuffer(bytearray().join(clip.result() for clip in batch.decoded), dtype=torch.uint8)
        noisy = form.unpack(samples.to(clean.device).view(count, batch.kind.frames, -1) / 255)
    clean = excuse_faint_artefacts(noisy, clean, batch.is_clean)
    after_encoding(form, stills, noisy, clean)
    noisy = (noisy.clamp(0, 1) * 65535).round()
    crops, live = choose_crops(batch.kind, count), Chance(count).happens(0.1).flatten()

    frames = torch.arange(count)[:, None], crops[..., 0]
    change = form.to_working(clean[frames].clamp(0, 1) - noisy[frames] / 65535).flatten(0, 1)
    quads = functional.pixel_unshuffle(change, 2).permute(0, 2, 3, 1)
    left, top = (crops[..., axis].view(-1, 1) + torch.arange(CROP) for axis in (1, 2))
    change = quads[torch.arange(len(quads)).view(-1, 1, 1), top[:, :, None], left[:, None]]
    # Every sample of the format counts alike.
    weights = (1, 0) if form.planes == 1 else (1, 1) if form.is_rgb else (0.7, 0.15)
    facts = torch.tensor([*form.subsampling, *weights]).expand(*change.shape[:3], -1)

    packed = form.pack(noisy).to(torch.uint16)
    clips = torch.empty(packed.shape, dtype=packed.dtype, device="cpu", pin_memory=packed.is_cuda).copy_(packed)
    examples = []
    for design in designs:
        features, units = extract(design, form, clips, live, crops.int().cpu())
        targets = torch.cat([(change / units.view(-1, 1, 1, 1)).clamp(-8, 8), facts], 3)
        examples.append(torch.cat([features, targets.half()], 3)[units > 0])
    return examples


def make_examples(
    stills: Stills, extract: Extractor, designs: list[Design], frames_at_once: int, ffmpeg: str, pool: Executor
) -> Iterator[list[Tensor]]:
    """Without end. The video encoders run while other kinds are made."""
    made = dict.fromkeys(KINDS, 0.0)
    encoding: deque[Batch] = deque()
    while True:
        kind = min(KINDS, key=lambda each: made[each] / each.share + random.random())
        count = max(frames_at_once // (kind.frames + 3), 2)
        made[kind] += count * kind.crops
        batch = start_batch(kind, stills, count, ffmpeg, pool)
        if kind.is_coded:
            encoding.append(batch)
            if len(encoding) < 3:
                continue
            batch = encoding.popleft()
        yield finish_batch(batch, stills, extract, designs)
