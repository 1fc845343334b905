"""The places of files in a stack, from their names: img_t003_c1.tif is the fourth time point of a channel."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from .model import Place
from .tags import TiffError

_LETTERS = dict.fromkeys(("t", "time", "frame", "cycle"), "T") | dict.fromkeys(("z", "slice", "plane"), "Z")
_LETTERS |= dict.fromkeys(("c", "ch", "chan", "channel", "w"), "C")
_LETTERS |= dict.fromkeys(("p", "pos", "position", "s", "xy", "well"), "R")


def _words(path: Path) -> list[str]:
    return re.findall(r"[0-9]+|[^\W\d_]+", path.stem.lower())


def natural(path: Path) -> list[tuple[int, str]]:
    """A key by which frame9 comes before frame10."""
    return [*((int(word), "") if word.isdigit() else (-1, word) for word in _words(path)), (-2, path.name)]


def places_of(paths: Sequence[Path]) -> tuple[str, list[Place]]:
    """The axes, and the place of each of the sorted files. Names that show no grid are one axis with no name."""
    in_a_row: tuple[str, list[Place]] = "I", [(index,) for index in range(len(paths))]
    names = [_words(path) for path in paths]
    if len({len(words) for words in names}) > 1:
        return in_a_row
    letters = ""
    columns: list[list[int]] = []
    for index, words in enumerate(zip(*names, strict=True)):
        values = [(int(word), "") if word.isdigit() else (-1, word) for word in words]
        ranks = {value: rank for rank, value in enumerate(sorted(set(values)))}
        column = [ranks[value] for value in values]
        letter = _LETTERS.get(names[0][index - 1] if index else "", "I") if words[0].isdigit() else "C"
        # As in w1DAPI and w2GFP, two words may say the same.
        if len(ranks) > 1 and not any(_says_the_same(column, other) for other in columns):
            letters, columns = letters + letter, [*columns, column]

    if len(columns) == 1 and not any(word.isdigit() for word in names[0]):
        return in_a_row
    places: list[Place] = list(zip(*columns, strict=True))
    sizes = [max(column) + 1 for column in columns]
    # A recording that was stopped may lack a part of its last time point.
    if columns and len(set(places)) == len(paths) > math.prod(sizes) - math.prod(sizes) // max(sizes):
        return _with_one_time(letters, sizes), places
    if set(letters) - set("IT"):
        raise TiffError(
            f"The names in {paths[0].parent}, from {paths[0].name} to {paths[-1].name}, seem to mix channels, slices "
            "or positions, but form no grid. Name the files of one stream instead of their folder"
        )
    return in_a_row


def _says_the_same(column: list[int], other: list[int]) -> bool:
    return len(set(zip(column, other, strict=True))) == len(set(column)) == len(set(other))


def _with_one_time(letters: str, sizes: list[int]) -> str:
    """Of several numbers with no meaning, the one that runs furthest is time."""
    if "T" in letters or letters.count("I") < 2:
        return letters
    longest = max((index for index, letter in enumerate(letters) if letter == "I"), key=sizes.__getitem__)
    return "".join("T" if index == longest else letter.replace("I", "Q") for index, letter in enumerate(letters))
