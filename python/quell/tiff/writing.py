"""An output file. All its tags are written first, and its pages' samples then in any order."""

import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from .._samples import Array, DType
from . import descriptions, imagej, ome, vendors
from .model import GREY, PALETTE, Form, Page, Source
from .pages import PageReader
from .tags import DESCRIPTION, LONG, LONG8, SHORT, SOFTWARE, Flavour, Tag, TagReader, TiffError, first_text

PROCESSING_SOFTWARE = 11
SUMMARY = 65123  # A private tag for Micro-Manager's summary, where a BigTIFF's header has no room for it.

_COLOUR_MAP = 320
_RESOLUTION_UNIT, _PAGE_NUMBER = 296, 297
_RESOLUTION = (282, 283, _RESOLUTION_UNIT)
# How the samples are stored, and their extremes.
_REWRITTEN = {256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 280, 281, 284, 288, 289, 317, 322, 323, 324, 325, 338}
_REWRITTEN |= {339, 340, 341, 347, *range(512, 522), 529, 530, 531, 532}
# Their values are, or hold, offsets in the old file.
_POINTERS = {330: "SubIFDs", 400: "GlobalParametersIFD", 34665: "Exif", 34853: "GPS", 40965: "Interoperability"}
_POINTERS |= {33560: "Olympus SIS", 34412: "Zeiss LSM", 37706: "TVIPS"} | dict.fromkeys(
    range(33628, 33632), "MetaMorph"
)
_POINTER_KINDS = (13, 18)
_CLASSIC_BYTES = 2**32
_ALIGNMENT = 16


class OutputFile:
    """In order: the header, the first page's tags, all samples in one piece as ImageJ needs them, the other tags."""

    def __init__(self, source: Source, reader: PageReader, dtype_of: Callable[[Form], DType], record: str) -> None:
        """`record` says what made the file."""
        self.source, self._reader, self.dtype_of, self._record = source, reader, dtype_of, record
        self._unwritten = {page: page.form.samples for page in source.pages}
        self.path = Path()
        self._lost: dict[str, None] = {}
        first = reader.tags(source.pages[0].path)
        order = first.flavour.order
        self._summary = vendors.micro_manager_summary(first)
        self._scanimage = vendors.scanimage_header(first)
        if vendors.is_micro_manager_stack(first):
            self._lost["Micro-Manager's index, display settings and comments"] = None
        texts = [tag.text for tag in self._own_tags(source.pages[0]) if tag.code == DESCRIPTION]
        dtypes = [self.dtype_of(stack.form) for stack in source.stacks]
        self._descriptions = descriptions.updated(texts, source, dtypes, order, record)

        self._tagged = source.pages
        self._lay_out(Flavour(order, first.flavour.is_big))
        if self.size > _CLASSIC_BYTES and not self._flavour.is_big:
            self._lay_out(Flavour(order, is_big=not self._take_one_directory()))
        if self._summary and self._flavour.is_big:
            source.notes.append(f"Micro-Manager's summary is in tag {SUMMARY}, as the output is a BigTIFF")
        if self._lost:
            source.notes.append(f"Not kept: {', '.join(self._lost)}")

    def _bytes_of(self, page: Page) -> int:
        return page.form.size * self.dtype_of(page.form).itemsize

    def _take_one_directory(self) -> bool:
        """Whether the first page's tags can stand for all, in the form in which ImageJ reads more than 4 GiB."""
        first = set(self._own_tags(self.source.pages[0]))
        unit = next((imagej.UNITS.get(tag.numbers[0]) for tag in first if tag.code == _RESOLUTION_UNIT), None)
        texts = descriptions.for_one_directory(self._descriptions, self.source, unit)
        others = (tag for page in self.source.pages[1:] for tag in self._own_tags(page) if tag.code != _PAGE_NUMBER)
        if texts is None or not first.issuperset(others):
            self.source.notes.append("The output is a BigTIFF, to keep all metadata. ImageJ needs Bio-Formats for it")
            return False
        self._descriptions, self._tagged = texts, self.source.pages[:1]
        return True

    def _lay_out(self, flavour: Flavour) -> None:
        self._flavour = flavour
        summary = vendors.summary_header(self._summary, flavour.order) if self._summary else b""
        self._preamble = self._scanimage if flavour.is_big else summary
        self._places = dict.fromkeys(self.source.pages, 0)
        sizes = [flavour.directory_size(self._tags(page)) for page in self._tagged]
        first = _aligned(len(flavour.header(0)) + len(self._preamble))
        starts = list(itertools.accumulate(map(self._bytes_of, self.source.pages), initial=_aligned(first + sizes[0])))
        self._places = dict(zip(self.source.pages, starts, strict=False))
        *others, self.size = itertools.accumulate(sizes[1:], initial=_aligned(starts[-1]))
        self._directories = [first, *others]

    def _own_tags(self, page: Page) -> Iterator[Tag]:
        """Those that the input has, and that stay true."""
        keeps_palette = page.form.photometric == PALETTE and self.dtype_of(page.form) == page.form.dtype
        for tag in self._reader.tags(page.path).tags(page.directory):
            if tag.code in _POINTERS or tag.kind in _POINTER_KINDS:
                self._lost[f"the {_POINTERS.get(tag.code, tag.code)} tag"] = None
            elif tag.code == DESCRIPTION and ome.is_link(tag.text):
                self._lost["the link to OME metadata in another file"] = None
            elif tag.code == _COLOUR_MAP and not keeps_palette:
                self._lost["the colour table"] = None
            elif tag.code not in _REWRITTEN and (page.samples_at is None or tag.code in _RESOLUTION):
                is_later_text = tag.code == DESCRIPTION and page is not self.source.pages[0]
                text = descriptions.of_later_page(tag.text, self.source) if is_later_text else tag.text
                if text is not None:
                    yield tag if text == tag.text else Tag.of_text(tag.code, text)

    def _tags(self, page: Page) -> list[Tag]:
        tags = list(self._own_tags(page))
        if page is self.source.pages[0]:
            earlier = first_text(tags, PROCESSING_SOFTWARE)
            replaced = [DESCRIPTION, PROCESSING_SOFTWARE]
            added = [Tag.of_text(DESCRIPTION, text) for text in self._descriptions]
            record = self._record.encode("unicode_escape")  # One line, whatever the options hold.
            added.append(Tag.of_text(PROCESSING_SOFTWARE, earlier + b"\n" + record if earlier else record))
            if first_text(tags, SOFTWARE) in (b"", b"tifffile.py"):  # Some programs keep their settings there.
                replaced.append(SOFTWARE)
                added.append(Tag.of_text(SOFTWARE, record))
            if self._summary and self._flavour.is_big:
                added.append(Tag.of_text(SUMMARY, self._summary))
            tags = [tag for tag in tags if tag.code not in replaced] + added
        return tags + self._storage_tags(page)

    def _storage_tags(self, page: Page) -> list[Tag]:
        form, dtype = page.form, self.dtype_of(page.form)
        height, width = (form.shape[form.axes.index(letter)] for letter in "YX")
        strips = form.samples if form.sample_axis == 0 else 1
        strip_bytes = self._bytes_of(page) // strips
        wide = LONG8 if self._flavour.is_big else LONG
        numbers = [
            (256, LONG, [width]),
            (257, LONG, [height]),
            (258, SHORT, [8 * dtype.itemsize] * form.samples),
            (259, SHORT, [1]),  # Not compressed.
            (262, SHORT, [GREY if form.photometric == PALETTE and dtype != form.dtype else form.photometric]),
            (273, wide, [self._places[page] + strip * strip_bytes for strip in range(strips)]),
            (277, SHORT, [form.samples]),
            (278, LONG, [height]),
            (279, wide, [min(strip_bytes, 2**32 - 1) if wide == LONG else strip_bytes] * strips),
            (284, SHORT, [2 if strips > 1 else 1]),
            (338, SHORT, list(form.extra_samples)),
            (339, SHORT, ["uif".index(dtype.kind) + 1] * form.samples),
        ]
        return [Tag.of_numbers(code, kind, values) for code, kind, values in numbers if values]

    def create(self, path: Path) -> None:
        self.path = path
        with path.open("xb") as file:
            file.write(self._flavour.header(self._directories[0]) + self._preamble)
            for page, place, following in zip(
                self._tagged, self._directories, [*self._directories[1:], 0], strict=True
            ):
                file.seek(place)
                file.write(self._flavour.directory(self._tags(page), place, following))
            file.truncate(self.size)

    def write(self, page: Page, samples: Array, sample: int | None = None) -> None:
        """A whole page, or one of the samples of each of its pixels."""
        dtype = self.dtype_of(page.form).newbyteorder(self._flavour.order)
        with self.path.open("r+b") as file:
            if sample is not None:
                file.seek(self._places[page])
                whole = np.fromfile(file, dtype, page.form.size).reshape(page.form.shape)
                np.moveaxis(whole, page.form.sample_axis or 0, 0)[sample] = samples
                samples = whole
            file.seek(self._places[page])
            file.write(np.ascontiguousarray(samples, dtype).data)
        self._unwritten[page] -= page.form.samples if sample is None else 1

    def verify(self) -> None:
        """That every page has been written, and has reached the disk."""
        with self.path.open("r+b") as file:
            os.fsync(file.fileno())
            reader = TagReader(file)
            if any(self._unwritten.values()) or (reader.size, list(reader.directories())) != (
                self.size,
                self._directories,
            ):
                raise TiffError(f"The output for {self.source.path} was not written whole")


def _aligned(place: int) -> int:
    return -(-place // _ALIGNMENT) * _ALIGNMENT
