"""Real clips, at half their size, where little is left of their encoder's damage."""

import random
import subprocess
from pathlib import Path

import torch
from formats import SIDE
from torch import Tensor

LEAST_CHANGE = 0.7  # Code values from frame to frame. Scenes from stills do as well where nothing moves.


def decode(ffmpeg: str, path: Path) -> Tensor:
    """As [frame, plane, y, x]."""
    scale = "scale=trunc(iw/4)*2:trunc(ih/4)*2:flags=lanczos+accurate_rnd+full_chroma_int"
    command = [ffmpeg, "-v", "error", "-i", str(path), "-vf", scale, "-pix_fmt", "rgb24", "-f", "rawvideo"]
    raw = subprocess.check_output([*command, "-"])
    header = subprocess.check_output([*command[:-4], "-frames:v", "1", "-f", "yuv4mpegpipe", "-"]).split(b" ", 3)
    width, height = int(header[1][1:]), int(header[2][1:])
    return torch.frombuffer(bytearray(raw), dtype=torch.uint8).view(-1, height, width, 3).permute(0, 3, 1, 2)


def mirrored_run(length: int) -> Tensor:
    """SIDE places in a row, which fold back where they overhang."""
    places = (torch.arange(SIDE) + random.randint(min(length - SIDE, 0), max(length - SIDE, 0))) % (2 * length)
    return torch.minimum(places, 2 * length - 1 - places)


class Footage:
    def __init__(self, clips: list[Tensor], frames: int) -> None:
        self.frames = frames
        self.clips = [clip.to(torch.empty(()).device) for clip in clips]
        self.starts, self.weights = [], []
        for number, clip in enumerate(self.clips):
            changes = clip[:, 1, ::4, ::4].float().diff(dim=0).abs().mean((1, 2))
            lively = (changes.unfold(0, 2 * frames, 1).median(1).values > LEAST_CHANGE).nonzero()[:, 0].tolist()
            self.starts += [(number, start) for start in lively]
            self.weights += [len(lively) ** -0.3 for _ in lively]

    def choose(self, count: int) -> Tensor:
        parts = []
        for number, start in random.choices(self.starts, self.weights, k=count):
            step = random.choice([1, 1, 1, 2])
            part = self.clips[number][start : start + step * self.frames : step]
            part = part[:, :, mirrored_run(part.shape[2])[:, None], mirrored_run(part.shape[3])]
            part = part.transpose(2, 3) if random.random() < 0.3 else part
            parts.append(part.flip(0) if random.random() < 0.5 else part)
        return torch.stack(parts) / 255
