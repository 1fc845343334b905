"""Runs a filter over every volume of an array, through quell/volume.h."""

import contextlib
import itertools
import math
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._axes import Axes, Index
from ._device import open_device
from ._job import Progress
from ._library import library
from ._options import Settings
from ._samples import FLOAT32, SAMPLES, Array, DType, Intake, Outlet, is_native

VOLUME = "ZYX"
# A series is taken in parts with about this much of results, beside their neighbours.
_MOST_HELD_BYTES = 2 << 30
_ALPHA = 3

# For each device, those that no call is using. They keep their plans for the life of the process.
_idle_workspaces: dict[str, list[Any]] = {}


@dataclass(frozen=True)
class VolumeOptions:
    """Those of quell_volume_params that no filter of frames has."""

    fwhm: tuple[float, ...] = (0, 0, 0)
    memory: float = 0
    volume_kernel: str = "auto"

    @staticmethod
    def taken_from(options: dict[str, Any], filter: str) -> "VolumeOptions":
        """Removes them from a call's keywords. One number as `fwhm` is for frames, and stays."""
        if filter not in ("denoise", "convolve", "deconvolve"):
            return VolumeOptions()
        own = {name: value for name in ("memory", "volume_kernel") if (value := options.pop(name, None)) is not None}
        if not isinstance(own.get("memory", 0), numbers.Real):
            raise TypeError(f"memory is {own['memory']!r}, but must be a number of MiB")
        if own.get("volume_kernel", "auto") not in ("auto", "gpu", "cpu"):
            raise ValueError(f"volume_kernel is {own['volume_kernel']!r}, but must be 'auto', 'gpu' or 'cpu'")
        if filter == "deconvolve" and np.ndim(options.get("fwhm", 0)):
            widths = np.asarray(options.pop("fwhm"))
            if widths.shape != (3,) or widths.dtype.kind not in "uif" or not widths.any():
                raise ValueError(f"fwhm is {widths}, but must be one width, or three for z, y and x, and not all 0")
            own["fwhm"] = tuple(map(float, widths))
        return VolumeOptions(**own)


@contextlib.contextmanager
def _workspace(selector: str) -> Iterator[Any]:
    lib, device = library(), open_device(selector)
    idle = _idle_workspaces.setdefault(selector, [])
    try:
        handle = idle.pop()
    except IndexError:
        handle = lib.ffi.new("quell_workspace **")
        lib.check(lib.c.quell_workspace_create(device, handle))
    try:
        yield handle[0]
    finally:
        idle.append(handle)


def _is_plain(volume: Array) -> bool:
    """Whether the library can take it where it is."""
    row = volume.shape[2] * volume.itemsize
    has_rows = volume.strides[2] == volume.itemsize and all(abs(stride) >= row for stride in volume.strides[:2])
    return has_rows and is_native(volume.dtype) and volume.dtype.isnative


def _made_plain(volume: Array, intake: Intake) -> Array:
    if _is_plain(volume):
        return volume
    plain = np.empty(volume.shape, intake.dtype.newbyteorder("="))
    for plane, target in zip(volume, plain, strict=True):
        target[...] = intake(plane)
    return plain


def _described(volumes: Sequence[Array | None]) -> Any:
    lib = library()
    described = lib.ffi.new("quell_volume[]", len(volumes))
    for own, volume in zip(described, volumes, strict=True):
        if volume is not None:
            own.data = lib.ffi.cast("void *", volume.ctypes.data)
            own.sample = getattr(lib.c, SAMPLES[volume.dtype.str[1:]])
            own.depth, own.height, own.width = volume.shape
            own.slice_stride, own.row_stride = volume.strides[:2]
    return described


def index_of(axes: Axes, place: Mapping[str, int]) -> Index:
    """Of the volume that is at this place on the other axes."""
    return tuple(slice(None) if letter in VOLUME else place.get(letter, 0) for letter in axes.letters)


def as_volume(part: Array, axes: Axes) -> Array:
    """A view of what index_of() selects, with the axes Z, Y and X."""
    present = [letter for letter in axes.letters if letter in VOLUME]
    return part.transpose([present.index(letter) for letter in VOLUME])


@dataclass(frozen=True)
class VolumeJob:
    """All that a call on volumes does, but for its arrays. It can be pickled."""

    settings: Settings
    options: VolumeOptions
    letters: str
    dtype: DType
    kernel: Array | None  # With the axes Z, Y and X.

    @property
    def reach(self) -> int:
        """The volumes on either side in time that a result depends on."""
        return int(self.settings.number("span")) if self.settings.name == "denoise" and "T" in self.letters else 0

    def run(self, array: Any, out: Any, progress: Progress | None = None, times: range | None = None) -> None:
        """With `times`, the others serve only as neighbours, and `out` has no place for them."""
        axes = Axes(self.letters, tuple(array.shape))
        times = range(axes.size("T")) if times is None else times
        others = [letter for letter in self.letters if letter not in "T" + VOLUME]
        done, total = 0, math.prod(map(axes.size, others)) * len(times) * axes.size("Z")
        if total == 0:
            return

        def report() -> None:
            if progress:
                progress(done, total)

        report()
        with _workspace(self.settings.device) as workspace:
            call = self._caller(workspace, report)
            for indices in itertools.product(*(range(axes.size(letter)) for letter in others)):
                place = dict(zip(others, indices, strict=True))
                for _ in self._run_series(call, array, out, axes, place, times):
                    done += axes.size("Z")
                    report()

    def _caller(self, workspace: Any, report: Callable[[], None]) -> Callable[[list[Array], list[Array | None]], None]:
        lib, name = library(), self.settings.name
        volume, params = lib.defaults("volume"), self.settings.struct(name)
        volume.fwhm, volume.memory = self.options.fwhm, self.options.memory
        volume.kernel = getattr(lib.c, f"QUELL_VOLUME_KERNEL_{self.options.volume_kernel.upper()}")
        volume.border = self.settings.number("border")
        kernel = None if self.kernel is None else _made_plain(self.kernel, Intake(self.kernel.dtype))

        def keep_going(_opaque: Any) -> int:
            report()  # An exception from it ends the call.
            return 0

        def call(inputs: list[Array], outputs: list[Array | None]) -> None:
            volume.interrupt.check = check = lib.callback("int(void *)", keep_going, error=1)
            both = _described(inputs), _described(outputs)
            second = lib.ffi.NULL if kernel is None else _described([kernel])
            arguments = (*both, len(inputs)) if name == "denoise" else (second, *both)
            lib.check(getattr(lib.c, f"quell_volume_{name}")(workspace, volume, params, *arguments))
            del check

        return call

    def _run_series(
        self, call: Callable[..., None], array: Any, out: Any, axes: Axes, place: dict[str, int], times: range
    ) -> Iterator[None]:
        """Pauses after each volume that it has written."""
        intake = Intake(array.dtype)
        dithers = self.settings.name == "denoise" and self.settings.number("dither") != 0
        is_alpha = place.get("S") == _ALPHA
        outlet = Outlet(array.dtype, self.dtype, dithers and not is_alpha)
        keeps_type = array.dtype.str[1:] == self.dtype.str[1:] in ("u1", "u2")
        pulled = self.dtype.newbyteorder("=") if keeps_type else FLOAT32
        in_memory = isinstance(out, np.ndarray)
        in_place = in_memory and isinstance(array, np.ndarray) and np.may_share_memory(array, out)
        shape = tuple(map(axes.size, VOLUME))
        step = max(min(2 * self.reach, _MOST_HELD_BYTES // (pulled.itemsize * max(math.prod(shape), 1))), 1)

        def read(time: int) -> Array:
            volume = as_volume(np.asarray(array[index_of(axes, place | {"T": time})]), axes)
            return volume if is_alpha else _made_plain(volume.copy() if in_place else volume, intake)

        held: dict[int, Array] = {}
        for start in times[::step]:
            wanted = range(start, min(start + step, times.stop))
            needed = range(max(start - self.reach, 0), min(wanted.stop + self.reach, axes.size("T")))
            held = {time: held[time] if time in held else read(time) for time in needed}
            indices = {time: index_of(axes, place | {"T": time - times.start}) for time in wanted}
            own_shape = [axes.size(letter) for letter in axes.letters if letter in VOLUME]
            parts = {
                time: np.asarray(out)[indices[time]] if in_memory else np.empty(own_shape, self.dtype)
                for time in wanted
            }
            targets = {time: as_volume(part, axes) for time, part in parts.items()}
            results = held
            if not is_alpha:
                results = {
                    time: target if _is_plain(target) and target.dtype == pulled else np.empty(shape, pulled)
                    for time, target in targets.items()
                }
                call(list(held.values()), [results.get(time) for time in held])
            for time in wanted:
                if results[time] is not targets[time]:
                    for plane, target in zip(results[time], targets[time], strict=True):
                        outlet(np.ascontiguousarray(plane), target)
                if not in_memory:
                    out[indices[time]] = parts[time]
                yield

    def run_lazily(self, array: Any) -> Any:
        """Of a Dask array: a task for each volume, or for each part of a series with its neighbours."""
        import dask.array

        da: Any = dask.array
        if array.size == 0:
            return array.astype(self.dtype)
        array = array.rechunk(tuple(-1 if letter in "S" + VOLUME else 1 for letter in self.letters))
        meta = np.empty((0,) * array.ndim, self.dtype)
        if not self.reach:
            return da.map_blocks(_filter_part, array, job=self, times=None, meta=meta)
        axis, parts = self.letters.index("T"), []
        for start in range(0, array.shape[axis], self.reach):
            first, count = max(start - self.reach, 0), min(self.reach, array.shape[axis] - start)
            near = array[(*[slice(None)] * axis, slice(first, start + count + self.reach))].rechunk({axis: -1})
            chunks = (*near.chunks[:axis], (count,), *near.chunks[axis + 1 :])
            times = range(start - first, start - first + count)
            parts.append(da.map_blocks(_filter_part, near, job=self, times=times, meta=meta, chunks=chunks))
        return da.concatenate(parts, axis)


def _filter_part(block: Array, *, job: VolumeJob, times: range | None) -> Array:
    axes = Axes(job.letters, block.shape)
    out = np.empty(block.shape if times is None else axes.shape_with(T=len(times)), job.dtype)
    job.run(block, out, times=times)
    return out
