"""What the axes of an array mean, and how it falls into streams of frames."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ._library import logger
from ._samples import Array

Index = tuple[int | slice, ...]

_ORDER = "SYX"
_NAMES = {
    "T": ("t", "time", "frame"),
    "Z": ("z", "depth", "slice", "plane"),
    "C": ("c", "ch", "channel"),
    "S": ("s", "rgb", "rgba"),
    "Y": ("y", "row"),
    "X": ("x", "col", "column"),
}
_OTHER_LETTERS = "QABDEFGHJKLMNOPRUVW"


def letters_of(array: object) -> str | None:
    """The axes that an xarray's dims name, unless it has only the dims that xarray makes up."""
    dims = getattr(array, "dims", None)
    if not isinstance(dims, tuple) or dims == tuple(f"dim_{index}" for index in range(len(dims))):
        return None
    known = {spelling: letter for letter, names in _NAMES.items() for name in names for spelling in (name, name + "s")}
    letters = [known.get(str(dim).lower(), "") for dim in dims]
    if letters[-2:] == ["", ""] and not {"Y", "X"} & set(letters):
        letters[-2:] = "YX"
    others = iter(_OTHER_LETTERS)
    found = "".join(letter or next(others) for letter in letters)
    if len(set(found)) < len(found) or not {"Y", "X"} <= set(found):
        raise ValueError(f"The dims {dims} do not say what the array's axes are. Give axes, as in axes='TCYX'")
    return found


@dataclass(frozen=True)
class Axes:
    letters: str
    shape: tuple[int, ...]

    @staticmethod
    def of(shape: tuple[int, ...], given: object) -> "Axes":
        if len(shape) < 2:
            raise ValueError(f"The array's shape is {shape}, but a picture has at least the axes Y and X")
        if given is None:
            if len(shape) > 3:
                raise ValueError(f"The array's shape is {shape}: say what its axes are, as in axes='TCYX'")
            if len(shape) == 3 and shape[2] in (3, 4):
                logger.warning("An array of shape %s is taken as TYX. If it is RGB, give axes='YXS'", shape)
            given = "TYX"[-len(shape) :]
        if not isinstance(given, str):
            raise TypeError(f"axes is {given!r}, but must be a string such as 'TCYX'")
        letters = given.upper()
        if len(letters) != len(shape):
            raise ValueError(f"axes={given!r} names {len(letters)} axes, but the array's shape is {shape}")
        if not (letters.isascii() and letters.isalpha()) or len(set(letters)) < len(letters):
            raise ValueError(f"axes={given!r} must have a different letter for each axis")
        if "Y" not in letters or "X" not in letters:
            raise ValueError(f"axes={given!r} must have both Y and X")
        axes = Axes(letters, shape)
        if axes.size("S") not in (1, 3, 4):
            raise ValueError(f"S is for RGB or RGBA, but has {axes.size('S')} samples here. Channels are C")
        if not axes.along and (unnamed := set(letters) & set("IQ")):
            logger.warning("Each index of %s is filtered by itself. If that axis is time, name it T", min(unnamed))
        return axes

    def size(self, letter: str) -> int:
        return self.shape[self.letters.index(letter)] if letter and letter in self.letters else 1

    def shape_with(self, **sizes: int) -> tuple[int, ...]:
        return tuple(sizes.get(letter, self.size(letter)) for letter in self.letters)

    def without(self, letter: str) -> "Axes":
        letters = self.letters.replace(letter, "")
        return Axes(letters, tuple(map(self.size, letters)))

    @property
    def along(self) -> str:
        """The axis on which frames are neighbours, if any."""
        return next((letter for letter in "TZ" if letter in self.letters), "")

    @property
    def length(self) -> int:
        return self.size(self.along)

    @property
    def frame_shape(self) -> tuple[int, ...]:
        """Planes, height and width."""
        return tuple(map(self.size, _ORDER))

    @property
    def stream_count(self) -> int:
        return math.prod(self.size(letter) for letter in self.letters if letter not in self.along + _ORDER)

    def streams(self) -> Iterator[Index]:
        """The index of each stream in the array."""
        choices: list[list[int | slice]] = [
            [slice(None)] if letter in self.along + _ORDER else list(range(size))
            for letter, size in zip(self.letters, self.shape, strict=True)
        ]
        return itertools.product(*choices)

    def part(self, stream: Index, start: int, stop: int) -> Index:
        """The index of some frames of a stream."""
        pairs = zip(self.letters, stream, strict=True)
        return tuple(slice(start, stop) if letter == self.along else index for letter, index in pairs)

    def part_shape(self, count: int) -> tuple[int, ...]:
        kept = [letter for letter in self.letters if letter in self.along + _ORDER]
        return tuple(count if letter == self.along else self.size(letter) for letter in kept)

    def as_frames(self, part: Array) -> Array:
        """A view of a part of a stream, with the axes frame, plane, Y and X."""
        wanted = (self.along or "T") + _ORDER
        present = [letter for letter in self.letters if letter in wanted]
        missing = [letter for letter in wanted if letter not in present]
        return part[(..., *[None] * len(missing))].transpose([(present + missing).index(letter) for letter in wanted])
