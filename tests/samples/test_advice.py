"""A command that the log gives works as it stands."""

import re
import shlex
import subprocess

import numpy as np
from support import LAUNCHER, SampleTest, ffmpeg


class Advice(SampleTest):
    def test_the_advice_on_floats_keeps_counts_of_less_than_one(self):
        for pixel_format, kind in ("gray", "u1"), ("gray16le", "<u2"):
            with self.subTest(pixel_format):
                counts = np.random.default_rng(1).poisson(0.3, (4, 64, 64)).astype(kind)
                raw = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", "64x64", "-i", "-"]
                ffmpeg(*raw, "-c:v", "ffv1", "-y", self.folder / "input.mkv", input=counts.tobytes())
                command = [LAUNCHER, "ffmpeg", "-i", "input.mkv", "-vf", "quell", "-f", "null", "-"]
                log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=self.folder).stderr
                advice = shlex.split(re.search("under one code value.*: quell ffmpeg (.*)", log)[1])
                ffmpeg("-y", *advice, cwd=self.folder)
                result = np.fromfile(self.folder / advice[-1], "<f4")
                self.assertEqual(result.size, counts.size)
                self.assertAlmostEqual(result.mean(), counts.mean(), delta=0.01)
                self.assertLess(result.std(), counts.std() / 2)
