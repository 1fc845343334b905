"""Frames out of an array and into one, a few at a time, whether it is in memory or on disk."""

import collections
import math
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from ._axes import Axes, Index
from ._device import pinned_bytes
from ._filter import Filter
from ._samples import Array

_MOST_HELD_BYTES = 256 << 20
# Smaller frames are copied in less time than it takes to hand them to a thread.
_LEAST_SHARED_BYTES = 1 << 20
# The first write to new memory is slow: one thread could not keep up with a GPU.
_MOST_THREADS = 8


def _frames_at_once(array: Any, axes: Axes) -> int:
    """As many as a chunk of the array holds, so that each chunk is decoded or encoded once."""
    if isinstance(array, np.ndarray):
        return axes.length
    chunks = getattr(array, "shards", None) or getattr(array, "chunks", None)
    if not (axes.along and isinstance(chunks, tuple)):
        return 1
    fitting: int = _MOST_HELD_BYTES // (math.prod(axes.frame_shape) * array.dtype.itemsize)
    return max(min(int(np.max(chunks[axes.letters.index(axes.along)])), fitting), 1)


def read_frames(array: Any, axes: Axes, stream: Index) -> Iterator[Array]:
    step = _frames_at_once(array, axes)
    for start in range(0, axes.length, step):
        yield from axes.as_frames(np.asarray(array[axes.part(stream, start, min(start + step, axes.length))]))


def _places(array: Any, axes: Axes) -> Iterator[Array]:
    """Memory for each frame in turn. An array that is not in memory gets a frame once the next has been asked for."""
    step = _frames_at_once(array, axes)
    for stream in axes.streams():
        for start in range(0, axes.length, step):
            stop = min(start + step, axes.length)
            index = axes.part(stream, start, stop)
            if isinstance(array, np.ndarray):
                yield from axes.as_frames(np.asarray(array)[index])
            else:
                part = np.empty(axes.part_shape(stop - start), array.dtype)
                yield from axes.as_frames(part)
                array[index] = part


class Collector:
    """Pulls frames into pinned memory, from which threads copy them to the array while the device works on."""

    def __init__(self, array: Any, axes: Axes, device: str) -> None:
        self._device, self._shape = device, axes.frame_shape
        self._places = _places(array, axes)
        self._next_place = next(self._places, None)
        size = 4 * math.prod(self._shape)
        shares = isinstance(array, np.ndarray) and size >= _LEAST_SHARED_BYTES
        self._threads = min(os.cpu_count() or 1, _MOST_THREADS, _MOST_HELD_BYTES // size) if shares else 0
        self._pool = ThreadPoolExecutor(self._threads or 1, "quell")
        self._copies: collections.deque[tuple[Future[None], Array]] = collections.deque()
        self._spare: list[Array] = []

    def take(self, filter: Filter) -> None:
        while self._copies and (self._copies[0][0].done() or len(self._copies) > self._threads):
            self._finish_oldest()
        if not self._spare:
            memory = pinned_bytes(self._device, math.prod(self._shape) * filter.pulled.itemsize)
            self._spare.append(memory.view(filter.pulled).reshape(self._shape))
        filter.pull(self._spare[-1])
        assert self._next_place is not None
        if self._threads:
            frame = self._spare.pop()
            self._copies.append((self._pool.submit(filter.deliver, frame, self._next_place), frame))
        else:
            filter.deliver(self._spare[-1], self._next_place)
        self._next_place = next(self._places, None)

    def _finish_oldest(self) -> None:
        copy, frame = self._copies.popleft()
        copy.result()
        self._spare.append(frame)

    def __enter__(self) -> "Collector":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._pool.shutdown()
        while self._copies and failure is None:
            self._finish_oldest()
