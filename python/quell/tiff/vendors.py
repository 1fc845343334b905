"""The axes that Micro-Manager and ScanImage record in their own ways, and their headers before the pages."""

import json
import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

from .model import Page, Place, Stack
from .tags import DESCRIPTION, SOFTWARE, Tag, TagReader, TiffError, first_text

MICRO_MANAGER = 51123

_NDTIFF_MAGIC, _SUMMARY_MAGIC, _SCANIMAGE_MAGIC = 483729, 2355492, 0x07030301
_LETTERS = {"time": "T", "z": "Z", "channel": "C", "position": "R"}
_INDICES = {"time": "FrameIndex", "z": "SliceIndex", "channel": "ChannelIndex", "position": "PositionIndex"}

Label = dict[str, int | str]


def micro_manager_label(tags: Sequence[Tag]) -> Label | None:
    """Where a page lies on each of the acquisition's axes."""
    try:
        metadata = json.loads(first_text(tags, MICRO_MANAGER).decode(errors="replace"))
        return dict(metadata.get("Axes") or {axis: metadata[key] for axis, key in _INDICES.items() if key in metadata})
    except (ValueError, AttributeError, TypeError):
        return None


def labelled_stack(pages: Sequence[Page], labels: Sequence[Label | None]) -> Stack | None:
    """None unless each page has a place of its own. The axis that changes most often comes last."""
    known = [label for label in labels if label]
    if len(known) < len(pages):
        return None
    columns = {}
    for axis in dict.fromkeys(axis for label in known for axis in label):
        values = [label.get(axis, 0) for label in known]
        distinct = list(dict.fromkeys(values))
        if all(isinstance(value, int) for value in distinct):
            distinct.sort()
        indices = {value: index for index, value in enumerate(distinct)}
        columns[axis] = [indices[value] for value in values]
    order = sorted(columns, key=lambda axis: sum(map(int.__ne__, columns[axis], columns[axis][1:])))
    places: list[Place] = list(zip(*(columns[axis] for axis in order), strict=True))
    if len(set(places)) < len(pages):
        return None
    return Stack.of("".join(_LETTERS.get(axis.lower(), "Q") for axis in order), dict(zip(places, pages, strict=True)))


def _first_frame(tags: Sequence[Tag]) -> int | None:
    """The number in its acquisition of a file's first frame, from 1. Older versions do not say."""
    for name in b"frameNumberAcquisition", b"frameNumbers":
        if found := re.search(name + rb" *= *(\d+)", first_text(tags, DESCRIPTION)):
            return int(found[1])
    return None


class _Scan(NamedTuple):
    channels: int
    slices: int
    volume: int  # Frames in one, with those of the flyback, where the focus moves from frame to frame. Else 0.
    repeats: int  # Frames at each slice, where it does not.
    averaged: int


def _scan_of(tags: Sequence[Tag]) -> _Scan | None:
    """From ScanImage's settings. None for another program's file."""
    text = (first_text(tags, SOFTWARE) + b"\n" + first_text(tags, DESCRIPTION)).decode(errors="replace")
    settings = dict(re.findall(r"(?:^|[\r\n])(?:scanimage|SI|state)\.(?:\w+\.)*(\w+) *= *([^\r\n]*)", text))
    if not settings:
        return None

    def number(*names: str, default: int = 1) -> int:
        return next((int(settings[name]) for name in names if settings.get(name, "").strip().isdigit()), default)

    saved = settings.get("channelSave") or settings.get("channelsSave") or ""
    channels = len(re.findall(r"\d+", saved)) or max(number("numberOfChannelsSave"), 1)
    slices = max(number("actualNumSlices", "numSlices", "stackNumSlices", "numberOfZSlices"), 1)
    if re.search(r"\.hStackManager\.enable *= *(false|0)", text):
        slices = 1
    is_fast = bool(re.search(r"\.(hFastZ\.enable|fastZEnable) *= *(true|1)", text))
    with_flyback = slices + number("fastZNumDiscardFrames", default=0)
    volume = number("numFramesPerVolumeWithFlyback", "numFramesPerVolume", default=with_flyback)
    averaged = max(number("logAverageFactor", "acqNumAveragedFrames"), 1)
    repeats = max(number("framesPerSlice", "acqNumFrames", "numberOfFrames") // averaged, 1)

    return _Scan(channels, slices, volume if is_fast else 0, repeats if slices > 1 else 1, averaged)


def scanimage_stack(files: Sequence[tuple[Sequence[Page], Sequence[Tag]]]) -> Stack | None:
    """ScanImage interleaves channels and slices, says so in its settings, and may start a new file at any frame.

    Each file is its pages, and the tags of the first. None for another program's files.
    """
    scans = [_scan_of(tags) for _, tags in files]
    if not scans[0]:
        return None
    if other := next((own[0].path for (own, _), scan in zip(files, scans, strict=True) if scan != scans[0]), None):
        raise TiffError(
            f"{other} has other channels or slices than {files[0][0][0].path}. Give a folder for the output"
        )
    channels, slices, volume, repeats, averaged = scans[0]
    pages = [page for own, _ in files for page in own]
    is_fast = slices > 1 and 1 < volume <= len(pages) // channels
    frames: list[tuple[int, int]] = []
    for own, own_tags in files:
        start = frames[-1][0] + 1 if frames else 0
        if is_fast and (first := _first_frame(own_tags)):
            start += ((first - 1) // averaged - start) % volume
        frames += [(start + index // channels, index % channels) for index in range(len(own))]
    if is_fast:
        axes, places = "TZC", [(*divmod(frame, volume), channel) for frame, channel in frames]
    elif slices > 1 and not volume:
        # A slow stack stays at each slice for some frames, and may then start again.
        turns = [(*divmod(frame // repeats, slices), frame % repeats, channel) for frame, channel in frames]
        axes, places = "ZTC", [(z, turn * repeats + repeat, channel) for turn, z, repeat, channel in turns]
    else:
        axes, places = "TZC" if channels > 1 else "IZC", [(frame, 0, channel) for frame, channel in frames]
    return Stack.of(axes, dict(zip(places, pages, strict=True)))


def scanimage_header(reader: TagReader) -> bytes:
    """The settings and regions that follow the header of a BigTIFF. They hold no offsets."""
    if not reader.flavour.is_big or reader.size < 32:
        return b""
    magic, _version, settings, regions = struct.unpack("<4I", reader.read(16, 16))
    return reader.read(16, 16 + settings + regions) if magic == _SCANIMAGE_MAGIC else b""


def micro_manager_summary(reader: TagReader) -> bytes:
    """The JSON about the whole acquisition, which each version of the format keeps in a place of its own."""
    if reader.flavour.is_big or reader.size < 40:
        return b""
    words = struct.unpack(reader.flavour.order + "8I", reader.read(8, 32))
    if _SUMMARY_MAGIC not in words[:-1]:
        return b""
    index = words.index(_SUMMARY_MAGIC)
    return reader.read(8 + 4 * (index + 2), words[index + 1])


def is_micro_manager_stack(reader: TagReader) -> bool:
    """Whether it has the older header, which also points to an index, display settings and comments."""
    magic = struct.pack(reader.flavour.order + "I", _NDTIFF_MAGIC)
    return bool(micro_manager_summary(reader)) and reader.read(8, 4) != magic


def summary_header(summary: bytes, order: str) -> bytes:
    """As in NDTiff 3.3, whose header, unlike the older one, needs no index of the pages in the file."""
    return struct.pack(order + "5I", _NDTIFF_MAGIC, 3, 3, _SUMMARY_MAGIC, len(summary)) + summary
