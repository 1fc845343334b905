"""quell-tiff on files that bioio reads, made by the libraries that can write them."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile
import zarr
from pylibCZIrw import czi

import quell


class Formats(unittest.TestCase):
    stack = np.random.default_rng(1).poisson(np.linspace(20, 60, 32), (2, 2, 6, 24, 32)).astype(np.uint16)

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def run_on(self, path):
        command = [sys.executable, "-m", "quell.tiff", path, "-o", self.folder / "out.tif"]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    def converted(self, path):
        """The stacks, and the first one's voxel size and channels."""
        done = self.run_on(path)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(sorted(self.folder.iterdir()), sorted([path, self.folder / "out.tif"]))
        with tifffile.TiffFile(self.folder / "out.tif") as tiff:
            pixels = ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")
            sizes = [round(float(pixels.get(f"PhysicalSize{axis}")), 6) for axis in "ZYX"]
            names = [channel.get("Name") for channel in pixels.iterfind("{*}Channel")]
            return [(series.axes, series.asarray()) for series in tiff.series], sizes, names

    def zeiss_file(self, scenes):
        with czi.create_czi(str(path := self.folder / "cells.czi")) as file:
            for scene, channel, z in np.ndindex(scenes, *self.stack.shape[1:3]):
                plane = self.stack[scene, channel, z, ..., None]
                file.write(plane, location=(100 * scene, 0), plane={"T": 0, "C": channel, "Z": z}, scene=scene)
            file.write_metadata(channel_names={0: "DAPI", 1: "GFP"}, scale_x=1e-7, scale_y=1e-7, scale_z=3e-7)
        return path

    def test_a_zeiss_file_keeps_its_channels_and_voxels(self):
        [(axes, result)], sizes, names = self.converted(self.zeiss_file(1))
        self.assertEqual((axes, sizes, names), ("CZYX", [0.3, 0.1, 0.1], ["DAPI", "GFP"]))
        np.testing.assert_array_equal(result, quell.denoise(self.stack[0], axes="CZYX"))

    def test_scenes_that_the_reader_would_drop_are_an_error(self):
        self.assertIn("has 2 scenes", self.run_on(self.zeiss_file(2)).stderr)

    def test_an_ome_zarr_gives_its_own_units(self):
        group = zarr.open_group(path := self.folder / "cells.ome.zarr", mode="w", zarr_format=2)
        group.create_array("0", data=self.stack, chunk_key_encoding={"name": "v2", "separator": "/"})
        axes = [{"name": "t", "type": "time", "unit": "second"}, {"name": "c", "type": "channel"}]
        axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
        level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [5, 1, 300, 100, 100]}]}
        group.attrs["multiscales"] = [{"version": "0.4", "name": "cells", "axes": axes, "datasets": [level]}]
        group.attrs["omero"] = {"channels": [{"label": "DAPI"}, {"label": "GFP"}]}
        [(axes, result)], sizes, names = self.converted(path)
        self.assertEqual((axes, sizes, names), ("TCZYX", [0.3, 0.1, 0.1], ["DAPI", "GFP"]))
        np.testing.assert_array_equal(result, quell.denoise(self.stack, axes="TCZYX"))

    def test_a_damaged_file_is_named_and_leaves_nothing(self):
        for suffix in "nd2", "lif":
            (path := self.folder / f"cells.{suffix}").write_bytes(b"no microscope wrote this" * 20)
            self.assertIn(f"{path} cannot be read", self.run_on(path).stderr)
            path.unlink()
            self.assertEqual(list(self.folder.iterdir()), [])
