"""A stack as streams of frames, each of which looks like an array that is read from and written to the files."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .._samples import FLOAT32, Array, DType, Outlet
from .model import ALPHAS, RGB, Page, Place, Stack
from .pages import PageReader
from .writing import OutputFile

# A page, and which of each pixel's samples if not all of them.
Frame = tuple[Page, int | None]


class _Frames:
    """Is sliced along its first axis only."""

    def __init__(self, frames: list[Frame], dtype: DType) -> None:
        page, sample = frames[0]
        self._frames, self.dtype = frames, dtype
        kept = [index for index in range(len(page.form.axes)) if sample is None or index != page.form.sample_axis]
        self.frame_axes = "".join(page.form.axes[index] for index in kept)
        self.shape = (len(frames), *(page.form.shape[index] for index in kept))

    def __len__(self) -> int:
        return len(self._frames)

    def _chosen(self, index: slice | tuple[slice, ...]) -> list[Frame]:
        return self._frames[index[0] if isinstance(index, tuple) else index]


class Input(_Frames):
    def __init__(self, frames: list[Frame], reader: PageReader) -> None:
        super().__init__(frames, frames[0][0].form.dtype)
        self._reader = reader

    def __getitem__(self, index: slice | tuple[slice, ...]) -> Array:
        return np.array([self._read(*frame) for frame in self._chosen(index)], self.dtype)

    def _read(self, page: Page, sample: int | None) -> Array:
        samples = self._reader.samples(page)
        return samples if sample is None else np.take(samples, sample, page.form.sample_axis)


class Output(_Frames):
    def __init__(self, frames: list[Frame], files: Mapping[Page, OutputFile]) -> None:
        form, file = frames[0][0].form, files[frames[0][0]]
        self._files, stored = files, file.dtype_of(form)
        # ImageJ calibrates integers only, so in another type the values themselves are stored.
        self._calibration = form.calibration if stored != form.dtype else None
        self._narrow = Outlet(FLOAT32, stored, dither=True)
        super().__init__(frames, FLOAT32 if self._calibration else stored)

    def __setitem__(self, index: slice | tuple[slice, ...], frames: Array) -> None:
        for (page, sample), samples in zip(self._chosen(index), frames, strict=True):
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


def split(stack: Stack, axes: str, along: int | None, as_colour: bool) -> Iterator[tuple[list[Frame], bool]]:
    """Each stream's frames, and whether they are alpha. `axes` renames `all_axes`, and `along` is an index into it.

    With `as_colour`, the samples of RGB stay together. Any other samples are channels, or whatever `axes` calls them.
    """
    form = stack.form
    place = None if form.sample_axis is None else len(stack.axes) + form.sample_axis
    are_samples = place is not None and axes[place] == "S" and place != along
    first_extra = form.samples - len(form.extra_samples)
    alphas = {first_extra + index for index, kind in enumerate(form.extra_samples) if are_samples and kind in ALPHAS}
    is_colour = as_colour and are_samples and form.photometric == RGB and form.samples - len(alphas) == 3
    is_whole = place is None or (is_colour and form.samples <= 4)
    samples: Sequence[int | None] = [None] if is_whole else range(form.samples)

    time = len(stack.axes) if along is not None and along == place else along
    streams: dict[Place, list[Frame]] = {}
    for at in sorted(stack.pages):
        for sample in samples:
            others = tuple(index for axis, index in enumerate((*at, sample or 0)) if axis != time)
            streams.setdefault(others, []).append((stack.pages[at], sample))
    for frames in streams.values():
        yield frames, frames[0][1] in alphas
