"""Sample clips with noise added, for the quality benchmark and the demo."""

from dataclasses import dataclass, replace

import numpy as np
from harness import RAW, ROOT, Harness


@dataclass(frozen=True)
class Footage:
    harness: Harness
    pix_fmt: str
    width: int
    height: int
    frames: np.ndarray  # [frame, sample]

    @staticmethod
    def load(harness, name, pix_fmt, width, height, graph="null"):
        blank = Footage(harness, pix_fmt, width, height, np.empty(0))
        return blank.read(["-i", str(ROOT / "samples" / name), "-vf", graph])

    def sizes(self):
        colour = {
            "gray": [],
            "yuv420p": [(self.height // 2, self.width // 2)] * 2,
            "gbrp": [(self.height, self.width)] * 2,
        }
        return [(self.height, self.width), *colour[self.pix_fmt]]

    def read(self, arguments):
        data = self.harness.run(arguments, ["-fps_mode", "passthrough", *RAW, "-pix_fmt", self.pix_fmt, "-"]).stdout
        return replace(self, frames=np.frombuffer(data, np.uint8).reshape(-1, sum(map(np.prod, self.sizes()))))

    def arguments(self):
        """They read the frames, until the next call of this on any footage."""
        path = self.harness.folder / "footage.raw"
        self.frames.tofile(path)
        return [*RAW, "-pix_fmt", self.pix_fmt, "-s", f"{self.width}x{self.height}", "-i", str(path)]

    def with_noise(self, add_noise):
        parts = np.split(self.frames.astype(float), np.cumsum([np.prod(size) for size in self.sizes()])[:-1], axis=1)
        planes = [part.reshape(-1, *size) for part, size in zip(parts, self.sizes(), strict=True)]
        noisy = np.hstack([plane.reshape(len(plane), -1) for plane in add_noise(planes, np.random.default_rng(1))])
        return replace(self, frames=np.clip(np.rint(noisy), 0, 255).astype(np.uint8))

    def filtered(self, graph):
        return self.read([*self.arguments(), "-vf", graph])

    def encoded(self, encoder, crf):
        """The decoded frames, and the bytes that they took."""
        path = self.harness.folder / "encoded.mkv"
        self.harness.run(self.arguments(), ["-c:v", encoder, "-crf", str(crf), "-threads", "1", "-y", str(path)])
        return self.read(["-i", str(path)]), path.stat().st_size

    def psnr(self, truth):
        """Over all samples of all planes."""
        return 10 * np.log10(255**2 / np.mean((self.frames - truth.frames.astype(float)) ** 2))
