"""The first page's descriptions, which speak of the whole file, brought up to date for the output."""

import json
import re
import uuid
from xml.etree import ElementTree

import numpy as np

from .._samples import DType
from .model import RGB, Page, Source, Stack
from .tags import TiffError

_OME_TYPES = {"u1": "uint8", "u2": "uint16", "u4": "uint32", "i1": "int8", "i2": "int16", "i4": "int32"}
_OME_TYPES |= {"f4": "float", "f8": "double"}
_IMAGEJ_SIZES = {"T": "frames", "I": "frames", "Z": "slices", "C": "channels"}


def is_imagej(text: bytes) -> bool:
    return text.startswith((b"ImageJ=", b"SCIFIO="))


def _is_shaped(text: bytes) -> bool:
    return (text.startswith(b"{") and b'"shape":' in text) or text.startswith(b"shape=")


def _is_ome(text: bytes) -> bool:
    return text.rstrip().endswith(b"OME>")


def _planes_of(pixels: ElementTree.Element, stack: Stack, numbers: dict[Page, int]) -> list[dict[str, int]]:
    """The attributes of the TiffData elements that put the stack's pages in their places."""
    planes = [
        (int(np.ravel_multi_index((0, *at), (1, *stack.shape))), numbers[page]) for at, page in stack.pages.items()
    ]
    first = planes[0][1]
    if stack.is_full and all(number == first + plane for plane, number in planes):
        return [{"IFD": first, "PlaneCount": len(planes)}]
    letters = pixels.attrib["DimensionOrder"][:1:-1]
    sizes = [int(pixels.attrib[f"Size{letter}"]) // (stack.form.samples if letter == "C" else 1) for letter in letters]
    return [
        {f"First{letter}": int(index) for letter, index in zip(letters, np.unravel_index(plane, sizes), strict=True)}
        | {"IFD": number, "PlaneCount": 1}
        for plane, number in planes
    ]


def _ome(text: bytes, source: Source, dtypes: list[DType], order: str) -> bytes:
    """With the new type, and with every plane in this file: it may have named others."""
    root = ElementTree.fromstring(text.decode(errors="replace"))
    namespace = root.tag.removesuffix("OME")
    ElementTree.register_namespace("", namespace.strip("{}"))
    if "UUID" in root.attrib:
        root.set("UUID", uuid.uuid4().urn)
    images = [pixels for pixels in root.iter(f"{namespace}Pixels") if pixels.find(f"{namespace}TiffData") is not None]
    if len(images) != len(source.stacks):
        raise TiffError(f"{source.path} describes {len(images)} images, but has the pages of {len(source.stacks)}")
    numbers = {page: number for number, page in enumerate(source.pages)}
    for pixels, stack, dtype in zip(images, source.stacks, dtypes, strict=True):
        if dtype.str[1:] not in _OME_TYPES:
            raise TiffError(f"OME-TIFF has no samples of the type {dtype}")
        pixels.set("PixelType" if "PixelType" in pixels.attrib else "Type", _OME_TYPES[dtype.str[1:]])
        if dtype != stack.form.dtype:
            pixels.attrib.pop("SignificantBits", None)
        if "BigEndian" in pixels.attrib:
            pixels.set("BigEndian", "true" if order == ">" else "false")
        children = list(pixels)
        start = next(index for index, child in enumerate(children) if child.tag == f"{namespace}TiffData")
        children = [child for child in children if child.tag != f"{namespace}TiffData"]
        children[start:start] = [
            ElementTree.Element(f"{namespace}TiffData", {key: str(value) for key, value in plane.items()})
            for plane in _planes_of(pixels, stack, numbers)
        ]
        pixels[:] = children
    return b'<?xml version="1.0" encoding="UTF-8"?>' + bytes(ElementTree.tostring(root, "us-ascii"))


def _imagej(text: bytes, changes: dict[str, object]) -> bytes:
    """Line by line, so that the rest stays as it is, in whatever encoding. None removes a line."""
    lines = [line for line in text.split(b"\n") if line and line.partition(b"=")[0].decode("latin-1") not in changes]
    lines += [f"{key}={value}".encode("ascii", "backslashreplace") for key, value in changes.items() if value]
    return b"\n".join([*lines, b""])


def _imagej_sizes(stack: Stack) -> dict[str, object] | None:
    """None for axes that ImageJ does not have, or not in that order."""
    if not (stack.is_full and re.fullmatch("[TI]?Z?C?", stack.axes) and stack.form.axes in ("YX", "YXS")):
        return None
    sizes: dict[str, object] = dict.fromkeys(["channels", "slices", "frames", "order"])
    sizes |= {_IMAGEJ_SIZES[letter]: size for letter, size in zip(stack.axes, stack.shape, strict=True)}
    return {"images": len(stack.pages), **sizes, "hyperstack": "true" if len(stack.axes) > 1 else None}


def _shaped(text: bytes, changes: dict[str, object]) -> bytes:
    """tifffile's JSON."""
    if text.startswith(b"shape="):
        return text
    metadata = json.loads(text.decode(errors="replace")) | changes
    return json.dumps({key: value for key, value in metadata.items() if key != "truncated"}).encode()


def is_ome_link(text: bytes) -> bool:
    """In place of its metadata, a file may name another, which would lead a reader back to the raw samples."""
    return _is_ome(text) and b"BinaryOnly" in text


def of_later_page(text: bytes) -> bytes:
    """Every page of the output has tags, though a series of the input may have had them on its first only."""
    return _shaped(text, {}) if _is_shaped(text) and b'"truncated"' in text else text


def _with_new_axes(texts: list[bytes], source: Source, record: str) -> list[bytes]:
    """ImageJ's description is brought up to date if it can be, for its calibration. Else tifffile's tells the axes."""
    stack = source.stacks[0]
    if texts and is_imagej(texts[0]) and (sizes := _imagej_sizes(stack)):
        return [_imagej(texts[0], sizes | {"quell": record}), *texts[1:]]
    if not stack.is_full or source.pages != [stack.pages[place] for place in sorted(stack.pages)]:
        source.notes.append("The pages form no full grid, so the output names no axes but in each page's own metadata")
        shape = {"shape": [len(source.pages), *stack.form.shape], "axes": "I" + stack.form.axes}
    else:
        shape = {"shape": [*stack.shape, *stack.form.shape], "axes": stack.all_axes}
    earlier = next((text for text in texts if _is_shaped(text) and text.startswith(b"{")), b"{}")
    shaped = _shaped(earlier, {**shape, "quell": record})
    texts = [text for text in texts if not _is_shaped(text)]
    # Readers go by the first description, and by these two kinds they would find another number of pages.
    is_outdated = bool(texts) and (_is_ome(texts[0]) or is_imagej(texts[0]))
    return [shaped, *texts] if is_outdated else [*texts[:1], shaped, *texts[1:]]


def updated(texts: list[bytes], source: Source, dtypes: list[DType], order: str, record: str) -> list[bytes]:
    if source.kind == "new":
        return _with_new_axes(texts, source, record)
    if source.kind == "ome":
        others = [text for text in texts[1:] if len(source.files) == 1 or not is_imagej(text)]
        if len(others) < len(texts) - 1:
            source.notes.append("Not kept: ImageJ's description of the first file alone")
        return [_ome(texts[0], source, dtypes, order), *others]
    if source.kind == "imagej":
        form, dtype = source.stacks[0].form, dtypes[0]
        if dtype.str[1:] not in (("u1", "u2") if form.photometric == RGB else ("u1", "u2", "i2", "f4")):
            source.notes.append(f"ImageJ itself may not open these samples as {dtype}. --dtype chooses another type")
        return [_imagej(text, {"quell": record}) if is_imagej(text) else text for text in texts]
    if source.kind == "shaped":
        return [_shaped(text, {"quell": record}) if _is_shaped(text) else text for text in texts]
    return texts
