"""Filters one stream after another, under one progress bar."""

import contextlib
import math
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from .._samples import FLOAT32, Array
from .plan import Plan
from .streams import Input, Output
from .tags import TiffError

# A function of the package, with all its arguments but the array, `axes`, `out` and `progress`.
Step = Callable[..., object]

_MOST_HELD_BYTES = 1 << 30


@contextlib.contextmanager
def _between_steps(shape: tuple[int, ...], folder: Path) -> Iterator[Array]:
    size = math.prod(shape) * FLOAT32.itemsize
    if size <= _MOST_HELD_BYTES:
        yield np.empty(shape, FLOAT32)
        return
    if size > (free := shutil.disk_usage(folder).free):
        raise TiffError(f"The denoised stack takes {size >> 20} MiB for a while, but there are {free >> 20} MiB free")
    with tempfile.TemporaryFile(dir=folder) as file:
        yield np.memmap(file, FLOAT32, "w+", shape=shape)


class Work:
    def __init__(self, plan: Plan, quiet: bool) -> None:
        self._total = sum(len(stack.pages) * stack.form.size for _, stack in plan.stacks)
        self._quiet = quiet
        self._bar: Any = None  # Made with the first frame, to come after all that is said before the work.
        self._done = 0

    def __call__(self, source: Input, target: Output, letters: str, steps: Sequence[Step]) -> None:
        """`letters` name the axes before those of a frame. There are one or two steps."""
        share = math.prod(source.shape) // len(steps)

        def run(step: Step, array: Any, out: Any) -> None:
            def report(done: int, total: int) -> None:
                self._show(self._done + share * done // total)

            step(array, axes=letters + source.frame_axes, out=out, progress=report)
            self._done += share

        if len(steps) == 1:
            return run(steps[0], source, target)
        with _between_steps(source.shape, target.folder) as between:
            run(steps[0], source, between)
            run(steps[1], between, target)

    def _show(self, done: int) -> None:
        if not (self._bar or self._quiet):
            pause = 0.1 if sys.stderr.isatty() else 10
            layout = "{l_bar}{bar}| {elapsed}<{remaining}"
            # It is shown only once it is made: after a signal, tqdm cannot close one that is half made.
            self._bar = tqdm(total=self._total, bar_format=layout, mininterval=pause, delay=pause)
            self._bar.delay = 0
            self._bar.refresh()
        if self._bar:
            self._bar.update(done - self._bar.n)

    def __enter__(self) -> "Work":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._bar:
            if failure is None:
                self._bar.update(self._total - self._bar.n)  # Alpha that was copied has not been counted.
            self._bar.close()
