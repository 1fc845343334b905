"""quell-tiff keeps unrelated pictures apart, and stops where it cannot tell the order or the axes."""

import numpy as np
import tifffile
from support import noisy, same
from tiffs import TiffTest, write_pages

import quell


def dim_channels(frames, count, seed=1):
    """With the axes TCYX. Each has other patches of 3 photons, on a background of 2."""
    random = np.random.default_rng(seed)
    patches = np.kron(random.random((count, 5, 6)) < 0.3, np.ones((8, 8)))
    return random.poisson(2 + 3 * patches, (frames, *patches.shape)).astype(np.uint16)


class Pages(TiffTest):
    def test_pages_that_take_turns_are_refused_until_a_flag_says_how(self):
        stack = dim_channels(4, 6).reshape(4, 3, 2, 40, 48)
        for options in {}, {"imagej": True, "metadata": {"axes": "ZYX"}}:
            self.remove_output()
            tifffile.imwrite(self.input, stack.reshape(24, 40, 48), **options)
            self.assert_refused("turns of 6.*--channels N or --slices N")
            self.assert_refused("no whole number", "--channels", "5")
            tiff = self.denoised("--channels", "2", "--slices", "3")
            self.assertEqual(tiff.series[0].axes, "TZCYX")
            same(tiff.asarray(), quell.denoise(stack, axes="TZCYX"))
        same(self.denoised("--axes", "TYX").asarray(), quell.denoise(stack.reshape(24, 40, 48)))

    def test_of_two_axes_with_no_name_a_short_one_is_not_taken_for_time(self):
        stack = dim_channels(5, 2).swapaxes(0, 1)
        tifffile.imwrite(self.input, stack)
        self.assert_refused("several axes have no name.*--axes")
        same(self.denoised("--axes", "CTYX").asarray(), quell.denoise(stack, axes="CTYX"))

    def test_flicker_drift_and_a_flash_are_no_turns(self):
        stack = dim_channels(24, 1)[:, 0] * 10
        flash = stack.copy()
        flash[9, :8] += 200
        drift = np.array([np.roll(frame, index, 1) for index, frame in enumerate(stack)])
        for frames in stack * np.array([1, 2] * 12, np.uint16)[:, None, None], drift, flash:
            tifffile.imwrite(self.input, frames)
            self.denoised("--strength", "0")
            self.assertIn("taken as time", self.said)

    def test_channels_that_tifffile_has_stored_as_rgb_are_filtered_apart(self):
        for count, axes, layout in (3, "CYX", "separate"), (4, "CYX", "separate"), (4, "YXC", "contig"):
            picture = np.moveaxis(dim_channels(1, count)[0], 0, axes.index("C"))
            tifffile.imwrite(self.input, picture, photometric="rgb", planarconfig=layout)
            same(self.denoised("--dtype", "float32").asarray(), quell.denoise(picture, axes=axes))
            self.assertIn(f"give --axes {axes.replace('C', 'S')}", self.said)

    def test_a_photograph_stays_colour_and_keeps_its_type(self):
        picture = noisy(40, 48, 3, level=120, dtype="u1")
        tifffile.imwrite(self.input, picture, photometric="rgb")
        expected = quell.denoise(picture, axes="YXS", dtype=np.uint8, method="classic")
        same(self.denoised("--method", "classic").asarray(), expected)

    def appended(self, batches):
        self.input.unlink(missing_ok=True)
        for batch in batches:
            tifffile.imwrite(self.input, batch, append=True, photometric="minisblack")
        return np.concatenate([series.asarray().reshape(-1, 40, 48) for series in self.denoised().series])

    def test_batches_that_were_appended_are_one_stack_but_other_pictures_are_not(self):
        stack = dim_channels(10, 2)
        one, other = stack[:, 0], stack[:, 1]
        same(self.appended([one[0], one[1:5], one[5:6], one[6:]]), quell.denoise(one))
        same(self.appended([one[:5], one[5:], other]), np.concatenate([quell.denoise(one), quell.denoise(other)]))
        same(self.appended([stack[:5], stack[5:]]), quell.denoise(stack, axes="TCYX").reshape(20, 40, 48))

    def write_scanimage(self, frames, cuts, settings, says_frame=True):
        software = "".join(f"SI.{name} = {value}\n" for name, value in settings.items())
        paths = [self.folder / f"run_00001_{number:05}.tif" for number in range(len(cuts) - 1)]
        for path, start, end in zip(paths, cuts, cuts[1:], strict=False):
            text = "frameNumberAcquisition = {}" if says_frame else "Frame"
            tags = lambda page: {"software": software, "description": text.format(start + page + 1)}  # noqa: B023, E731
            write_pages(path, frames[start:end], tags)
        return paths

    def test_scanimage_files_that_are_cut_within_a_volume(self):
        stack = dim_channels(5, 3)
        frames, expected = stack.reshape(15, 40, 48), quell.denoise(stack, axes="TZYX")
        fast = {"hFastZ.enable": "true", "hStackManager.actualNumSlices": 3}
        for says_frame in True, False:
            paths = self.write_scanimage(frames, [0, 7, 14, 15], fast, says_frame)
            same(self.denoised(inputs=paths).asarray(), expected)
        paths = self.write_scanimage(frames, [0, 4, 8, 15], fast)
        without_the_middle = self.denoised(inputs=paths[::2]).asarray()
        same(without_the_middle[[0, 3, 5, 8]], quell.denoise(frames[[0, 3, 9, 12]]))
        self.remove_output()
        self.write_scanimage(frames, [0, 4], fast | {"hStackManager.actualNumSlices": 2})
        self.assert_refused("other channels or slices", inputs=paths)

    def test_a_slow_scanimage_stack_that_starts_again(self):
        stack = dim_channels(4, 2)
        order = [0, 2, 1, 3, 4, 6, 5, 7]  # Two frames at each slice.
        settings = {"hStackManager.actualNumSlices": 2, "hStackManager.framesPerSlice": 2}
        paths = self.write_scanimage(stack.reshape(8, 40, 48)[order], [0, 8], settings)
        expected = quell.denoise(stack.swapaxes(0, 1), axes="ZTYX").swapaxes(0, 1).reshape(8, 40, 48)[order]
        same(self.denoised(inputs=paths).asarray(), expected)


class Names(TiffTest):
    def write(self, names):
        """Each file holds its place in the list."""
        self.remove_output()
        self.input = self.folder / str(len(list(self.folder.iterdir())))
        self.input.mkdir()
        for index, name in enumerate(names):
            tifffile.imwrite(self.input / f"{name}.tif", np.full((8, 8), index, np.uint8))

    def found(self, *options, inputs=None):
        series = self.denoised("--strength", "0", *options, inputs=inputs).series[0]
        return series.axes[:-2], series.asarray()[..., 0, 0].ravel().tolist()

    def test_order_and_axes(self):
        for axes, names in [
            ("T", [f"t_{tenths / 10}s" for tenths in range(30)]),
            ("T", ["t0.5", "t0.75", "t1", "t1.25"]),
            ("I", [f"tilt_{angle}" for angle in range(-4, 5)]),
            ("I", [f"tilt{angle:+}" for angle in range(-2, 2)]),
            ("I", [f"tilt_{angle}" for angle in range(-3, 0)]),
            ("I", [f"2020-01-02 img-{index}" for index in range(8, 12)]),
            ("I", ["img_1_0ms", "img_2_48ms", "img_3_101ms"]),
            ("C", ["Cy5", "GFP"]),
            ("TC", [f"img_{dye}_t{time}" for time in range(9, 12) for dye in ("Cy5", "GFP")]),
            ("IC", [f"img{time}{dye}" for time in range(3) for dye in ("Alexa488", "DAPI", "mCherry")]),
            ("TZ", [f"t{time}_z{z}" for time in range(3) for z in range(2)]),
        ]:
            with self.subTest(names[0]):
                self.write(names)
                self.assertEqual(self.found(), (axes, list(range(len(names)))))

    def test_doubts_are_named_with_the_flag_that_settles_them(self):
        frames = [f"img_{index}" for index in range(4)]
        for doubt, names, axes in [
            ("may be those of channels", ["well_d0", "well_d1", "well_d2"], "C"),
            ("may be those of channels", ["488nm", "561nm"], "C"),
            ("none is marked as time", [f"img_{time}_d{dye}" for time in range(2) for dye in range(3)], "TC"),
            ("AVG_img.tif is not named like", ["AVG_img", *frames], "T"),
            ("MAX_img_0.tif is not named like", [*frames, "MAX_img_0"], "T"),
            ("go from 2 to 4", ["t1", "t2", "t4", "t5"], "T"),
            ("go from 1.11 to 1.8", ["img1.10", "img1.11", "img1.8", "img1.9"], "T"),
        ]:
            with self.subTest(names[0]):
                self.write(names)
                self.assert_refused(f"{doubt}.*--axes")
                self.assertEqual(self.found("--axes", f"{axes}YX"), (axes, list(range(len(names)))))

    def test_channels_settles_two_numbers_too(self):
        self.write([f"img_{time}_d{dye}" for time in range(2) for dye in range(3)])
        self.assert_refused("for a plain stack", "--channels", "2")
        self.assertEqual(self.found("--channels", "3"), ("TC", list(range(6))))

    def test_a_channel_may_lack_only_its_last_frame(self):
        names = [f"{dye}_t{time}" for time in range(4) for dye in ("Cy5", "GFP")]
        self.write(names[:-1])
        self.assertEqual(self.found()[1], list(range(7)))
        self.assertIn("axes TCYX", self.said)
        self.write(names[:2] + names[3:])
        self.assert_refused("lacks a file")

    def test_files_as_a_shell_lists_them(self):
        for doubt, names in ("order of their numbers", ["t1", "t2", "t10"]), ("channels", ["c1_t1", "c2_t1", "c1_t2"]):
            self.write(names)
            self.assert_refused(doubt, inputs=sorted(self.input.iterdir()))
        self.write(["t1", "t2", "t10"])
        self.assertEqual(self.found("--axes", "TYX", inputs=sorted(self.input.iterdir())), ("T", [0, 2, 1]))
