import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

SAMPLE = Path(__file__).resolve().parents[3] / "samples/microscope/micromanager.py"


class Camera(unittest.TestCase):
    def test_the_demo_cameras_noise_is_measured_and_removed(self):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, SAMPLE, "--frames", "5", "--save", Path(folder, "last.npz")]
            lines = subprocess.check_output(command, text=True, timeout=300).splitlines()
            with np.load(Path(folder, "last.npz")) as saved:
                raw, clean = saved["raw"], saved["clean"]
        self.assertEqual(len(lines), 5)
        # The camera's picture is flat.
        self.assertAlmostEqual(float(lines[-1].split()[3].rstrip(",")), raw.std(), delta=raw.std() / 10)
        self.assertAlmostEqual(clean.mean(), raw.mean(), delta=0.5)
        self.assertLess(clean.std(), raw.std() / 4)
