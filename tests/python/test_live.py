"""quell.Denoiser. Needs NumPy alone."""

import unittest

import numpy as np
from support import noisy, same

import quell


class Live(unittest.TestCase):
    def setUp(self):
        self.stack = noisy(9, 40, 48)
        self.expected = quell.denoise(self.stack, live=True, span=0)

    def test_results_that_are_kept_stay_as_they_were(self):
        with quell.Denoiser() as denoiser:
            views = [denoiser(frame)[::-1] for frame in self.stack]
        del denoiser
        same(np.array(views)[:, ::-1], self.expected)

    def test_the_memory_of_a_dropped_result_is_used_again(self):
        denoiser = quell.Denoiser()
        places = set()
        for frame, expected in zip(self.stack, self.expected, strict=True):
            result = denoiser(frame)
            same(result, expected)
            self.assertFalse(result.flags.owndata or result.base.flags.owndata)
            places.add(result.ctypes.data)
        self.assertEqual(len(places), 2)

    def test_out_and_dtype(self):
        out = np.empty((48, 40), np.float32).T
        self.assertIs(quell.Denoiser()(self.stack[0], out), out)
        same(out, self.expected[0])
        same(quell.Denoiser(dtype=float)(self.stack[0]), self.expected[0].astype(float))

    def test_noise_is_that_of_the_last_frame(self):
        denoiser = quell.Denoiser()
        self.assertEqual(denoiser.noise, {})
        for level in 1000, 3000:
            denoiser(noisy(64, 64 + level // 1000, level=level))
            self.assertAlmostEqual(denoiser.noise["sigma"], level / 30, delta=level / 200)

    def test_the_noise_of_rgb_is_in_that_order(self):
        frame = np.random.default_rng(1).normal(1000, [10, 20, 40], (64, 64, 3)).astype(np.uint16)
        denoiser = quell.Denoiser(model="poisson")
        self.assertEqual(denoiser(frame).shape, frame.shape)
        np.testing.assert_allclose(denoiser.noise["sigma"], [10, 20, 40], rtol=0.15)  # From 64 blocks.

    def test_an_update_applies_to_the_next_frame_and_a_refused_one_changes_nothing(self):
        denoiser = quell.Denoiser()
        denoiser(self.stack[0])
        for options in {"strength": -1}, {"preset": "fast"}:
            with self.assertRaisesRegex(ValueError, next(iter(options))):
                denoiser.update(**options)
        same(denoiser(self.stack[1]), self.expected[1])
        denoiser.update(strength=0)
        same(denoiser(self.stack[2]), self.stack[2].astype(np.float32))

    def test_a_bad_option_is_refused_before_the_first_frame(self):
        for options in {"strength": -1}, {"live": False}, {"async_depth": 2}:
            with self.assertRaisesRegex(ValueError, next(iter(options))):
                quell.Denoiser(**options)
        with self.assertRaisesRegex(ValueError, "one frame"):
            quell.Denoiser()(self.stack)
