"""The package as users get it, outside the checkout. tools/test-python has built the wheel and the root."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import tifffile

import quell

ROOT = Path(__file__).resolve().parents[3]
(WHEEL,) = (ROOT / "build/wheels").glob("*.whl")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


class Installation(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        cell = imageio.imread(ROOT / "samples/cell.png")[300:400, 350:470]
        self.stack = np.random.default_rng(1).poisson(cell / 4, (6, *cell.shape)).astype(np.uint16)

    def check(self, command, folder):
        tifffile.imwrite(folder / "raw.tif", self.stack, compression="lzw")
        run(*command, "raw.tif", "-o", "clean.tif", cwd=folder)
        np.testing.assert_array_equal(tifffile.imread(folder / "clean.tif"), quell.denoise(self.stack), strict=True)

    def test_the_wheel_serves_every_python_and_has_its_types_and_licences(self):
        self.assertRegex(WHEEL.name, rf"^quell_denoise-{quell.__version__}-py3-none-manylinux")
        with zipfile.ZipFile(WHEEL) as wheel:
            names = "\n".join(wheel.namelist())
        for part in "quell/py.typed", "libs/libOpenCL", "licenses/LICENSE", "licenses/ocl-icd", "licenses/libvkfft":
            self.assertIn(part, names)

    def test_pip_installs_it_from_git(self):
        source = self.folder / "source"
        shutil.copytree(ROOT, source, ignore=lambda folder, _: ["build", ".git"] if Path(folder) == ROOT else [])
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "-m."],
        ):
            run("git", *words, cwd=source)
        run(sys.executable, "-m", "venv", self.folder / "venv")
        run(self.folder / "venv/bin/pip", "install", f"quell-denoise[tiff] @ git+file://localhost{source}")
        shutil.rmtree(source)
        self.check([self.folder / "venv/bin/quell-tiff"], self.folder)

    def test_the_wheel_runs_in_a_root_with_only_python_and_pocl(self):
        root = ROOT / "build/python/root"
        self.assertFalse([*root.glob("usr/lib/*/libOpenCL*"), *root.glob("usr/lib/*/libavfilter*")])
        install = [sys.executable, "-m", "pip", "install", "--no-compile", "--upgrade"]
        run(*install, "--target", root / "opt", f"{WHEEL}[tiff]")
        (root / "clean.tif").unlink(missing_ok=True)
        enter = [*(["unshare", "-r"] if os.geteuid() else []), shutil.which("chroot") or "/usr/sbin/chroot", root]
        # The root has no /sys, from which PoCL would learn of the machine's cores and memory.
        machine = f"HWLOC_SYNTHETIC=numa:1(memory=4GB) core:{os.cpu_count()} pu:1"
        clean = ["env", "-i", "HOME=/tmp", "PATH=/usr/bin", "PYTHONPATH=/opt", machine]
        self.check([*clean, *enter, "/usr/bin/python3", "-m", "quell.tiff"], root)
