"""ImageJ's description of a file: lines of KEY=VALUE."""

import re

import numpy as np

from .._samples import DType
from .model import Calibration, Stack

_SIZES = {"T": "frames", "I": "frames", "Q": "frames", "Z": "slices", "C": "channels"}
# Values of cf, the kind of function that calibrates the samples.
_LAST_POLYNOMIAL, _LAST_FITTED, _OPTICAL_DENSITY = 3, 13, 21
_COEFFICIENTS = [f"c{power}" for power in range(5)]
# The changes for samples to which the function has been applied. The range to show was of the stored ones.
WITHOUT_FUNCTION: dict[str, object] = dict.fromkeys(["cf", *_COEFFICIENTS, "min", "max"])
# ImageJ takes the unit from its description if there is one, and not from the tag ResolutionUnit.
UNITS = {2: "inch", 3: "cm"}


def is_description(text: bytes) -> bool:
    return text.startswith((b"ImageJ=", b"SCIFIO="))


def changed(text: bytes, changes: dict[str, object]) -> bytes:
    """Line by line, so that the rest stays as it is, in whatever encoding. None removes a line."""
    lines = [line for line in text.split(b"\n") if line and line.partition(b"=")[0].decode("latin-1") not in changes]
    return b"\n".join([*lines, *(f"{key}={value}".encode() for key, value in changes.items() if value), b""])


def sizes_of(stack: Stack) -> dict[str, object] | None:
    """None for axes that ImageJ does not have, or not in that order."""
    if not (stack.is_full and re.fullmatch("[TIQ]?Z?C?", stack.axes) and stack.form.axes in ("YX", "YXS")):
        return None
    sizes: dict[str, object] = dict.fromkeys(["channels", "slices", "frames", "order"])
    sizes |= {_SIZES[letter]: size for letter, size in zip(stack.axes, stack.shape, strict=True)}
    return {"images": len(stack.pages), **sizes, "hyperstack": "true" if len(stack.axes) > 1 else None}


def calibration_of(text: str, dtype: DType) -> Calibration | None:
    """The function through which ImageJ shows samples of 8 or 16 bits. It stores signed ones so, too."""
    keys = dict(line.strip().partition("=")[::2] for line in text.splitlines())
    if not (is_description(text.encode()) and {"cf", "vunit"} <= keys.keys() and dtype.str[1:] in ("u1", "u2", "i2")):
        return None
    kind, coefficients = int(keys["cf"]), tuple(float(keys[name]) for name in _COEFFICIENTS if name in keys)
    if kind != _OPTICAL_DENSITY and (kind > _LAST_FITTED or len(coefficients) < 2):
        return None
    is_polynomial = kind <= _LAST_POLYNOMIAL and keys.get("zeroclip") != "true"
    return Calibration(kind, coefficients, is_polynomial, -int(np.iinfo(dtype).min))
