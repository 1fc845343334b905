"""Point spread functions from a microscope's figures, by Gibson and Lanni's scalar model."""

import math
import operator
from collections.abc import Sequence
from typing import Literal

import numpy as np

from ._samples import Array

_MOST_VOXELS = 1 << 26
# Without a shape, a PSF reaches this many times as far as its first dark ring, and as its first dark place in depth.
_RINGS = {"widefield": (12, 6), "confocal": (3, 3)}


def psf(
    *,
    aperture: float,
    wavelength: float,
    voxel_size: Sequence[float],
    kind: Literal["widefield", "confocal"] = "widefield",
    immersion_index: float = 1.515,
    sample_index: float | None = None,
    depth: float = 0,
    excitation: float | None = None,
    pinhole: float = 1,
    shape: Sequence[int] | None = None,
) -> Array:
    """A PSF with the axes ZYX that sums to 1, with its peak in the middle. All lengths are in micrometres.

    aperture: the objective's numerical aperture.
    wavelength: of the emitted light, such as 0.52.
    voxel_size: along z, y and x.
    immersion_index: the refractive index that the objective is made for: 1.515 for oil, 1.33 for water, 1 for air.
    sample_index: that of the sample, if it differs. The PSF is then that of a point `depth` behind the coverslip.
    excitation: the laser's wavelength, for kind="confocal". Default: `wavelength`.
    pinhole: its diameter in Airy units, for kind="confocal".
    shape: default: large enough for the light that matters.
    """
    sample_index = immersion_index if sample_index is None else sample_index
    excitation = wavelength if excitation is None else excitation
    if kind not in _RINGS:
        raise ValueError(f"kind is {kind!r}, but must be 'widefield' or 'confocal'")
    _require_within("wavelength, in micrometres,", wavelength, 0.1, 10)
    _require_within("excitation, in micrometres,", excitation, 0.1, 10)
    _require_within("immersion_index", immersion_index, 1, 3)
    _require_within("sample_index", sample_index, 1, 3)
    _require_within("aperture, which the immersion_index bounds,", aperture, 0.01, immersion_index)
    _require_within("depth, in micrometres,", depth, 0, 1000)
    _require_within("pinhole, in Airy units,", pinhole, 0, 20)
    if np.shape(voxel_size) != (3,):
        raise ValueError(f"voxel_size is {voxel_size!r}, but must be three lengths: along z, y and x")
    lens = _Lens(aperture, immersion_index, sample_index, depth)
    ring, dark_depth = lens.first_zeros(wavelength)
    for length, scale in zip(voxel_size, (dark_depth, ring, ring), strict=True):
        _require_within("voxel_size, in micrometres,", length, scale / 1000, 20 * scale)
    if shape is None:
        rings, depths = _RINGS[kind]
        reaches = zip((depths * dark_depth, rings * ring, rings * ring), voxel_size, strict=True)
        shape = [2 * math.ceil(reach / length) + 1 for reach, length in reaches]
    if len(shape) != 3 or min(map(operator.index, shape)) < 1:
        raise ValueError(f"shape is {shape!r}, but must be three whole numbers from 1 up")

    # Each pixel gathers the light of several points. A pinhole also gathers it from beyond the PSF's edge.
    fine = [math.ceil(6 * length / ring) for length in voxel_size[1:]]
    radius = pinhole * ring if kind == "confocal" else 0
    rims = [math.ceil(radius / length) for length in voxel_size[1:]]
    sides = [side + 2 * rim for side, rim in zip(shape[1:], rims, strict=True)]
    if shape[0] * math.prod(sides) > _MOST_VOXELS or math.prod(sides + fine) > _MOST_VOXELS:
        raise ValueError(f"A PSF of {tuple(shape)} voxels of {tuple(voxel_size)} µm is too large. Give a smaller shape")
    y, x = (
        ((np.arange(side * points) + 0.5) / points - 0.5 - side // 2) * length
        for side, points, length in zip(sides, fine, voxel_size[1:], strict=True)
    )
    distances = np.hypot(y[:, None], x)
    radii = np.arange(0, distances.max() + ring, lens.first_zeros(min(wavelength, excitation))[0] / 24)
    heights = lens.focus(wavelength) + (np.arange(shape[0]) - shape[0] // 2) * voxel_size[0]
    emitted = lens.intensity(wavelength, heights, radii)
    lit = lens.intensity(excitation, heights, radii) if kind == "confocal" else None
    hole = np.fft.rfft2(np.hypot(*np.meshgrid(*map(_wrapped, (y, x)), indexing="ij")) <= radius)

    slices = []
    for index, profile in enumerate(emitted):
        light = np.interp(distances, radii, profile)
        if lit is not None:
            passed = np.fft.irfft2(np.fft.rfft2(light) * hole, light.shape).clip(0)
            light = passed * np.interp(distances, radii, lit[index])
        pixels = light.reshape(sides[0], fine[0], sides[1], fine[1]).sum(axis=(1, 3))
        slices.append(pixels[rims[0] : rims[0] + shape[1], rims[1] : rims[1] + shape[2]])
    volume: Array = (np.array(slices) / np.sum(slices)).astype(np.float32)
    return volume


def _require_within(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise ValueError(f"{name} is {value}, but must be from {lowest:.3g} to {highest:.4g}")


def _wrapped(places: Array) -> Array:
    """The distances of evenly spaced places from the first, on a circle."""
    ahead: Array = places - places[0]
    nearer: Array = np.minimum(ahead, np.roll(ahead[::-1], 1))
    return nearer


def _bessel(arguments: Array) -> Array:
    """J0, from a table of its integral. The midpoint rule converges once it has more points than the argument."""
    table = np.arange(0, arguments.max() + 1, 0.02)
    count = int(table[-1] / 2) + 16
    sums = sum(np.cos(table * math.sin((point + 0.5) * math.pi / (2 * count))) for point in range(count))
    values: Array = np.interp(arguments, table, sums / count)
    return values


class _Lens:
    def __init__(self, aperture: float, immersion_index: float, sample_index: float, depth: float) -> None:
        # No light leaves the sample at a wider angle than a right one.
        self._aperture = min(aperture, sample_index)
        self._immersion, self._sample, self._depth = immersion_index, sample_index, depth

    def _axial(self, index: float, sines: Array | float) -> Array:
        """n cos(angle) in a medium, of the rays with these n sin(angle)."""
        along: Array = np.sqrt(np.maximum(index**2 - np.square(sines), 0))
        return along

    def first_zeros(self, wavelength: float) -> tuple[float, float]:
        """How far from the focus the light first vanishes: across, and along the axis."""
        return 0.61 * wavelength / self._aperture, wavelength / float(
            self._immersion - self._axial(self._immersion, self._aperture)
        )

    def intensity(self, wavelength: float, heights: Array, radii: Array) -> Array:
        """With the objective moved by each height towards the sample, at each distance from the axis."""
        ring, dark_depth = self.first_zeros(wavelength)
        count = 64 + int(16 * (radii.max() / ring + (np.abs(heights).max() + self._depth) / dark_depth))
        sines = (np.arange(count) + 0.5) / count * self._aperture
        paths = self._depth * self._axial(self._sample, sines) - heights[:, None] * self._axial(self._immersion, sines)
        number = 2 * math.pi / wavelength
        fields = (np.exp(1j * number * paths) * sines / count) @ _bessel(number * sines[:, None] * radii)
        power: Array = np.abs(fields) ** 2
        return power

    def focus(self, wavelength: float) -> float:
        """The height at which the point is brightest. It lies between those at which its rays cross the axis."""
        if self._depth == 0 or self._sample == self._immersion:
            return self._depth
        sines = np.array([0, 0.95 * self._aperture])
        ends = self._depth * self._axial(self._immersion, sines) / self._axial(self._sample, sines)
        dark_depth = self.first_zeros(wavelength)[1]
        heights = np.linspace(ends.min() - dark_depth, ends.max() + dark_depth, 400)
        for _ in range(2):
            best = heights[self.intensity(wavelength, heights, np.zeros(1)).argmax()]
            heights = best + np.linspace(-1, 1, 41) * (heights[1] - heights[0])
        return float(best)
