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

    def test_a_graph_runs_through_ffmpeg_and_each_page_keeps_its_description(self):
        stack = noisy(5, 40, 48)
        with tifffile.TiffWriter(self.folder / "in.tif") as writer:
            for index, frame in enumerate(stack):
                writer.write(frame, description=f"Frame {index}", metadata=None)
        tiff = self.denoised("--filter", "quell=2,hflip")
        self.assertEqual([page.description for page in tiff.pages], [f"Frame {index}" for index in range(5)])
        np.testing.assert_array_equal(tiff.asarray(), filtered(stack, "quell=2,hflip"), strict=True)

    def test_the_time_axis_is_named_in_either_case(self):
        stack = noisy(5, 40, 48)
        tifffile.imwrite(self.folder / "in.tif", stack, imagej=True, metadata={"axes": "ZYX"})
        np.testing.assert_array_equal(self.denoised("--time-axis", "z").asarray(), filtered(stack))

    def test_float64_samples_are_denoised(self):
        stack = noisy(40, 48) / 7
        tifffile.imwrite(self.folder / "in.tif", stack)
        self.assertLess(self.denoised().asarray().std(), stack.std() / 3)

    def test_offset_is_in_the_units_of_signed_samples(self):
        stack = (4 * np.random.default_rng(1).poisson(25, (2, 40, 48)) - 500).astype(np.int16)
        tifffile.imwrite(self.folder / "in.tif", stack)
        for ending in "", ",null":
            (self.folder / "out.tif").unlink(missing_ok=True)
            # Told of a quarter of the noise, the filter leaves most. A wrong offset makes it remove all or none.
            result = self.denoised("--filter", f"quell=gain=0.25:offset=-500:readnoise=0{ending}").asarray()
            unsigned = filtered((stack + 1000).astype("<u2"), "quell=gain=0.25:offset=500:readnoise=0")
            self.assertAlmostEqual(result.std(), unsigned.std(), delta=0.1)  # They are dithered differently.
            self.assertGreater(np.abs(result - stack).mean(), 0.5)

    def test_floats_are_not_clipped_for_a_filter_that_takes_integers(self):
        tifffile.imwrite(self.folder / "in.tif", noisy(2, 40, 48).astype(np.float32))
        with self.assertRaisesRegex(AssertionError, "common format"):
            self.denoised("--filter", "hqdn3d")

    def test_pages_that_take_turns_need_the_time_axis_named(self):
        stack = noisy(12, 40, 48)
        stack[::2, :20] += 100
        tifffile.imwrite(self.folder / "in.tif", stack)
        with self.assertRaisesRegex(AssertionError, "turns of 2.*--time-axis T"):
            self.denoised()
        np.testing.assert_array_equal(self.denoised("--time-axis", "T").asarray(), filtered(stack))

    def test_alpha_passes(self):
        picture = noisy(40, 48, 4)
        tifffile.imwrite(self.folder / "in.tif", picture, photometric="rgb")
        result = self.denoised().asarray()
        np.testing.assert_array_equal(result[..., 3], picture[..., 3])
        np.testing.assert_array_equal(result[None, ..., 1], filtered(picture[None, ..., 1]))

    def test_a_failure_names_its_cause_and_leaves_nothing(self):
        tifffile.imwrite(self.folder / "in.tif", noisy(6, 40, 48), imagej=True, metadata={"axes": "ZYX"})
        whole = (self.folder / "in.tif").read_bytes()
        for cause, data, options in [
            ("is cut off", whole[: len(whole) // 2], []),
            ("is empty", b"", []),
            ("has the axes ZYX", whole, ["--time-axis", "T"]),
            ("changed the size", whole, ["--filter", "scale=96:80"]),
            ("No such filter", whole, ["--filter", "nothing"]),
        ]:
            (self.folder / "in.tif").write_bytes(data)
            with self.subTest(cause), self.assertRaisesRegex(AssertionError, cause) as failure:
                self.denoised(*options)
            self.assertNotIn("Traceback", str(failure.exception))
            self.assertEqual([path.name for path in self.folder.iterdir()], ["in.tif"])
