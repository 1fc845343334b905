"""Where the outputs go: checked before the work, and given their names after it without replacing any file."""

import contextlib
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from .tags import TiffError


def _require_free(paths: Collection[Path], cause: str) -> None:
    if taken := next(filter(os.path.lexists, paths), None):
        raise TiffError(f"{taken} {cause}")


def folder_for(paths: Collection[Path], size: int) -> Path:
    """The nearest folder that exists above all the paths, which must have room for so many bytes."""
    _require_free(paths, "exists already")
    nearest = {next(folder for folder in path.resolve().parents if folder.exists()) for path in paths}
    for folder in nearest:
        if not folder.is_dir():
            raise TiffError(f"{folder} is not a folder")
        if not os.access(folder, os.W_OK):
            raise TiffError(f"{folder} cannot be written to")
    folder = Path(os.path.commonpath(list(nearest)))
    if size > (free := shutil.disk_usage(folder).free):
        raise TiffError(f"The output takes {size >> 20} MiB, but {folder} has {free >> 20} MiB free")
    return folder


def _move(entry: Path, target: Path, undo: contextlib.ExitStack) -> None:
    if entry.is_dir() and target.is_dir():
        for inner in list(entry.iterdir()):
            _move(inner, target / inner.name, undo)
        return
    try:
        os.link(entry, target)  # Unlike a rename, this replaces nothing.
    except OSError:  # For a folder too, and where the file system has no hard links.
        _require_free([target], "has appeared meanwhile, and is left alone")
        entry.rename(target)
    undo.callback(shutil.rmtree if target.is_dir() else os.unlink, target)


def deliver(files: dict[Path, Path], work: Path) -> None:
    """Gives the finished files in `work` the names that are their keys, or none of them. A new folder appears whole."""
    _require_free(files, "has appeared meanwhile, and is left alone")
    tree = work / "tree"
    for path, file in files.items():
        new = path.resolve().relative_to(work.parent)
        (tree / new).parent.mkdir(parents=True, exist_ok=True)
        file.rename(tree / new)
    with contextlib.ExitStack() as undo:
        _move(tree, work.parent, undo)
        undo.pop_all()
