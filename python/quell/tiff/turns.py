"""What only the pixels tell: whether pages take turns, and whether one run of pages carries on from another."""

import math
from collections.abc import Sequence

import numpy as np

from .._samples import Array
from .model import UNNAMED, Page, Stack
from .pages import PageReader
from .tags import TiffError

_CELLS = 24  # On a side, at most. A cell's mean has little noise left.
_PAGES_READ = 96
_FEWEST_TURNS, _FEWEST_PAIRS = 3, 4
# Pages take turns if they are this much more like a later page than like the next, and by so many standard errors.
_CLOSER, _STANDARD_ERRORS = 0.9, 8
_FURTHER = 1.5  # A step between two runs that is so many times those within them is one to another picture.


def _sketches(pages: Sequence[Page], reader: PageReader) -> Array:
    """A row of cells for each page, with a mean of 0 and a variance of 1, so that flicker does not show."""
    rows = []
    for page in pages:
        picture = reader.samples(page)
        picture = picture if page.form.sample_axis is None else np.take(picture, 0, page.form.sample_axis)
        picture = np.nan_to_num(picture.astype(np.float32), posinf=0, neginf=0)
        for axis, size in enumerate(picture.shape):
            step = math.ceil(size / _CELLS)
            kept = np.moveaxis(picture, axis, 0)[: size - size % step]
            picture = np.moveaxis(kept.reshape(size // step, step, -1).mean(1, np.float64), 0, axis)
        rows.append((picture - picture.mean()).ravel() / (picture.std() or 1))
    return np.array(rows)


def _steps(sketches: Array, lag: int = 1) -> Array:
    steps: Array = np.mean(np.square(sketches[lag:] - sketches[:-lag]), axis=1)
    return steps


def period_of(stack: Stack, reader: PageReader) -> int:
    """After how many pages the picture comes back. 1 for frames in time, which are most like their neighbours."""
    sketches = _sketches([stack.pages[place] for place in sorted(stack.pages)[:_PAGES_READ]], reader)
    gains, near = {}, _steps(sketches)
    for lag in range(2, min(len(sketches) // _FEWEST_TURNS, (len(sketches) - _FEWEST_PAIRS) // 2) + 1):
        far = _steps(sketches, lag)
        gain = near[: len(far)] - far
        # From one turn to the next, as some channels gain more than others.
        variance = np.mean(np.square(gain[lag:] - gain[:-lag])) / 2
        is_sure = gain.mean() > _STANDARD_ERRORS * math.sqrt(variance / len(gain))
        if is_sure and far.mean() < _CLOSER * near.mean():
            gains[lag] = gain.mean()
    # Multiples of the period gain as much as it does.
    return next((lag for lag, gain in gains.items() if gain > _CLOSER * max(gains.values())), 1)


def in_turns(stack: Stack, channels: int, slices: int) -> Stack:
    """A plain stack in ImageJ's order: the channels of a slice, then the slices of a time point."""
    turn = tuple(size for size in (slices, channels) if size > 1)
    if len(stack.axes) > 1 and (stack.axes.strip(UNNAMED) or stack.shape[1:] != turn or not stack.is_full):
        if all(stack.size_of(letter) == size for letter, size in (("C", channels), ("Z", slices)) if size > 1):
            return stack
        raise TiffError(f"--channels and --slices are for a plain stack, but this is {stack}. --axes renames its axes")
    if channels * slices == 1:
        return stack
    pages = [stack.pages[place] for place in sorted(stack.pages)]
    if len(pages) % (channels * slices):
        raise TiffError(f"{len(pages)} pages are no whole number of turns of --channels {channels} --slices {slices}")
    return Stack.of("TZC", dict(zip(np.ndindex(len(pages), slices, channels), pages, strict=False)))


def _carries_on(earlier: Stack, later: Stack, reader: PageReader) -> bool:
    ends = [stack.pages[place] for stack in (earlier, later) for place in sorted(stack.pages) if not any(place[1:])]
    cut = earlier.shape[0]
    steps = _steps(_sketches(ends[max(cut - _FEWEST_PAIRS, 0) : cut + _FEWEST_PAIRS], reader))
    across = min(cut, _FEWEST_PAIRS) - 1
    return len(steps) == 1 or bool(steps[across] <= _FURTHER * np.delete(steps, across).max())


def joined_batches(stacks: list[Stack], reader: PageReader) -> list[Stack]:
    """Each call with which a program appends to a file makes a series, and so may each of its channels."""
    runs: list[list[Stack]] = []
    for stack in stacks:
        batch = stack if stack.axes else Stack("I", (1,), {(0,): stack.pages[()]})
        last = runs[-1][-1] if runs else None
        fits = last and (last.form, last.axes[1:], last.shape[1:]) == (batch.form, batch.axes[1:], batch.shape[1:])
        if last and fits and {last.axes[0], batch.axes[0]} <= {*UNNAMED, "T"} and _carries_on(last, batch, reader):
            runs[-1].append(batch)
        else:
            runs.append([batch])
    return [Stack.one_after_another(run, 0) for run in runs]
