"""OME's XML: which file holds each plane of the input, and the same for the output."""

import copy
import re
import uuid
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from .._samples import DType
from .model import Page, Source, Stack
from .tags import TiffError, decoded

_TYPES = {"u1": "uint8", "u2": "uint16", "u4": "uint32", "i1": "int8", "i2": "int16", "i4": "int32"}
_TYPES |= {"f4": "float", "f8": "double"}
_SECONDS = {"µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}


def is_description(text: bytes) -> bool:
    return text.rstrip().endswith(b"OME>")


def is_link(text: bytes) -> bool:
    """In place of its metadata, a file may name another, which would lead a reader back to the raw samples."""
    return is_description(text) and b"BinaryOnly" in text


def _images(root: Element) -> list[Element]:
    """The Pixels elements whose planes are in TIFF files."""
    return [pixels for pixels in root.iterfind(".//{*}Pixels") if pixels.find("{*}TiffData") is not None]


def _replace(pixels: Element, name: str, elements: list[Element]) -> None:
    """Puts the elements where the schema wants those of that name."""
    order = ["Channel", "TiffData", "Plane"]
    children = [child for child in pixels if _name(child) != name] + elements
    pixels[:] = sorted(children, key=lambda child: order.index(_name(child)) if _name(child) in order else 1)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _new(pixels: Element, name: str, attributes: dict[str, int]) -> Element:
    return Element(pixels.tag.removesuffix("Pixels") + name, {key: str(value) for key, value in attributes.items()})


def _text_of(root: Element) -> bytes:
    ElementTree.register_namespace("", root.tag.removesuffix("OME").strip("{}"))
    return b'<?xml version="1.0" encoding="UTF-8"?>' + bytes(ElementTree.tostring(root, "us-ascii"))


def for_reading(text: bytes, path: Path) -> bytes:
    """The XML in which the file's own planes name no file, as it may have been renamed or copied since."""
    root = ElementTree.fromstring(decoded(text))
    links = {data: link for data in root.iterfind(".//{*}TiffData") if (link := data.find("{*}UUID")) is not None}
    files = {(link.text or "").strip(): link.get("FileName", "") for link in links.values()}
    own = root.get("UUID")
    if own not in files:
        own = next((key for key, name in files.items() if len(files) == 1 or name.lower() == path.name.lower()), None)
    if own is None and files and len(links) == len(root.findall(".//{*}TiffData")):
        raise TiffError(
            f"{path} is one of the OME files {', '.join(files.values())}, but does not say which. Give it its old name"
        )
    for data, link in links.items():
        if (link.text or "").strip() == own:
            data.remove(link)
    for pixels in _images(root):  # Another position's file may have been left behind.
        named = [data.find("{*}UUID") for data in pixels.iterfind("{*}TiffData")]
        if all(link is not None and not (path.parent / link.get("FileName", "")).is_file() for link in named):
            _replace(pixels, "TiffData", [_new(pixels, "MetadataOnly", {})])
    return _text_of(root)


def _indices(stack: Stack) -> dict[Page, dict[str, int]]:
    """Where each page lies on OME's axes."""
    axes = re.sub("[IQ]", "T", stack.axes)
    if len(set(axes)) < len(axes) or set(axes) - set("TZC"):
        raise TiffError(f"One OME image cannot have the axes {stack.all_axes}. Give a folder for the output")
    return {page: dict.fromkeys("TZC", 0) | dict(zip(axes, at, strict=True)) for at, page in stack.pages.items()}


def _seconds_between(first: Element, later: Element) -> float:
    dates = [root.findtext(".//{*}AcquisitionDate") or "" for root in (first, later)]
    try:
        start, end = (datetime.fromisoformat(date.removesuffix("Z")) for date in dates)
        return (end - start).total_seconds()
    except (ValueError, TypeError):
        return 0


def _adopted(element: Element, known: set[str | None]) -> Element:
    """A copy from another file's XML, without references to what the first file's lacks."""
    element = copy.deepcopy(element)
    for parent in element.iter():
        parent[:] = [child for child in parent if child.get("ID") in known]
    return element


def _scale(pixels: Element) -> dict[str, str]:
    return {key: value for key, value in pixels.items() if key.startswith("PhysicalSize")}


def _regroup(root: Element, source: Source) -> None:
    """Makes the first part's image that of the whole stack, with the channels and planes that each part describes."""
    (pixels,), (stack,) = _images(root), source.stacks
    new, known = _indices(stack), {element.get("ID") for element in root.iter()}
    channels: dict[int, list[Element]] = {}
    planes, samples = [], stack.form.samples
    for part in (part for part in source.parts if part.ome):
        own_root = ElementTree.fromstring(part.ome)
        (own,), delay = _images(own_root), _seconds_between(root, own_root)
        if _scale(own) != _scale(pixels):
            raise TiffError(
                f"{part.path} has another pixel size than {source.parts[0].path}, and cannot be joined to it"
            )
        own_planes = {tuple(int(each.get(f"The{key}", 0)) for key in "TZC"): each for each in own.iterfind("{*}Plane")}
        own_channels = own.findall("{*}Channel")
        for page, old in _indices(part.stacks[0]).items():
            channels.setdefault(new[page]["C"], own_channels[old["C"] : old["C"] + 1])
            if (plane := own_planes.get(tuple(old.values()))) is not None:
                planes.append(plane := _adopted(plane, known))
                plane.attrib |= {f"The{letter}": str(index) for letter, index in new[page].items()}
                if delay and "DeltaT" in plane.attrib and (unit := _SECONDS.get(plane.get("DeltaTUnit", "s"))):
                    plane.set("DeltaT", str(float(plane.attrib["DeltaT"]) + delay / unit))
    kept = [_adopted(channel, known) for _, found in sorted(channels.items()) for channel in found]
    for number, channel in enumerate(kept):
        channel.set("ID", f"Channel:0:{number}")
    _replace(pixels, "Channel", kept)
    _replace(pixels, "Plane", planes)
    sizes = {letter: max(at[letter] for at in new.values()) + 1 for letter in "TZC"}
    pixels.attrib |= {f"Size{letter}": str(size * (samples if letter == "C" else 1)) for letter, size in sizes.items()}
    axes = re.sub("[IQ]", "T", stack.axes)
    pixels.set("DimensionOrder", "XY" + axes[::-1] + "".join(letter for letter in "CZT" if letter not in axes))


def _planes_of(pixels: Element, stack: Stack, numbers: dict[Page, int]) -> list[dict[str, int]]:
    """The attributes of the TiffData elements that put the stack's pages in their places."""
    planes = [
        (int(np.ravel_multi_index((0, *at), (1, *stack.shape))), numbers[page]) for at, page in stack.pages.items()
    ]
    first = min(planes)[1]
    if stack.is_full and all(number == first + plane for plane, number in planes):
        return [{"IFD": first, "PlaneCount": len(planes)}]
    letters = pixels.attrib["DimensionOrder"][:1:-1]
    sizes = [int(pixels.attrib[f"Size{letter}"]) // (stack.form.samples if letter == "C" else 1) for letter in letters]
    return [
        {f"First{letter}": int(index) for letter, index in zip(letters, np.unravel_index(plane, sizes), strict=True)}
        | {"IFD": number, "PlaneCount": 1}
        for plane, number in planes
    ]


def for_writing(source: Source, dtypes: list[DType], order: str) -> bytes:
    """With the new type, and with every plane in this file: it may have named others."""
    root = ElementTree.fromstring(source.ome)
    if "UUID" in root.attrib:
        root.set("UUID", uuid.uuid4().urn)
    images = _images(root)
    if len(images) != len(source.stacks):
        raise TiffError(f"{source.path} describes {len(images)} images, but has the pages of {len(source.stacks)}")
    if source.parts:
        _regroup(root, source)
    numbers = {page: number for number, page in enumerate(source.pages)}
    for pixels, stack, dtype in zip(images, source.stacks, dtypes, strict=True):
        if dtype.str[1:] not in _TYPES:
            raise TiffError(f"OME-TIFF has no samples of the type {dtype}")
        pixels.set("PixelType" if "PixelType" in pixels.attrib else "Type", _TYPES[dtype.str[1:]])
        if dtype != stack.form.dtype:
            pixels.attrib.pop("SignificantBits", None)
        if "BigEndian" in pixels.attrib:
            pixels.set("BigEndian", "true" if order == ">" else "false")
        _replace(pixels, "TiffData", [_new(pixels, "TiffData", plane) for plane in _planes_of(pixels, stack, numbers)])
    return _text_of(root)
