"""A stack as streams of frames, each of which looks like an array that is read from and written to the files."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .._axes import Index
from .._samples import FLOAT32, Array, DType, Outlet
from .model import ALPHAS, RGB, Page, Place, Stack
from .pages import PageReader
from .writing import OutputFile

# A page, and which of each pixel's samples if not all of them.
Frame = tuple[Page, int | None]


class _Frames:
    """Has one axis before those of a frame, or the two of `grid`. Of a frame's own, only S can be indexed."""

    def __init__(self, frames: list[Frame], dtype: DType, grid: tuple[int, ...] | None) -> None:
        page, sample = self.first = frames[0]
        self._frames, self.dtype = frames, dtype
        self._grid = np.arange(len(frames)).reshape(grid or -1)
        kept = [index for index in range(len(page.form.axes)) if sample is None or index != page.form.sample_axis]
        self.frame_axes = "".join(page.form.axes[index] for index in kept)
        self.shape = (*self._grid.shape, *(page.form.shape[index] for index in kept))

    def __len__(self) -> int:
        return len(self._grid)

    def _chosen(self, index: slice | Index) -> tuple[list[Frame], tuple[int, ...]]:
        """And the shape that they lie in."""
        parts = index if isinstance(index, tuple) else (index,)
        numbers = self._grid[parts[: self._grid.ndim]]
        frames = [self._frames[number] for number in numbers.flat]
        samples = [part for part in parts[self._grid.ndim :] if isinstance(part, int)]
        return [(page, samples[0]) for page, _ in frames] if samples else frames, numbers.shape


class Input(_Frames):
    def __init__(self, frames: list[Frame], reader: PageReader, grid: tuple[int, ...] | None = None) -> None:
        super().__init__(frames, frames[0][0].form.dtype, grid)
        self._reader = reader

    def __getitem__(self, index: slice | Index) -> Array:
        frames, shape = self._chosen(index)
        samples = np.array([self._read(*frame) for frame in frames], self.dtype)
        return samples.reshape(shape + samples.shape[1:])

    def _read(self, page: Page, sample: int | None) -> Array:
        samples = self._reader.samples(page)
        return samples if sample is None else np.take(samples, sample, page.form.sample_axis)


class Output(_Frames):
    def __init__(
        self, frames: list[Frame], files: Mapping[Page, OutputFile], grid: tuple[int, ...] | None = None
    ) -> None:
        form, file = frames[0][0].form, files[frames[0][0]]
        self.folder = file.path.parent
        self._files, stored = files, file.dtype_of(form)
        # ImageJ calibrates integers only, so in another type the values themselves are stored.
        self._calibration = form.calibration if stored != form.dtype else None
        self._narrow = Outlet(FLOAT32, stored, dither=True)
        super().__init__(frames, FLOAT32 if self._calibration else stored, grid)

    def __setitem__(self, index: slice | Index, frames: Array) -> None:
        chosen, shape = self._chosen(index)
        for (page, sample), samples in zip(chosen, frames.reshape(-1, *frames.shape[len(shape) :]), strict=True):
            if function := self._calibration:
                values = np.polynomial.polynomial.polyval(samples.astype(float) + function.shift, function.coefficients)
                self._narrow(values, samples := np.empty(values.shape, self._narrow.dtype))
            self._files[page].write(page, samples, sample)


def copy(source: Input, target: Output) -> None:
    convert = Outlet(source.dtype, target.dtype, dither=False)
    for index in range(len(source)):
        frame = np.empty((1, *target.shape[1:]), target.dtype)
        convert(source[index : index + 1], frame)
        target[index : index + 1] = frame


def split(
    stack: Stack, axes: str, along: int | None, as_colour: bool, depth: int | None = None
) -> Iterator[tuple[list[Frame], tuple[int, ...] | None, bool]]:
    """Each stream's frames, their grid if they are volumes in time, and whether they are alpha.

    `axes` renames `all_axes`. `along` is an index into it, and so is `depth` where `along` is time and there is both.
    With `as_colour`, the samples of RGB stay together. Any other samples are channels, or whatever `axes` calls them.
    """
    form = stack.form
    place = None if form.sample_axis is None else len(stack.axes) + form.sample_axis
    are_samples = place is not None and axes[place] == "S" and place not in (along, depth)
    first_extra = form.samples - len(form.extra_samples)
    alphas = {first_extra + index for index, kind in enumerate(form.extra_samples) if are_samples and kind in ALPHAS}
    is_colour = as_colour and are_samples and form.photometric == RGB and form.samples - len(alphas) == 3
    is_whole = place is None or (is_colour and form.samples <= 4)
    samples: Sequence[int | None] = [None] if is_whole else range(form.samples)

    time, z = (len(stack.axes) if axis is not None and axis == place else axis for axis in (along, depth))
    streams: dict[Place, dict[int, list[Frame]]] = {}
    for at in sorted(stack.pages):
        for sample in samples:
            whole = (*at, sample or 0)
            others = tuple(index for axis, index in enumerate(whole) if axis not in (time, z))
            moments = streams.setdefault(others, {})
            moments.setdefault(0 if time is None else whole[time], []).append((stack.pages[at], sample))
    for moments in streams.values():
        # A recording that was stopped ends with a volume of fewer slices.
        for slices, run in itertools.groupby((moments[moment] for moment in sorted(moments)), len):
            frames = list(itertools.chain(*run))
            is_alpha = frames[0][1] in alphas
            yield frames, None if z is None or is_alpha else (len(frames) // slices, slices), is_alpha
