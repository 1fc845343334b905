"""The command `quell-tiff`."""

import argparse
import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .._functions import SPAN_IN_TIME, asks_for_network, deconvolve, denoise
from .._library import version
from .._options import Field, Option, Settings, fields
from .._samples import FLOAT32, DType
from .blur import Blur, add_arguments, psf_files
from .conversion import Treatment, as_command, convert, describe, doubt_about, same_type, say
from .formats import as_tiffs, is_foreign, with_foreign_files
from .model import RGB, Form, Stack
from .plan import SUFFIXES, Plan, make_plan
from .streams import Frame, Input, Output, split
from .turns import in_turns
from .voxels import VoxelSize, voxel_size
from .work import Step, Work

_NAME = "quell-tiff"
_ABOUT = """Denoises and deconvolves TIFF stacks, folders with a file for each frame, or ND2, CZI, LIF and OME-Zarr
files, and keeps their axes and metadata.
An OUTPUT that ends in .tif is one file, and several inputs are joined in time. Any other is a folder."""


def _argument_type(option: Field) -> Callable[[str], Option]:
    def parse(text: str) -> Option:
        try:
            return option.parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from None

    return parse


def _dtype(text: str) -> DType | str:
    with contextlib.suppress(TypeError, ValueError, SyntaxError):
        name = text.strip().lower()
        if name == "same":
            return name
        dtype = np.dtype("float32" if name == "float" else name)
        if dtype.kind in "uif" and dtype.itemsize <= 8:
            return dtype.newbyteorder("=")
    raise argparse.ArgumentTypeError(f"{text!r} is not 'same', nor a type such as uint16 or float32")


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _type_for(form: Form, given: DType | str | None) -> DType:
    """Floats by default, unless ImageJ could then not show what it shows of the input."""
    needs_integers = form.calibration and not form.calibration.is_polynomial
    is_colour_page = form.photometric == RGB and form.dtype.str[1:] in ("u1", "u2")
    if isinstance(given, str) or (given is None and (needs_integers or is_colour_page)):
        return same_type(form)
    if needs_integers and given != form.dtype:
        raise ValueError(
            f"ImageJ's calibration of the input's values is a curve that {given} cannot keep. Drop --dtype"
        )
    return FLOAT32 if given is None else given


def _add_option(group: Any, option: Field) -> None:
    flags = dict.fromkeys([f"--{option.name.replace('_', '-')}", f"--{option.name}"])
    switch: dict[str, Any] = {"nargs": "?", "const": True} if option.kind == "switch" else {}
    group.add_argument(*flags, type=_argument_type(option), metavar="VALUE", help=option.expected(), **switch)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(_NAME, description=_ABOUT)
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a file, or a folder of them")
    parser.add_argument("-o", "--output", required=True, type=Path, help="a file or a folder; no file is overwritten")
    parser.add_argument("--axes", help="a letter for each axis of the shape that is printed, such as TCYX")
    parser.add_argument("--channels", type=_count, metavar="N", help="that take turns in a plain stack's pages")
    parser.add_argument("--slices", type=_count, metavar="N", help="that take turns, each with all its channels")
    parser.add_argument("--dtype", type=_dtype, help="of the output, or 'same' (default: float32, but same for RGB)")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the device, and the noise of each stream")
    parser.add_argument("--version", action="version", version=f"{_NAME} {version()}")
    group = parser.add_argument_group("options of the denoiser", "See the filter reference for their meaning.")
    group.add_argument("--device", help="an index, part of a name, gpu or cpu")
    for name, option in fields("denoise").items():
        if name == "method":  # One flag serves both filters, whose methods have different names.
            option = dataclasses.replace(option, words={**option.words, **fields("deconvolve")["method"].words})
        if name != "output":  # That is --dtype.
            _add_option(group, option)
    add_arguments(parser, _add_option)
    return parser


def _axes_for(path: Path, stack: Stack, given: str | None) -> tuple[str, int | None]:
    """The stack's axes, and the one on which its frames are neighbours."""
    own = stack.all_axes
    if given is None:
        # A photograph has 8 bits, with the colours of each pixel together.
        if stack.form.is_rgb_by_default and (stack.form.axes != "YXS" or stack.form.dtype != np.uint8):
            own = own.replace("S", "C")
        return own, stack.time_axis if stack.time_axis is not None or "Z" not in own else own.index("Z")
    axes = given.strip().upper()
    if not (axes.isascii() and axes.isalpha()) or len(set(axes)) < len(axes):
        raise ValueError(f"--axes {given} must have a different letter for each axis")
    if len(axes) != len(own) or any(axes.find(letter) != own.index(letter) for letter in "YX"):
        raise ValueError(f"--axes {given} does not fit {path}, which is {stack}")
    if "S" in axes and own[axes.index("S")] != "S":
        raise ValueError(f"--axes {given} has S, but {path} has no RGB samples on that axis. Channels are C")
    return axes, next((axes.index(letter) for letter in "TIQZ" if letter in axes), None)


def _channel_of(stack: Stack, axes: str) -> Callable[[Frame], int]:
    axis = axes.find("C")
    places = {page: place for place, page in stack.pages.items()}
    return lambda frame: 0 if axis < 0 else places[frame[0]][axis] if axis < len(stack.axes) else frame[1] or 0


def _treatment(
    path: Path, stack: Stack, voxel: VoxelSize, given: str | None, options: dict[str, Any], blur: Blur, work: Work
) -> Treatment:
    axes, along = _axes_for(path, stack, given)
    if blur.is_deep and "Z" not in axes:
        if given or along is None or len(axes) != 3 or axes[along] == "T":
            raise ValueError(f"The PSF has depth, but {path} ({stack}) has no axis Z. Name it with --axes or --slices")
        axes = axes.replace(axes[along], "Z")
    describe(path, stack, axes, along)
    if given is None and axes.count("S") != stack.all_axes.count("S"):
        say(f"  tifffile stores channels as RGB, so each is filtered alone. For colours, give --axes {stack.all_axes}")
    in_time = along is not None and axes[along] != "Z"
    if not in_time and along is not None and given is None:
        say("  Neighbours are taken along Z, as depth. If that axis is time, --axes can name it T")
    elif along is None and len(stack.axes) == 1 and given is None:  # As tifffile writes for ImageJ if told no axes.
        say(f"  If the axis {stack.axes} is time, give --axes T{axes[1:]}")
    depth = axes.index("Z") if in_time and "Z" in axes else None
    if depth is not None and not (stack.is_full or blur.is_deep):
        say("  Some volumes are not whole, so each slice is filtered along time alone")
        depth = None

    denoises = not blur.is_wanted or options.get("strength") != 0 or options.get("spikes") == "remove"
    has_span = in_time and "S" not in axes and not asks_for_network(Settings("denoise").updated(options))
    used = {"span": SPAN_IN_TIME, **options} if has_span else options
    words = [f"Quell {version()} {'denoise ' * denoises}axes={axes}"]
    words += [f"{key}={value}" for key, value in used.items() if denoises]
    blurs = []
    if blur.is_wanted:
        words.append(blur.record)
        channels = (stack.shape + stack.form.shape)[axes.index("C")] if "C" in axes else 1
        blurs = blur.for_channels(path, voxel, channels)
    channel_of = _channel_of(stack, axes)

    def filter(source: Input, target: Output) -> None:
        steps: list[Step] = [functools.partial(denoise, **options)] if denoises else []
        if blurs:
            steps.append(functools.partial(deconvolve, **blurs[channel_of(source.first)]))
        work(source, target, "TZ" if depth is not None else "T" if in_time else "Z", steps)

    return Treatment(axes, along, as_colour=True, record=" ".join(words), filter=filter, depth=depth)


def _settle(plan: Plan, arguments: argparse.Namespace) -> None:
    """Gives each stack the axes that the flags say. Without flags, stops where they are in doubt."""
    for index, (path, stack) in enumerate(plan.stacks):
        if arguments.channels or arguments.slices:
            stack = in_turns(stack, arguments.channels or 1, arguments.slices or 1)
        elif not arguments.axes and (doubt := doubt_about(stack)):
            example = "TYX" if len(stack.all_axes) == 3 else "with a letter for each axis"
            raise ValueError(
                f"{path} ({stack}) is in doubt: {doubt}. To go on, give --axes {example} for that shape, where T is "
                "time and C is channels. If the pages take turns, give --channels N or --slices N"
            )
        if arguments.axes and plan.stacks[index][1].doubt:  # The output is not to repeat the guess.
            stack = Stack(_axes_for(path, stack, arguments.axes)[0][: len(stack.axes)], stack.shape, stack.pages)
        if stack is not plan.stacks[index][1]:
            plan.regroup(index, stack)


def _run(arguments: argparse.Namespace) -> None:
    names = ["device", *(name for name in fields("denoise") if name != "output")]
    options = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    method = options.pop("method") if options.get("method") in fields("deconvolve")["method"].words else None
    inputs = with_foreign_files(arguments.inputs, SUFFIXES)
    if any(map(is_foreign, inputs)) and arguments.output.is_file():  # Said before they are copied.
        raise ValueError(f"{arguments.output} exists already")
    with as_tiffs([*inputs, *psf_files(arguments)], arguments.output) as tiffs:
        blur = Blur(arguments, method, tiffs)
        plan = make_plan([tiffs[path] for path in inputs], arguments.output)
        given = {tiff: path for path, tiff in tiffs.items()}
        plan.stacks = [(given.get(path, path), stack) for path, stack in plan.stacks]
        _settle(plan, arguments)
        _carry_out(plan, arguments, options, blur)


def _carry_out(plan: Plan, arguments: argparse.Namespace, options: dict[str, Any], blur: Blur) -> None:
    with Work(plan, arguments.quiet) as work:
        treatments = []
        for path, stack in plan.stacks:
            voxel = voxel_size(plan.source_of(stack), stack) if blur.is_wanted else ()
            treatments.append(_treatment(path, stack, voxel, arguments.axes, options, blur, work))
        if paths := Settings("denoise").updated(options).paths():
            pairs = zip(plan.stacks, treatments, strict=True)
            if sum(len(list(split(stack, each.axes, each.along, True))) for (_, stack), each in pairs) > 1:
                raise ValueError(f"{paths[0]} is written by one stream, but the input has several")
            if Path(options[paths[0]]).resolve() in map(Path.resolve, plan.outputs):
                raise ValueError(f"{paths[0]} names the output")
        convert(plan, treatments, functools.partial(_type_for, given=arguments.dtype))


def run() -> None:
    with as_command(_NAME):
        arguments = _parser().parse_args()
        logging.basicConfig(format="%(message)s", level=logging.INFO if arguments.verbose else logging.WARNING)
        logging.getLogger("tifffile").propagate = False
        _run(arguments)
