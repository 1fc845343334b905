"""Carries out a plan: checks all that it can first, and leaves no output unless all of it is done."""

import contextlib
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .._library import DeviceError
from .._samples import DType
from . import streams
from .model import Stack
from .pages import PageReader
from .plan import Plan
from .tags import TiffError
from .writing import OutputFile


@dataclass(frozen=True)
class Treatment:
    """How one stack is filtered."""

    axes: str  # In place of its own.
    along: int | None  # The axis on which frames are neighbours.
    as_colour: bool
    record: str  # For the output's metadata.
    filter: Callable[[streams.Input, streams.Output], None]


def say(text: str) -> None:
    print(text, file=sys.stderr)


def describe(path: Path, stack: Stack, axes: str, along: int | None) -> None:
    """Tells the user what was found, and what was assumed."""
    say(f"{path}: {stack}" + (f", taken as {axes}" if axes != stack.all_axes else ""))
    if along is None:
        say("  There is no time axis: each picture is filtered by itself")
    elif axes[along] in "IQ":
        say(f"  The axis {axes[along]} has no name, and is taken as time")
    if not stack.is_full:
        say(f"  It has {len(stack.pages)} pages, and so some places on these axes are empty")


def _nearest_folder(path: Path) -> Path:
    return next(folder for folder in path.absolute().parents if folder.exists())


def _check_room(files: dict[Path, OutputFile], folder: Path) -> None:
    for path in files:
        if os.path.lexists(path):
            raise TiffError(f"{path} exists already")
    if not folder.is_dir():
        raise TiffError(f"{folder} is not a folder")
    if not os.access(folder, os.W_OK):
        raise TiffError(f"{folder} cannot be written to")
    needed, free = sum(file.size for file in files.values()), shutil.disk_usage(folder).free
    if needed > free:
        raise TiffError(f"The output takes {needed >> 20} MiB, but {folder} has {free >> 20} MiB free")


def convert(plan: Plan, treatments: list[Treatment], dtype: DType | None) -> None:
    """`treatments` has one for each of the plan's stacks. `dtype` is None to keep the input's."""
    pairs = [(stack, treatment) for (_, stack), treatment in zip(plan.stacks, treatments, strict=True)]
    records = {page: treatment.record for stack, treatment in pairs for page in stack.pages.values()}
    with contextlib.closing(PageReader()) as reader:
        files = {}
        for path, source in plan.outputs.items():
            record = "; ".join(dict.fromkeys(records[page] for page in source.pages))
            files[path] = OutputFile(source, reader, dtype, record)
            for stack in source.stacks:
                reader.samples(next(iter(stack.pages.values())))  # Its codec may be missing.
        folder = min(map(_nearest_folder, files), key=lambda folder: len(folder.parts))
        _check_room(files, folder)
        for note in dict.fromkeys(note for source in plan.outputs.values() for note in source.notes):
            say(note)

        with tempfile.TemporaryDirectory(prefix=".quell-", dir=folder) as work:
            for number, file in enumerate(files.values()):
                file.create(Path(work, str(number)))
            file_of = {page: file for file in files.values() for page in file.source.pages}
            for stack, treatment in pairs:
                for frames, is_alpha in streams.split(stack, treatment.axes, treatment.along, treatment.as_colour):
                    work_on = streams.copy if is_alpha else treatment.filter
                    work_on(streams.Input(frames, reader), streams.Output(frames, file_of))
            for path, file in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                file.path.replace(path)


@contextlib.contextmanager
def as_command(name: str) -> Iterator[None]:
    """Ends with one line for any failure that is not a fault of the program's, and cleans up after a signal."""
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    except KeyboardInterrupt:
        say(f"{name}: interrupted")
        sys.exit(128 + signal.SIGINT)
    except (OSError, ValueError, DeviceError, MemoryError) as error:
        sys.exit(f"{name}: {error or 'out of memory'}")
