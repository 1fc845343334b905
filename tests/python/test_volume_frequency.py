"""Convolution and deconvolution of volumes, and PSFs."""

import unittest

import numpy as np
import volumes
from support import same

import quell

# Of the range: what is promised where a response has no end, and the transforms' rounding where it has one.
ENDLESS, ROUNDING = 1e-3, 1e-5


def lopsided(*shape, seed=1):
    psf = np.random.default_rng(seed).random(shape)
    psf[tuple(side // 2 for side in shape)] += 8
    return psf


def near(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.ptp(expected))


class Formulas(unittest.TestCase):
    stack = volumes.camera(volumes.organelles((9, 21, 26)))

    def test_convolution_follows_direct_sums_over_seeded_sizes_and_borders(self):
        for seed in range(12):
            random = np.random.default_rng(seed)
            stack, kernel = random.random(random.integers(1, 30, 3)), random.random(random.integers(1, 8, 3))
            border = list(volumes.BORDERS)[seed % 4]
            with self.subTest(seed=seed):
                expected = volumes.convolved(stack, kernel / kernel.sum(), border)
                np.testing.assert_allclose(quell.convolve(stack, kernel, border=border), expected, atol=ROUNDING)

    def test_correlation_without_normalising_and_a_kernel_larger_than_the_stack(self):
        kernel, small = lopsided(7, 9, 11) - 0.4, self.stack[:3, :5, :6]
        result = quell.convolve(small, kernel, mode="correlate", border="zero")
        near(result, volumes.convolved(small, kernel[::-1, ::-1, ::-1], "zero"), ROUNDING)
        near(
            quell.deconvolve(small, lopsided(7, 9, 11)),
            volumes.wiener(small, lopsided(7, 9, 11), 0.01, "mirror"),
            ENDLESS,
        )

    def test_wiener_and_richardson_lucy_follow_the_endless_volume(self):
        for seed, border in enumerate(volumes.BORDERS):
            psf = lopsided(3, 4, 5, seed=seed)
            with self.subTest(border):
                result = quell.deconvolve(self.stack, psf, border=border, noise=0.03)
                near(result, volumes.wiener(self.stack, psf, 0.03, border), ENDLESS)
                for accelerate in False, True:
                    result = quell.deconvolve(
                        self.stack, psf, method="rl", iterations=6, border=border, accelerate=accelerate
                    )
                    near(result, volumes.richardson_lucy(self.stack, psf, 6, border, accelerate), ENDLESS)

    def test_vkfft_and_the_vectors_agree(self):
        gpu, cpu = (
            quell.deconvolve(self.stack, fwhm=(2, 1, 1.5), method="rl", volume_kernel=own) for own in ("gpu", "cpu")
        )
        near(gpu, cpu, 10 * ROUNDING)

    def test_acceleration_is_for_volumes_by_default_and_planes_share_it(self):
        psf, plane = lopsided(1, 5, 5), self.stack[4]
        same(
            quell.deconvolve(self.stack, psf, method="rl"),
            quell.deconvolve(self.stack, psf, method="rl", accelerate=True),
        )
        for given, accelerates in (None, False), (True, True):
            result = quell.deconvolve(plane, psf[0], method="rl", iterations=5, accelerate=given, border="repeat")
            near(result, volumes.richardson_lucy(plane[None], psf, 5, "repeat", accelerates)[0], ENDLESS)

    def test_acceleration_does_in_ten_steps_what_thirty_plain_ones_do(self):
        truth = volumes.organelles((16, 32, 32))
        stack = volumes.blurred(truth, 2, 1, 1)
        options = {"fwhm": (4.71, 2.355, 2.355), "method": "rl", "border": "repeat"}
        fast, plain = (
            quell.deconvolve(stack, iterations=count, accelerate=count == 10, **options) for count in (10, 30)
        )
        self.assertLess((fast - truth).std(), 1.1 * (plain - truth).std())
        self.assertLess((fast - truth).std(), (stack - truth).std() / 2)

    def test_a_black_level_a_large_offset_and_non_finite_samples(self):
        stack, psf = self.stack.astype(np.float32), lopsided(3, 3, 3)
        for method in "wiener", "rl":
            expected = quell.deconvolve(stack, psf, method=method, border="zero")
            near(
                quell.deconvolve(stack + 4000, psf, method=method, border="zero", offset=4000) - 4000,
                expected,
                ROUNDING,
            )
        near(quell.convolve(stack + 2**20, psf) - 2**20, quell.convolve(stack, psf), 0.125 / np.ptp(stack))
        same(quell.deconvolve(stack, psf, method="rl", iterations=0), stack)
        stack[4, 5, 6], stack[0, 0, 0] = np.nan, -np.inf
        result = quell.deconvolve(stack, psf, method="rl")
        same(np.where(np.isfinite(result), 0, result), np.where(np.isfinite(stack), 0, stack))

    def test_tiles_leave_no_seam(self):
        stack = volumes.camera(volumes.organelles((12, 90, 110)))
        for method, border in ("wiener", "repeat"), ("rl", "mirror"):
            options = {"fwhm": (2, 2, 2), "method": method, "border": border, "volume_kernel": "cpu"}
            with self.assertLogs("quell", "DEBUG") as logs:
                tiled = quell.deconvolve(stack, memory=3, **options)
            self.assertNotIn("Tiles of 110x90x12", "".join(logs.output))
            near(tiled, quell.deconvolve(stack, **options), ENDLESS)
        with self.assertRaisesRegex(ValueError, "cannot be cut into tiles that fit"):
            quell.deconvolve(stack, fwhm=(9, 9, 9), memory=0.1)

    def test_a_volume_that_crosses_the_bus_in_several_pieces(self):
        stack = np.random.default_rng(1).random((14, 800, 800), np.float32)
        shift = np.zeros((3, 3, 3))
        shift[0, 2, 2] = 1
        near(quell.convolve(stack, shift, border="repeat"), np.roll(stack, (-1, 1, 1), (0, 1, 2)), ROUNDING)

    def test_unusable_psfs_are_explained(self):
        for cause, psf, options in [
            ("all zeros", np.zeros((3, 3, 3)), {}),
            ("less its background, is all zeros", np.ones((3, 3, 3)), {"background": 1}),
            ("sums to 0", np.array([[[1, -1]]]), {}),
            ("NaN", np.full((3, 3, 3), np.nan), {}),
            ("side of 0", np.ones((0, 3, 3)), {}),
            ("must have the axes YX, ZYX", np.ones((2, 3, 3, 3)), {"axes": "ZYX"}),
            ("needs an array with a Z axis", np.ones((3, 3, 3)), {"axes": "TYX"}),
            ("three for z, y and x", None, {"fwhm": (2, 2)}),
            ("fwhm is -1", None, {"fwhm": (-1, 2, 2)}),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ValueError, cause):
                quell.deconvolve(self.stack, psf, **options)

    def test_a_psf_that_names_its_axes_may_have_them_in_any_order(self):
        class Named(np.ndarray):
            dims = "x", "z", "y"

        psf = lopsided(3, 4, 5)
        same(quell.deconvolve(self.stack, psf.transpose(2, 0, 1).view(Named)), quell.deconvolve(self.stack, psf))

    def test_a_flat_psf_on_a_stack_warns(self):
        with self.assertLogs("quell", "WARNING") as logs:
            result = quell.deconvolve(self.stack, axes="ZYX", fwhm=2)
        self.assertIn("slice by slice", logs.output[0])
        same(result, quell.deconvolve(self.stack, axes="TYX", fwhm=2))


class Centres(unittest.TestCase):
    def shift_by(self, psf, **options):
        spot = np.zeros((24, 32, 32))
        spot[12, 16, 16] = 1000
        spot = volumes.blurred(spot, 2, 2, 2)[(12,) * (3 - psf.ndim)]
        result = quell.deconvolve(spot, psf, method="rl", **options)
        return np.subtract(np.unravel_index(result.argmax(), spot.shape), (12, 16, 16)[-psf.ndim :]).tolist()

    def test_a_bead_off_the_middle_moves_nothing_even_beside_a_hot_pixel(self):
        bead = np.zeros((13, 16, 16))
        bead[4, 11, 6] = 1e5
        bead = volumes.camera(volumes.blurred(bead, 1.5, 1.2, 1.2).clip(0))
        self.assertEqual(self.shift_by(bead, background=100, centre="middle"), [2, -3, 2])
        self.assertEqual(self.shift_by(bead[4], background=100, centre="middle"), [-3, 2])
        bead[4, 2, 13] = 1.2 * bead.max()
        self.assertEqual(self.shift_by(bead, background=100), [0, 0, 0])
        self.assertEqual(self.shift_by(bead[4], background=100), [0, 0])

    def test_a_flat_top_and_an_even_size_keep_their_middle(self):
        for psf in np.ones((3, 5, 4)), np.pad(np.ones((2, 2, 2)), 1), np.ones((1, 9)):
            stack = Formulas.stack[(0,) * (3 - psf.ndim)]
            same(quell.deconvolve(stack, psf), quell.deconvolve(stack, psf, centre="middle"))


class Optics(unittest.TestCase):
    def widths(self, **options):
        """At half the height, in micrometres along z and x."""
        voxel = 0.1, 0.02, 0.02
        psf = quell.psf(wavelength=0.5, voxel_size=voxel, shape=(81, 41, 41), **options)
        self.assertAlmostEqual(psf.sum(dtype=float), 1, 5)
        self.assertEqual(np.unravel_index(psf.argmax(), psf.shape), (40, 20, 20))
        lines = psf[:, 20, 20], psf[40, 20]
        fine = (np.interp(np.arange(0, len(line) - 1, 0.01), np.arange(len(line)), line) for line in lines)
        return np.array([(line > psf.max() / 2).sum() / 100 for line in fine]) * voxel[:2]

    def test_widths_are_those_of_the_textbooks(self):
        expected = np.array([0.88 * 0.5 / (1.33 - np.sqrt(1.33**2 - 0.8**2)), 0.51 * 0.5 / 0.8])
        lens = {"aperture": 0.8, "immersion_index": 1.33}
        np.testing.assert_allclose(self.widths(**lens), expected, rtol=0.03)
        np.testing.assert_allclose(self.widths(kind="confocal", pinhole=0, **lens), 0.72 * expected, rtol=0.03)

    def test_an_oil_lens_blurs_more_in_depth_deep_in_water(self):
        shallow, deep = (self.widths(aperture=1.3, sample_index=1.33, depth=depth) for depth in (0, 10))
        self.assertGreater(deep[0], 1.3 * shallow[0])

    def test_wrong_units_are_refused(self):
        right = {"aperture": 1.4, "wavelength": 0.52, "voxel_size": (0.2, 0.1, 0.1)}
        for wrong in {"wavelength": 520}, {"voxel_size": (200, 100, 100)}, {"aperture": 1.6}, {"shape": (0, 3, 3)}:
            with self.subTest(wrong), self.assertRaisesRegex(ValueError, next(iter(wrong))):
                quell.psf(**right | wrong)
