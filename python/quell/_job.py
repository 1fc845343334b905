"""Runs a filter over every stream of an array."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ._axes import Axes, Index
from ._filter import Filter
from ._options import Settings
from ._samples import Array, DType
from ._storage import Collector, read_frames

Progress = Callable[[int, int], object]

_FRAMES_IN_FLIGHT = 3
# These treat each frame by itself, so one filter serves all streams, and a transform is planned once.
_MEMORYLESS = ("bilateral", "convolve", "deconvolve", "bandpass")


def guide_axes(axes: Axes, shape: tuple[int, ...]) -> Axes:
    """The guide of RGB may be grey: with one sample on the axis S, or without that axis."""
    for own in (axes, Axes(axes.letters, axes.shape_with(S=1)), axes.without("S")):
        if shape == own.shape:
            return own
    raise ValueError(f"The guide's shape is {shape}, but the array's is {axes.shape}")


@dataclass(frozen=True)
class Job:
    """All that a call does, but for its arrays. It can be pickled."""

    settings: Settings
    letters: str
    dtype: DType
    kernel: Array | None  # With the axes plane, Y and X.

    def run(self, array: Any, guide: Any, out: Any, progress: Progress | None = None) -> None:
        axes = Axes(self.letters, tuple(array.shape))
        total = axes.stream_count * axes.length
        if total == 0:
            return
        is_memoryless = self.settings.name in _MEMORYLESS
        runs = [list(axes.streams())] if is_memoryless else ([stream] for stream in axes.streams())
        in_flight = min(_FRAMES_IN_FLIGHT, total if is_memoryless else axes.length)
        settings = self.settings.with_defaults(async_depth=in_flight)
        second = None if self.kernel is None else (self.kernel.shape, self.kernel.dtype)
        if guide is not None:
            second = guide_axes(axes, tuple(guide.shape)).frame_shape, guide.dtype

        done = 0
        report = progress or (lambda _done, _total: None)
        with Collector(out, axes, settings.device) as collector:
            for streams in runs:
                filter = Filter(settings, axes.frame_shape, array.dtype, self.dtype, second)
                try:
                    for _ in self._feed(filter, array, guide, axes, streams):
                        report(done, total)
                        while filter.is_ready():
                            collector.take(filter)
                            done += 1
                            report(done, total)
                finally:
                    filter.close()

    def _feed(self, filter: Filter, array: Any, guide: Any, axes: Axes, streams: list[Index]) -> Iterator[None]:
        """Pauses after each push, for the frames that are ready to be pulled."""
        frames = (frame for stream in streams for frame in read_frames(array, axes, stream))
        seconds: Iterator[Array | None] = itertools.chain([self.kernel], itertools.repeat(None))
        if guide is not None:
            seconds = (frame for stream in streams for frame in _guide_frames(guide, axes, stream))
        for frame, second in zip(frames, seconds, strict=False):
            filter.push(frame, second)
            yield
        filter.end()
        yield


def _guide_frames(guide: Any, axes: Axes, stream: Index) -> Iterator[Array]:
    own = guide_axes(axes, tuple(guide.shape))
    index = tuple(part for letter, part in zip(axes.letters, stream, strict=True) if letter in own.letters)
    return read_frames(guide, own, index)
