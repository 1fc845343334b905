"""OpenCL devices, and their pinned memory."""

import os
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import DeviceError, library, logger


@dataclass(frozen=True)
class Device:
    """An OpenCL device. Pass it, or its index, as the option `device`."""

    index: int
    name: str
    driver: str
    is_gpu: bool
    is_default: bool
    memory_bytes: int


_opening = threading.Lock()
# Open for the life of the process, as a device keeps the kernels that were built on it.
_handles: dict[str, Any] = {}
_drivers_process: int | None = None


def claim_driver() -> None:
    """A forked process inherits the driver's state without its threads, and would wait for them for ever."""
    global _drivers_process
    _drivers_process = _drivers_process or os.getpid()
    if not owns_driver():
        raise DeviceError(
            "OpenCL cannot be used in a process that was forked after its parent used it. "
            'Use threads, or multiprocessing.get_context("spawn")'
        )


def owns_driver() -> bool:
    return _drivers_process == os.getpid()


def devices() -> list[Device]:
    """Lists the OpenCL devices. Where there is none, the DeviceError says what to install."""
    claim_driver()
    lib = library()
    found = []

    def visit(_opaque: Any, info: Any) -> None:
        names = lib.text(info.name), lib.text(info.driver)
        found.append(Device(info.index, *names, bool(info.is_gpu), bool(info.is_default), info.memory_bytes))

    visitor = lib.callback("void(void *, const quell_device_info *)", visit)
    lib.check(lib.c.quell_list_devices(lib.ffi.new("quell_log *", lib.log)[0], visitor, lib.ffi.NULL))
    return found


def open_device(selector: str) -> Any:
    claim_driver()
    lib = library()
    with _opening:
        if selector not in _handles:
            params = lib.defaults("device")
            params.log = lib.log
            params.selector = text = lib.ffi.new("char[]", selector.encode())
            handle = lib.ffi.new("quell_device **")
            lib.check(lib.c.quell_device_open(params, handle))
            del text
            _handles[selector] = handle[0]
            logger.info("Running on %s", lib.text(lib.c.quell_device_name(handle[0])))
        return _handles[selector]


def pinned_bytes(selector: str, count: int) -> NDArray[np.uint8]:
    """Memory that the device writes fastest. It is freed with the last array that shows it."""
    lib = library()
    handle = lib.ffi.new("quell_pinned **")
    lib.check(lib.c.quell_pinned_alloc(open_device(selector), count, handle))

    def free(_data: Any) -> None:
        if owns_driver():
            lib.c.quell_pinned_free(handle[0])

    return np.frombuffer(lib.ffi.buffer(lib.ffi.gc(lib.c.quell_pinned_data(handle[0]), free), count), np.uint8)
