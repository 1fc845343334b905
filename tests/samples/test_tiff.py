import sys

import numpy as np
import tifffile
from support import SAMPLES, SampleTest, filtered, noisy, run


class Tiff(SampleTest):
    def denoised(self, *options):
        run(sys.executable, SAMPLES / "denoise-tiff", self.folder / "in.tif", self.folder / "out.tif", *options)
        tiff = tifffile.TiffFile(self.folder / "out.tif")
        self.addCleanup(tiff.close)
        return tiff

    def test_an_imagej_stack_is_filtered_in_time_for_each_channel_and_slice(self):
        stack = noisy(3, 2, 2, 40, 48)
        metadata = {"axes": "TZCYX", "spacing": 0.7, "unit": "um", "finterval": 2.5, "Info": "A note"}
        tifffile.imwrite(self.folder / "in.tif", stack, imagej=True, resolution=(4.5, 4.25), metadata=metadata)
        tiff = self.denoised()
        self.assertEqual(tiff.series[0].axes, metadata.pop("axes"))
        self.assertLessEqual(metadata.items(), tiff.imagej_metadata.items())
        self.assertEqual(tiff.pages[0].resolution, (4.5, 4.25))
        np.testing.assert_array_equal(tiff.asarray()[:, 1, 0], filtered(stack[:, 1, 0]), strict=True)

    def test_a_tiled_ome_bigtiff_of_two_series_keeps_its_description(self):
        stacks = [noisy(2, 40, 48), noisy(3, 48, 40)]
        with tifffile.TiffWriter(self.folder / "in.tif", bigtiff=True, ome=True) as writer:
            for stack, axes in zip(stacks, ["CYX", "TYX"], strict=True):
                metadata = {"axes": axes, "PhysicalSizeX": 0.125, "PhysicalSizeXUnit": "µm"}
                writer.write(stack, tile=(16, 16), compression="zlib", photometric="minisblack", metadata=metadata)
        tiff = self.denoised()
        self.assertTrue(tiff.is_ome and tiff.is_bigtiff)
        self.assertEqual([series.axes for series in tiff.series], ["CYX", "TYX"])
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"][1]["Pixels"]
        self.assertEqual((pixels["PhysicalSizeX"], pixels["PhysicalSizeXUnit"]), (0.125, "µm"))
        np.testing.assert_array_equal(tiff.series[0].asarray()[1:], filtered(stacks[0][1:]))
        np.testing.assert_array_equal(tiff.series[1].asarray(), filtered(stacks[1]))

    def test_signed_float_and_big_endian_samples_keep_their_type_and_level(self):
        for kind in (">i2", "<f4", "<f8"):
            with self.subTest(kind):
                (self.folder / "out.tif").unlink(missing_ok=True)
                stack = (noisy(2, 40, 48).astype(float) - 1010).astype(kind)
                tifffile.imwrite(self.folder / "in.tif", stack)
                result = self.denoised("--time-axis", "Q").asarray()
                self.assertEqual(result.dtype.name, stack.dtype.name)
                self.assertAlmostEqual(result.mean(), stack.mean(), delta=0.5)
                self.assertLess(result.std(), stack.std() / 3)

    def test_samples_that_would_lose_depth_are_refused(self):
        tifffile.imwrite(self.folder / "in.tif", noisy(40, 48) / 7)
        with self.assertRaisesRegex(AssertionError, "float32 cannot hold them"):
            self.denoised()
        self.assertEqual([path.name for path in self.folder.iterdir()], ["in.tif"])
