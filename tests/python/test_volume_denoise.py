"""Denoising volumes: what it gains, what it keeps, and the arrays that it takes."""

import re
import unittest

import dask.array as da
import numpy as np
import volumes
import zarr
from support import same
from volumes import blurred, camera, gain

import quell


def denoise(stack, axes="ZYX", **options):
    return quell.denoise(stack, axes=axes, **options)


class Stacks(unittest.TestCase):
    photons = volumes.organelles((20, 56, 60))
    raw = camera(photons)

    def test_every_slice_gains_and_the_mean_stays(self):
        result = denoise(self.raw)
        self.assertGreater(gain(result, self.raw, self.photons), 9)
        self.assertGreater(gain(result, self.raw, self.photons, (1, 2)).min(), 7.2)
        self.assertAlmostEqual(result.mean(dtype=float), self.raw.mean(), delta=0.02)

    def test_the_camera_is_measured(self):
        with self.assertLogs("quell", "INFO") as logs:
            denoise(self.raw, preset="fast")
        slope, intercept = map(float, re.search(r"variance = (\S+) \* level \+ (\S+)", "\n".join(logs.output)).groups())
        self.assertAlmostEqual(slope, 2, delta=0.2)
        self.assertAlmostEqual(slope * 104 + intercept, 17, delta=1)  # Two photons, and the read noise.

    def test_noise_that_a_detector_smears_along_the_rows_goes_too(self):
        white = np.random.default_rng(1).normal(0, 8, self.photons.shape)
        raw = 2 * self.photons + 100 + white + np.roll(white, 1, 2)
        result = denoise(raw)
        self.assertGreater(gain(result, raw, self.photons), 9.5)

    def test_an_empty_field_grows_no_spots(self):
        raw = np.random.default_rng(5).poisson(10, (24, 64, 64))
        before, after = (blurred(each - 10.0, 0, 1, 1) for each in (raw, denoise(raw)))
        self.assertLess(np.abs(after).max(), 2.5 * before.std())

    def test_a_bead_keeps_its_light_and_its_width_in_depth(self):
        photons = np.zeros((26, 44, 88))
        photons[13, 11::22, 11::22] = 1500
        photons = 10 + blurred(photons, 2, 1.2, 1.2)
        raw = camera(photons)

        def light_and_width(stack):
            profile = np.mean(
                [stack[7:20, y - 3 : y + 4, x - 3 : x + 4] - 120.0 for y in (11, 33) for x in range(11, 88, 22)], 0
            )
            core = profile[:, 2:5, 2:5].sum((1, 2))
            return profile.sum(), np.sqrt(core @ np.arange(-6, 7) ** 2 / core.sum())

        np.testing.assert_allclose(light_and_width(denoise(raw)), light_and_width(raw), rtol=0.07)

    def test_both_kernels_follow_the_formula(self):
        raw = 2 * self.photons[:9, :21, :43] + np.random.default_rng(1).normal(0, 5, (9, 21, 43))
        expected = volumes.denoised(raw, 5)
        for kernel in "gpu", "cpu":
            result = denoise(raw, sigma=5, preset="fast", volume_kernel=kernel)
            self.assertLess(np.abs(result - expected).mean(), 1e-3)  # Rounding may put a term past the threshold.

    def test_tiles_give_the_bytes_of_the_whole(self):
        raw = camera(volumes.organelles((8, 130, 140)))
        with self.assertLogs("quell", "DEBUG") as logs:
            tiled = denoise(raw, memory=4)
        self.assertNotIn("Tiles of 140x130x8", "".join(logs.output))
        same(tiled, denoise(raw))

    def test_options(self):
        raw = self.raw[:8, :24, :32]
        same(denoise(raw, strength=0, dtype=np.uint16), raw)
        np.testing.assert_allclose(denoise(raw, keep=0.25), 0.75 * denoise(raw) + 0.25 * raw, atol=1e-3)
        self.assertGreater((denoise(raw, strength=2) - raw).std(), (denoise(raw) - raw).std())
        same(denoise(np.full((4, 8, 8), 7, np.uint8), dtype=np.uint8), np.full((4, 8, 8), 7, np.uint8))
        with self.assertRaisesRegex(TypeError, "no option 'fwhm'"):
            denoise(raw, fwhm=(1, 1, 1))
        hot = self.raw.copy()
        hot[:, 30, 30] += 400
        for spikes, left in ("keep", 400), ("remove", 0):
            self.assertAlmostEqual((denoise(hot, spikes=spikes) - denoise(self.raw))[:, 30, 30].mean(), left, delta=40)
        with self.assertLogs("quell", "WARNING"):
            same(denoise(raw, show="noise"), denoise(raw, "TYX", show="noise", span=0))

    def test_dither_keeps_a_mean_below_one_count(self):
        raw = np.random.default_rng(1).poisson(0.3, (12, 40, 40)).astype(np.uint8)
        self.assertAlmostEqual(denoise(raw, dtype=np.uint8).mean(), raw.mean(), delta=0.01)

    def test_any_type_order_and_scale(self):
        raw = self.raw[:8, :24, :32]
        expected = denoise(raw)
        for stack in (
            raw.astype(">u2"),
            raw.astype(np.int32),
            raw.astype(np.float16),
            raw[::-1, :, ::-1].copy()[::-1, :, ::-1],
        ):
            np.testing.assert_allclose(denoise(stack), expected, atol=1e-3)
        np.testing.assert_allclose(denoise(raw * 2.0**-100) * 2.0**100, expected, atol=1e-3)
        same(denoise(raw.transpose(2, 0, 1), "XZY"), expected.transpose(2, 0, 1))
        colour = denoise(np.stack([raw] * 4, -1), "ZYXS")
        same(colour, np.stack([expected] * 3 + [raw], -1))
        holed = raw.astype(np.float32)
        holed[3, 4, 5] = np.nan
        same(np.isnan(denoise(holed)), np.isnan(holed))


class Series(unittest.TestCase):
    volume = volumes.organelles((12, 40, 40))

    def test_time_and_depth_together_are_no_worse_than_either(self):
        for name, photons, ahead in [
            ("still", [self.volume] * 8, 2),
            ("drifting", [np.roll(self.volume, (time // 4, time, -time), (0, 1, 2)) for time in range(8)], 2),
            ("unrelated", [volumes.organelles(self.volume.shape, seed) for seed in range(8)], -0.1),
        ]:
            raw = camera(photons := np.array(photons))
            both, *alone = (gain(denoise(raw, axes), raw, photons) for axes in ("TZYX", "CZYX", "TCYX"))
            self.assertGreater(both, max(alone) + ahead, name)

    def test_a_response_keeps_its_size_and_shows_in_no_other_cell_or_time(self):
        z, y, x = np.ogrid[-6:6, :48, :48]
        cells = [z**2 + (y - row) ** 2 + (x - column) ** 2 <= 16 for row in (10, 24, 38) for column in (10, 24, 38)]
        answering, silent = sum(cells[1::2]) > 0, sum(cells[::2]) > 0
        random = np.random.default_rng(1)
        resting = random.poisson([2 + 4 * (answering + silent)] * 9)
        raw = resting.copy()
        raw[4] += random.poisson(4 * answering)
        response = (denoise(raw, "TZYX") - denoise(resting, "TZYX")) / (raw - resting)[4, answering].mean()
        self.assertGreater(response[4, answering].mean(), 0.8)  # Some light ends just outside a sharp edge.
        with_rim = blurred(answering * 1.0, 1, 1, 1) > 0.03
        self.assertAlmostEqual(response[4, with_rim].sum() / answering.sum(), 1, delta=0.05)
        self.assertLess(np.abs(response[[3, 5]][:, answering].mean(1)).max(), 0.05)
        self.assertLess(abs(response[4, silent].mean()), 0.02)

    def test_planes_that_show_different_things_go_by_time_alone(self):
        planes = np.array([volumes.organelles(self.volume.shape, seed)[6] for seed in range(4)])
        raw = camera(np.array([planes] * 4))
        same(denoise(raw, "TZYX"), denoise(raw, "TCYX"))

    def test_dask_zarr_and_in_place_give_the_same_and_an_exception_stops_it(self):
        raw = camera(np.array([self.volume[:6, :16, :24]] * 7)).astype(np.float32)
        options = {"axes": "TZYX", "span": 2, "preset": "fast"}
        seen = []
        expected = denoise(raw, progress=lambda *counts: seen.append(counts), **options)
        self.assertEqual((seen[-1], sorted(seen)), ((42, 42), seen))
        lazy = da.from_array(raw, (3, 2, 9, 9))
        same(denoise(lazy, **options).compute(), expected)
        same(
            quell.deconvolve(lazy, axes="TZYX", fwhm=(1, 1, 1)).compute(),
            quell.deconvolve(raw, axes="TZYX", fwhm=(1, 1, 1)),
        )
        same(denoise(zarr.array(raw), out=zarr.zeros_like(raw), **options)[:], expected)
        with self.assertRaises(ZeroDivisionError):
            denoise(raw, progress=lambda done, _: 1 / (done - 6), **options)
        same(denoise(raw, out=raw, **options), expected)
