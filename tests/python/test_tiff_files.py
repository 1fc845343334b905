"""quell-tiff on one file."""

import errno
import os
import signal
import subprocess
import sys
import time
import unittest
from unittest import mock

import numpy as np
import tifffile
from support import noisy, same
from tiffs import OME_LINK, TiffTest, write_micro_manager, write_pages, write_scanimage

import quell


class Kinds(TiffTest):
    def test_an_old_imagej_stack_with_no_axes_is_time(self):
        stack, text = noisy(5, 40, 48), "ImageJ=1.48v\nmin=0.0\nmax=4094.0"
        tags = lambda page: [(269, "s", 0, "outs.tif"), (297, "H", 2, (page, 5))]  # noqa: E731
        write_pages(self.input, stack, lambda page: {"description": text, "extratags": tags(page), "rowsperstrip": 8})
        tiff = self.denoised("--strength", "1.5")
        self.assertIn("taken as time", self.said)
        self.assertIn("100%", self.said)
        same(tiff.asarray(), quell.denoise(stack, strength=1.5))
        self.assertEqual(tiff.imagej_metadata["max"], 4094)
        self.assertEqual([page.aspage().tags[297].value for page in tiff.pages], [(page, 5) for page in range(5)])
        self.assertRegex(tiff.pages[0].tags[11].value, f"^Quell {quell.__version__} .*span=32 strength=1.5")

    def test_the_record_names_no_span_where_the_network_took_none(self):
        tifffile.imwrite(self.input, noisy(5, 40, 48), imagej=True, metadata={"axes": "TYX"})
        self.assertNotIn("span", self.denoised("--method", "learned").pages[0].tags[11].value)

    def test_a_big_endian_hyperstack_keeps_axes_calibration_and_labels(self):
        stack = noisy(3, 2, 2, 40, 48)
        metadata = {"spacing": 0.7, "unit": "um", "finterval": 2.5, "Info": "A nöte", "Labels": list("abcdefghijkl")}
        for truncate in False, True:
            options = {"imagej": True, "byteorder": ">", "resolution": (4.5, 4.25), "truncate": truncate}
            tifffile.imwrite(self.input, stack, metadata={"axes": "TZCYX", **metadata}, **options)
            tiff = self.denoised()
            self.assertEqual((tiff.series[0].axes, tiff.pages[0].resolution), ("TZCYX", (4.5, 4.25)))
            self.assertEqual({key: tiff.imagej_metadata[key] for key in metadata}, metadata)
            self.assertIsNotNone(tiff.series[0].dataoffset)  # ImageJ reads all pages from the first one's offset.
            same(tiff.asarray(), quell.denoise(stack, axes="TZCYX"))

    def test_frames_that_the_file_calls_channels_can_be_named_time(self):
        stack = noisy(5, 40, 48)
        tifffile.imwrite(self.input, stack, imagej=True)
        same(self.denoised().asarray(), quell.denoise(stack, axes="CYX"))
        self.assertIn("If the axis C is time, give --axes TYX", self.said)
        same(self.denoised("--axes", "TYX").asarray(), quell.denoise(stack))

    def test_an_output_past_4_gib_is_one_that_its_readers_open(self):
        stack = noisy(4, 40, 48)
        with mock.patch("quell.tiff.writing._CLASSIC_BYTES", 20_000):
            for options, expected in [
                ({"imagej": True, "metadata": {"axes": "TYX"}}, (False, 1)),
                ({"metadata": {"axes": "TYX"}}, (False, 1)),
                ({"metadata": None}, (False, 1)),
                ({"metadata": None, "description": "ImageJ=1.48v\nmin=0.0"}, (False, 1)),
                ({"ome": True, "metadata": {"axes": "TYX"}}, (True, 4)),
            ]:
                tifffile.imwrite(self.input, stack, photometric="minisblack", **options)
                tiff = self.denoised()
                self.assertEqual((tiff.is_bigtiff, len(tiff.pages)), expected, options)
                same(tiff.asarray(), quell.denoise(stack))
            write_pages(self.input, stack, lambda page: {"description": f"Taken at {page}"})
            self.assertEqual(self.denoised().pages[3].aspage().description, "Taken at 3")
            self.assertIn("ImageJ needs Bio-Formats", self.said)

    def test_ome_gets_the_new_type_and_names_the_pyramid_that_it_loses(self):
        stack = noisy(3, 2, 64, 64)
        with tifffile.TiffWriter(self.input, ome=True, bigtiff=True) as writer:
            metadata = {"axes": "TCYX", "PhysicalSizeX": 0.125, "PhysicalSizeXUnit": "µm"}
            writer.write(stack, tile=(32, 32), compression="zstd", subifds=1, metadata=metadata)
            writer.write(stack[..., ::2, ::2], tile=(32, 32), subfiletype=1)
        tiff = self.denoised()
        self.assertIn("Not kept: the pyramid", self.said)
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
        self.assertEqual(
            [pixels[key] for key in ("Type", "PhysicalSizeX", "PhysicalSizeXUnit")], ["float", 0.125, "µm"]
        )
        same(tiff.asarray(), quell.denoise(stack, axes="TCYX"))
        self.remove_output()
        self.assert_refused("OME-TIFF has no samples of the type float16", "--dtype", "float16")

    def test_micro_manager_has_its_axes_on_its_pages(self):
        stack = noisy(4, 2, 40, 48)
        frames = stack.reshape(8, 40, 48)
        labels = [{"Axes": {"channel": name, "time": time}} for time in range(4) for name in ("FITC", "DAPI")]
        write_micro_manager(self.input, frames, labels, {"PixelSize_um": 0.5})
        tiff = self.denoised()
        self.assertEqual(tiff.micromanager_metadata["Summary"], {"PixelSize_um": 0.5})
        kept = [page.aspage().tags[51123].value for page in tiff.pages]
        self.assertEqual(kept, [{**label, "Unit": "µm"} for label in labels])
        self.assertEqual(tiff.series[0].axes, "TCYX")
        same(tiff.asarray(), quell.denoise(stack, axes="TCYX"))

        stopped = [{"FrameIndex": index // 2, "ChannelIndex": index % 2} for index in range(7)]
        write_micro_manager(self.input, frames[:7], stopped, {})
        same(self.denoised().asarray()[1::2], quell.denoise(stack[:3, 1]))

    def test_scanimage_interleaves_channels_and_slices_and_is_signed(self):
        stack = noisy(3, 2, 2, 40, 48, dtype=np.int16) - 1020
        write_scanimage(
            self.input, stack.reshape(12, 40, 48), {"channelsSave": "[1;3]", "fastZEnable": 1, "stackNumSlices": 2}
        )
        tiff = self.denoised("--offset", "-1020", "--gain", "1")
        same(tiff.asarray().reshape(stack.shape), quell.denoise(stack, axes="TZCYX", offset=-1020, gain=1))
        with tifffile.TiffFile(self.input, is_scanimage=False) as given:
            texts = [[page.aspage().description for page in each.pages] for each in (given, tiff)]
        self.assertEqual(*texts)

    def test_a_micro_manager_stack_whose_ome_metadata_is_in_another_file(self):
        stack = noisy(3, 2, 40, 48)
        labels = [{"FrameIndex": time, "SliceIndex": z} for time, z in np.ndindex(3, 2)]
        write_micro_manager(self.input, stack.reshape(6, 40, 48), labels, {"Frames": 3}, OME_LINK)
        tiff = self.denoised()
        self.assertRegex(self.said, "Not kept: Micro-Manager's index.*link to OME metadata")
        self.assertEqual((tiff.is_ome, tiff.micromanager_metadata["Summary"]), (False, {"Frames": 3}))
        same(tiff.asarray(), quell.denoise(stack, axes="TZYX"))

    def test_compressed_wide_and_appended_pages(self):
        stack = noisy(5, 40, 48)
        tifffile.imwrite(self.input, stack, compression="lzw", predictor=True)
        same(self.denoised("--dtype", "same").asarray(), quell.denoise(stack, dtype=np.uint16))
        tifffile.imwrite(self.input, stack / 7)
        same(self.denoised().asarray(), quell.denoise(stack / 7))
        self.input.unlink()
        for frame in stack:
            tifffile.imwrite(self.input, frame, append=True)
        same(self.denoised().asarray(key=slice(None)), quell.denoise(stack))

    def test_a_series_that_has_tags_on_its_first_page_only(self):
        stacks = [noisy(5, 40, 48), noisy(2, 48, 40)]
        with tifffile.TiffWriter(self.input) as writer:
            for stack in stacks:
                writer.write(stack, truncate=stack is stacks[-1])
        for series, stack in zip(self.denoised().series, stacks, strict=True):
            same(series.asarray(), quell.denoise(stack))

    def test_alpha_passes_unless_the_samples_are_said_to_be_time(self):
        picture = noisy(4, 40, 48)
        tifffile.imwrite(self.input, picture, photometric="rgb", planarconfig="separate", metadata={"axes": "SYX"})
        result = self.denoised("--model", "poisson", "--dtype", "float32").asarray()
        same(result, quell.denoise(picture, axes="SYX", model="poisson"))
        same(result[3], picture[3].astype(np.float32))
        same(self.denoised("--axes", "tyx", "--dtype", "float32").asarray(), quell.denoise(picture))
        tifffile.imwrite(self.input, np.dstack(picture[:2]), photometric="minisblack", extrasamples=["unassalpha"])
        same(self.denoised().asarray(), np.dstack([quell.denoise(picture[0]), picture[1]]))

    def test_text_stays_text(self):
        stack = noisy(5, 40, 48)
        tifffile.imwrite(self.input, stack, imagej=True, metadata={"axes": "TYX"})
        with tifffile.TiffFile(self.input) as given:
            description = given.pages[0].description
        with mock.patch("quell.tiff.command.version", return_value="1\nslices=5\r\nµ"):
            tiff = self.denoised()
        self.assertEqual(tiff.pages[0].description, description)
        self.assertIn(r"1\nslices=5\r\n\xb5 denoise", tiff.pages[0].tags[11].value)

        text = b'{"shape": [5, 40, 48], "unit": "\xb5m", "note": "\xc3\xa4"}'  # From Windows, and in UTF-8.
        tifffile.imwrite(self.input, stack, description=text, metadata=None)
        self.assertLessEqual({"unit": "µm", "note": "ä"}.items(), self.denoised().shaped_metadata[0].items())

    def test_imagejs_calibration_is_applied_to_another_type_and_kept_with_the_same(self):
        stack = noisy(5, 40, 48) + np.uint16(31800)
        signed = {"axes": "TYX", "cf": 0, "c0": -32768.0, "c1": 1.0, "vunit": "Gray Value"}
        tifffile.imwrite(self.input, stack, imagej=True, metadata=signed)
        tiff = self.denoised()
        self.assertNotIn("cf", tiff.imagej_metadata)
        same(tiff.asarray(), quell.denoise(stack) - np.float32(32768))
        self.assertAlmostEqual(self.denoised("--dtype", "int16").asarray().mean(), stack.mean() - 32768, delta=0.1)
        self.assertEqual(self.denoised("--dtype", "same").imagej_metadata["c0"], -32768)

        tifffile.imwrite(self.input, stack, imagej=True, metadata=signed | {"cf": 5})  # A power.
        tiff = self.denoised()
        self.assertEqual((tiff.series[0].dtype, tiff.imagej_metadata["cf"]), (np.uint16, 5))
        self.remove_output()
        self.assert_refused("a curve that float32 cannot keep", "--dtype", "float32")

    def test_a_grey_palette_with_a_few_colours_is_grey(self):
        picture = noisy(40, 48, level=120, dtype="u1")
        for ramp, photometric in (np.arange(256), 1), (np.arange(256)[::-1], 0):
            colours = np.tile(257 * ramp.astype(np.uint16), (3, 1))
            colours[:, [1, 2, 3, 125]] = np.transpose([(65535, 0, 0), (0, 65535, 0), (65535,) * 3, (0, 0, 65535)])
            tifffile.imwrite(self.input, picture, colormap=colours)
            tiff = self.denoised("--dtype", "same")
            self.assertEqual((tiff.pages[0].photometric, tiff.pages[0].colormap), (photometric, None))
            same(tiff.asarray(), quell.denoise(picture, dtype=np.uint8))


class Failures(TiffTest):
    def test_a_file_that_is_cut_off_anywhere(self):
        for options in {}, {"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}, {"compression": "lzw"}:
            tifffile.imwrite(self.input, noisy(6, 40, 48), **options)
            whole = self.input.read_bytes()
            for size in 6, len(whole) // 2, len(whole) - 40:
                with self.subTest(size=size, **options):
                    self.input.write_bytes(whole[:size])
                    self.assert_refused("cut off|incomplete")

    def test_an_imagej_stack_with_fewer_pages_than_it_says(self):
        text = "ImageJ=1.53\nimages=8\nchannels=2\nframes=4\nhyperstack=true\n"
        for count in 1, 4, 7:
            with self.subTest(count):
                write_pages(self.input, noisy(count, 40, 48), lambda _page: {"description": text})
                self.assert_refused(f"should have 8 pages, and has {count}")

    def test_what_is_no_stack(self):
        self.assert_refused("does not exist")
        self.input.touch()
        self.assert_refused("is empty")
        self.input.write_text("A note")
        self.assert_refused("not a TIFF")
        tifffile.imwrite(self.input, noisy(40, 48) * 1j)
        self.assert_refused("complex")
        colours = np.random.default_rng(1).integers(0, 65536, (3, 256), np.uint16)
        tifffile.imwrite(self.input, noisy(40, 48, level=90, dtype="u1"), colormap=colours)
        self.assert_refused("palette")

    def test_bad_options_a_full_disk_and_an_output_that_exists(self):
        tifffile.imwrite(self.input, noisy(5, 40, 48))
        self.assert_refused(r"does not fit .* shape \(5, 40, 48\)", "--axes", "TCYX")
        self.assert_refused("strength is 500", "--strength", "500")
        with mock.patch("shutil.disk_usage", return_value=mock.Mock(free=1000)):
            self.assert_refused("MiB free")
        self.output.touch()
        self.assert_refused("exists already")

    def test_a_grain_table_replaces_neither_the_input_nor_the_output(self):
        tifffile.imwrite(self.input, noisy(5, 40, 48))
        whole = self.input.read_bytes()
        for cause, path in ("would be lost", self.input), ("names the output", self.output):
            self.assert_refused(cause, "--dtype", "same", "--grain-table", path)
        self.assertEqual(self.input.read_bytes(), whole)

    def test_a_disk_that_fills_and_an_output_that_appears_during_the_work(self):
        tifffile.imwrite(self.input, noisy(5, 40, 48))
        with mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left")):
            self.assert_refused("No space left")
        for link in os.link, mock.Mock(side_effect=PermissionError):  # FAT has no hard links.
            with mock.patch("os.link", link):
                self.denoised()
                self.remove_output()
                appear = mock.patch("os.fsync", side_effect=lambda _file: self.output.write_text("Mine"))
                with appear, self.assertRaisesRegex(SystemExit, "has appeared"):
                    self.command(self.input, "-o", self.output)
            self.assertEqual((self.output.read_text(), len(list(self.folder.iterdir()))), ("Mine", 2))

    def test_a_damaged_page_in_the_middle(self):
        tifffile.imwrite(self.input, noisy(5, 40, 48), compression="zlib")
        with tifffile.TiffFile(self.input) as tiff, self.input.open("r+b") as file:
            file.seek(tiff.pages[3].dataoffsets[0])
            file.write(bytes(100))
        self.assert_refused("in.tif cannot be read")

    @unittest.skipIf(sys.platform == "win32", "Windows sends no signals to another process")
    def test_a_signal_leaves_nothing(self):
        tifffile.memmap(self.input, shape=(4000, 128, 128), dtype=np.uint16)
        command = [sys.executable, "-m", "quell.tiff", self.input, "-o", self.output, "--span", "0"]
        restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
            with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as child:
                while child.poll() is None and b"%" not in child.stderr.read1():
                    time.sleep(0.01)
                child.send_signal(number)
                self.assertNotIn(b"Traceback", child.communicate()[1])
            if number != signal.SIGKILL:
                self.assertEqual(child.returncode, 128 + number)
                self.assertEqual(list(self.folder.iterdir()), [self.input])
            self.assertEqual(list(self.folder.rglob("*.tif")), [self.input])
