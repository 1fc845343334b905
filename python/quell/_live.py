"""The denoiser for a live stream."""

import math
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._axes import Axes
from ._device import pinned_bytes
from ._filter import Filter, result_type
from ._functions import check_out
from ._library import logger
from ._options import Option, Settings
from ._samples import FLOAT32, Array, DType, as_array

_CHANGEABLE = ("strength", "chroma", "keep", "sigma", "show")
# Pinned memory cannot be swapped out, so a caller who keeps more results than this gets ordinary memory for the rest.
_MOST_LENT = 4


class _Lender:
    """Hands out results in the pinned memory that they were pulled into, and reuses it once they have been dropped."""

    def __init__(self, device: str, shape: tuple[int, ...], dtype: DType) -> None:
        self._device, self._shape, self._dtype = device, shape, dtype
        self._free: list[Array] = []
        self._count = 0

    def lend(self) -> tuple[Array, bool]:
        """A frame, and whether the caller may keep it. One always stays to be copied from."""
        if not self._free:
            self._free.append(pinned_bytes(self._device, math.prod(self._shape) * self._dtype.itemsize))
            self._count += 1
        memory = self._free.pop()
        # Through a memoryview, so that views of the frame hold on to `loan`, and not just to `memory`.
        loan = np.frombuffer(memory.data, self._dtype)
        weakref.finalize(loan, self._free.append, memory)
        return loan.reshape(self._shape), bool(self._free) or self._count <= _MOST_LENT


class Denoiser:
    """Denoises a live stream: call it with each frame, and it returns that frame's result.

    It uses earlier frames only. A frame of another size or type starts a new stream. `axes` is YX, or YXS for RGB, if
    left out. `dtype` and the options are as for `denoise`, but `span` is not set unless it is given.

    `noise` holds what was measured on the last frame: "sigma", "gain", "intercept" and "removed". Each is a number,
    or for RGB one for each of red, green and blue.
    """

    def __init__(self, *, axes: str | None = None, dtype: DTypeLike | None = None, **options: Option) -> None:
        self.noise: dict[str, Any] = {}
        self._letters, self._dtype = axes, dtype
        self._settings = Settings("denoise").updated(options).with_defaults(live=True)
        if not self._settings.number("live") or self._settings.number("async_depth") != 1:
            raise ValueError("A Denoiser holds no frame back: live must be true, and async_depth 1")
        self._lock = threading.RLock()
        self._stream: tuple[tuple[Axes, DType], Filter, _Lender] | None = None
        _check(self._settings)

    def __call__(self, frame: ArrayLike, out: Array | None = None) -> Array:
        """The frame's result, which is the caller's to keep; or `out`, filled with it."""
        array = np.asarray(as_array("The frame", frame))
        axes = self._axes_of(array.shape)
        if out is not None:
            check_out(out, array, self._dtype or (None if "output" in self._settings.values else FLOAT32))
        with self._lock:
            filter, lender = self._open(axes, array.dtype)
            pulled, may_keep = lender.lend()
            try:
                filter.push(axes.as_frames(array)[0])
                filter.pull(pulled)
            except BaseException:
                self.close()  # It has failed, or holds a frame that nobody will ask for.
                raise
            self.noise = filter.measurements()
            if out is None and may_keep and pulled.dtype == filter.deliver.dtype and axes.letters in ("YX", "SYX"):
                return pulled.reshape(array.shape)
            out = np.empty(array.shape, filter.deliver.dtype) if out is None else out
            filter.deliver(pulled, axes.as_frames(out)[0])
            return out

    def update(self, **options: Option) -> None:
        """Changes strength, chroma, keep, sigma or show from the next frame on."""
        if fixed := [name for name in options if name not in _CHANGEABLE]:
            raise ValueError(f"{fixed[0]} cannot be changed in a running stream, only {', '.join(_CHANGEABLE)}")
        with self._lock:
            settings = self._settings.updated(options)
            if self._stream:
                self._stream[1].update(settings)
            else:
                _check(settings)
            self._settings = settings

    def close(self) -> None:
        """Ends the stream, and frees the device's memory. Another frame starts a new stream."""
        with self._lock:
            stream, self._stream = self._stream, None
            if stream:
                stream[1].close()

    def __enter__(self) -> "Denoiser":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _axes_of(self, shape: tuple[int, ...]) -> Axes:
        if self._letters is None and not (len(shape) == 2 or (len(shape) == 3 and shape[2] in (3, 4))):
            raise ValueError(f"A Denoiser takes one frame, YX or YXS, and not the shape {shape}. Stacks go to denoise")
        axes = Axes.of(shape, "YXS"[: len(shape)] if self._letters is None else self._letters)
        if set(axes.letters) - set("YXS"):
            raise ValueError(f"A frame has the axes Y, X and S only, and not {axes.letters}. Give each channel its own")
        return axes

    def _open(self, axes: Axes, source: DType) -> tuple[Filter, _Lender]:
        if self._stream and self._stream[0] != (axes, source):
            logger.info("The frames are now %s of shape %s: a new stream starts", source, axes.shape)
            self.close()
        if not self._stream:
            filter = Filter(self._settings, axes.frame_shape, source, result_type(self._settings, source, self._dtype))
            self._stream = (axes, source), filter, _Lender(self._settings.device, axes.frame_shape, filter.pulled)
        return self._stream[1:]


def _check(settings: Settings) -> None:
    """Has the library judge the options and open the device before a camera is running."""
    harmless = settings.updated(dict.fromkeys([*settings.paths(), "bits"]))
    Filter(harmless, (1, 16, 16), np.dtype(np.uint16), FLOAT32).close()
