"""Writes files with the traits of those that microscopes write, and runs quell-tiff."""

import contextlib
import io
import json
import signal
import struct
import sys
from unittest import mock

import numpy as np
import tifffile
from support import FolderTest

from quell.tiff.command import run

OME_LINK = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><BinaryOnly MetadataFile="a.ome"/></OME>'


def write_pages(path, frames, options_of, **options):
    """Each page with its own tags, and with none of tifffile's metadata."""
    with tifffile.TiffWriter(path, **options) as writer:
        for index, frame in enumerate(frames):
            writer.write(frame, metadata=None, **{"software": False, **options_of(index)})


def write_micro_manager(path, frames, labels, summary, *descriptions):
    """A summary after the header, and JSON on each page. As NDTiff, or with descriptions as the older stacks."""
    text = json.dumps(summary).encode()
    words = [*([54773648, 0, 483765892, 0, 99384722, 0] if descriptions else [483729, 3, 3]), 2355492, len(text)]
    data = bytearray(b"II*\0\0\0\0\0" + struct.pack(f"<{len(words)}I", *words) + text)
    first_tags = []
    for description in descriptions:
        first_tags.append(struct.pack("<HHII", 270, 2, len(description) + 1, len(data)))
        data += description.encode() + b"\0"
    link = 4
    for frame, label in zip(frames, labels, strict=True):
        metadata = json.dumps({**label, "Unit": "µm"}, ensure_ascii=False).encode() + b"\0"
        start = len(data)
        data += frame.astype("<u2").tobytes() + metadata
        data += bytes(len(data) % 2)
        numbers = {256: frame.shape[1], 257: frame.shape[0], 258: 16, 262: 1, 273: start, 279: frame.nbytes}
        struct.pack_into("<I", data, link, len(data))
        data += struct.pack("<H", len(numbers) + len(first_tags) + 1)
        data += b"".join(first_tags)
        first_tags = []
        data += b"".join(struct.pack("<HHII", code, 4, 1, value) for code, value in numbers.items())
        data += struct.pack("<HHIII", 51123, 2, len(metadata), start + frame.nbytes, 0)
        link = len(data) - 4
    path.write_bytes(data)


def write_scanimage(path, frames, settings):
    """As version 4: signed samples, and the settings on each page."""
    lines = "".join(f"scanimage.SI4.{name} = {value}\n" for name, value in settings.items())
    write_pages(path, frames.astype(np.int16), lambda index: {"description": f"Frame Tag = {index:08}\n{lines}"})


class TiffTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.input, self.output = self.folder / "in.tif", self.folder / "out.tif"
        self.readers = contextlib.ExitStack()
        self.addCleanup(self.readers.close)
        for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
            self.addCleanup(signal.signal, number, signal.getsignal(number))

    def command(self, *words):
        """What it said."""
        with (
            mock.patch.object(sys, "argv", ["quell-tiff", *map(str, words)]),
            contextlib.redirect_stderr(io.StringIO()) as said,
        ):
            run()
        return said.getvalue()

    def remove_output(self):
        self.readers.close()  # Windows removes no file that is open.
        self.output.unlink(missing_ok=True)

    def denoised(self, *options, inputs=None):
        self.remove_output()
        self.said = self.command(*(inputs or [self.input]), "-o", self.output, *options)
        tiff = self.readers.enter_context(tifffile.TiffFile(self.output))
        with self.assertNoLogs("tifffile", "WARNING"):
            self.assertTrue(tiff.series)
        return tiff

    def assert_refused(self, cause, *options, inputs=None):
        before = sorted(self.folder.rglob("*"))
        with self.assertRaisesRegex(SystemExit, cause):
            self.command(*(inputs or [self.input]), "-o", self.output, *options)
        self.assertEqual(sorted(self.folder.rglob("*")), before)
