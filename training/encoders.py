"""Lossy encoders: JPEG's quantisation on the device, and video encoders through ffmpeg."""

import io
import math
import random
import subprocess

import torch
from chance import Chance
from formats import SIDE, YUV420, Format, resize, to_rgb, to_yuv
from PIL import Image
from torch import Tensor


def jpeg_tables() -> Tensor:
    """The standard's tables for the three planes, which libjpeg writes unscaled at a quality of 50."""
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "JPEG", quality=50)
    tables = vars(Image.open(file))["quantization"]
    return torch.tensor([tables[0], tables[1], tables[1]]).view(3, 8, 8)


def quantise(planes: Tensor, steps: Tensor) -> Tensor:
    """`steps` are [clip, 1, plane, 8, 8], in code values."""
    index = torch.arange(8)
    basis = torch.cos(math.pi / 8 * index[:, None] * (index + 0.5)) / 2
    basis[0] /= 2**0.5
    blocks = (255 * planes - 128).unflatten(4, (-1, 8)).unflatten(3, (-1, 8))
    steps = steps[:, :, :, None, :, None]
    terms = (torch.einsum("vy,...yjx,ux->...vju", basis, blocks, basis) / steps).round() * steps
    return (torch.einsum("vy,...vju,ux->...yjx", basis, terms, basis).reshape(planes.shape) + 128) / 255


def through_jpeg(chance: Chance, form: Format, clips: Tensor, clean: Tensor) -> tuple[Tensor, Tensor]:
    """At a quality from 55 to 98. RGB goes as 4:2:0, and its clean clips lose the same detail of colour."""
    planes = to_yuv(clips) if form.is_rgb else clips
    steps = (
        (jpeg_tables() * chance.spread(0.04, 0.9).where(chance.happens(0.6), chance.uniform(0.2, 0.6)))
        .round()
        .clamp(min=1)
    )
    light = quantise(planes[:, :, :1], steps[:, :, :1])
    if form.planes == 1:
        return torch.cat([light.clamp(0, 1), planes[:, :, 1:]], 2), clean
    across, down = (YUV420 if form.is_rgb else form).subsampling
    mode = random.choice(["nearest", "bilinear", "bicubic"]) if form.is_rgb else "nearest"

    def reduced(yuv: Tensor) -> Tensor:
        return resize(yuv[:, :, 1:], (SIDE >> down, SIDE >> across), "area")

    def joined(light: Tensor, colour: Tensor) -> Tensor:
        yuv = torch.cat([light, resize(colour, (SIDE, SIDE), mode)], 2)
        return (to_rgb(yuv) if form.is_rgb else yuv).clamp(0, 1)

    clean = to_yuv(clean) if form.is_rgb else clean
    return joined(light, quantise(reduced(planes), steps[:, :, 1:])), joined(clean[:, :, :1], reduced(clean))


def choose_encoder(crf: float) -> str:
    """One that loses about as much as x264 does at that CRF."""
    gop = f"-g {random.choice([250, 250, 250, 250, 250, 250, 250, 8, 5, 1])}"
    kind = random.random()
    if kind < 0.5:
        preset = random.choice(["superfast", "veryfast", "faster", "medium", "medium", "medium"])
        extra = random.choice(["", "", "", "", "-tune film", "-tune zerolatency", "-profile:v baseline"])
        return f"libx264 -preset {preset} -crf {crf:.1f} {gop} {extra}"
    if kind < 0.76:
        preset = random.choice(["ultrafast", "veryfast", "medium", "medium"])
        quiet = "-x265-params log-level=none:pools=none:frame-threads=1"
        return f"libx265 -preset {preset} -crf {crf:.1f} {gop} {quiet}"
    if kind < 0.8:
        return f"libvpx-vp9 -cpu-used 5 -b:v 0 -crf {round(1.3 * crf)} {gop}"
    return f"{random.choice(['mpeg2video', 'mpeg4'])} -q:v {2 ** ((crf - 7) / 8):.0f} -bf {random.choice([0, 2])} -g 12"


def through_encoder(ffmpeg: str, encoder: str, clip: bytes) -> bytes:
    """Encodes and decodes yuv420p frames."""
    start, raw = [ffmpeg, "-v", "error", "-threads", "1"], ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
    encode = [
        *start,
        *raw,
        "-s",
        f"{SIDE}x{SIDE}",
        "-i",
        "-",
        "-threads",
        "1",
        "-c:v",
        *encoder.split(),
        "-f",
        "nut",
        "-",
    ]
    coded = subprocess.check_output(encode, input=clip)
    return subprocess.check_output([*start, "-f", "nut", "-i", "-", "-fps_mode", "passthrough", *raw, "-"], input=coded)
