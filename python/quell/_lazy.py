"""Dask arrays: chunks that overlap by as much as the filter reaches, so that they give the values of one call."""

from typing import Any

import numpy as np

from ._axes import Axes
from ._job import Job, guide_axes
from ._library import library
from ._options import Settings
from ._samples import Array


def _reach(settings: Settings, length: int) -> tuple[int, int]:
    """The frames on either side that a result depends on, and the multiple of frames at which a chunk must start."""
    if settings.name not in ("denoise", "nlmeans"):
        return 0, 1
    lib = library()
    step = lib.ffi.new("int *")
    frames = getattr(lib.c, f"quell_{settings.name}_reach")(settings.struct(settings.name), step)
    return (length if frames == lib.c.QUELL_UNSET else _round_up(frames, step[0])), step[0]


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def _cut(length: int, wanted: int, overlap: int, step: int) -> tuple[int, ...]:
    """Lengths of chunks. None is under twice the overlap, or most of the work would be done for nothing."""
    size = _round_up(max(wanted, 2 * overlap), step)
    whole, rest = divmod(length, size)
    if whole and rest < overlap:  # Dask takes an overlap from the next chunk alone.
        whole, rest = whole - 1, rest + size
    return (size,) * whole + (rest,)


def _filter_block(block: Array, guide: Array | None = None, *, job: Job) -> Array:
    out = np.empty(block.shape, job.dtype)
    job.run(block, guide, out)
    return out


def filter_lazily(job: Job, array: Any, guide: Any) -> Any:
    import dask.array

    da: Any = dask.array
    axes = Axes(job.letters, array.shape)
    if paths := job.settings.paths():
        raise ValueError(f"{paths[0]} is written by one stream, and a Dask array is filtered in chunks")
    if array.size == 0:
        return array.astype(job.dtype)
    overlap, step = _reach(job.settings, axes.length) if axes.along else (0, 1)
    chunks = list(array.chunks)
    depth = dict.fromkeys(range(array.ndim), 0)
    for place, letter in enumerate(axes.letters):
        if letter in "SYX":
            chunks[place] = -1  # The noise is measured on whole frames.
        elif overlap and letter == axes.along:
            chunks[place] = _cut(axes.length, max(chunks[place]), overlap, step)
            depth[place] = overlap if len(chunks[place]) > 1 else 0
        elif overlap:
            chunks[place] = 1

    inputs = [array]
    if guide is not None:
        is_grey = guide_axes(axes, tuple(guide.shape)).letters != axes.letters
        inputs.append(da.expand_dims(da.asarray(guide), axes.letters.index("S")) if is_grey else da.asarray(guide))
    blocks = [da.overlap.overlap(each.rechunk(tuple(chunks)), depth, "none") for each in inputs]
    meta = np.empty((0,) * array.ndim, job.dtype)
    results = da.map_blocks(_filter_block, *blocks, job=job, meta=meta, chunks=blocks[0].chunks)
    return da.overlap.trim_internal(results, depth, "none")
