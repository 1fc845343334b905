"""What tools/windows/build makes, under Wine, beside the Linux build."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILT = ROOT / "build/windows/quell"
LINUX = [ROOT / "build/quell", "ffmpeg", "-v", "error"]
WINDOWS = ["wine", BUILT / "ffmpeg.exe", "-v", "error"]


def run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


class BesideLinux(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="größe 噪声 ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.clip = self.folder / "noisy.mkv"
        noisy = ["-vf", "noise=alls=14:allf=t", "-frames:v", "12", "-c:v", "libx264", "-crf", "20"]
        run(*LINUX, "-i", ROOT / "samples/city.mkv", *noisy, self.clip)

    def samples(self, ffmpeg, graph):
        return np.frombuffer(run(*ffmpeg, "-i", self.clip, "-vf", graph, "-f", "rawvideo", "-"), np.uint8).astype(int)

    def test_a_real_clip_is_denoised_to_within_one_code_value(self):
        linux = self.samples(LINUX, "quell")
        self.assertGreater(np.std(linux - self.samples(LINUX, "null")), 2)
        self.assertLessEqual(np.abs(self.samples(WINDOWS, "quell") - linux).max(), 1)

    def test_a_grain_table_with_any_name_has_the_same_lines(self):
        for ffmpeg, name in ((LINUX, "linux"), (WINDOWS, "windows")):
            self.samples(ffmpeg, f"quell=preset=fast:grain_table={self.folder / name}")
        self.assertEqual((self.folder / "windows").read_bytes(), (self.folder / "linux").read_bytes())

    def test_the_check_passes_and_the_devices_are_listed(self):
        self.assertIn(b"[default]", run("wine", BUILT / "quell-devices.exe"))
        self.assertIn(b" pass ", run("wine", BUILT / "quell-check.exe"))
