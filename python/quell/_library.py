"""libquell, bound from its own header. The one place that turns a status into an exception."""

import functools
import logging
import re
import sys
import threading
from pathlib import Path
from types import TracebackType
from typing import Any

logger = logging.getLogger("quell")

_HERE = Path(__file__).resolve().parent
_CHECKOUT = _HERE.parents[1]
_LOG_LEVELS = (logging.ERROR, logging.WARNING, logging.INFO, logging.DEBUG)


class DeviceError(RuntimeError):
    """There is no OpenCL device, or it failed, or it ran out of memory."""


class _Call(threading.local):
    """What the callbacks leave for the call that this thread is in."""

    message = ""
    exception: BaseException | None = None


_call = _Call()


def _locate() -> tuple[Path, str]:
    """The header and the library: a checkout's, a wheel's, or those that `meson install` puts with the samples."""
    if not (_HERE / "quell.h").exists():
        return _CHECKOUT / "core/include/quell/quell.h", str(_CHECKOUT / "build/core/core/libquell.so.0")
    own = _HERE.parent / ".quell_denoise.mesonpy.libs" / ("libquell.dll" if sys.platform == "win32" else "libquell.so")
    return _HERE / "quell.h", str(own) if own.exists() else "libquell.so.0"


def _declarations(header: str) -> str:
    """The header without what needs a preprocessor. cffi understands a define that is a plain number."""
    header = re.sub(r"^#ifdef __cplusplus$.*?^#endif$", "", header, flags=re.MULTILINE | re.DOTALL)
    header = re.sub(r"^(#define \w+) \((-\d+)\)", r"\1 \2", header, flags=re.MULTILINE)
    header = re.sub(r"^#(?!define \w+ -?\d).*", "", header, flags=re.MULTILINE)
    return header.replace("QUELL_API ", "")


def _write_log(_opaque: Any, level: int, message: Any) -> None:
    text = library().text(message)
    if _LOG_LEVELS[level] == logging.ERROR:
        _call.message = text
    else:
        logger.log(_LOG_LEVELS[level], "%s", text)


def _is_interrupted(_opaque: Any) -> bool:
    """Entering Python at all lets it run its signal handlers, and so raise KeyboardInterrupt."""
    return _call.exception is not None


def _keep_exception(_kind: type, exception: BaseException, _traceback: TracebackType | None) -> None:
    _call.exception = exception


class Library:
    """`c` has the functions and constants of the C API. cffi releases the GIL for each call."""

    def __init__(self) -> None:
        import cffi

        header, path = _locate()
        self.ffi: Any = cffi.FFI()
        for each in (header, header.with_name("volume.h")):
            self.ffi.cdef(_declarations(each.read_text(encoding="utf-8")))
        try:
            self.c: Any = self.ffi.dlopen(path)
        except OSError as error:
            advice = ""
            if "OpenCL" in str(error) or sys.platform == "win32":
                advice = ". Install an OpenCL driver: your GPU's, or for the CPU, pocl-opencl-icd"
            raise DeviceError(f"{error}{advice}") from None
        self.log = {"write": self.callback("void(void *, quell_log_level, const char *)", _write_log)}
        self.interrupt = {"check": self.callback("int(void *)", _is_interrupted, error=1)}

    def callback(self, signature: str, function: Any, **options: int) -> Any:
        """An exception cannot pass through C, so `check` raises it when the call has returned."""
        return self.ffi.callback(signature, function, onerror=_keep_exception, **options)

    def text(self, pointer: Any) -> str:
        return str(self.ffi.string(pointer).decode(errors="replace"))

    def defaults(self, name: str) -> Any:
        """A new quell_NAME_params, or quell_format, as its defaults function fills it."""
        struct = self.ffi.new("quell_format *" if name == "format" else f"quell_{name}_params *")
        getattr(self.c, f"quell_{name}_defaults")(struct, self.ffi.sizeof(struct[0]))
        return struct

    def check(self, status: int = 0) -> None:
        exception, _call.exception = _call.exception, None
        if exception is not None:
            raise exception
        if status in (self.c.QUELL_ERROR_ARGUMENT, self.c.QUELL_ERROR_LIMIT):
            raise ValueError(_call.message)
        if status == self.c.QUELL_ERROR_FILE:
            raise OSError(_call.message)
        if status < 0:
            raise DeviceError(_call.message)


_loading = threading.RLock()  # The garbage collector may destroy a filter while it is held.
_load = functools.cache(Library)


def library() -> Library:
    with _loading:
        return _load()


def version() -> str:
    return library().text(library().c.quell_version())
