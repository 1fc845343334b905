"""Reads single pages in any order, from any number of files."""

import collections
import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from .._samples import Array
from .model import Page
from .reading import open_tiff, strictly
from .tags import TagReader, TiffError

_MOST_OPEN_FILES = 16


@dataclass
class _File:
    tiff: Any
    tags: TagReader
    closing: contextlib.ExitStack


class PageReader:
    def __init__(self) -> None:
        self._files: collections.OrderedDict[Path, _File] = collections.OrderedDict()

    def _open(self, path: Path) -> _File:
        if path not in self._files:
            if len(self._files) == _MOST_OPEN_FILES:
                self._files.popitem(last=False)[1].closing.close()
            with contextlib.ExitStack() as files, strictly(path):
                tags = TagReader(files.enter_context(path.open("rb")))
                self._files[path] = _File(files.enter_context(open_tiff(path)), tags, files.pop_all())
        self._files.move_to_end(path)
        return self._files[path]

    def tags(self, path: Path) -> TagReader:
        return self._open(path).tags

    def samples(self, page: Page) -> Array:
        file, form = self._open(page.path), page.form
        if page.samples_at is not None:
            stored = file.tags.read(page.samples_at, form.size * form.dtype.itemsize)
            return np.frombuffer(stored, form.dtype.newbyteorder(file.tiff.byteorder), form.size).reshape(form.shape)
        with strictly(page.path):
            file.tiff.filehandle.seek(page.directory)
            samples: Array = tifffile.TiffPage(file.tiff, page.number).asarray()
        if samples.size != form.size or samples.dtype.str[1:] != form.dtype.str[1:]:
            found = f"{samples.dtype} of shape {samples.shape}"
            raise TiffError(f"Page {page.number + 1} of {page.path} is {found}, but its stack's are {form}")
        return samples.reshape(form.shape)

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].closing.close()
