"""NumPy's sample types, to and from the four that the library has."""

import sys
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import logger

Array = NDArray[Any]
DType = np.dtype[Any]

FLOAT32: DType = np.dtype(np.float32)
SAMPLES = {"u1": "QUELL_SAMPLE_U8", "u2": "QUELL_SAMPLE_U16", "f2": "QUELL_SAMPLE_F16", "f4": "QUELL_SAMPLE_F32"}
# Rounding that stays under this share of a frame's range is far below any camera's noise.
_HARMLESS_ROUNDING = 2**-12


def is_native(dtype: DType) -> bool:
    return dtype.str[1:] in SAMPLES


def check_type(name: str, dtype: DType, kinds: str = "uifb") -> None:
    if dtype.kind not in kinds:
        raise TypeError(f"{name} is {dtype}, but must be of an integer or float type")


def is_dask(array: Any) -> bool:
    """Without importing Dask, which another thread may be doing at this moment."""
    return isinstance(array, getattr(sys.modules.get("dask.array.core"), "Array", ()))


def unmasked(given: Any, name: str) -> Array:
    """The values as a plain array. NumPy would drop a mask without a word, and one within a list too."""
    if isinstance(given, list | tuple) and not all(map(np.isscalar, given)):
        given = [unmasked(item, name) for item in given]
    values = np.asanyarray(given.compute() if is_dask(given) else given)
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise ValueError(f"{name} has masked samples. Fill them first: NaN is passed through")
    return np.asarray(values)


class _Stored:
    """An array that is read when it is sliced. Its type is that of the slices, which netCDF scales as it reads them."""

    def __init__(self, name: str, array: Any) -> None:
        self._name, self._array = name, array
        self.shape = tuple(array.shape)
        self.chunks = getattr(array, "shards", None) or getattr(array, "chunks", None)
        self.dtype: DType = array.dtype
        if any(hasattr(array, name) for name in ("scale_factor", "add_offset", "_Unsigned")):
            self.dtype = np.asarray(array[(slice(0, 1),) * len(self.shape)]).dtype

    def __getitem__(self, index: Any) -> Array:
        part = unmasked(self._array[index], self._name)
        if not np.can_cast(part.dtype, self.dtype):
            raise TypeError(f"{self._name} calls itself {self.dtype}, but gives {part.dtype}. Convert it first")
        return part

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[(slice(None),) * len(self.shape)], dtype)


def as_array(name: str, given: Any, stays_lazy: bool = False) -> Any:
    """An array that can be sliced. One that stays on disk until then, as Zarr's and HDF5's do, is not read."""
    if isinstance(given, np.ndarray | np.generic) or not isinstance(getattr(given, "dtype", None), np.dtype):
        given = unmasked(given, name)
    check_type(name, given.dtype)
    if is_dask(given) and any(np.isnan(given.shape)):
        raise ValueError("The Dask array's shape is unknown. Call its compute_chunk_sizes() first")
    if is_dask(given) and stays_lazy:
        return given.map_blocks(unmasked, name, meta=np.empty((0,) * given.ndim, given.dtype))
    return given if isinstance(given, np.ndarray) else _Stored(name, given)


class Intake:
    """Makes planes fit to be pushed, with no copy where they are already."""

    def __init__(self, dtype: DType) -> None:
        self.dtype = dtype if is_native(dtype) else FLOAT32
        self._has_warned = False

    def __call__(self, plane: Array) -> Array:
        if plane.dtype != self.dtype:
            with np.errstate(over="ignore"):
                narrow = plane.astype(self.dtype, order="C")
            if not np.can_cast(plane.dtype, self.dtype):
                self._check_rounding(plane, narrow)
            return narrow
        has_rows = plane.strides[1] == plane.itemsize and abs(plane.strides[0]) >= plane.shape[1] * plane.itemsize
        return plane if has_rows else np.ascontiguousarray(plane)

    def _check_rounding(self, wide: Array, narrow: Array) -> None:
        if not np.isfinite(narrow).all():
            finite = np.isfinite(wide)
            wide, narrow = wide[finite], narrow[finite]
            if not np.isfinite(narrow).all():
                raise ValueError(f"A sample of {np.abs(wide).max():g} is too large for float32, in which Quell works")
        if self._has_warned or wide.size == 0:
            return
        lowest, highest = float(wide.min()), float(wide.max())
        step = float(np.spacing(np.float32(max(-lowest, highest))))
        if 0 < (highest - lowest) * _HARMLESS_ROUNDING < step and (narrow != wide).any():
            self._has_warned = True
            logger.warning(
                "Quell works in float32, which rounds samples from %r to %r to steps of %g. "
                "Subtract their common level, or scale them, first",
                *(lowest, highest, step),
            )


class Outlet:
    """Copies pulled frames to arrays of the type that was asked for."""

    def __init__(self, source: DType, dtype: DType, dither: bool) -> None:
        self.dtype = dtype
        self._dither = dither
        # A result in the input's own type is expected to be clipped to it.
        self._may_warn = source.str[1:] != dtype.str[1:]

    def __call__(self, frame: Array, target: Array) -> None:
        if np.can_cast(frame.dtype, self.dtype):
            np.copyto(target, frame)
        elif self.dtype.kind == "f":
            most = float(np.finfo(self.dtype).max)
            np.copyto(target, np.where(np.isinf(frame), frame, self._clipped(frame, -most, most)))
        else:
            if np.isnan(frame).any():
                raise ValueError(f"The result holds NaN, which {self.dtype} cannot. Ask for a float type")
            limits = np.iinfo(self.dtype)
            # The largest 64-bit integers round up as floats, and would then overflow.
            most = float(limits.max) if limits.bits < 64 else float(np.nextafter(float(limits.max), 0))
            np.copyto(target, self._clipped(self._rounded(frame), float(limits.min), most), casting="unsafe")

    def _rounded(self, frame: Array) -> Array:
        if not self._dither:
            return np.rint(frame, dtype=np.float64)
        # The pattern follows from the frame and not from its number, so that chunks match one run.
        random = np.random.default_rng(zlib.crc32(frame.data))
        raised: Array = np.add(frame, random.random(frame.shape, np.float32), dtype=np.float64)
        return np.floor(raised, out=raised)

    def _clipped(self, frame: Array, least: float, most: float) -> Array:
        if self._may_warn and ((frame < least - 1) | (frame > most + 1)).any():
            self._may_warn = False
            logger.warning("The result does not fit in %s, and is clipped to it", self.dtype)
        return np.clip(frame, least, most)
