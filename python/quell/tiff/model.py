"""What is known of the input before its samples are read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._samples import DType

Place = tuple[int, ...]

UNNAMED = "IQ"  # tifffile's letters for an axis of unknown meaning.
INVERTED, GREY, RGB, PALETTE = 0, 1, 2, 3  # Values of PhotometricInterpretation.
ALPHAS = (1, 2)  # Values of ExtraSamples.


@dataclass(frozen=True)
class Calibration:
    """A function from the stored samples to the values that ImageJ shows."""

    kind: int
    coefficients: tuple[float, ...]  # Of a polynomial, from the constant up.
    is_polynomial: bool
    shift: int  # Added to the samples first.


@dataclass(frozen=True)
class Form:
    """What the pages of a stack have in common."""

    shape: tuple[int, ...]
    axes: str
    dtype: DType
    photometric: int
    extra_samples: tuple[int, ...]
    calibration: Calibration | None
    # tifffile stores any axis of 3 or 4 as RGB(A) unless it is told otherwise, so the samples may be anything.
    is_rgb_by_default: bool

    @property
    def sample_axis(self) -> int | None:
        return next((index for index, letter in enumerate(self.axes) if letter not in "YX"), None)

    @property
    def samples(self) -> int:
        return 1 if self.sample_axis is None else self.shape[self.sample_axis]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __str__(self) -> str:
        return f"{self.dtype}, axes {self.axes}, shape {self.shape}"


@dataclass(frozen=True, eq=False, slots=True)
class Page:
    path: Path
    form: Form
    number: int  # In its file.
    directory: int  # Where its tags lie.
    # ImageJ gives a long stack one directory. Later pages then have the first one's, and their samples lie here.
    samples_at: int | None = None


@dataclass
class Stack:
    """Pages at places on some axes, which are those before the pages' own. A recording may leave places empty."""

    axes: str
    shape: tuple[int, ...]
    pages: dict[Place, Page]
    doubt: str | None = None  # Why the order or the axes may be others. The user has to settle it.

    @staticmethod
    def of(axes: str, pages: dict[Place, Page]) -> "Stack":
        """As large as its pages need, and without the axes that have one index."""
        shape = [max(indices) + 1 for indices in zip(*pages, strict=True)]
        return Stack(axes, tuple(shape), pages).squeezed()

    @staticmethod
    def one_after_another(stacks: Sequence["Stack"], axis: int) -> "Stack":
        pages: dict[Place, Page] = {}
        start = 0
        for stack in stacks:
            pages |= {(*at[:axis], start + at[axis], *at[axis + 1 :]): page for at, page in stack.pages.items()}
            start += stack.shape[axis]
        return Stack.of(stacks[0].axes, pages)

    def size_of(self, letter: str) -> int:
        return self.shape[self.axes.index(letter)] if letter in self.axes else 1

    def squeezed(self) -> "Stack":
        kept = [index for index, size in enumerate(self.shape) if size > 1]
        pages = {tuple(place[index] for index in kept): page for place, page in self.pages.items()}
        return Stack("".join(self.axes[index] for index in kept), tuple(self.shape[index] for index in kept), pages)

    @property
    def form(self) -> Form:
        return next(iter(self.pages.values())).form

    @property
    def all_axes(self) -> str:
        return self.axes + self.form.axes

    @property
    def is_full(self) -> bool:
        return len(self.pages) == math.prod(self.shape)

    @property
    def time_axis(self) -> int | None:
        """The place in `all_axes` of T, or else of the first axis that has no name."""
        unnamed = next((index for index, letter in enumerate(self.all_axes) if letter in UNNAMED), None)
        return self.all_axes.index("T") if "T" in self.all_axes else unnamed

    def __str__(self) -> str:
        return f"{self.form.dtype}, axes {self.all_axes}, shape {self.shape + self.form.shape}"


@dataclass
class Source:
    """All that becomes one output file."""

    path: Path
    stacks: list[Stack]
    pages: list[Page]  # In the order in which they are written.
    # Who tells the axes: "ome", "imagej" or "shaped" for the first description, "pages" for the metadata of each page
    # or for nobody, and "new" where a description has to be written.
    kind: str
    files: set[Path]
    notes: list[str] = field(default_factory=list)
    ome: bytes = b""  # The XML, in which the planes of the file itself name no file.
    parts: list["Source"] = field(default_factory=list)  # As they were read, if their pages have been regrouped.
