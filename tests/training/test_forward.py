"""The library's result against PyTorch's forward pass, in double precision, through the code that trains the models."""

import os
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import torch

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "training"))
from formats import OPPONENTS  # noqa: E402
from model import MODELS, OFFSETS, Cascade, Clips  # noqa: E402
from motion import find_flows  # noqa: E402

import weights  # noqa: E402

FFMPEG = [*shlex.split(os.environ.get("QUELL_FFMPEG", str(ROOT / "build/quell") + " ffmpeg")), "-v", "error"]
FRAMES, WIDTH, HEIGHT, WHITE = 8, 96, 64, 65535
torch.set_default_dtype(torch.double)


def noisy_city(pix_fmt, flicker):
    """A part of the sample clip that pans, with noise and far from clipping, as [frame, sample]."""
    crop = f"crop={WIDTH}:{HEIGHT}:100+2*n:80"
    command = [*FFMPEG, "-i", ROOT / "samples/city.mkv", "-vf", crop, "-frames:v", str(FRAMES), "-pix_fmt", pix_fmt]
    clean = np.frombuffer(subprocess.check_output([*command, "-f", "rawvideo", "-"]), "<u2").reshape(FRAMES, -1)
    noisy = WHITE / 4 + clean / 2 + np.random.default_rng(1).normal(0, 6 * 257, clean.shape)
    noisy[::2, : WIDTH * HEIGHT] += flicker
    return noisy.round().astype("<u2")


def through_library(samples, pix_fmt, options):
    raw = ["-f", "rawvideo", "-pix_fmt", pix_fmt]
    command = [*FFMPEG, *raw, "-s", f"{WIDTH}x{HEIGHT}", "-i", "-", "-vf", f"quell=method=learned:dither=0:{options}"]
    result = subprocess.check_output([*command, *raw, "-"], input=samples.tobytes())
    return np.frombuffer(result, "<u2").reshape(len(samples), -1)


def as_pictures(samples, pix_fmt):
    samples = torch.tensor(samples.astype(float))
    if pix_fmt == "gbrp16le":
        rgb = samples.view(FRAMES, 3, HEIGHT, WIDTH).roll(1, 1)
        return torch.einsum("oc,fcyx->foyx", torch.tensor(OPPONENTS), rgb)
    light, colour = samples.split([WIDTH * HEIGHT, samples.shape[1] - WIDTH * HEIGHT], 1)
    colour = colour.reshape(FRAMES, 2, -1, WIDTH // 2).repeat_interleave(2, 3) - (WHITE + 1) / 2
    return torch.cat(
        [light.reshape(FRAMES, 1, HEIGHT, WIDTH), colour.repeat_interleave(HEIGHT // colour.shape[2], 2)], 1
    )


def through_pytorch(pictures, subsampled, name, live):
    cascade = Cascade(MODELS[name])
    weights.load(cascade, weights.path_of(ROOT / "weights", name))
    others = torch.arange(FRAMES)[:, None] + torch.tensor(OFFSETS)
    has_neighbour = (others >= 0) & (others < (torch.arange(FRAMES)[:, None] if live else FRAMES))
    ones = torch.ones(FRAMES, 1, 1, 1)
    flows = find_flows(pictures[:, :1], OFFSETS, is_stiff=cascade.model.subject == "film")[:, 0]
    clips = Clips(1, pictures, flows, has_neighbour, WHITE * ones, ones, torch.tensor([subsampled] * FRAMES).double())
    with torch.no_grad():
        return torch.nn.functional.pixel_shuffle(cascade(clips, torch.arange(FRAMES), torch.double), 2)


class Forward(unittest.TestCase):
    def expect_same(self, pix_fmt, subsampled, name, live=False):
        model = MODELS[name]
        repairs = model.subject == "film"
        # Without flicker, the library would take the pan for a fade, and give back a part of the change.
        samples = noisy_city(pix_fmt, 257 if repairs else 0)
        options = f"preset={model.preset}:repair={repairs:d}:live={live:d}"
        streams = np.split(samples, FRAMES if model.subject == "still" else 1)
        result = as_pictures(np.vstack([through_library(each, pix_fmt, options) for each in streams]), pix_fmt)
        noisy = as_pictures(samples, pix_fmt)
        change = through_pytorch(noisy, subsampled, name, live) - noisy
        if not repairs:  # The library keeps each plane's mean, by scaling the changes up and the changes down.
            change -= change.abs() * change.mean((2, 3), keepdim=True) / change.abs().mean((2, 3), keepdim=True)
        errors = (result - noisy - change).square().mean((2, 3)).sqrt() / change.square().mean((2, 3)).sqrt()
        # The layers round to 11 bits.
        self.assertLess(float(errors.max()), 0.005, errors)

    def test_fast(self):
        self.expect_same("yuv420p16le", (1, 1), "fast")

    def test_balanced(self):
        self.expect_same("yuv420p16le", (1, 1), "balanced")

    def test_best(self):
        self.expect_same("yuv420p16le", (1, 1), "best")

    def test_rgb(self):
        self.expect_same("gbrp16le", (0, 0), "balanced")

    def test_live_with_colour_that_is_halved_across_only(self):
        self.expect_same("yuv422p16le", (1, 0), "balanced", live=True)

    def test_repair(self):
        for name in ("balanced-repair", "best-repair"):
            self.expect_same("yuv420p16le", (1, 1), name)

    def test_still(self):
        self.expect_same("gbrp16le", (0, 0), "still")
