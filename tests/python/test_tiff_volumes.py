"""quell-tiff on z-stacks: denoising, deconvolution, and the size of the voxels."""

import sys
from unittest import mock

import numpy as np
import tifffile
import volumes
from support import same
from tiffs import TiffTest

import quell

VOXEL = 0.25, 0.1, 0.1


def write(path, stack, axes, voxel=VOXEL):
    metadata = {"axes": axes, "spacing": voxel[0], "unit": "um"}
    tifffile.imwrite(path, stack, imagej=True, resolution=(1 / voxel[2], 1 / voxel[1]), metadata=metadata)


class Volumes(TiffTest):
    stack = volumes.camera(np.array([np.stack([volumes.organelles((6, 24, 32), seed) for seed in (1, 2)], 1)] * 2))

    def test_a_hyperstack_is_denoised_and_then_deconvolved(self):
        write(self.input, self.stack, "TZCYX")
        clean = quell.denoise(self.stack, axes="TZCYX")
        same(self.denoised().asarray(), clean)
        expected = quell.deconvolve(clean, axes="TZCYX", fwhm=(2, 3, 3), method="rl", iterations=3)
        same(self.denoised("--fwhm", "2,3,3", "--iterations", 3).asarray(), expected)
        with mock.patch("quell.tiff.work._MOST_HELD_BYTES", 0):
            result = self.denoised("--fwhm", "0.5,0.3,0.3um", "--method", "rl", "--iterations", 3).asarray()
        np.testing.assert_allclose(result, expected, rtol=1e-4)

    def test_each_channel_gets_the_psf_of_its_wavelength_on_the_voxels_of_an_ome_file(self):
        sizes = {"PhysicalSizeZ": 250, "PhysicalSizeZUnit": "nm", "PhysicalSizeY": 0.1, "PhysicalSizeX": 0.1}
        tifffile.imwrite(self.input, self.stack[0], ome=True, metadata={"axes": "ZCYX", **sizes})
        flags = "--strength", 0, "--deconvolve", "confocal", "--aperture", 1.4, "--wavelength"
        result = self.denoised(*flags, "0.45,0.6").asarray()
        for channel, wavelength in enumerate([0.45, 0.6]):
            psf = quell.psf(kind="confocal", aperture=1.4, wavelength=wavelength, voxel_size=VOXEL)
            same(result[:, channel], quell.deconvolve(self.stack[0, :, channel], psf))
        self.remove_output()
        self.assert_refused("has 3 values, but .* has 2 channels", *flags, "0.4,0.5,0.6")

    def test_a_measured_psf_is_resampled_to_the_voxels_of_the_stack(self):
        stack, bead = self.stack[0, :, 0], self.folder / "bead.tif"
        write(self.input, stack, "ZYX")
        z, y, x = np.ogrid[-30:37, -6:7, -6:7]
        write(bead, np.exp(-(z**2) / 128 - (y**2 + x**2) / 2).astype(np.float32), "ZYX", (VOXEL[0] / 4, 0.1, 0.1))
        result = self.denoised("--strength", 0, "--deconvolve", bead).asarray()
        self.assertIn("resampled from 0.0625 to 0.25 µm along Z", self.said)
        expected = quell.deconvolve(stack, fwhm=np.multiply(2.355, (2.04, 1, 1)))  # The tent widens it a little.
        np.testing.assert_allclose(result, expected, atol=0.01 * np.ptp(expected))

    def test_a_stack_in_colour_and_one_whose_last_volume_is_not_whole(self):
        colour = np.stack([self.stack[0, :, channel] for channel in (0, 1, 0)], -1)
        tifffile.imwrite(self.input, colour, photometric="rgb", metadata={"axes": "ZYXS"})
        same(self.denoised().asarray(), quell.denoise(colour, axes="ZYXS", dtype=np.uint16))
        (frames := self.folder / "frames").mkdir()
        for time, z in list(np.ndindex(2, 6))[:-2]:
            tifffile.imwrite(frames / f"t{time}_z{z}.tif", self.stack[time, z, 0])
        result = self.denoised("--strength", 0, "--fwhm", "2,2,2", "--axes", "TZYX", inputs=[frames]).asarray()
        for part, raw in (result[:6], self.stack[0, :, 0]), (result[6:], self.stack[1, :4, 0]):
            same(part, quell.deconvolve(raw, fwhm=(2, 2, 2)))

    def test_what_is_missing_is_named(self):
        tifffile.imwrite(self.input, self.stack[0, :, 0], metadata={"axes": "ZYX"})
        self.assert_refused("Give --voxel-size", "--fwhm", "1,1,1um")
        self.assert_refused("with --aperture and --wavelength", "--deconvolve", "widefield")
        self.assert_refused("Give --deconvolve or --fwhm", "--iterations", 3)
        self.assert_refused("has no axis Z", "--fwhm", "2,2,2", "--axes", "TYX")
        (nikon := self.folder / "cells.nd2").touch()
        with mock.patch.dict(sys.modules, {"bioio": None}):
            self.assert_refused(r"quell-denoise\[formats\]", inputs=[nikon])
