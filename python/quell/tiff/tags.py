"""TIFF's directories as they are stored: tags whose values are bytes, and are not interpreted."""

import os
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Literal, NamedTuple

import numpy as np

ASCII, SHORT, LONG, LONG8 = 2, 3, 4, 16
DESCRIPTION, SOFTWARE = 270, 305
# For each type of tag, the bytes in a word and the words in a value.
_TYPES = {1: (1, 1), 2: (1, 1), 3: (2, 1), 4: (4, 1), 5: (4, 2), 6: (1, 1), 7: (1, 1), 8: (2, 1), 9: (4, 1)}
_TYPES |= {10: (4, 2), 11: (4, 1), 12: (8, 1), 13: (4, 1), 16: (8, 1), 17: (8, 1), 18: (8, 1)}


class TiffError(ValueError):
    """A cause that is ready for the user."""


class Tag(NamedTuple):
    code: int
    kind: int
    value: bytes  # Little-endian, whatever the file is.

    @staticmethod
    def of_text(code: int, text: str | bytes) -> "Tag":
        return Tag(code, ASCII, (text.encode() if isinstance(text, str) else text) + b"\0")

    @staticmethod
    def of_numbers(code: int, kind: int, numbers: Sequence[int]) -> "Tag":
        return Tag(code, kind, np.array(numbers, f"<u{_TYPES[kind][0]}").tobytes())

    @property
    def text(self) -> bytes:
        return self.value.rstrip(b"\0")

    @property
    def numbers(self) -> list[int]:
        return list(np.frombuffer(self.value, f"<u{_TYPES[self.kind][0]}").tolist())


def decoded(text: bytes) -> str:
    """As UTF-8, but for bytes that cannot be. Those are from Windows, as the µ in µm often is."""
    escaped = text.decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: bytes([ord(byte[0]) & 255]).decode("cp1252", "replace"), escaped)


def first_text(tags: Sequence[Tag], code: int) -> bytes:
    return next((tag.text for tag in tags if tag.code == code), b"")


@dataclass(frozen=True)
class Flavour:
    """Classic TIFF or BigTIFF, in one byte order."""

    order: Literal["<", ">"]
    is_big: bool

    @property
    def offset(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.is_big else "I"))

    @property
    def count(self) -> struct.Struct:
        return struct.Struct(self.order + ("Q" if self.is_big else "H"))

    @property
    def entry(self) -> struct.Struct:
        return struct.Struct(self.order + ("HHQ8s" if self.is_big else "HHI4s"))

    def swapped(self, kind: int, value: bytes) -> bytes:
        """To or from the file's byte order."""
        return value if self.order == "<" else np.frombuffer(value, f"u{_TYPES[kind][0]}").byteswap().tobytes()

    def header(self, first: int) -> bytes:
        version = struct.pack(f"{self.order}HHH", 43, 8, 0) if self.is_big else struct.pack(f"{self.order}H", 42)
        return (b"II" if self.order == "<" else b"MM") + version + self.offset.pack(first)

    def directory_size(self, tags: Sequence[Tag]) -> int:
        outside = sum(len(tag.value) + len(tag.value) % 2 for tag in tags if len(tag.value) > self.offset.size)
        return self.count.size + len(tags) * self.entry.size + self.offset.size + outside

    def directory(self, tags: Sequence[Tag], place: int, following: int) -> bytes:
        """A directory that lies at `place`, and after it the values that do not fit in it."""
        entry, offset = self.entry, self.offset
        entries, values = [], bytearray()
        start = place + self.count.size + len(tags) * entry.size + offset.size
        for code, kind, value in sorted(tags, key=lambda tag: tag.code):
            field = self.swapped(kind, value)
            if len(field) > offset.size:
                field, values = offset.pack(start + len(values)), values + field + bytes(len(field) % 2)
            entries.append(entry.pack(code, kind, len(value) // (_TYPES[kind][0] * _TYPES[kind][1]), field))
        return b"".join([self.count.pack(len(tags)), *entries, offset.pack(following), values])


class TagReader:
    """Refuses a file that ends before something that it points to, where a lenient reader would give fewer pages."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = os.fstat(file.fileno()).st_size
        if self.size == 0:
            raise TiffError(f"{file.name} is empty")
        file.seek(0)
        start = file.read(4)
        if start not in (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+"):
            raise TiffError(f"{file.name} is not a TIFF file")
        self.flavour = Flavour("<" if start.startswith(b"II") else ">", b"+" in start)

    def require(self, end: int) -> None:
        if end > self.size:
            raise TiffError(f"{self._file.name} is cut off: it has {self.size} bytes, and needs at least {end}")

    def read(self, place: int, count: int) -> bytes:
        self.require(place + count)
        self._file.seek(place)
        return self._file.read(count)

    def _number(self, place: int, form: struct.Struct) -> int:
        return int(form.unpack(self.read(place, form.size))[0])

    def directories(self) -> Iterator[int]:
        """Where the directory of each page lies."""
        form, seen = self.flavour, set()
        place = self._number(form.offset.size, form.offset)
        while place:
            if place in seen:
                raise TiffError(f"{self._file.name} is damaged: its pages form a loop")
            seen.add(place)
            yield place
            entries = self._number(place, form.count) * form.entry.size
            place = self._number(place + form.count.size + entries, form.offset)

    def tags(self, place: int) -> list[Tag]:
        form, tags = self.flavour, []
        table = self.read(place + form.count.size, self._number(place, form.count) * form.entry.size)
        for code, kind, count, field in form.entry.iter_unpack(table):
            if kind in _TYPES:  # The standard has readers skip other types.
                size = count * _TYPES[kind][0] * _TYPES[kind][1]
                value = field[:size] if size <= len(field) else self.read(form.offset.unpack(field)[0], size)
                tags.append(Tag(code, kind, form.swapped(kind, value)))
        return tags
