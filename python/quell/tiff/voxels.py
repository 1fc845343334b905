"""The size of a stack's voxels, as its file gives it."""

import re
from xml.etree import ElementTree

from . import imagej
from .model import Source, Stack
from .reading import first_tags_of
from .tags import DESCRIPTION, decoded, first_text

# In micrometres along z, y and x. None where the file does not say.
VoxelSize = tuple[float | None, ...]

_MICROMETRES = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "å": 1e-4}
_MICROMETRES |= dict.fromkeys(["µm", "μm", "um", "micron", "microns", "\\u00b5m"], 1.0)
_X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT = 282, 283, 296


def _length(value: str | float | None, unit: str | None) -> float | None:
    factor = _MICROMETRES.get((unit or "").strip().lower())
    return abs(float(value)) * factor or None if value and factor else None


def voxel_size(source: Source, stack: Stack) -> VoxelSize:
    """An inch is no unit here: programs that know no size write 72 dots to it."""
    if source.ome:
        images = ElementTree.fromstring(source.ome).findall(".//{*}TiffData/..")
        pixels = images[next((index for index, own in enumerate(source.stacks) if own is stack), 0)]
        sizes = [(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm")) for axis in "ZYX"]
        return tuple(_length(*size) for size in sizes)
    tags = first_tags_of(source.parts[0] if source.parts else source)
    numbers = {tag.code: tag.numbers for tag in tags if tag.code in (_X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT)}
    text = first_text(tags, DESCRIPTION)
    keys = dict(re.findall(r"^(\w+)=(.*)$", decoded(text), re.MULTILINE)) if imagej.is_description(text) else {}
    unit = keys.get("unit") or imagej.UNITS.get(numbers.get(_RESOLUTION_UNIT, [0])[0])
    y, x = (own[1] / own[0] if (own := numbers.get(code, [0]))[0] else None for code in (_Y_RESOLUTION, _X_RESOLUTION))
    return _length(keys.get("spacing"), keys.get("zunit", unit)), _length(y, keys.get("yunit", unit)), _length(x, unit)
