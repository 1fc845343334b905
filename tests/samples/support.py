"""What the tests of the samples share."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "samples"
LAUNCHER = ROOT / "build/quell"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def ffmpeg(*arguments, **options):
    return run(LAUNCHER, "ffmpeg", "-v", "error", *arguments, **options)


def filtered(frames, graph="quell"):
    """Frames of 16 bits, as ffmpeg filters them."""
    raw = ["-f", "rawvideo", "-pix_fmt", "gray16le"]
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    result = ffmpeg(*raw, "-s", size, "-i", "-", "-vf", graph, *raw, "-", input=frames.tobytes())
    return np.frombuffer(result, "<u2").reshape(frames.shape)


def noisy(*shape):
    return np.random.default_rng(1).normal(1000, 30, shape).astype("<u2")


class SampleTest(unittest.TestCase):
    def setUp(self):
        # A name that a shell, parallel or a filter graph would each misread.
        scratch = tempfile.TemporaryDirectory(prefix="it's {} $(a):b, ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
