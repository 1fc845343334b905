"""Carries out a plan: checks all that it can first, and leaves no output unless all of it is done."""

import contextlib
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._library import DeviceError
from .._samples import DType
from . import destination, streams, turns
from .model import UNNAMED, Form, Stack
from .pages import PageReader
from .plan import Plan
from .writing import OutputFile


@dataclass(frozen=True)
class Treatment:
    """How one stack is filtered."""

    axes: str  # In place of its own.
    along: int | None  # The axis on which frames are neighbours.
    as_colour: bool
    record: str  # For the output's metadata.
    filter: Callable[[streams.Input, streams.Output], None]
    depth: int | None = None  # The axis Z, if `along` is time and the filter takes volumes.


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


def doubt_about(stack: Stack) -> str | None:
    """Why the stack's frames may not be neighbours. Pages that name no time axis may be channels that take turns."""
    unnamed = [size for letter, size in zip(stack.axes, stack.shape, strict=True) if letter in UNNAMED]
    if not stack.doubt and "T" not in stack.axes and unnamed and unnamed[0] < max(unnamed):
        return "several axes have no name, and the first, which would be time, is not the longest"
    if stack.doubt or stack.axes not in ("I", "Q", "Z"):
        return stack.doubt
    with contextlib.closing(PageReader()) as reader:
        period = turns.period_of(stack, reader)
    return f"its pages alternate in turns of {period}, as interleaved channels or slices do" if period > 1 else None


def same_type(form: Form) -> DType:
    return np.dtype(np.uint8) if form.dtype.kind == "b" else form.dtype


def convert(plan: Plan, treatments: list[Treatment], dtype_of: Callable[[Form], DType]) -> None:
    """`treatments` has one for each of the plan's stacks."""
    pairs = [(stack, treatment) for (_, stack), treatment in zip(plan.stacks, treatments, strict=True)]
    records = {page: treatment.record for stack, treatment in pairs for page in stack.pages.values()}
    with contextlib.closing(PageReader()) as reader:
        files = {}
        for path, source in plan.outputs.items():
            record = "; ".join(dict.fromkeys(records[page] for page in source.pages))
            files[path] = OutputFile(source, reader, dtype_of, record)
            for stack in source.stacks:
                reader.samples(next(iter(stack.pages.values())))  # Its codec may be missing.
        folder = destination.folder_for(files, sum(file.size for file in files.values()))
        for note in dict.fromkeys(note for source in plan.outputs.values() for note in source.notes):
            say(note)

        with tempfile.TemporaryDirectory(prefix=".quell-", dir=folder) as work:
            for number, file in enumerate(files.values()):
                file.create(Path(work, str(number)))
            file_of = {page: file for file in files.values() for page in file.source.pages}
            for stack, treatment in pairs:
                for frames, grid, is_alpha in streams.split(
                    stack, treatment.axes, treatment.along, treatment.as_colour, treatment.depth
                ):
                    work_on = streams.copy if is_alpha else treatment.filter
                    work_on(streams.Input(frames, reader, grid), streams.Output(frames, file_of, grid))
            for file in files.values():
                file.verify()
            destination.deliver({path: file.path for path, file in files.items()}, Path(work))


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
