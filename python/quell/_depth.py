"""Whether a call filters an array's axis Z as depth, or leaves its slices to the filters of frames."""

from typing import Any

import numpy as np

from ._axes import Axes
from ._library import logger
from ._options import Settings, fields
from ._samples import Array, DType
from ._volumes import VOLUME, VolumeJob, VolumeOptions, as_volume, index_of

_SMALLEST_VOLUME = {"Z": 4, "Y": 8, "X": 8}
_FOR_FRAMES = ("live", "show", "repair", "grain_table", "interlaced", "planes", "transfer")
_BIN = 4


def in_depth_order(kernel: Any) -> Any:
    """A kernel or PSF whose dims are z, y and x in any order, as an xarray's may be, in that order."""
    letters = [str(name).upper() for name in getattr(kernel, "dims", ())]
    if sorted(letters) != sorted(VOLUME):
        return kernel
    return np.asanyarray(kernel).transpose([letters.index(letter) for letter in VOLUME])


def is_deep(kernel: Any, options: VolumeOptions) -> bool:
    """Whether a kernel or PSF may have the axes ZYX."""
    return any(options.fwhm) or np.ndim(kernel) == 3


def volume_job(
    settings: Settings, options: VolumeOptions, array: Any, axes: Axes, dtype: DType, kernel: Any, span: int
) -> VolumeJob | None:
    """None if the call is one for frames. `span` is the default of that option."""
    if settings.name == "denoise":
        if not _denoises_volumes(settings, array, axes):
            return None
        return VolumeJob(settings.with_defaults(span=span), options, axes.letters, dtype, None)
    if settings.name not in ("convolve", "deconvolve"):
        return None
    is_colour = np.ndim(kernel) == 3 and axes.size("S") > 1 and kernel.shape[2] in (3, 4)
    if is_colour or not is_deep(kernel, options):
        if axes.size("Z") > 1 and (kernel is None or is_colour or np.ndim(kernel) == 2):
            logger.warning(
                "The kernel or PSF is 2D, so the stack is filtered slice by slice. "
                "To filter volumes, give one with the axes ZYX, or three numbers as fwhm"
            )
        return None
    if "Z" not in axes.letters:
        raise ValueError(
            f"A kernel, PSF or fwhm for the axes ZYX needs an array with a Z axis, but its axes are {axes.letters}. "
            "For frames, it must have the axes YX, or YXS for RGB"
        )
    return VolumeJob(settings, options, axes.letters, dtype, None if kernel is None else np.array(kernel))


def _denoises_volumes(settings: Settings, array: Any, axes: Axes) -> bool:
    if any(axes.size(letter) < least for letter, least in _SMALLEST_VOLUME.items()):
        return False
    asked = [name for name in _FOR_FRAMES if settings.values.get(name) not in (None, fields("denoise")[name].default)]
    if settings.is_set_to("method", "learned"):
        asked.append("method=learned")
    if asked:
        logger.warning("%s is for frames, so the stack is not denoised as volumes", asked[0])
        return False
    if axes.size("T") > 1 and 0 not in axes.shape and _has_unrelated_slices(array, axes):
        logger.info("The slices show different things, so each is denoised with its neighbours in time alone")
        return False
    return True


def _has_unrelated_slices(array: Any, axes: Axes) -> bool:
    """As the planes of a recording at several depths are. It compares the first two times, as they share no noise."""
    first, second = (_details(as_volume(np.asarray(array[index_of(axes, {"T": time})]), axes)) for time in (0, 1))
    itself = first[:-1] * second[:-1] + first[1:] * second[1:]
    beside = first[:-1] * second[1:] + first[1:] * second[:-1]
    excess = itself - 2 * beside
    return bool(excess.sum() > 4 * np.sqrt(np.square(excess).sum()))


def _details(volume: Array) -> Array:
    """The differences between neighbouring bins of each slice, in which uneven lighting hardly shows."""
    height, width = (side // _BIN for side in volume.shape[1:])
    whole = volume[:, : height * _BIN, : width * _BIN]
    with np.errstate(invalid="ignore"):
        bins = sum(whole[:, row::_BIN, column::_BIN].astype(float) for row in range(_BIN) for column in range(_BIN))
        details: Array = np.nan_to_num(np.diff(bins), posinf=0, neginf=0)
    return details
