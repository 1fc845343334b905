"""The functions agree with the FFmpeg filters: in their values, and in their options."""

import inspect
import math
import os
import re
import shlex
import subprocess

import numpy as np
from support import ROOT, FolderTest, noisy, same

import quell
from quell._options import fields

FFMPEG = shlex.split(os.environ.get("QUELL_FFMPEG", "")) or [str(ROOT / "build/quell"), "ffmpeg"]
FILTERS = {name: f"quell_{name}" for name in ("nlmeans", "bilateral", "convolve", "deconvolve", "bandpass")}
FILTERS["denoise"] = "quell"


def ffmpeg(*arguments, folder=None):
    # Python's copy of the environment: Khronos's loader cuts OCL_ICD_FILENAMES up in the process's own.
    command = [*FFMPEG, "-v", "error", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=False, cwd=folder, env=os.environ)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def options_of(filter):
    """Each option's type, range, default and named values, from ffmpeg's help."""
    options = {}
    for line in ffmpeg("-h", f"filter={filter}").decode().splitlines():
        if found := re.match(r" {2,3}(\w+) +<(\w+)> .*?(?:\(from (\S+) to (\S+)\) )?(?:\(default (\S+)\))?$", line):
            words = {}
            options[found[1]] = (*found.groups()[1:], words)
        elif found := re.match(r" {5}(\w+) +(-?\d+) ", line):
            words[found[1]] = int(found[2])
    return options


class Values(FolderTest):
    def filtered(self, graph, *inputs):
        """Frames are TYX, or TSYX for RGB."""
        arguments = []
        for number, frames in enumerate(inputs):
            grey = {"u1": "gray", "u2": "gray16le", "f4": "grayf32le"}[frames.dtype.str[1:]]
            (frames[:, [1, 2, 0]] if frames.ndim == 4 else frames).tofile(self.folder / str(number))
            arguments += ["-f", "rawvideo", "-pix_fmt", "gbrp16le" if frames.ndim == 4 else grey]
            arguments += ["-s", f"{frames.shape[-1]}x{frames.shape[-2]}", "-i", self.folder / str(number)]
        data = ffmpeg(*arguments, "-filter_complex", f"{graph}:output=float", "-f", "rawvideo", "-")
        result = np.frombuffer(data, np.float32).reshape(inputs[0].shape)
        return result[:, [2, 0, 1]] if result.ndim == 4 else result

    def test_denoise(self):
        stack = noisy(8, 40, 48)
        same(quell.denoise(stack), self.filtered("quell=span=32", stack))
        result = quell.denoise(stack / np.float32(7), span=3, spikes="remove", keep=0.25, gain=0.2)
        same(result, self.filtered("quell=span=3:spikes=remove:keep=0.25:gain=0.2", stack / np.float32(7)))

    def test_denoiser(self):
        stack = noisy(5, 40, 48)
        same(np.array(list(map(quell.Denoiser(), stack))), self.filtered("quell=live=1", stack))

    def test_rgb_has_ffmpegs_order_of_planes(self):
        stack = noisy(3, 3, 40, 48)
        result = quell.denoise(stack, axes="TSYX", model="poisson", span=0, planes=5)
        same(result, self.filtered("quell=model=poisson:planes=5", stack))
        same(result[:, 2], stack[:, 2].astype(np.float32))

    def test_linear_light_is_what_ffmpeg_has_tagged_so(self):
        stack = noisy(3, 3, 40, 48)
        result = quell.denoise(stack, axes="TSYX", transfer="linear")
        same(result, self.filtered("setparams=color_trc=linear,quell=1", stack))
        self.assertFalse(np.array_equal(result, quell.denoise(stack, axes="TSYX")))

    def test_nlmeans(self):
        stack, guide = noisy(4, 40, 48), noisy(4, 40, 48, seed=2)
        same(quell.nlmeans(stack, h="auto"), self.filtered("quell_nlmeans=h=auto", stack))
        expected = self.filtered("quell_nlmeans=h=50:prev=1:next=1:guide=1", stack, guide)
        same(quell.nlmeans(stack, guide=guide, h=50, prev=1, next=1), expected)

    def test_bilateral(self):
        stack = noisy(2, 40, 48)
        same(quell.bilateral(stack, sigmaR=0.01, bits=12), self.filtered("quell_bilateral=3:0.01:bits=12", stack))

    def test_a_grain_table(self):
        stack, ours, theirs = noisy(6, 96, 128, level=100, dtype=np.uint8), self.folder / "a", self.folder / "b"
        quell.denoise(stack, span=0, dtype=np.uint8, grain_table=ours)
        stack.tofile(self.folder / "raw")
        source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "128x96", "-i", self.folder / "raw"]
        ffmpeg(*source, "-vf", f"quell=grain_table={theirs.name}", "-f", "null", "-", folder=self.folder)
        self.assertIn("sY", ours.read_text())
        self.assertEqual(ours.read_text(), theirs.read_text())
        with self.assertRaises(OSError):
            quell.denoise(stack, dtype=np.uint8, grain_table=self.folder / "none/a")

    def test_the_frequency_domain(self):
        stack, kernel = noisy(2, 40, 48), noisy(1, 4, 5, level=100, dtype=np.uint8)
        expected = self.filtered("quell_convolve=mode=correlate", stack, kernel)
        same(quell.convolve(stack, kernel[0], mode="correlate"), expected)
        expected = self.filtered("quell_deconvolve=method=rl:offset=900", stack, kernel)
        same(quell.deconvolve(stack, kernel[0], method="rl", offset=900), expected)
        same(quell.deconvolve(stack, fwhm=2), self.filtered("quell_deconvolve=2", stack))
        same(quell.bandpass(stack, small=2, large=9), self.filtered("quell_bandpass=2:9", stack))


class Options(FolderTest):
    def test_names_defaults_choices_and_ranges_agree(self):
        for name, filter in FILTERS.items():
            function, theirs = getattr(quell, name), options_of(filter)
            arguments = set(inspect.signature(function).parameters) & {"guide"}
            ours = {key: option for key, option in fields(name).items() if option.struct != "format"}
            self.assertEqual(set(theirs), {*ours, "device", *arguments})
            inputs = [noisy(40, 48), *([np.ones((3, 3))] if "convolve" in name else [])]
            for key, option in ours.items():
                with self.subTest(f"{name} {key}"):
                    self.check(option, *theirs[key])
                    for value in self.just_outside(*theirs[key]):
                        with self.assertRaises(ValueError):
                            function(*inputs, **{key: value})

    def check(self, option, kind, _lowest, _highest, default, words):
        if option.name == "border":  # C has one default for all filters, and one list.
            self.assertLessEqual(words.items(), option.words.items())
        elif words:
            self.assertEqual((option.words, option.default), (words, words[default]))
        elif kind == "boolean":
            self.assertEqual(option.kind, "switch")
            if option.name != "interlaced":  # An array has no flag to follow.
                self.assertEqual(option.default, option.value_of(option.parse(default)))
        elif kind != "string":
            self.assertEqual(option.kind, kind)
            self.assertTrue(math.isclose(option.default, float(default), rel_tol=1e-5))  # The help has six digits.

    @staticmethod
    def just_outside(kind, lowest, highest, _default, words):
        if words or lowest is None:
            return []
        ends = [(lowest, -1), (highest, 1)]
        return [(int if kind == "int" else float)(float(end)) + step for end, step in ends if not end.endswith("_MAX")]
