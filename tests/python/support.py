"""What the tests of the Python package share."""

import logging
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]

logging.getLogger("quell").addHandler(logging.NullHandler())


def noisy(*shape, dtype=np.uint16, level=1000, seed=1):
    """A ramp under noise, so that a flipped or transposed result is not mistaken for the right one."""
    ramp = np.linspace(0, level / 10, shape[-1])
    return np.rint(np.random.default_rng(seed).normal(level + ramp, level / 30, shape)).astype(dtype)


def same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def python(*arguments, folder=None, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=folder, env=os.environ | environment, timeout=300
    )


class FolderTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="it's [µ] $(a), ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
