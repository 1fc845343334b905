"""ImageJ opens each of quell-tiff's outputs, and shows the values and the calibration that it shows of the input."""

import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

sys.path.append(str(Path(__file__).resolve().parents[1]))

import numpy as np
import tifffile
from support import noisy
from tiffs import TiffTest

from quell.tiff.pages import PageReader
from quell.tiff.reading import open_source
from quell.tiff.writing import OutputFile

JAVA = ["java", "-Djava.awt.headless=true", "-cp", "/usr/share/java/ij.jar", Path(__file__).with_name("Show.java")]


def shown(*arguments):
    lines = subprocess.run([*JAVA, *arguments], capture_output=True, text=True, check=True).stdout.splitlines()
    return [json.loads(line.removeprefix("shown ")) for line in lines if line.startswith("shown ")]


def imagej(**metadata):
    return {"imagej": True, "resolution": (4, 5), "metadata": {"axes": "TYX", "unit": "um", **metadata}}


class ImageJ(TiffTest):
    def compare(self, cases, essence):
        paths = []
        for name, (samples, options, *flags) in cases.items():
            paths += [self.folder / f"{name}.tif", self.folder / f"{name} out.tif"]
            tifffile.imwrite(paths[-2], samples, **options)
            self.command(paths[-2], "-o", paths[-1], "--method", "classic", *flags)
        facts = shown(*paths)
        for name, before, after in zip(cases, facts[::2], facts[1::2], strict=True):
            with self.subTest(name):
                self.assertIsNotNone(after)
                # The denoiser keeps the mean of each page, to well within this.
                np.testing.assert_allclose(after.pop("means"), before.pop("means"), atol=0.3)
                self.assertEqual(essence(after), essence(before))

    def test_each_kind_of_file(self):
        stack, line = noisy(5, 40, 48), {"cf": 0, "c0": -32768.0, "c1": 1.0, "vunit": "Gray Value"}
        cases = {
            "plain": (stack, {"resolution": (2, 2), "resolutionunit": "centimeter"}),
            "hyperstack": (
                noisy(3, 2, 2, 40, 48),
                imagej(axes="TZCYX", spacing=0.7, finterval=2.5) | {"byteorder": ">"},
            ),
            "signed by ImageJ": (stack + np.uint16(31760), imagej(**line)),
            "signed, kept": (stack + np.uint16(31760), imagej(**line), "--dtype", "same"),
            "signed, as such": (stack + np.uint16(31760), imagej(**line), "--dtype", "int16"),
            "signed by TIFF": (stack.astype(np.int16) - 1010, {}),
            "signed by both": (stack.astype(np.int16) - 1010, imagej(**line)),
            "a parabola": (stack, imagej(cf=1, c0=3.0, c1=0.5, c2=1e-5, vunit="nM")),
            "a power": (stack, imagej(cf=5, c0=2.0, c1=0.5, vunit="nM")),
            "optical density": (noisy(5, 40, 48, level=90, dtype="u1"), imagej(cf=21, vunit="OD")),
            "RGB": (noisy(2, 40, 48, 3, level=120, dtype="u1"), {"photometric": "rgb", "metadata": None}),
            "deep RGB": (noisy(40, 48, 3), {"photometric": "rgb"}),
            "planar RGB": (noisy(3, 40, 48), {"photometric": "rgb", "planarconfig": "separate"}),
        }
        self.compare(cases, lambda facts: facts)

    def test_the_form_for_more_than_4_gib(self):
        stack = noisy(5, 40, 48)
        cases = {
            "plain": (stack, {"resolution": (2, 2), "resolutionunit": "centimeter"}),
            "bare": (stack, {"metadata": None, "resolution": (2, 2), "resolutionunit": "inch"}),
            "ImageJ": (stack, imagej()),
        }
        with mock.patch("quell.tiff.writing._CLASSIC_BYTES", 20_000):
            # Its description calls the pages frames, which ImageJ otherwise calls slices.
            self.compare(cases, lambda facts: facts | {"dimensions": sorted(facts["dimensions"])})

    def test_the_last_page_of_a_plain_stack_of_2_2_gib(self):
        """Both files are sparse, and only that page is written."""
        tifffile.imwrite(self.input, shape=(282, 2048, 2048), dtype=np.uint16)
        source, reader = open_source(self.input), PageReader()
        self.addCleanup(reader.close)
        file = OutputFile(source, reader, lambda _form: np.dtype(np.float32), "A test")
        file.create(self.output)
        file.write(source.pages[-1], np.full((2048, 2048), 7.5))
        self.assertGreater(self.output.stat().st_size, 2**32)
        self.assertEqual(shown("--last", self.output), [{"pages": 282, "mean": 7.5}])
        self.assertEqual(tifffile.memmap(self.output, mode="r")[281, -1, -1], 7.5)
