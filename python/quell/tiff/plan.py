"""Which stacks the inputs make, and which output file each page goes to."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import names, turns, vendors
from .model import Place, Source, Stack
from .pages import PageReader
from .reading import first_tags_of, labels_of, open_source
from .tags import TiffError

SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".tf2")


@dataclass
class Plan:
    stacks: list[tuple[Path, Stack]]  # With the input that each is from.
    outputs: dict[Path, Source]

    @staticmethod
    def of_file(path: Path, output: Path) -> "Plan":
        source = _open(path)
        return Plan([(path, stack) for stack in source.stacks], {output: source})

    def source_of(self, stack: Stack) -> Source:
        page = next(iter(stack.pages.values()))
        return next(source for source in self.outputs.values() if page in source.pages)

    def regroup(self, index: int, stack: Stack) -> None:
        """Puts the same pages on other axes in place of one of the stacks. An output that holds just those says so."""
        path, old = self.stacks[index]
        self.stacks[index] = path, stack
        for source in self.outputs.values():
            if (
                len(source.stacks) == 1
                and source.stacks[0] is old
                and (old.axes, old.shape) != (stack.axes, stack.shape)
            ):
                source.parts = source.parts or [dataclasses.replace(source)]
                source.stacks, source.kind = [stack], "new"


def _open(path: Path) -> Source:
    source = open_source(path)
    if source.kind == "shaped" and len(source.stacks) > 1:
        with contextlib.closing(PageReader()) as reader:
            source.stacks = turns.joined_batches(source.stacks, reader)
    return source


def _files_in(folder: Path) -> list[Path]:
    """Without hidden ones, such as the ._NAME.tif that macOS leaves on other file systems."""
    paths = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    if not any(path.is_file() for path in paths):
        raise TiffError(f"{folder} has no TIFF files")
    return names.in_order(list(filter(Path.is_file, paths)))


def _open_all(paths: Sequence[Path]) -> list[Source]:
    """A file that is part of another's OME data set is not a source of its own."""
    sources: dict[Path, Source] = {}
    owners: dict[Path, Path] = {}
    for path in paths:
        if path.resolve() not in owners:
            source = _open(path)
            for other in {owners[file] for file in source.files if file in owners}:
                if not sources[other].files <= source.files:
                    raise TiffError(f"{path} and {sources[other].path} are two versions of one OME data set. Name one")
                del sources[other]
            sources[path.resolve()] = source
            owners |= dict.fromkeys(source.files, path.resolve())
    return list(sources.values())


def _by_labels(sources: list[Source]) -> Stack | None:
    """The files of one Micro-Manager acquisition, whose pages each say where they belong."""
    labels: list[vendors.Label | None] = []
    for source in sources:
        labels += labels_of(source)
        if not labels[-1]:
            return None
    pages = [page for source in sources for page in source.pages]
    return vendors.labelled_stack(pages, labels) if len({page.form for page in pages}) == 1 else None


def _by_scanimage(sources: list[Source]) -> Stack | None:
    """The files of one recording, which may have been cut within a volume."""
    files = [(source.pages, first_tags_of(source)) for source in sources if source.kind == "pages"]
    if len(files) < len(sources) or len({page.form for pages, _ in files for page in pages}) > 1:
        return None
    return vendors.scanimage_stack(files)


def _check_alike(sources: list[Source]) -> None:
    def outline(stack: Stack) -> object:
        return stack.form, stack.axes, [size for axis, size in enumerate(stack.shape) if axis != stack.time_axis]

    first = sources[0]
    for source in sources:
        if len(source.stacks) > 1:
            raise TiffError(f"{source.path} has several stacks, and cannot be joined to others. Denoise it by itself")
        if source.stacks[0].form.calibration != first.stacks[0].form.calibration:
            raise TiffError(f"{source.path} has another calibration of its values than {first.path}")
        if outline(source.stacks[0]) != outline(first.stacks[0]):
            raise TiffError(
                f"{source.path} ({source.stacks[0]}) does not go in one stack with {first.path} ({first.stacks[0]}). "
                "To denoise each by itself, name the files, and a folder for the output"
            )


def _join(sources: list[Source], from_folder: bool) -> Stack:
    """Files that each have a time axis follow each other along it. Others get the axes that their names show."""
    _check_alike(sources)
    stacks = [source.stacks[0] for source in sources]
    paths = [source.path for source in sources]
    row: list[Place] = [(index,) for index in range(len(sources))]
    grid = names.grid_of(paths) if from_folder else names.Grid("I", row, names.doubt_about_row(paths))
    time = stacks[0].time_axis
    if time is not None and time < len(stacks[0].axes) and grid.axes in ("I", "T"):
        stack = Stack.one_after_another(stacks, time)
    elif len({stack.shape for stack in stacks}) > 1:
        raise TiffError(f"The stacks in {paths[0].parent} differ in length. Give a folder for the output")
    else:
        pairs = zip(grid.places, stacks, strict=True)
        pages = {outer + inner: page for outer, stack in pairs for inner, page in stack.pages.items()}
        stack = Stack.of(grid.axes + stacks[0].axes, pages)
    stack.doubt = grid.doubt
    return stack


def _in_imagej_order(stack: Stack) -> Stack:
    """Time, depth and channel last, as most programs expect them."""
    order = sorted(range(len(stack.axes)), key=lambda axis: "ITZC".find(stack.axes[axis]))
    pages = {tuple(place[axis] for axis in order): page for place, page in stack.pages.items()}
    return Stack(
        "".join(stack.axes[axis] for axis in order), tuple(stack.shape[axis] for axis in order), pages, stack.doubt
    )


def _one_file(inputs: Sequence[Path], output: Path) -> Plan:
    from_folder = len(inputs) == 1 and inputs[0].is_dir()
    if not from_folder and any(map(Path.is_dir, inputs)):
        raise TiffError(f"Several inputs with a folder among them need a folder for the output, and not {output}")
    sources = _open_all(_files_in(inputs[0]) if from_folder else inputs)
    source = sources[0]
    if len(sources) > 1:
        labelled = _by_labels(sources)
        if not labelled and (stack := _by_scanimage(sources)):
            pages = [page for part in sources for page in part.pages]  # Its readers count on their order.
        else:
            stack = _in_imagej_order(labelled or _join(sources, from_folder))
            pages = [stack.pages[place] for place in sorted(stack.pages)]
        files = {file for part in sources for file in part.files}
        notes = list(dict.fromkeys(note for part in sources for note in part.notes))
        source = Source(inputs[0], [stack], pages, "new", files, notes, sources[0].ome, sources)
    return Plan([(inputs[0], stack) for stack in source.stacks], {output: source})


def make_plan(inputs: Sequence[Path], output: Path) -> Plan:
    """An output with TIFF's suffix is one file. Any other is a folder, with a file for each of the input's."""
    for path in inputs:
        if not path.exists():
            raise TiffError(f"{path} does not exist")
    if output.suffix.lower() in SUFFIXES and not output.is_dir():
        return _one_file(inputs, output)

    plan = Plan([], {})
    groups = [(None, _open_all([path for path in inputs if not path.is_dir()]))]
    for folder, sources in [*groups, *((path, _open_all(_files_in(path))) for path in inputs if path.is_dir())]:
        joined = None
        if folder and len(sources) > 1:
            joined = _by_labels(sources)
            if not joined and all(len(each.stacks) == 1 and each.stacks[0].time_axis is None for each in sources):
                joined = _join(sources, from_folder=True)
        if folder and joined:
            plan.stacks.append((folder, _in_imagej_order(joined)))
        for source in sources:
            plan.stacks += [] if joined else [(source.path, stack) for stack in source.stacks]
            target = output / (folder.resolve().name if folder and len(inputs) > 1 else "") / source.path.name
            if plan.outputs.setdefault(target, source) is not source:
                raise TiffError(f"{plan.outputs[target].path} and {source.path} would both be written to {target}")
    return plan
