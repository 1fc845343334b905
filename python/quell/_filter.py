"""One filter of the C API, for frames with the axes plane, Y and X."""

import threading
import weakref
from typing import Any

import numpy as np

from ._device import claim_driver, open_device, owns_driver
from ._library import library
from ._options import Settings
from ._samples import FLOAT32, SAMPLES, Array, DType, Intake, Outlet, check_type, is_native

# FFmpeg numbers the planes of RGB in this order, and so do the option `planes` and the library.
_GBRA = (1, 2, 0, 3)
# Options that are shares of full scale, which is 1 for the floats that other integers are sent as.
_SHARES = {"nlmeans": ("s", "sc"), "bilateral": ("sigmaR",)}
# An array has no times. This is FFmpeg's rate for raw video.
_FRAME_RATE = 25


def result_type(settings: Settings, source: DType, dtype: Any) -> DType:
    """What `dtype` and the option `output` ask for."""
    if dtype is None:
        asked = source.newbyteorder("=") if settings.is_set_to("output", "same") else FLOAT32
    else:
        asked = np.dtype(dtype)
        if settings.is_set_to("output", "same") and asked.str[1:] != source.str[1:]:
            raise ValueError(f"output='same' asks for {source}, but dtype or out for {asked}")
        if settings.is_set_to("output", "float") and asked.kind != "f":
            raise ValueError(f"output='float' conflicts with dtype or out, which asks for {asked}")
    check_type("The result's type", asked, "uif")
    return asked


def in_own_units(settings: Settings, source: DType) -> Settings:
    """The settings under which integers that are sent as floats keep their full scale."""
    if is_native(source) or source.kind not in "ui":
        return settings
    bits = int(settings.number("bits"))
    if not 0 <= bits <= 8 * source.itemsize:
        raise ValueError(f"bits is {bits}, but {source} has {8 * source.itemsize} bits")
    shares = () if "h" in settings.values else _SHARES.get(settings.name, ())
    if shares and not bits and source.itemsize > 2:
        raise ValueError(
            f"{shares[0]} is relative to full scale, which {source} does not tell. Give bits, such as bits=16"
        )
    full_scale = 2 ** (bits or 8 * source.itemsize) - 1
    scaled = {name: settings.number(name) * full_scale for name in shares if settings.number(name) > 0}
    return settings.updated({**scaled, "bits": None})


def _dithers(settings: Settings, is_grey: bool) -> bool:
    """As the library would, for the integer types that it does not write itself."""
    if settings.name != "denoise":
        return False
    return is_grey if settings.number("dither") == library().c.QUELL_UNSET else bool(settings.number("dither"))


def _describe(settings: Settings, shape: tuple[int, ...], dtype: DType) -> Any:
    lib = library()
    format = settings.struct("format")
    format.plane_count, format.height, format.width = shape
    format.sample = getattr(lib.c, SAMPLES[dtype.str[1:]])
    format.big_endian = dtype.str[0] == ">"
    format.colour = lib.c.QUELL_COLOUR_RGB if shape[0] > 1 else lib.c.QUELL_COLOUR_YUV
    format.has_alpha = shape[0] == 4
    return format


def _point_at(planes: list[Array]) -> Any:
    ffi = library().ffi
    frame = ffi.new("quell_frame *")
    for index in range(len(planes)):
        plane = planes[_GBRA[index] if len(planes) > 1 else 0]
        frame.data[index] = ffi.cast("void *", plane.ctypes.data)
        frame.stride[index] = plane.strides[0]
    return frame


def _destroy(handle: Any, table: Any, lock: threading.RLock) -> None:
    """The lock is for the end of the program, when another thread may still be in a call."""
    if owns_driver():
        with lock:
            library().c.quell_filter_destroy(handle[0])
            handle[0] = library().ffi.NULL
            status = library().c.quell_grain_table_close(table[0])
        library().check(status)


class Filter:
    """Takes frames of `shape` and `source`. What it pulls has the type `pulled`, and `deliver` makes that `result`."""

    def __init__(
        self,
        settings: Settings,
        shape: tuple[int, ...],
        source: DType,
        result: DType,
        second: tuple[tuple[int, ...], DType] | None = None,
    ) -> None:
        self._lib = lib = library()
        self._null = lib.ffi.NULL
        self._name, self._source, self._planes = settings.name, source, shape[0]
        self._intake = Intake(source)
        self._second_intake = Intake(second[1] if second else source)
        rounds_itself = is_native(source) and source.kind == "u" and source.str[1:] == result.str[1:]
        self.pulled = source if rounds_itself else FLOAT32
        self.deliver = Outlet(source, result, _dithers(settings, is_grey=shape[0] == 1))

        settings = in_own_units(settings, source).updated({"output": "same" if rounds_itself else "float"})
        keep: list[Any] = [_describe(settings, shape, self._intake.dtype)]
        stream = settings.struct("stream")
        stream.format, stream.interrupt = keep[0], lib.interrupt
        if second:
            keep.append(_describe(settings, second[0], self._second_intake.dtype))
            stream.second = keep[-1]
        self._handle = lib.ffi.new("quell_filter **")
        self._lock = threading.RLock()
        table = lib.ffi.new("quell_grain_table **")
        self.close = weakref.finalize(self, _destroy, self._handle, table, self._lock)
        params = settings.struct(self._name)
        if path := settings.values.get("grain_table"):
            lib.check(lib.c.quell_grain_table_open(lib.log, path, _FRAME_RATE, table))
            params.grain_table = table[0]
        create = getattr(lib.c, f"quell_{self._name}_create")
        lib.check(create(open_device(settings.device), stream, params, self._handle))

    def _call(self, name: str, *arguments: Any) -> Any:
        claim_driver()
        with self._lock:
            return getattr(self._lib.c, f"quell_{name}")(self._handle[0], *arguments)

    def push(self, frame: Array, second: Array | None = None) -> None:
        planes = [self._intake(plane) for plane in frame]
        others = [] if second is None else [self._second_intake(plane) for plane in second]
        self._lib.check(self._call("filter_push", _point_at(planes), _point_at(others) if others else self._null, 0))

    def end(self) -> None:
        self._lib.check(self._call("filter_push", self._null, self._null, 0))

    def is_ready(self) -> bool:
        return bool(self._call("filter_ready"))

    def pull(self, frame: Array) -> None:
        status = self._call("filter_pull", _point_at(list(frame)))
        self._lib.check(status)
        assert status == self._lib.c.QUELL_OK

    def update(self, settings: Settings) -> None:
        params = in_own_units(settings, self._source).struct(self._name)
        self._lib.check(self._call(f"{self._name}_update", params))

    def measurements(self) -> dict[str, Any]:
        """Of the frame pulled last: for each name a number, or for RGB one for each of red, green and blue."""
        by_plane: dict[str, dict[int, float]] = {}
        index = 0
        while measurement := self._call("filter_measurement", index):
            name, _, plane = self._lib.text(measurement.name).rpartition(".")
            by_plane.setdefault(name, {})[_GBRA[int(plane)] if self._planes > 1 else 0] = measurement.value
            index += 1
        return {
            name: tuple(values.get(plane, np.nan) for plane in range(3)) if self._planes > 1 else values[0]
            for name, values in by_plane.items()
        }
