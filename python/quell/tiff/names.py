"""The places of files in a stack, from their names: img_t003_c1.tif is the fourth time point of a channel."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from .model import Place

_LETTERS = dict.fromkeys(("t", "time", "frame", "cycle"), "T") | dict.fromkeys(("z", "slice", "plane"), "Z")
_LETTERS |= dict.fromkeys(("c", "ch", "chan", "channel", "w"), "C")
_LETTERS |= dict.fromkeys(("p", "pos", "position", "s", "xy", "well"), "R")
_WORD = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?|[^\W\d_]+")
_MOST_CHANNELS = 8  # More files than this in one even row are frames.


@dataclass(frozen=True)
class Grid:
    axes: str
    places: list[Place]  # Of each file.
    doubt: str | None = None


@dataclass(frozen=True)
class _Column:
    """A word that differs between the names."""

    letter: str
    ranks: list[int]
    gap: str | None = None  # Where its numbers are not evenly spaced.
    is_like_channels: bool = False


def _is_number(word: str) -> bool:
    return word[-1:].isdigit() and word.isascii() and " " not in word


def _pattern(path: Path) -> str:
    return " ".join("#" if _is_number(word) else word for word in _WORD.findall(path.stem.lower()))


def _aligned(names: list[list[str]]) -> list[list[str]]:
    """As many words in each. Cy5 is two words and GFP one, so all between the ends that agree becomes one."""
    if len(set(map(len, names))) == 1:
        return names

    def agreeing(columns: "zip[tuple[str, ...]]") -> int:
        return len(
            list(itertools.takewhile(lambda words: len(set(words)) == 1 or all(map(_is_number, words)), columns))
        )

    right = agreeing(zip(*map(reversed, names), strict=False))
    left = min(agreeing(zip(*names, strict=False)), min(map(len, names)) - right)
    ends = [len(words) - right for words in names]
    return [[*each[:left], " ".join(["", *each[left:end]]), *each[end:]] for each, end in zip(names, ends, strict=True)]


def _column(words: Sequence[str], label: str, stems: list[str]) -> _Column:
    if not all(map(_is_number, words)):
        ranks = {word: rank for rank, word in enumerate(sorted(set(words)))}
        return _Column("C", [ranks[word] for word in words])
    # The dash in img-1 and img-2 is no sign, but that in tilt-1 and tilt1 is, and that in tilt_-2 and tilt_-1.
    is_dash = all(word[0] == "-" and f"{label}{word}" in stem for word, stem in zip(words, stems, strict=True))
    values = [Fraction(word[1:] if is_dash and label else word) for word in words]
    order = sorted(set(values))
    steps = [after - before for before, after in itertools.pairwise(order)] or [Fraction(1)]
    odd = next((index for index, step in enumerate(steps) if step != min(steps)), None)
    gap = None if odd is None else f"go from {float(order[odd]):.15g} to {float(order[odd + 1]):.15g}"
    has_code = len(label) in (1, 2) and label + words[0] in stems[0]  # As d0 and Cy3.
    places = {value: rank for rank, value in enumerate(order)}
    is_like_channels = len(order) <= _MOST_CHANNELS and (has_code or steps[0] > 1)
    return _Column(_LETTERS.get(label, "I"), [places[value] for value in values], gap, is_like_channels)


def _columns(paths: Sequence[Path]) -> list[_Column]:
    stems = [path.stem.lower() for path in paths]
    names = _aligned([_WORD.findall(stem) for stem in stems])
    labels = ["", *names[0]]
    return [_column(words, label, stems) for words, label in zip(zip(*names, strict=True), labels, strict=False)]


def in_order(paths: Sequence[Path]) -> list[Path]:
    """By the numbers in their names."""
    if len(set(map(_pattern, paths))) == 1:
        keys = list(zip(*(column.ranks for column in _columns(paths)), paths, strict=True))
        return [key[-1] for key in sorted(keys)]
    return sorted(paths, key=lambda path: (re.sub(r"[0-9]+", lambda run: run[0].zfill(20), path.name.lower()), path))


def _says_the_same(column: _Column, other: _Column) -> bool:
    return len(set(zip(column.ranks, other.ranks, strict=True))) == len(set(column.ranks)) == len(set(other.ranks))


def _is_whole(places: list[Place], time: int | None) -> bool:
    """A recording that was stopped may lack a part of its last time point."""
    sizes: list[int] = [max(ranks) + 1 for ranks in zip(*places, strict=True)]
    if time is not None:
        sizes[time] -= 1
        places = [place for place in places if place[time] < sizes[time]]
    return len(places) == math.prod(sizes)


def grid_of(paths: Sequence[Path]) -> Grid:
    """Names that show no grid are a row, in the order given."""
    columns: list[_Column] = []
    every = [column for column in _columns(paths) if any(column.ranks)]
    # As in w1DAPI and w2GFP, or a count and a time of day, two words may say the same. The plainer one is kept.
    for column in sorted(every, key=lambda column: (column.letter == "I", bool(column.gap))):
        if not any(_says_the_same(column, other) for other in columns):
            columns.append(column)
    columns.sort(key=every.index)
    letters = "".join(column.letter for column in columns)
    places: list[Place] = list(zip(*(column.ranks for column in columns), strict=True))

    row: list[Place] = [(index,) for index in range(len(paths))]
    usual, count = Counter(map(_pattern, paths)).most_common(1)[0]
    stray = next((path.name for path in paths if _pattern(path) != usual), None)
    if len(set(places)) < len(paths):
        return Grid("I", row, "two names differ in no word or number")
    if stray and count > max(len(paths) / 2, 1) and (letters == "C" or not _is_whole(places, None)):
        odd = len(paths) - count
        if letters == "C" or odd < count - 1:  # Else it is a channel that lacks its last frame.
            return Grid("I", row, f"{stray} is not named like the other files, and may not belong with them")

    unnamed = [column for column in columns if column.letter == "I"]
    if "T" in letters:
        letters = letters.replace("I", "Q")
    elif len(unnamed) > 1:
        return Grid(letters, places, "several numbers in the names vary, and none is marked as time")
    elif unnamed and unnamed[0].is_like_channels:
        return Grid(letters, places, "the numbers in the names may be those of channels, and not of frames")
    if gap := next((column.gap for column in columns if column.gap and column.letter in "TIZ"), None):
        return Grid(letters, places, f"the numbers in the names {gap}, so a file may be missing")
    if not _is_whole(places, next((letters.index(letter) for letter in "TI" if letter in letters), None)):
        return Grid(letters, places, "some channel, slice or position lacks a file")
    return Grid(letters, places)


def doubt_about_row(paths: Sequence[Path]) -> str | None:
    """For files that the user has named one by one, as a shell does for *.tif."""
    grid, is_one_pattern = grid_of(paths), len(set(map(_pattern, paths))) == 1
    if len(grid.axes) > 1 or (is_one_pattern and grid.axes in "CR"):
        return "the names seem to tell of channels, slices or positions, which are found if you name the folder"
    if is_one_pattern and grid.places not in (sorted(grid.places), sorted(grid.places, reverse=True)):
        return "the files are not given in the order of their numbers, which is taken if you name the folder"
    return None
