"""The filters as functions of arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._axes import Axes, letters_of
from ._depth import in_depth_order, is_deep, volume_job
from ._filter import in_own_units, result_type
from ._job import Job, Progress, guide_axes
from ._lazy import filter_lazily
from ._options import Option, Settings
from ._samples import Array, as_array, is_dask
from ._volumes import VolumeOptions

# A NumPy array, unless a Dask array went in, or `out` is of another kind.
Result = Array | Any

SPAN_IN_TIME = 32


def denoise(
    array: ArrayLike,
    *,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """Measures the noise of an array, and removes it.

    array: of any integer or float type. A memmap, Zarr or HDF5 array is read a few frames at a time, and a Dask array
        gives a Dask array.
    axes: a letter for each axis: T time, Z depth, C channel, S the samples of RGB, Y and X. If left out, an
        xarray's dims, or else YX or TYX. With Z, it denoises volumes. Neighbours are taken along T.
        Each index of any other axis is a stream of its own.
    dtype: of the result, which is in the array's own units. Default float32.
    out: an array of the same shape to fill and return.
    progress: called with the frames done and their total. An exception that it raises ends the work.
    options: those of FFmpeg's filter `quell`, such as strength, preset, span (32 for grey along T), spikes, gain,
        offset, readnoise and device. For volumes, `memory` caps the device's memory in MiB.
    """
    return _apply("denoise", array, axes, dtype, out, progress, options)


def nlmeans(
    array: ArrayLike,
    *,
    guide: ArrayLike | None = None,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """Non-local means. Distances are measured on `guide`, if one is given.

    The options are those of `quell_nlmeans`, such as h (in own units, or "auto"), p, r, prev and next.
    The other arguments are as for `denoise`.
    """
    return _apply("nlmeans", array, axes, dtype, out, progress, options, guide=guide)


def bilateral(
    array: ArrayLike,
    *,
    guide: ArrayLike | None = None,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """The Gaussian bilateral filter. Differences are measured on `guide`, if one is given.

    The options are those of `quell_bilateral`, such as sigmaS (in samples) and sigmaR (a share of full scale, which
    is 1 for floats). The other arguments are as for `denoise`.
    """
    return _apply("bilateral", array, axes, dtype, out, progress, options, guide=guide)


def convolve(
    array: ArrayLike,
    kernel: ArrayLike,
    *,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """Convolves each frame with a 2D kernel, or each volume with one that has the axes ZYX.

    The kernel has any size, and is scaled to sum to 1 unless normalize=False.
    The options are those of `quell_convolve`, such as mode and border. The other arguments are as for `denoise`.
    """
    samples = as_array("The kernel", in_depth_order(kernel))
    return _apply("convolve", array, axes, dtype, out, progress, options, kernel=samples)


def deconvolve(
    array: ArrayLike,
    psf: ArrayLike | None = None,
    *,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    progress: Progress | None = None,
    **options: Option | Sequence[float],
) -> Result:
    """Undoes the blur of a `psf`, or of a Gaussian that is `fwhm` samples wide.

    It works on volumes if the PSF has the axes ZYX, or fwhm is three numbers (z, y, x), and else on each frame.
    The options are those of `quell_deconvolve`, such as method ("wiener" or "rl"), noise, iterations and offset.
    The other arguments are as for `denoise`.
    """
    fwhm: Any = options.get("fwhm")
    if (psf is None) != bool(np.ndim(fwhm) or fwhm):
        raise ValueError("deconvolve takes either a psf or fwhm")
    kernel = None if psf is None else as_array("The PSF", in_depth_order(psf))
    return _apply("deconvolve", array, axes, dtype, out, progress, options, kernel=kernel)


def bandpass(
    array: ArrayLike,
    *,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """Keeps the structures that are between `small` and `large` samples across, and removes `stripes`.

    The options are those of `quell_bandpass`. The other arguments are as for `denoise`.
    """
    return _apply("bandpass", array, axes, dtype, out, progress, options)


def _as_planes(kernel: Array, axes: Axes) -> Array:
    if kernel.ndim == 2:
        return kernel[None]
    if kernel.ndim == 3 and axes.size("S") > 1 and kernel.shape[2] in (3, 4):
        return np.moveaxis(kernel, 2, 0)
    raise ValueError(f"The kernel or PSF has the shape {kernel.shape}, but must have the axes YX, ZYX, or YXS for RGB")


def check_out(out: Any, array: Any, dtype: Any) -> None:
    if is_dask(out) or not (isinstance(getattr(out, "dtype", None), np.dtype) and hasattr(out, "__setitem__")):
        raise TypeError(f"out is a {type(out).__name__}, but must be a NumPy, Zarr or HDF5 array")
    if tuple(out.shape) != tuple(array.shape):
        raise ValueError(f"out has the shape {out.shape}, but the input has {array.shape}")
    if dtype is not None and np.dtype(dtype) != out.dtype:
        raise ValueError(f"dtype is {np.dtype(dtype)}, but out is {out.dtype}")
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise ValueError("out is read-only")


def _check_apart(out: Any, array: Any) -> None:
    """A frame is read before its result is written, so only a shifted view would be overwritten too early."""
    if isinstance(out, np.ndarray) and isinstance(array, np.ndarray) and np.shares_memory(out, array):
        layouts = [(each.ctypes.data, each.strides, each.shape, each.itemsize) for each in (out, array)]
        if layouts[0] != layouts[1]:
            raise ValueError("out overlaps an input, and is not that same array")


def asks_for_network(settings: Settings) -> bool:
    return settings.is_set_to("method", "learned") or bool(settings.number("repair"))


def takes_span(axes: Axes, settings: Settings) -> bool:
    """Whether `denoise` sets `span`. Colour gets the network, as it does in FFmpeg, and that takes none."""
    return axes.along == "T" and axes.size("S") == 1 and not asks_for_network(settings)


def _apply(
    name: str,
    given: ArrayLike,
    letters: str | None,
    dtype: DTypeLike | None,
    out: Any,
    progress: Progress | None,
    options: Mapping[str, object],
    kernel: Any = None,
    guide: Any = None,
) -> Result:
    is_lazy = is_dask(given) and out is None
    array = as_array("The array", given, is_lazy)
    options = dict(options)
    for_volumes = VolumeOptions.taken_from(options, name)
    letters = letters_of(given) if letters is None else letters
    if letters is None and len(array.shape) == 3 and is_deep(kernel, for_volumes):
        letters = "ZYX"
    axes = Axes.of(tuple(array.shape), letters)
    settings = Settings(name).updated(options)
    in_own_units(settings, array.dtype)
    if (paths := settings.paths()) and axes.stream_count > 1:
        raise ValueError(f"{paths[0]} is written by one stream, but the array has {axes.stream_count}")
    if guide is not None:
        guide = as_array("The guide", guide, is_lazy)
        guide_axes(axes, tuple(guide.shape))
    if out is not None:
        check_out(out, array, dtype)
        _check_apart(out, array)
        _check_apart(out, guide)
    result = result_type(settings, array.dtype, dtype if out is None else out.dtype)
    if is_lazy and progress:
        raise ValueError("A Dask array is filtered when it is computed: use Dask's own progress bar")
    if not is_lazy and out is None:
        out = np.empty(array.shape, result)
    if volumes := volume_job(settings, for_volumes, array, axes, result, kernel, SPAN_IN_TIME):
        if is_lazy:
            return volumes.run_lazily(array)
        volumes.run(array, out, progress)
        return out

    if name == "denoise" and takes_span(axes, settings):
        settings = settings.with_defaults(span=SPAN_IN_TIME)
    planes = None if kernel is None else _as_planes(np.array(kernel), axes)
    job = Job(settings, axes.letters, result, planes)
    if is_lazy:
        return filter_lazily(job, array, guide)
    job.run(array, guide, out, progress)
    return out
