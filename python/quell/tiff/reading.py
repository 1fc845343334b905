"""Opens a TIFF file, checks that all of it is there, and finds its stacks."""

import contextlib
import dataclasses
import logging
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from .._samples import Array
from . import imagej, ome, vendors
from .model import GREY, INVERTED, PALETTE, RGB, UNNAMED, Form, Page, Source, Stack
from .tags import DESCRIPTION, Tag, TagReader, TiffError, first_text

_OFFSETS_AND_COUNTS = ((273, 279), (324, 325))  # Of strips, and of tiles.
_YCBCR, _JPEG = 6, (6, 7)
_LEAST_RAMP = 0.75  # Of a palette's entries.
# Messages after which tifffile would give zeros for samples, or lose their axes. Their levels change with its version.
_LOSSES = re.compile("failed to read|failed to reshape|out of range|discontiguous|invalid TiffData|OME series raised")


@contextlib.contextmanager
def strictly(path: Path) -> Iterator[None]:
    """tifffile logs damage and carries on, or raises whatever its decoder does. Here both are errors."""
    records: list[logging.LogRecord] = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = records.append  # type: ignore[method-assign, assignment]
    logging.getLogger("tifffile").addHandler(handler)
    try:
        yield
    except (TiffError, OSError, MemoryError):
        raise
    except Exception as error:
        raise TiffError(f"{path} cannot be read: {error or type(error).__name__}") from error
    finally:
        logging.getLogger("tifffile").removeHandler(handler)
    for record in records:
        text = record.getMessage().partition("> ")[2]
        if "series" in text and _LOSSES.search(text):
            raise TiffError(f"{path} is incomplete or damaged: {text.partition('. Missing data')[0]}")


class _PlainTiff(tifffile.TiffFile):  # type: ignore[misc]
    """Without tifffile's handling of two vendors, whose pages it would work out and not read."""

    is_scanimage = is_mmstack = is_ndtiff = False


def open_tiff(path: Path, **flags: object) -> Any:
    return _PlainTiff(path, **flags)


@dataclasses.dataclass
class _Survey:
    """One pass over the tags of a file."""

    directories: list[int]
    first_tags: list[Tag]
    labels: list[vendors.Label | None]


def _survey(path: Path) -> _Survey:
    survey = _Survey([], [], [])
    with path.open("rb") as file:
        reader = TagReader(file)
        for place in reader.directories():
            tags = reader.tags(place)
            by_code = {tag.code: tag for tag in tags}
            for offsets, counts in _OFFSETS_AND_COUNTS:
                if offsets in by_code and counts in by_code:
                    reader.require(max(map(int.__add__, by_code[offsets].numbers, by_code[counts].numbers), default=0))
            survey.directories.append(place)
            survey.first_tags = survey.first_tags or tags
            survey.labels.append(vendors.micro_manager_label(tags))
    if not survey.directories:
        raise TiffError(f"{path} has no pages")
    return survey


def _kind_of_palette(path: Path, colours: Array) -> int:
    """PALETTE for one ramp. A grey one may have a few colours for overlays, which no denoised sample should take."""

    def is_ramp(entries: Array) -> bool:
        return bool((np.diff(entries) >= 0).all() or (np.diff(entries) <= 0).all())

    if is_ramp(colours):
        return PALETTE
    greys = colours[0, (colours == colours[0]).all(axis=0)]
    # Black and white are among an overlay's colours too, so a ramp is told by most of its steps.
    rising, falling = (np.count_nonzero(sign * np.diff(greys) > 0) for sign in (1, -1))
    if max(rising, falling) < _LEAST_RAMP * colours.shape[1]:
        raise TiffError(f"{path} has a palette, so its samples are not levels. Convert it to grey or RGB first")
    return GREY if rising > falling else INVERTED


def _form(path: Path, page: Any, axes: str) -> Form:
    if page.dtype is None or page.dtype.kind not in "uifb":
        raise TiffError(f"{path} has samples of the type {page.dtype}, and not integers or floats")
    if "YX" not in axes or page.imagedepth > 1:
        raise TiffError(f"{path} has pages with the axes {axes}. Save it with one picture, YX, on each page")
    photometric = RGB if page.photometric == _YCBCR and page.compression in _JPEG else int(page.photometric)
    if photometric == PALETTE and not page.parent.is_imagej:
        photometric = _kind_of_palette(path, np.asarray(page.colormap, int))
    if photometric not in (INVERTED, GREY, RGB, PALETTE):
        name = getattr(page.photometric, "name", photometric)
        raise TiffError(f"{path} has colours of the kind {name}. Convert it to grey or RGB first")
    dtype, tiff = np.dtype(page.dtype), page.parent
    is_from_tifffile = (tiff.is_shaped or page.software == "tifffile.py") and not tiff.is_imagej
    is_rgb_by_default = photometric == RGB and is_from_tifffile and '"axes"' not in page.description
    calibration = imagej.calibration_of(page.description, dtype)
    return Form(
        tuple(page.shape), axes, dtype, photometric, tuple(map(int, page.extrasamples)), calibration, is_rgb_by_default
    )


def _require_pages(path: Path, found: int, declared: int) -> None:
    if found < declared:
        raise TiffError(f"{path} is incomplete: it should have {declared} pages, and has {found}")


def _imagej_count(tiff: Any) -> int:
    """The pages that ImageJ's description tells of, if there is one."""
    metadata = tiff.imagej_metadata or {}
    return int(metadata.get("frames", 1) * metadata.get("slices", 1) * metadata.get("channels", 1))


def _stack(path: Path, series: Any, surveys: dict[Path, _Survey]) -> Stack:
    first = series.keyframe
    sized = [(axis, size) for axis, size in zip(series.axes, series.shape, strict=True) if size > 1 or axis in "YX"]
    outer, inner = sized[: -len(first.shape)], sized[-len(first.shape) :]
    axes = "".join(axis for axis, _ in inner)
    if tuple(size for _, size in inner) != first.shape or "Y" not in axes or "X" not in axes:
        raise TiffError(f"{path} has the axes {series.axes}, but its pages are not its YX pictures")
    form, shape = _form(path, first, axes), tuple(size for _, size in outer)
    count = math.prod(shape)

    pages: list[Page | None] = []
    lacks_tags = len(series) < count or (series.kind.lower() == "imagej" and len(surveys[path].directories) < count)
    is_ome = series.kind.lower() == "ome"
    if lacks_tags and series.dataoffset is not None and not is_ome:
        step = form.size * form.dtype.itemsize
        with path.open("rb") as file:
            TagReader(file).require(series.dataoffset + count * step)
        starts = [None, *(series.dataoffset + index * step for index in range(1, count))]
        pages += [Page(path, form, first.index, first.offset, start) for start in starts]
    elif series.dataoffset is not None and not is_ome and isinstance(first.index, int):
        places = surveys[path].directories[first.index : first.index + count]
        pages += [Page(path, form, first.index + index, place) for index, place in enumerate(places)]
    else:
        files: dict[str, Path] = {}
        for page in series:
            if page is not None and (name := page.parent.filehandle.path) not in files:
                files[name] = Path(name).resolve()
                surveys[files[name]] = surveys.get(files[name]) or _survey(files[name])
            pages.append(page and Page(files[name], form, int(np.ravel(page.index)[0]), page.offset))
    present = {place: page for place, page in zip(np.ndindex(shape), pages, strict=False) if page}
    if not is_ome:  # That says where each page belongs, and so may leave places empty.
        _require_pages(path, len(present), count)
    return Stack("".join(axis for axis, _ in outer), shape, present)


def _as_one_stack(stacks: list[Stack]) -> list[Stack]:
    """A program that appends a frame at a time with tifffile makes a series of each."""
    if len(stacks) == 1 or any(stack.axes or stack.form != stacks[0].form for stack in stacks):
        return stacks
    return [Stack.of("I", {(index,): stack.pages[()] for index, stack in enumerate(stacks)})]


def _find_axes(source: Source, survey: _Survey) -> None:
    """For pages that tifffile has no axes for."""
    if len(source.stacks) > 1 or source.stacks[0].axes.strip(UNNAMED) or len(source.pages) != len(survey.labels):
        return
    if stack := vendors.labelled_stack(source.pages, survey.labels):
        source.stacks, source.kind = [stack], "new" if source.kind == "pages" and stack.axes else source.kind
    elif stack := vendors.scanimage_stack([(source.pages, survey.first_tags)]):
        source.stacks = [stack]


def open_source(given: Path) -> Source:
    path = given.resolve()
    surveys = {path: _survey(given)}
    description = first_text(surveys[path].first_tags, DESCRIPTION)
    # ImageJ's description in one of Micro-Manager's files is of the whole acquisition, as it was planned.
    is_part = all(surveys[path].labels) and ome.is_link(description)
    flags: dict[str, object] = {"is_imagej": False} if is_part else {}
    xml = b""
    if ome.is_description(description) and not ome.is_link(description):
        with strictly(given):
            xml = ome.for_reading(description, path)
        flags["omexml"] = xml.decode()
    with strictly(given), open_tiff(path, **flags) as tiff:
        all_series = tiff.series
        stacks = [_stack(path, series, surveys) for series in all_series]
        kind = all_series[0].kind.lower() if stacks else ""
        if kind not in ("ome", "imagej"):  # tifffile drops a description that does not fit, and shows what is left.
            _require_pages(given, sum(len(stack.pages) for stack in stacks), _imagej_count(tiff))
        has_pyramid = any(len(series.levels) > 1 for series in all_series)
    if not stacks:
        raise TiffError(f"{given} has no pictures")

    pages = [page for stack in stacks for page in stack.pages.values()]
    if len(surveys) == 1:
        pages.sort(key=lambda page: page.number)
    if kind not in ("ome", "imagej", "shaped"):
        kind = "new" if len(stacks) == 1 and stacks[0].axes.strip(UNNAMED) else "pages"
    source = Source(given, stacks if kind == "ome" else _as_one_stack(stacks), pages, kind, set(surveys))
    if kind == "ome":
        source.ome = xml
    else:
        _find_axes(source, surveys[path])

    left_out = sum(len(survey.directories) for survey in surveys.values())
    left_out -= sum(page.samples_at is None for page in pages)
    if has_pyramid:
        source.notes.append("Not kept: the pyramid's smaller levels")
    elif left_out > 0:
        source.notes.append(f"Not kept: {left_out} pages that belong to no stack")
    return source


def first_tags_of(source: Source) -> list[Tag]:
    with source.path.open("rb") as file:
        return TagReader(file).tags(source.pages[0].directory)


def labels_of(source: Source) -> list[vendors.Label | None]:
    """Micro-Manager's, for each page of a source that is one file."""
    labels = _survey(source.path).labels
    return labels if len(labels) == len(source.pages) else [None]
