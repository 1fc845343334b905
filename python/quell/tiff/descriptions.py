"""The first page's descriptions, which speak of the whole file, brought up to date for the output."""

import json

from .._samples import DType
from . import imagej, ome
from .model import Source
from .tags import decoded


def _is_shaped(text: bytes) -> bool:
    return (text.startswith(b"{") and b'"shape":' in text) or text.startswith(b"shape=")


def _shaped(text: bytes, changes: dict[str, object]) -> bytes:
    """tifffile's JSON."""
    if text.startswith(b"shape="):
        return text
    metadata = json.loads(decoded(text)) | changes
    return json.dumps({key: value for key, value in metadata.items() if key != "truncated"}).encode()


def of_later_page(text: bytes, source: Source) -> bytes | None:
    """Every page of the output has tags, though a series of the input may have had them on its first only."""
    if not _is_shaped(text):
        return text
    if source.kind == "new":  # Its series are one now.
        others = text.startswith(b"{") and json.loads(decoded(text)).keys() - {"shape", "axes", "truncated"}
        return text if others else None
    return _shaped(text, {}) if b'"truncated"' in text else text


def _with_new_axes(texts: list[bytes], source: Source, record: str) -> list[bytes]:
    """ImageJ's description is brought up to date if it can be, for its calibration. Else tifffile's tells the axes."""
    stack = source.stacks[0]
    is_in_order = source.pages == [stack.pages[place] for place in sorted(stack.pages)]
    if texts and imagej.is_description(texts[0]) and is_in_order and (sizes := imagej.sizes_of(stack)):
        return [imagej.changed(texts[0], sizes), *texts[1:]]
    if not (stack.is_full and is_in_order):
        source.notes.append("The pages form no full grid, so the output names no axes but in each page's own metadata")
        shape = {"shape": [len(source.pages), *stack.form.shape], "axes": "I" + stack.form.axes}
    else:
        shape = {"shape": [*stack.shape, *stack.form.shape], "axes": stack.all_axes}
    earlier = next((text for text in texts if _is_shaped(text) and text.startswith(b"{")), b"{}")
    shaped = _shaped(earlier, {**shape, "quell": record})
    texts = [text for text in texts if not _is_shaped(text)]
    # ImageJ would count the pages by its own description wherever that stands, and other readers by the first.
    flat: dict[str, object] = {"images": len(source.pages)} | dict.fromkeys(["channels", "slices", "frames"])
    texts = [imagej.changed(text, flat) if imagej.is_description(text) else text for text in texts]
    is_outdated = bool(texts) and (ome.is_description(texts[0]) or imagej.is_description(texts[0]))
    return [shaped, *texts] if is_outdated else [*texts[:1], shaped, *texts[1:]]


def updated(texts: list[bytes], source: Source, dtypes: list[DType], order: str, record: str) -> list[bytes]:
    form = source.stacks[0].form
    if form.calibration and dtypes[0] != form.dtype:
        texts = [
            imagej.changed(text, imagej.WITHOUT_FUNCTION) if imagej.is_description(text) else text for text in texts
        ]
    if source.ome:
        is_as_it_was = len(source.files) == 1 and not source.parts
        others = [text for text in texts[1:] if is_as_it_was or not imagej.is_description(text)]
        if len(others) < len(texts) - 1:
            source.notes.append("Not kept: ImageJ's description, which does not fit the whole stack")
        return [ome.for_writing(source, dtypes, order), *others]
    if source.kind == "new":
        return _with_new_axes(texts, source, record)
    if source.kind == "shaped":
        return [_shaped(text, {"quell": record}) if _is_shaped(text) else text for text in texts]
    return texts


def for_one_directory(texts: list[bytes], source: Source, unit: str | None) -> list[bytes] | None:
    """ImageJ reads no BigTIFF. Past 4 GiB it gives tags to the first page only, and a description that counts the rest.

    None if no such description fits.
    """
    sizes = imagej.sizes_of(source.stacks[0])
    if source.ome or len(source.stacks) > 1 or not sizes:
        return None
    if texts and imagej.is_description(texts[0]):
        return [imagej.changed(texts[0], sizes), *texts[1:]]
    others = [
        _shaped(text, {})[:-1] + b', "truncated": true}' if text[:1] == b"{" and _is_shaped(text) else text
        for text in texts
    ]
    # tifffile looks at two descriptions, and ImageJ at the last.
    return [*others, imagej.changed(b"ImageJ=1.11a", sizes | {"unit": unit})] if len(others) < 2 else None
