"""The functions on arrays as users have them. Needs NumPy alone."""

import unittest

import numpy as np
from support import FolderTest, noisy, same

import quell


class Stored:
    """Like a netCDF variable or an xarray: it names its axes, and its slices may be scaled or masked."""

    def __init__(self, values, scale=None, dims=None):
        self.values, self.scale_factor, self.dims = values, scale, dims
        self.shape, self.dtype = values.shape, values.dtype

    def __getitem__(self, index):
        return self.values[index] * self.scale_factor if self.scale_factor else self.values[index]


class Axes(unittest.TestCase):
    def test_the_noise_goes_and_the_input_stays(self):
        stack = noisy(6, 40, 48)
        stack.flags.writeable = False
        clean = quell.denoise(stack)
        self.assertEqual((clean.dtype, clean.shape), (np.float32, stack.shape))
        self.assertLess((clean - np.linspace(1000, 1100, 48)).std(), 1000 / 30 / 4)

    def test_each_index_of_another_axis_is_a_stream_in_any_order_of_the_axes(self):
        stack = noisy(3, 2, 2, 40, 48)
        expected = np.empty(stack.shape, np.float32)
        for z, c in np.ndindex(2, 2):
            expected[:, z, c] = quell.denoise(stack[:, z, c])
        random = np.random.default_rng(1)
        for order in [range(5), *(random.permutation(5) for _ in range(4))]:
            axes = "".join("TzCyX"[axis] for axis in order)
            with self.subTest(axes):
                same(quell.denoise(stack.transpose(order), axes=axes), expected.transpose(order))

    def test_span_is_32_along_time_only(self):
        stack = noisy(12, 40, 48)
        same(quell.denoise(stack), quell.denoise(stack, span=32))
        same(quell.denoise(stack[:3], axes="ZYX"), quell.denoise(stack[:3], span=0))  # Too thin for a volume.
        self.assertFalse(np.array_equal(quell.denoise(stack), quell.denoise(stack, span=0)))
        same(quell.denoise(stack[:2], axes="CYX")[1], quell.denoise(stack[1]))

    def test_colour_and_the_network_get_no_span(self):
        colour = noisy(3, 24, 24, 3)
        same(quell.denoise(colour, axes="TYXS"), quell.denoise(colour, axes="TYXS", method="learned"))
        grey = colour[..., 0]
        same(quell.denoise(grey, method="learned"), quell.denoise(grey, method="learned", span=0))

    def test_dims_name_the_axes_unless_they_are_given(self):
        stack = noisy(2, 24, 32)
        apart, in_time = quell.denoise(stack, axes="CYX"), quell.denoise(stack)
        for dims in "CYX", ("channel", "y", "x"), ("band", "lat", "lon"):
            same(quell.denoise(Stored(stack, dims=tuple(dims))), apart)
        for dims in ("time", "lat", "lon"), ("dim_0", "dim_1", "dim_2"):
            same(quell.denoise(Stored(stack, dims=dims)), in_time)
        same(quell.denoise(Stored(stack.transpose(1, 2, 0), dims=("y", "x", "c"))), apart.transpose(1, 2, 0))
        same(quell.denoise(Stored(stack, dims=tuple("CYX")), axes="TYX"), in_time)
        with self.assertRaisesRegex(ValueError, "Give axes"):
            quell.denoise(Stored(stack, dims=("y", "t", "other")))

    def test_alpha_passes(self):
        picture = noisy(40, 48, 4)
        result = quell.bilateral(picture, axes="YXS")
        same(result[..., 3], picture[..., 3].astype(np.float32))
        same(result[..., :3], quell.bilateral(picture[..., :3], axes="YXS"))
        self.assertLess(result[..., 0].std(), picture[..., 0].std() / 2)

    def test_a_doubtful_axis_is_pointed_out(self):
        for shape, axes, advice in [((2, 8, 3), None, "YXS"), ((2, 8, 8), "QYX", "name it T")]:
            with self.assertLogs("quell", "WARNING") as logs:
                quell.bilateral(noisy(*shape), axes=axes)
            self.assertIn(advice, logs.output[0])

    def test_no_frames_give_no_frames(self):
        self.assertEqual(quell.denoise(noisy(0, 8, 8)).shape, (0, 8, 8))


class Samples(unittest.TestCase):
    def test_values_that_are_scaled_as_they_are_read_stay_so(self):
        stack = noisy(3, 24, 32)
        same(quell.denoise(Stored(stack, scale=0.01)), quell.denoise(stack * 0.01))

    def test_a_mask_is_refused_wherever_it_lies(self):
        stack = np.ma.masked_array(noisy(3, 24, 32), mask=False)
        same(quell.bilateral(list(stack)), quell.bilateral(stack.data))
        stack[2, 5, 5] = np.ma.masked
        for given in list(stack), [list(frame) for frame in stack], Stored(stack):
            with self.assertRaisesRegex(ValueError, "masked"):
                quell.bilateral(given)

    def test_any_stride_gives_the_same(self):
        stack = noisy(3, 80, 96)
        unaligned = np.frombuffer(b"\0" + stack.tobytes(), np.uint16, offset=1).reshape(stack.shape)
        rows = np.broadcast_to(stack[:, :1], stack.shape)
        for view in stack[::-1, ::-2], stack[..., ::-2], stack[:, 3:43, 5:53], stack.swapaxes(1, 2), unaligned, rows:
            with self.subTest(view.strides):
                same(quell.bilateral(view), quell.bilateral(view.copy()))

    def test_any_type_gives_the_same_in_its_own_units(self):
        picture = noisy(40, 48, level=90)
        expected = quell.nlmeans(picture, h=5)
        self.assertGreater(np.abs(expected - picture).mean(), 1)
        for dtype in "u1", "i1", ">u2", ">i2", "u4", ">i4", "i8", "u8", "f2", ">f4", ">f8", np.longdouble:
            with self.subTest(dtype):
                # The filter's own accuracy: 1 in 1000 of the picture's range.
                np.testing.assert_allclose(quell.nlmeans(picture.astype(dtype), h=5), expected, atol=0.03)

    def test_a_share_of_full_scale_means_the_same_for_signed_and_wide_integers(self):
        picture = noisy(40, 48)
        for function, options in (quell.nlmeans, {"s": 0.15}), (quell.bilateral, {"sigmaR": 0.001}):
            expected = function(picture, **options)
            self.assertGreater(np.abs(expected - picture).mean(), 10)
            # The filters' own accuracy: 1 in 1000 of the picture's range.
            np.testing.assert_allclose(function(picture.astype("i2") - 2000, **options) + 2000, expected, atol=0.3)
            np.testing.assert_allclose(function(picture.astype("i8"), bits=16, **options), expected, atol=0.3)
            with self.assertRaisesRegex(ValueError, "Give bits"):
                function(picture.astype("i8"), **options)

    def test_offset_is_in_the_units_of_signed_samples(self):
        """Field case 38."""
        stack = (4 * np.random.default_rng(1).poisson(25, (4, 40, 48)) - 500).astype(np.int16)
        denoiser = quell.Denoiser(gain=4, offset=-500, readnoise=0)
        denoiser(stack[0])
        self.assertAlmostEqual(denoiser.noise["sigma"], 20, delta=1)
        options = {"gain": 4, "offset": -500, "readnoise": 0}
        same(quell.denoise(stack, **options), quell.denoise(stack.astype(np.float32), **options))

    def test_an_integer_result_keeps_a_mean_under_one(self):
        counts = np.random.default_rng(1).poisson(0.3, (6, 64, 64))
        for dtype in np.uint16, np.int16:
            result = quell.denoise(counts.astype(dtype), dtype=dtype, gain=1, offset=0, readnoise=0)
            self.assertEqual(result.dtype, dtype)
            self.assertAlmostEqual(result.mean(), counts.mean(), delta=0.03)  # Rounding would give nearly 0.

    def test_a_result_is_rounded_and_clipped_with_a_warning(self):
        picture = noisy(40, 48, level=240)
        with self.assertLogs("quell", "WARNING") as logs:
            result = quell.bilateral(picture, dtype="u1")
        self.assertIn("clipped", logs.output[0])
        same(result, np.clip(np.rint(quell.bilateral(picture)), 0, 255).astype("u1"))

    def test_what_float32_cannot_hold_is_named(self):
        picture = noisy(40, 48, dtype=float)
        with self.assertLogs("quell", "WARNING") as logs:
            quell.bilateral(picture + 1e10)
        self.assertIn("Subtract their common level", logs.output[0])
        with self.assertNoLogs("quell", "WARNING"):
            quell.bilateral(picture / 7)
        with self.assertRaisesRegex(ValueError, "too large for float32"):
            quell.bilateral(picture * 1e100)
        picture[3, 4] = np.nan
        self.assertEqual(np.argwhere(np.isnan(quell.bilateral(picture))).tolist(), [[3, 4]])
        with self.assertRaisesRegex(ValueError, "NaN"):
            quell.bilateral(picture, dtype=int)


class Storage(FolderTest):
    def test_a_memmap_is_read_and_filled(self):
        stack = noisy(4, 2, 40, 48)
        np.save(self.folder / "in.npy", stack)
        out = np.lib.format.open_memmap(self.folder / "out.npy", "w+", ">f8", stack.shape)
        self.assertIs(quell.denoise(np.load(self.folder / "in.npy", "r"), axes="TCYX", out=out), out)
        same(np.load(self.folder / "out.npy"), quell.denoise(stack, axes="TCYX").astype(">f8"))

    def test_an_array_on_disk_is_read_and_written_a_chunk_at_a_time(self):
        class Chunked:
            def __init__(self, array):
                self.array, self.shape, self.dtype, self.chunks = array, array.shape, array.dtype, (3, 40, 48)
                self.counts = []

            def __getitem__(self, index):
                self.counts.append(len(self.array[index]))
                return self.array[index]

            def __setitem__(self, index, frames):
                self.counts.append(len(frames))
                self.array[index] = frames

        source, out = Chunked(noisy(8, 40, 48)), Chunked(np.zeros((8, 40, 48), np.float32))
        quell.denoise(source, out=out)
        self.assertEqual((source.counts, out.counts), ([3, 3, 2], [3, 3, 2]))
        same(out.array, quell.denoise(source.array))

    def test_large_frames_which_threads_copy_arrive_in_order_and_in_place(self):
        stack = noisy(12, 512, 520, dtype=np.float32)
        expected = np.array([quell.bilateral(frame, sigmaR=50) for frame in stack])
        same(quell.bilateral(stack, sigmaR=50, out=stack), expected)

    def test_progress_counts_frames_and_can_cancel(self):
        calls = []
        quell.denoise(noisy(3, 2, 40, 48), axes="TCYX", progress=lambda *call: calls.append(call))
        self.assertEqual(sorted(set(calls)), [(done, 6) for done in range(7)])
        with self.assertRaises(ZeroDivisionError):
            quell.denoise(noisy(3, 40, 48), progress=lambda done, _: 1 / (done - 1))

    def test_kernels_are_built_once_for_all_streams(self):
        quell.denoise(noisy(3, 40, 48))
        with self.assertLogs("quell", "DEBUG") as logs:
            quell.denoise(noisy(3, 4, 40, 48), axes="TCYX")
        self.assertEqual(sum("Denoised 3 frames" in line for line in logs.output), 4)
        self.assertFalse([line for line in logs.output if "Building" in line])


class Arguments(unittest.TestCase):
    def test_a_bad_argument_is_named(self):
        stack = noisy(3, 40, 48)
        for kind, cause, array, options in [
            (ValueError, "at least the axes", stack[0, 0], {}),
            (ValueError, "say what its axes are", stack[None], {}),
            (ValueError, "names 2 axes", stack, {"axes": "YX"}),
            (ValueError, "different letter", stack, {"axes": "YyX"}),
            (ValueError, "both Y and X", stack, {"axes": "TZX"}),
            (ValueError, "Channels are C", stack, {"axes": "YXS"}),
            (ValueError, "masked", np.ma.masked_greater(stack, 1000), {}),
            (ValueError, "width is 0", stack[..., :0], {}),
            (ValueError, "strength is -1, but must be from 0 to 100", stack, {"strength": -1}),
            (ValueError, "'fast', 'balanced' or 'best'", stack, {"preset": "slow"}),
            (ValueError, "out of range", stack, {"span": 2**40}),
            (ValueError, "out has the shape", stack, {"out": stack[1:].copy()}),
            (ValueError, "out overlaps", stack, {"out": stack[::-1]}),
            (ValueError, "but out is uint16", stack, {"out": stack.copy(), "dtype": "f4"}),
            (TypeError, "complex", stack * 1j, {}),
            (TypeError, "result's type", stack, {"dtype": bool}),
            (TypeError, "Did you mean strength", stack, {"strenght": 1}),
            (TypeError, "must be a number", stack, {"strength": "much"}),
            (TypeError, "must be an integer", stack, {"span": 2.5}),
            (quell.DeviceError, "No OpenCL device matches", stack, {"device": "abacus"}),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(kind, cause):
                quell.denoise(array, **options)

    def test_a_bad_second_input_is_named(self):
        picture = noisy(40, 48)
        with self.assertRaisesRegex(ValueError, "guide's shape"):
            quell.nlmeans(picture, guide=picture.T)
        with self.assertRaisesRegex(ValueError, "must have the axes YX"):
            quell.deconvolve(picture, np.ones((3, 3, 3)))
        with self.assertRaisesRegex(ValueError, "either a psf or fwhm"):
            quell.deconvolve(picture)

    def test_a_device_is_chosen_by_its_entry_index_or_name(self):
        (device,) = [device for device in quell.devices() if device.is_default]
        picture = noisy(40, 48)
        for choice in device, device.index, device.name.upper():
            same(quell.bilateral(picture, device=choice), quell.bilateral(picture))
