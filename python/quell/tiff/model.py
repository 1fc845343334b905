"""What is known of the input before its samples are read."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from .._samples import DType

Place = tuple[int, ...]

UNNAMED = "IQ"  # tifffile's letters for an axis of unknown meaning.
GREY, RGB, PALETTE = 1, 2, 3  # Values of PhotometricInterpretation.
ALPHAS = (1, 2)  # Values of ExtraSamples.


@dataclass(frozen=True)
class Form:
    """What the pages of a stack have in common."""

    shape: tuple[int, ...]
    axes: str
    dtype: DType
    photometric: int
    extra_samples: tuple[int, ...]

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

    @staticmethod
    def of(axes: str, pages: dict[Place, Page]) -> "Stack":
        """As large as its pages need, and without the axes that have one index."""
        shape = [max(indices) + 1 for indices in zip(*pages, strict=True)]
        return Stack(axes, tuple(shape), pages).squeezed()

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
