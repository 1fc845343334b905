"""Clean clips: layers cut from stills that move, bend and hide each other, and real footage."""

import itertools
import math
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from chance import Chance, change_some, filtered, gaussian
from drawings import cartoon, dead_leaves, screen
from footage import Footage, decode
from formats import SIDE
from PIL import Image
from textures import CANVAS, add_patterns, add_texture, add_wires
from torch import Tensor
from torch.nn import functional

REAL_SHARE = 0.13


@dataclass(frozen=True)
class Look:
    """The shares of clips that have each trait."""

    is_still: bool = False  # Each frame is another picture.
    flickers: bool = True
    soft_share: float = 0.2
    drawn_share: float = 0.07
    fixed_share: float = 0.28  # The camera does not move.
    textured_share: float = 0  # Fine texture as faint as noise, which moves with the picture.
    patterned_share: float = 0.08  # Stripes and checks.
    wired_share: float = 0  # Poles and wires.
    fading_share: float = 0.03  # Fades and flashes.


def to_tensor(picture: Image.Image) -> Tensor:
    pixels = np.asarray(picture.convert("RGB"))
    short = [(0, max(CANVAS - length, 0)) for length in pixels.shape[:2]]
    return torch.tensor(np.pad(pixels, [*short, (0, 0)], "symmetric")).permute(2, 0, 1)


def at_all_sizes(photo: Image.Image) -> list[Image.Image]:
    factors = [factor for factor in (1, 0.75, 0.55, 0.4, 0.28) if min(photo.size) * factor >= 230]
    return [photo.resize((round(photo.width * f), round(photo.height * f)), Image.Resampling.LANCZOS) for f in factors]


def load(path: Path) -> list[Image.Image]:
    return at_all_sizes(Image.open(path).convert("RGB"))


def invent(path: Path, seed: int) -> tuple[Image.Image, Image.Image]:
    chance = random.Random(seed)
    return dead_leaves(chance, Image.open(path).convert("RGB")), (screen if seed % 2 else cartoon)(chance)


class Stills:
    def __init__(self, folder: Path, synthetic: int, ffmpeg: str, frames: int) -> None:
        paths = sorted(folder.glob("photo/*"))
        with ProcessPoolExecutor() as pool, ThreadPoolExecutor() as threads:
            loaded = pool.map(load, paths)
            invented = pool.map(invent, itertools.cycle(paths), random.sample(range(10**6), synthetic))
            decoded = threads.map(lambda path: decode(ffmpeg, path), sorted(folder.glob("clip/*")))
            self.photos = [to_tensor(each) for sizes in loaded for each in sizes]
            self.leaves, self.drawings = (list(map(to_tensor, each)) for each in zip(*invented, strict=True))
            self.drawings += [to_tensor(Image.open(path)) for path in sorted(folder.glob("drawing/*"))]
            self.footage = Footage(list(decoded), frames)
        # Detail is what there is most to learn about.
        details = [float(photo.float().diff().abs().mean()) for photo in self.photos]
        self.weights = [
            (1 + min(detail, 9)) * photo.numel() ** 0.4 for detail, photo in zip(details, self.photos, strict=True)
        ]

    def canvases(self, drawn: list[bool]) -> Tensor:
        parts = []
        for is_drawn, photo in zip(drawn, random.choices(self.photos, self.weights, k=len(drawn)), strict=True):
            still = (
                random.choice(self.drawings)
                if is_drawn
                else random.choice(self.leaves)
                if random.random() < 0.14
                else photo
            )
            top, left = (random.randint(0, length - CANVAS) for length in still.shape[1:])
            parts.append(still[:, top : top + CANVAS, left : left + CANVAS])
        return torch.stack(parts) / 255


def look_up(sources: Tensor, positions: Tensor, span: float) -> Tensor:
    """Samples [clip, plane, y, x] at positions from its centre, where its side is `span`."""
    grid = positions.permute(0, 1, 3, 4, 2).flatten(1, 2) * (2 / span)
    found = functional.grid_sample(sources, grid, mode="bicubic", padding_mode="reflection", align_corners=False)
    return found.unflatten(2, (-1, SIDE)).transpose(1, 2)


def travel(chance: Chance, frames: int, still_share: float) -> Tensor:
    """Where each sample of each frame looks, as [clip, frame, (x, y), y, x]."""
    steps = torch.arange(SIDE) - (SIDE - 1) / 2
    grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"))
    time = (torch.arange(frames) - frames // 2).view(1, -1, 1, 1, 1)

    def normal(*shape: int) -> Tensor:
        return torch.randn(chance.clips, *shape, 1, 1)

    velocity = normal(1, 2) * chance.spread(0.15, 9) + chance.smooth(1, 2, 5) * chance.spread(0.02, 1.5)
    velocity += (normal(1, 2) * grid[0] + normal(1, 2) * grid[1]) * chance.spread(0.0005, 0.012)
    velocity += chance.smooth(1, 2, 20) * chance.spread(0.05, 1.2) * chance.happens(0.35)
    shake = normal(frames, 2) * chance.spread(0.02, 1) + chance.smooth(frames, 2, 28) * chance.spread(
        0.02, 0.5
    ) * chance.happens(0.3)
    return grid + (velocity * time + shake) * ~chance.happens(still_share)


def layer(stills: Stills, positions: Tensor, drawn: Tensor, look: Look) -> Tensor:
    chance = Chance(len(positions))
    exact = chance.happens(0.25) | (drawn & chance.happens(0.6))
    # Shrinking aliases fine detail, as cameras do, so that it differs from frame to frame.
    sharp = chance.spread(0.9, 1.35).where(chance.happens(0.8), chance.uniform(1.35, 1.8))
    zoom = torch.where(chance.happens(look.soft_share), chance.spread(0.3, 0.9), sharp).where(~exact, 1)
    angle = chance.uniform(0, 2 * math.pi) * (chance.happens(0.3) & ~exact)
    x, y = (positions * zoom).split(1, 2)
    positions = torch.cat([x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()], 2)
    # Screens scroll by whole samples.
    centre = positions[:, :, :, SIDE // 2, SIDE // 2, None, None].round()
    positions = torch.where(drawn & exact, travel(chance, 1, 1) + centre, positions)
    plain = stills.canvases(drawn.flatten().tolist())
    canvases = plain.clone()
    change_some(look.patterned_share, add_patterns, canvases)
    change_some(look.textured_share, add_texture, canvases)
    change_some(look.wired_share, add_wires, canvases)
    clips = look_up(plain.where(drawn[:, 0], canvases), positions, CANVAS)
    clips = torch.where(chance.happens(0.25), clips.flip(2), clips)
    grey = clips.mean(2, keepdim=True)
    return grey + (clips - grey) * (chance.spread(0.5, 1.9) * ~chance.happens(0.03)).where(~drawn, 1)


def refocus(chance: Chance, clips: Tensor) -> Tensor:
    """Blurs or sharpens, in part of the picture or all of it."""
    blurred = filtered(clips, gaussian(chance.spread(0.5, 2), chance.spread(0.6, 1.6)))
    region = (0.5 + 2 * chance.smooth(1, 1, 3)).clamp(0, 1).where(chance.happens(0.5), 1)
    return clips + (blurred - clips) * torch.where(chance.happens(0.5), region, -chance.uniform(0.2, 1))


def grade(chance: Chance, clips: Tensor, flickers: bool) -> Tensor:
    """Tone, tint, haze and flicker."""
    clips = clips.clamp(0, 1) ** chance.spread(0.6, 1.6) * chance.uniform(0.7, 1.3) * chance.spread(0.9, 1.1, 3)
    clips *= chance.spread(0.15, 0.7).where(chance.happens(0.12), 1)
    clips = clips.lerp(chance.uniform(0.1, 0.8, 3), chance.uniform(0.3, 1) * chance.happens(0.1))
    flicker = torch.randn(*clips.shape[:2], 1, 1, 1) * chance.spread(0.0005, 0.03) * chance.happens(0.25 * flickers)
    return clips * (1 + flicker)


def fade_or_flash(chance: Chance, clips: Tensor) -> Tensor:
    frames = clips.shape[1]
    time = torch.arange(frames).view(-1, 1, 1, 1) - chance.uniform(0, frames).floor()
    fade = (
        chance.uniform(0.2, 1).where(chance.happens(0.3), chance.happens(0.6))
        + time / chance.spread(7, 28) * torch.where(chance.happens(0.5), 1, -1)
    ).clamp(0, 1)
    flash = 1 + chance.spread(0.45, 2) * (time >= 0) * chance.spread(0.01, 0.6) ** time.clamp(min=0)
    return clips * fade.where(chance.happens(0.85), flash)


def compose(stills: Stills, count: int, frames: int, look: Look) -> tuple[Tensor, Tensor]:
    chance = Chance(count)
    drawn = chance.happens(look.drawn_share)
    clips = layer(stills, travel(chance, frames, look.fixed_share), drawn, look)
    for share in (0.5, 0.25):
        chosen = chance.some(share)
        if not len(chosen):
            continue
        some = Chance(len(chosen))
        positions = travel(some, frames, 0.05)
        outline = some.smooth(1, 1, 6) + some.smooth(1, 1, 24) * some.uniform(0.05, 0.5)
        cover = (look_up(outline[:, 0], positions, 1.5 * SIDE) - some.uniform(0.2, 1.2)) * some.spread(6, 80)
        front = layer(stills, positions, drawn[chosen] | some.happens(0.04), look)
        clips[chosen] = clips[chosen].lerp(front, cover.sigmoid())
    pictured = clips.clone()
    change_some(0.3, refocus, pictured)
    change_some(REAL_SHARE * (frames > 1), lambda some, _: stills.footage.choose(some.clips), pictured)
    return clips.where(drawn, grade(chance, pictured, look.flickers)), drawn


def make_scenes(stills: Stills, count: int, frames: int, look: Look) -> tuple[Tensor, Tensor, Tensor]:
    """RGB clips, which of them are drawings, and the number of each frame's scene as far as a search for cuts tells."""
    if look.is_still:
        clips, drawn = compose(stills, count * frames, 1, look)
        shape = (count, frames, -1, SIDE, SIDE)
        return clips.view(shape).clamp(0, 1), drawn.view(count, frames, 1, 1, 1), torch.arange(frames).repeat(count, 1)
    chance = Chance(count)
    clips, drawn = compose(stills, count, frames, look)
    change_some(look.fading_share, fade_or_flash, clips)
    clips = clips.clamp(0, 1)
    after_cut = chance.happens(0.1) & (torch.arange(frames).view(-1, 1, 1, 1) >= chance.uniform(0.5, frames))
    # The other shot may be much like this one, and then the cut is not found.
    is_alike = chance.happens(0.35)
    other = clips.lerp(clips.roll(1, 0), chance.uniform(0.15, 1).where(is_alike, 1))
    is_found = after_cut & ~is_alike & chance.happens(0.7)
    return other.where(after_cut, clips), drawn & ~after_cut, is_found.view(count, frames).long()
