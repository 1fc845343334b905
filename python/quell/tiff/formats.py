"""The files of microscopes' own programs. bioio reads each, a volume at a time, into an OME-TIFF that stands for it."""

import contextlib
import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from .._samples import Array
from .tags import TiffError

_PLUGINS = {".nd2": "bioio_nd2", ".czi": "bioio_czi", ".lif": "bioio_lif", ".zarr": "bioio_ome_zarr"}
_ZARR_MARKS = ("zarr.json", ".zgroup")
_LONGEST_CLASSIC = 2**32 - 2**26


def _suffix_of(path: Path) -> str:
    is_zarr = path.is_dir() and any((path / mark).exists() for mark in _ZARR_MARKS)
    return ".zarr" if is_zarr else path.suffix.lower()


def is_foreign(path: Path) -> bool:
    return _suffix_of(path) in _PLUGINS


def with_foreign_files(inputs: Sequence[Path], tiff_suffixes: Sequence[str]) -> list[Path]:
    """A folder of such files stands for them, unless it has TIFF files."""
    found = []
    for path in inputs:
        entries = sorted(path.glob("[!.]*")) if path.is_dir() and not is_foreign(path) else []
        has_tiffs = any(entry.suffix.lower() in tiff_suffixes for entry in entries)
        found += [path] if has_tiffs else list(filter(is_foreign, entries)) or [path]
    return found


def _open(path: Path) -> Any:
    try:
        import bioio

        reader = __import__(_PLUGINS[_suffix_of(path)]).Reader
    except ModuleNotFoundError as error:
        raise TiffError(
            f"{path} is read through {error.name}, which is missing. Install Quell with that extra, as "
            "quell-denoise[formats]. LIF and OME-Zarr need Python 3.11 or later"
        ) from None
    return bioio.BioImage(path, reader=reader)


def _calibration(image: Any, has_own_units: bool) -> dict[str, float]:
    """OME's attributes, in its default units of micrometres and seconds. OME-Zarr gives lengths in units of its own."""
    found = {}
    for letter in "ZYX":
        size, unit = getattr(image.physical_pixel_sizes, letter), getattr(image.dimension_properties, letter).unit
        if size and has_own_units:
            size = None if unit is None else (size * unit).to("micrometer").magnitude
        if size:
            found[f"PhysicalSize{letter}"] = abs(float(size))
    interval, unit = image.time_interval, image.dimension_properties.T.unit
    if hasattr(interval, "total_seconds"):
        found["TimeIncrement"] = interval.total_seconds()
    elif interval and unit is not None:
        found["TimeIncrement"] = float((interval * unit).to("second").magnitude)
    return found


def _planes(data: Any) -> Iterator[Array]:
    """Of the axes TCZYX or TCZYXS, with Z fastest. A volume is read at once, as a chunk often holds many slices."""
    for place in np.ndindex(data.shape[:2]):
        yield from np.asarray(data[place])


def _require_all_scenes(path: Path, found: int) -> None:
    """Of scenes that the metadata does not describe, bioio shows only the first."""
    from pylibCZIrw import czi

    with czi.open_czi(str(path)) as file:
        if (count := len(file.scenes_bounding_rectangle)) > found:
            raise TiffError(f"{path} has {count} scenes, but bioio can read only {found}. Export each by itself")


def _scenes(path: Path, image: Any) -> list[tuple[Any, dict[str, Any]]]:
    if _suffix_of(path) == ".czi":
        _require_all_scenes(path, len(image.scenes))
    scenes = []
    for name in image.scenes:
        image.set_scene(name)
        own = image.reader.dims
        if others := [letter for letter in own.order if letter not in "TCZYXSM" and own[letter][0] > 1]:
            raise TiffError(f"{path} has the axis {others[0]} in {name}, which OME-TIFF lacks. Export each by itself")
        axes = "TCZYXS" if "S" in image.dims.order and image.dims["S"][0] > 1 else "TCZYX"
        data = image.get_image_dask_data(axes)
        if axes[-1] == "S" and _suffix_of(path) == ".czi":  # Zeiss stores blue first.
            data = data[..., [2, 1, 0, 3][: data.shape[-1]]]
        channels = {"Name": [str(channel) for channel in image.channel_names]}
        calibration = _calibration(image, has_own_units=_suffix_of(path) == ".zarr")
        scenes.append((data, {"axes": axes, "Name": str(name), "Channel": channels, **calibration}))
    return scenes


def _copy(path: Path, target: Path) -> None:
    try:
        scenes = _scenes(path, _open(path))
        size = sum(math.prod(data.shape) * data.dtype.itemsize for data, _ in scenes)
        if size > (free := shutil.disk_usage(target.parent).free):
            raise TiffError(f"A copy of {path} takes {size >> 20} MiB, but the output's disk has {free >> 20} MiB free")
        with tifffile.TiffWriter(target, ome=True, bigtiff=size > _LONGEST_CLASSIC) as writer:
            for data, metadata in scenes:
                colours = "rgb" if data.ndim > 5 else "minisblack"
                writer.write(_planes(data), shape=data.shape, dtype=data.dtype, photometric=colours, metadata=metadata)
    except (TiffError, MemoryError):
        raise
    except Exception as error:  # Each reader has errors of its own.
        raise TiffError(f"{path} cannot be read: {error or type(error).__name__}") from error


@contextlib.contextmanager
def as_tiffs(paths: Sequence[Path], output: Path) -> Iterator[dict[Path, Path]]:
    """A TIFF file or folder for each of the paths. The copies lie on the output's disk, and last while this does."""
    with contextlib.ExitStack() as copies:
        tiffs = {path: path for path in paths}
        for path in filter(is_foreign, filter(Path.exists, tiffs)):
            near = next(folder for folder in output.resolve().parents if folder.is_dir())
            folder = copies.enter_context(tempfile.TemporaryDirectory(prefix=".quell-", dir=near))
            tiffs[path] = Path(folder, f"{path.resolve().stem.removesuffix('.ome')}.ome.tif")
            _copy(path, tiffs[path])
        yield tiffs
