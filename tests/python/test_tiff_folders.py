"""quell-tiff on folders, and on several files."""

import logging
from unittest import mock

import numpy as np
import tifffile
from support import noisy, same
from tiffs import OME_LINK, TiffTest, write_micro_manager

import quell

OME = """<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{own}">
<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZTC" Type="uint16" SizeX="48" SizeY="40" SizeZ="1"
SizeT="{frames}" SizeC="2">{planes}</Pixels></Image></OME>"""
PLANES = '<TiffData FirstC="{0}" IFD="0" PlaneCount="5"><UUID FileName="c{0}.ome.tif">urn:uuid:{0}</UUID></TiffData>'


class Folders(TiffTest):
    def setUp(self):
        super().setUp()
        self.input = self.folder / "frames"
        self.input.mkdir()

    def test_a_file_for_each_frame_goes_to_one_file_or_to_a_folder(self):
        stack = noisy(20, 40, 48)
        for index, frame in enumerate(stack):
            options = {"description": f"Taken at {index}", "byteorder": "<>"[index % 2], "resolution": (3, 3)}
            tifffile.imwrite(self.input / f"frame{index}.TIF", frame, metadata=None, **options)
        (self.input / "._frame0.TIF").write_text("What macOS leaves")
        (self.input / "notes.txt").touch()
        expected = quell.denoise(stack)
        tiff = self.denoised()
        same(tiff.asarray(), expected)
        kept = [(page.aspage().description, page.aspage().resolution) for page in tiff.pages]
        self.assertEqual(kept, [(f"Taken at {index}", (3, 3)) for index in range(20)])
        self.command(self.input, "-o", self.folder / "new/clean")
        same(np.array([tifffile.imread(self.folder / f"new/clean/frame{index}.TIF") for index in range(20)]), expected)

    def test_names_give_channels_and_imagejs_calibration_stays(self):
        stack = noisy(3, 2, 40, 48)
        for time, channel in np.ndindex(3, 2):
            name = f"cells_w{channel + 1}{('DAPI', 'GFP')[channel]}_t{time + 9}.tif"
            tifffile.imwrite(self.input / name, stack[time, channel], imagej=True, metadata={"unit": "um"})
        tiff = self.denoised()
        self.assertEqual((tiff.series[0].axes, tiff.imagej_metadata["unit"]), ("TCYX", "um"))
        same(tiff.asarray(), quell.denoise(stack, axes="TCYX"))

    def test_stacks_are_joined_in_one_file_and_apart_in_a_folder(self):
        stack = noisy(11, 40, 48)
        paths = [self.input / "b.tif", self.input / "a.tif"]
        tifffile.imwrite(paths[0], stack[:5])
        tifffile.imwrite(paths[1], stack[5:])
        same(self.denoised(inputs=paths).asarray(), quell.denoise(stack))
        self.command(self.input, "-o", self.folder / "clean")
        same(tifffile.imread(self.folder / "clean/a.tif"), quell.denoise(stack[5:]))

    def test_an_acquisition_of_micro_manager_in_two_files_is_one_stack(self):
        stack = noisy(4, 2, 40, 48)
        labels = [{"Axes": {"time": time, "channel": channel}} for time, channel in np.ndindex(4, 2)]
        for name, part in ("a_NDTiffStack.tif", slice(5)), ("a_NDTiffStack_1.tif", slice(5, 8)):
            write_micro_manager(self.input / name, stack.reshape(8, 40, 48)[part], labels[part], {})
        same(self.denoised().asarray(), quell.denoise(stack, axes="TCYX"))

    def test_micro_managers_stack_files_each_describe_the_whole_acquisition_to_imagej(self):
        stack = noisy(4, 2, 40, 48)
        labels = [{"FrameIndex": time, "ChannelIndex": channel} for time, channel in np.ndindex(4, 2)]
        texts = OME_LINK, "ImageJ=1.51\nchannels=2\nframes=4\nhyperstack=true\nunit=um\n"
        for name, part in ("a_MMStack.ome.tif", slice(6)), ("a_MMStack_1.ome.tif", slice(6, 8)):
            write_micro_manager(self.input / name, stack.reshape(8, 40, 48)[part], labels[part], {}, *texts)
        tiff = self.denoised()
        self.assertEqual((tiff.series[0].axes, tiff.imagej_metadata["unit"]), ("TCYX", "um"))
        same(tiff.asarray(), quell.denoise(stack, axes="TCYX"))
        part = self.denoised(inputs=[self.input / "a_MMStack.ome.tif"])
        same(part.asarray(), quell.denoise(stack[:3], axes="TCYX"))

    def test_an_ome_data_set_becomes_one_file_and_must_be_whole(self):
        stack = noisy(2, 5, 40, 48)
        for frames in 6, 5:  # With 6, as after a recording that was stopped.
            for channel in range(2):
                text = OME.format(own=channel, frames=frames, planes=PLANES.format(0) + PLANES.format(1))
                tifffile.imwrite(self.input / f"c{channel}.ome.tif", stack[channel], description=text, metadata=None)
            self.output.unlink(missing_ok=True)
            self.command(self.input, "-o", self.output)
            with tifffile.TiffFile(self.output) as tiff, mock.patch("logging.lastResort", logging.NullHandler()):
                self.assertNotIn("FileName", tiff.ome_metadata)
                pages = tiff.series[0].pages  # An old tifffile cannot shape a series whose last page is missing.
                result = [[pages[channel * frames + time].asarray() for time in range(5)] for channel in range(2)]
                same(np.array(result), quell.denoise(stack, axes="CTYX"))
        self.output.unlink()
        (self.input / "c1.ome.tif").unlink()
        self.assert_refused("incomplete.*c1.ome.tif")

    def test_a_folder_that_is_empty_or_mixed(self):
        self.assert_refused("has no TIFF files")
        tifffile.imwrite(self.input / "1.tif", noisy(40, 48))
        tifffile.imwrite(self.input / "2.tif", noisy(48, 40))
        self.assert_refused("2.tif .* does not go in one stack")
