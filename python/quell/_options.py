"""Keywords as fields of the C structs. Names, types and choices are the header's; defaults and ranges the library's."""

import difflib
import functools
import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._device import Device
from ._library import library

Option = float | str | Device | os.PathLike[str] | np.number[Any] | np.bool_ | None
Value = int | float | bytes

# Where FFmpeg's name is not the field's. Both are taken.
_NAMES = {"sigma_s": "sigmaS", "sigma_r": "sigmaR", "smallest": "small", "largest": "large"}
# Integers that are on or off, and what "auto" is for each.
_SWITCHES = {"live": None, "repair": None, "joint": None, "dither": "QUELL_UNSET", "normalize": "QUELL_UNSET"}
_SWITCHES |= {"interlaced": "QUELL_AUTO", "accelerate": "QUELL_UNSET"}


@dataclass(frozen=True)
class Field:
    """One option. `words` are the names that it takes beside, or in place of, a number."""

    name: str
    struct: str
    member: str
    kind: str  # choice, switch, int, double or path
    default: Value | None
    words: Mapping[str, int | float] = field(default_factory=dict)

    def value_of(self, given: object) -> Value:
        if self.kind == "path" and isinstance(given, str | os.PathLike):
            if b"\0" in (path := os.fsencode(given)):
                raise ValueError(f"{self.name} has a null character")
            return path
        if isinstance(given, str) and self.words:
            if given.lower() not in self.words:
                raise ValueError(f"{self.name} is {given!r}, but must be {self.expected()}")
            return self.words[given.lower()]
        if isinstance(given, np.generic | np.ndarray) and given.ndim == 0:
            given = given.item()
        if self.kind == "double" and isinstance(given, numbers.Real):
            if "auto" in self.words and self.struct == "nlmeans" and float(given) < 0:  # -1 and -2 are codes in C.
                raise ValueError(f"{self.name} is {given}, but must not be negative")
            return float(given)
        if self.kind in ("int", "switch") and isinstance(given, numbers.Integral):
            if abs(int(given)) >= 2**31 or (self.kind == "switch" and int(given) not in (0, 1)):
                raise ValueError(f"{self.name} is {given}, which is out of range")
            return int(given)
        raise TypeError(f"{self.name} is {given!r}, but must be {self.expected()}")

    def parse(self, text: str) -> Option:
        """The value that a user means by text on a command line."""
        word = text.strip().lower()
        if self.kind == "path":
            return text
        if word in self.words:
            return word
        try:
            if self.kind == "switch":
                return ("0", "1", "false", "true", "no", "yes", "off", "on").index(word) % 2
            if self.kind != "choice":
                return float(word) if self.kind == "double" else int(word)
        except ValueError:
            pass
        raise ValueError(f"{self.name} is {text!r}, but must be {self.expected()}")

    def expected(self) -> str:
        plain = {"switch": ["true", "false"], "int": ["an integer"], "double": ["a number"], "path": ["a path"]}
        *others, last = [*plain.get(self.kind, []), *map(repr, self.words)]
        return f"{', '.join(others)} or {last}" if others else last


def _choice(struct: str, member: str, ctype: Any, default: int) -> Field:
    prefix = os.path.commonprefix(list(ctype.relements)).rpartition("_")[0] + "_"
    words = {name.removeprefix(prefix).lower(): value for value, name in sorted(ctype.elements.items())}
    return Field(member, struct, member, "choice", default, words)


def _describe(struct: str, member: str, ctype: Any, default: Any) -> Field | None:
    c = library().c
    make = functools.partial(Field, _NAMES.get(member, member), struct, member)
    if ctype.kind == "enum":
        return _choice(struct, member, ctype, default)
    if member in _SWITCHES:
        automatic = _SWITCHES[member]
        return make("switch", default, {"auto": getattr(c, automatic)} if automatic else {})
    if ctype.cname == "double" and math.isnan(default):
        return make("double", default, {"auto": math.nan})
    if struct == "nlmeans" and member in ("h", "sigma"):
        return make("double", default, {"auto": float(c.QUELL_AUTO)})
    if ctype.cname in ("int", "double") and not member.startswith("reserved"):
        return make(ctype.cname, default)
    return make("path", None) if ctype.cname == "quell_grain_table *" else None


@functools.cache
def fields(name: str) -> dict[str, Field]:
    """The options of a filter, but for `device`."""
    found = {}
    for struct in (name, "stream"):
        defaults = library().defaults(struct)
        for member, place in library().ffi.typeof(defaults[0]).fields:
            if option := _describe(struct, member, place.type, getattr(defaults, member)):
                found[option.name] = option
    if name == "denoise":  # FFmpeg reads it from a frame's tag.
        transfer = library().ffi.typeof("quell_transfer")
        found["transfer"] = _choice("format", "transfer", transfer, library().defaults("format").transfer)
    return found


def _selector(device: object) -> str:
    if isinstance(device, Device):
        return str(device.index)
    if isinstance(device, str | numbers.Integral) and not isinstance(device, bool):
        return str(device)
    raise TypeError(f"device is {device!r}, but must be an index, part of a name, 'gpu', 'cpu' or one of devices()")


@dataclass(frozen=True)
class Settings:
    """A filter's name, its device and the options that were given, as C takes them. It can be pickled."""

    name: str
    device: str = ""
    values: Mapping[str, Value] = field(default_factory=dict)

    def updated(self, options: Mapping[str, object]) -> "Settings":
        """With these keywords. None stands for the default."""
        known, values, device = fields(self.name), dict(self.values), self.device
        for keyword, given in options.items():
            name = _NAMES.get(keyword, keyword)
            if name == "device":
                device = "" if given is None else _selector(given)
            elif name not in known:
                close = difflib.get_close_matches(name, known, 1)
                advice = f"Did you mean {close[0]}?" if close else f"It has device, {', '.join(known)}"
                raise TypeError(f"{self.name} has no option {keyword!r}. {advice}")
            elif given is None:
                values.pop(name, None)
            else:
                values[name] = known[name].value_of(given)
        return Settings(self.name, device, values)

    def with_defaults(self, **options: object) -> "Settings":
        return self.updated({name: value for name, value in options.items() if name not in self.values})

    def number(self, name: str) -> float:
        """The value in force."""
        value = self.values.get(name, fields(self.name)[name].default)
        assert isinstance(value, int | float)
        return value

    def is_set_to(self, name: str, word: str) -> bool:
        return name in self.values and self.values[name] == fields(self.name)[name].words[word]

    def paths(self) -> list[str]:
        """The options that name a file."""
        return [name for name, value in self.values.items() if isinstance(value, bytes)]

    def struct(self, struct: str) -> Any:
        """quell_STRUCT_params, but for the options that name a file."""
        params = library().defaults(struct)
        for name, value in self.values.items():
            option = fields(self.name)[name]
            if option.struct == struct and option.kind != "path":
                setattr(params, option.member, value)
        return params
