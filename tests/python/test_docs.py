"""Runs the guides' Python examples and their quell-tiff commands."""

import re
import shlex

import numpy as np
import tifffile
from support import ROOT, FolderTest, python


class Examples(FolderTest):
    def setUp(self):
        """Writes the recordings that the guides speak of."""
        super().setUp()
        photons = np.random.default_rng(1).poisson(20, (8, 2, 64, 64))
        stack = (2.2 * photons + 100).astype(np.uint16)
        tifffile.imwrite(self.folder / "stack.tif", stack, imagej=True, metadata={"axes": "TCYX"})
        z, y, x = np.ogrid[-8:8, -24:24, -24:24]
        ball = np.exp(-(z**2) / 8 - (y**2 + x**2) / 4)
        scale = {"resolution": (10, 10), "metadata": {"axes": "ZYX", "spacing": 0.25, "unit": "um"}}
        for name, photons in ("zstack", 5 + 100 * np.roll(ball, 9, 2)), ("bead", 5000 * ball[2:, 12:32, 16:36]):
            counts = 2 * np.random.default_rng(2).poisson(photons) + 100
            tifffile.imwrite(self.folder / f"{name}.tif", counts.astype(np.uint16), imagej=True, **scale)
        for channel, day in enumerate(["day1", "day2"]):
            (self.folder / day).mkdir()
            for time, frame in enumerate(stack[:, channel]):
                tifffile.imwrite(self.folder / day / f"t{time}.tif", frame)

    def run_examples(self, page):
        text = (ROOT / "docs" / page).read_text()
        blocks = re.findall(r"^```python\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
        commands = re.findall(r"^    quell-tiff (.*)", text, re.MULTILINE)
        self.assertTrue(blocks and commands, f"{page} lacks its examples")
        runs = [["-c", "\n".join(blocks)], *(["-m", "quell.tiff", *shlex.split(words)] for words in commands)]
        for arguments in runs:
            done = python(*arguments, folder=self.folder)
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_python_page(self):
        self.run_examples("python.md")

    def test_the_microscopy_guide(self):
        self.run_examples("microscopy.md")
