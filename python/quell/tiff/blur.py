"""The options of `quell-tiff` that deconvolve, and the PSF that they make for each stack and channel."""

import argparse
import contextlib
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np

from .._optics import psf
from .._options import Field, fields
from .._samples import Array
from .conversion import say
from .pages import PageReader
from .reading import open_source
from .voxels import VoxelSize, voxel_size

_KINDS = ("widefield", "confocal")
_OF_THE_FILTER = ("iterations", "noise", "background", "centre", "accelerate")
_OF_THE_OPTICS = ("aperture", "immersion_index", "sample_index", "depth", "pinhole")
_OF_EACH_CHANNEL = ("wavelength", "excitation")
# A PSF whose voxels differ from the stack's by less than this share is taken as it is.
_SAME_SIZE = 0.01


def _numbers(text: str) -> list[float]:
    with contextlib.suppress(ValueError):
        numbers = [float(word) for word in text.split(",")]
        if all(0 <= number < math.inf for number in numbers):
            return numbers
    raise argparse.ArgumentTypeError(f"{text!r} is not one number from 0 up, or several with commas between them")


def _widths(text: str) -> tuple[list[float], bool]:
    """And whether they are in micrometres."""
    bare = re.sub(r"\s*[uµμ]m\s*$", "", text)
    if len(widths := _numbers(bare)) not in (1, 3) or not any(widths):
        raise argparse.ArgumentTypeError(f"{text!r} is not one width above 0, nor three as Z,Y,X")
    return widths, bare != text


def _lengths(text: str) -> list[float]:
    if len(lengths := _numbers(text)) != 3 or not all(lengths):
        raise argparse.ArgumentTypeError(f"{text!r} is not three lengths above 0, as Z,Y,X")
    return lengths


def add_arguments(parser: argparse.ArgumentParser, add_option: Callable[[Any, Field], None]) -> None:
    group = parser.add_argument_group("deconvolution", "It follows the denoising, which --strength 0 leaves out.")
    either = group.add_mutually_exclusive_group()
    either.add_argument(
        "--deconvolve",
        action="append",
        metavar="PSF",
        help="a file, once or for each channel in turn; or widefield or confocal, with --aperture and --wavelength",
    )
    either.add_argument(
        "--fwhm", type=_widths, metavar="Z,Y,X", help="of a Gaussian PSF, in voxels, or as 0.9,0.3,0.3um"
    )
    group.add_argument("--voxel-size", type=_lengths, metavar="Z,Y,X", help="in micrometres (default: the file's)")
    for name in _OF_THE_FILTER:
        add_option(group, fields("deconvolve")[name])
    for name in _OF_THE_OPTICS + _OF_EACH_CHANNEL:
        kind = _numbers if name in _OF_EACH_CHANNEL else float
        about = "in micrometres, one or one for each channel" if name in _OF_EACH_CHANNEL else "as for quell.psf"
        group.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="VALUE", help=about)


def psf_files(arguments: argparse.Namespace) -> list[Path]:
    return [Path(name) for name in arguments.deconvolve or [] if name not in _KINDS]


def _read_psf(name: Path, tiff: Path) -> tuple[Array, VoxelSize]:
    source = open_source(tiff)
    stack = source.stacks[0]
    if len(source.stacks) > 1 or len(stack.all_axes) > 3 or not stack.is_full:
        raise ValueError(f"The PSF {name} is {stack}, but must be one picture or one z-stack, of one channel")
    with contextlib.closing(PageReader()) as reader:
        pages = [reader.samples(stack.pages[place]) for place in sorted(stack.pages)]
    samples = np.array(pages).reshape(stack.shape + stack.form.shape)
    return np.moveaxis(samples, [stack.all_axes.index(letter) for letter in "YX"], [-2, -1]), voxel_size(source, stack)


def _resampled(samples: Array, axis: int, step: float, centre: int) -> Array:
    """At every `step` samples from the centre, which becomes the middle. Each is a mean under a tent."""
    own = np.arange(samples.shape[axis]) - centre
    reach = int(np.abs(own).max() / step)
    places = np.arange(-reach, reach + 1) * step
    tents = np.maximum(1 - np.abs(places.clip(own[0], own[-1])[:, None] - own) / max(step, 1), 0)
    return np.moveaxis(np.tensordot(tents / tents.sum(1, keepdims=True), samples, (1, axis)), 0, axis)


class Blur:
    """What the command line says of it. `tiffs` has a TIFF file for each of psf_files()."""

    def __init__(self, arguments: argparse.Namespace, method: str | None, tiffs: dict[Path, Path]) -> None:
        def given(*names: str) -> dict[str, Any]:
            return {name: value for name in names if (value := getattr(arguments, name)) is not None}

        self._fwhm, self._names, self._voxel = arguments.fwhm, arguments.deconvolve or [], arguments.voxel_size
        self._optics, self._colours = given(*_OF_THE_OPTICS), given(*_OF_EACH_CHANNEL)
        self._options = given(*_OF_THE_FILTER)
        self._files = [_read_psf(path, tiffs[path]) for path in psf_files(arguments)]
        self._is_model = len(self._files) < len(self._names)
        self.is_wanted = bool(self._fwhm or self._names)
        if not self.is_wanted and (unused := [*self._options, *given("voxel_size"), *(["method"] if method else [])]):
            raise ValueError(f"--{unused[0].replace('_', '-')} is for deconvolution here. Give --deconvolve or --fwhm")
        if not self._is_model and (unused := [*self._optics, *self._colours]):
            raise ValueError(f"--{unused[0].replace('_', '-')} is for --deconvolve widefield or confocal")
        if self._is_model and (len(self._names) > 1 or "aperture" not in self._optics or not arguments.wavelength):
            raise ValueError("--deconvolve widefield or confocal is given once, with --aperture and --wavelength")
        iterates = "iterations" in self._options or "accelerate" in self._options
        self._options |= {"method": method or ("rl" if iterates else "wiener"), **given("offset", "border", "device")}

    @property
    def is_deep(self) -> bool:
        is_wide = self._fwhm and len(self._fwhm[0]) == 3
        return bool(self._is_model or is_wide or any(samples.ndim == 3 for samples, _ in self._files))

    @property
    def record(self) -> str:
        blur = f"fwhm={','.join(map(str, self._fwhm[0]))}{'um' * self._fwhm[1]}" if self._fwhm else "psf="
        figures = self._options | self._optics | self._colours
        words = (f"{key}={value}" for key, value in figures.items())
        return " ".join(["deconvolve", blur + ",".join(Path(name).name for name in self._names), *words])

    def for_channels(self, path: Path, voxel: VoxelSize, count: int) -> list[dict[str, Any]]:
        """The keywords of quell.deconvolve for each channel of a stack."""
        voxel = self._voxel or voxel

        def each(name: str, values: list[Any]) -> list[Any]:
            if len(values) not in (1, count):
                raise ValueError(f"--{name} has {len(values)} values, but {path} has {count} channels")
            return values * (count // len(values))

        def known(lengths: VoxelSize) -> list[float]:
            if None in lengths:
                raise ValueError(f"{path} does not give the size of its voxels. Give --voxel-size Z,Y,X in micrometres")
            say(f"  Its voxels are {' x '.join(f'{length:.4g}' for length in lengths)} µm")
            return cast(list[float], list(lengths))

        if self._fwhm:
            widths, in_micrometres = self._fwhm
            if in_micrometres:
                widths = np.divide(widths, known(voxel[-len(widths) :])).tolist()
            return [self._options | {"fwhm": widths if len(widths) == 3 else widths[0]}] * count
        if self._is_model:
            figures = self._optics | {"kind": self._names[0], "voxel_size": known(voxel)}
            colours = zip(*(each(name, values) for name, values in self._colours.items()), strict=True)
            psfs = [psf(**figures, **dict(zip(self._colours, own, strict=True))) for own in colours]
        else:
            psfs = each("deconvolve", [self._fitted(*file, voxel) for file in self._files])
        return [self._options | {"psf": own} for own in psfs]

    def _fitted(self, samples: Array, own: VoxelSize, voxel: VoxelSize) -> Array:
        """A measured PSF on the stack's voxels, where both files give their size."""
        peak = np.unravel_index(samples.argmax(), samples.shape)
        for axis in range(-samples.ndim, 0):
            theirs, ours = own[axis], voxel[axis]
            if theirs and ours and abs(ours / theirs - 1) > _SAME_SIZE:
                if not 1 / 16 < ours / theirs < 16:
                    raise ValueError(
                        f"The PSF's voxels are {theirs:.4g} µm along {'ZYX'[axis]}, but the stack's {ours:.4g}"
                    )
                say(f"  The PSF is resampled from {theirs:.4g} to {ours:.4g} µm along {'ZYX'[axis]}")
                centre = samples.shape[axis] // 2 if self._options.get("centre") == "middle" else int(peak[axis])
                samples = _resampled(samples, axis, ours / theirs, centre)
        return samples
