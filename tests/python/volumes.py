"""Stacks whose truth is known, and the filters of volumes as formulas in double precision."""

import itertools

import numpy as np

BORDERS = {"mirror": "symmetric", "clamp": "edge", "repeat": "wrap", "zero": "constant"}


def blurred(volume, *deviations):
    """By a Gaussian, wrapping round."""
    grids = np.meshgrid(*map(np.fft.fftfreq, volume.shape), indexing="ij", sparse=True)
    gain = np.exp(-2 * np.pi**2 * sum((grid * own) ** 2 for grid, own in zip(grids, deviations, strict=True)))
    return np.fft.ifftn(np.fft.fftn(volume) * gain).real


def organelles(shape, seed=1):
    """Photons: spots and folded sheets on a dim ground."""
    random = np.random.default_rng(seed)
    field = blurred(random.normal(size=shape), 3, 5, 5)
    sheets = (np.abs(field / field.std() - 1) < 0.15) * 60.0
    return 2 + blurred(sheets + 1500 * (random.random(shape) < 3e-4), 1.3, 1, 1).clip(0)


def camera(photons, seed=1):
    """A gain of 2, a black level of 100 and read noise of 3."""
    random = np.random.default_rng(seed)
    return np.rint(2 * random.poisson(photons) + random.normal(100, 3, photons.shape)).astype(np.uint16)


def gain(result, raw, photons, axis=None):
    """The fall in error, in dB."""
    before, after = (np.square(each - (2 * photons + 100)).mean(axis) for each in (raw, result))
    return 10 * np.log10(before / after)


def convolved(volume, kernel, border):
    """By direct sums."""
    wide = np.pad(volume.astype(float), [(side - 1 - side // 2, side // 2) for side in kernel.shape], BORDERS[border])
    windows = np.lib.stride_tricks.sliding_window_view(wide, kernel.shape)
    return np.einsum("zyxabc,abc->zyx", windows, kernel[::-1, ::-1, ::-1])


def _endless(volume, psf, border, filter):
    """`filter` takes the extended volume and the PSF's spectrum."""
    margin = 16
    # A whole number of periods is exact.
    after = [
        margin + (-(side + 2 * margin) % (2 * side) if border in ("mirror", "repeat") else 8) for side in volume.shape
    ]
    wide = np.pad(volume.astype(float), [(margin, own) for own in after], BORDERS[border])
    placed = np.pad(psf / psf.sum(), [(0, whole - side) for whole, side in zip(wide.shape, psf.shape, strict=True)])
    spectrum = np.fft.rfftn(np.roll(placed, [-(side // 2) for side in psf.shape], (0, 1, 2)))
    return filter(wide, spectrum)[tuple(slice(margin, margin + side) for side in volume.shape)]


def _times(volume, spectrum):
    return np.fft.irfftn(np.fft.rfftn(volume) * spectrum, volume.shape, (0, 1, 2))


def wiener(volume, psf, noise, border):
    return _endless(volume, psf, border, lambda wide, h: _times(wide, (1 + noise) * h.conj() / (abs(h) ** 2 + noise)))


def richardson_lucy(volume, psf, iterations, border, accelerate=False):
    def iterate(observed, spectrum):
        estimate = ahead = observed if accelerate else np.ones_like(observed)
        for step in range(iterations):
            ratio = observed / np.maximum(_times(ahead, spectrum), 1e-9)
            last, estimate = estimate, ahead * _times(ratio, spectrum.conj())
            rise = accelerate * step / (step + 3) * (estimate - last)
            ahead = np.where(rise < 0, estimate**2 / (estimate + abs(rise) + 1e-30), estimate + rise)
        return estimate

    return _endless(volume, psf, border, iterate)


def _shrunk(samples, pilot, variance, wariness, offsets, keeps_light):
    """One pass over cubes. Without a pilot, it takes a threshold."""
    cosines = np.cos(np.pi * np.outer(np.arange(8), np.arange(8) + 0.5) / 8) / 2
    cosines[0] /= np.sqrt(2)
    basis = np.kron(np.kron(cosines, cosines), cosines)
    sums, weights = np.zeros((2, *np.add(samples.shape, 16)))
    wide = [np.pad(each, 8, "symmetric") for each in (samples, samples if pilot is None else pilot)]
    for offset in offsets:
        for corner in itertools.product(
            *(range(8 - own, side + 8, 8) for own, side in zip(offset, samples.shape, strict=True))
        ):
            cube = tuple(slice(start, start + 8) for start in corner)
            terms, guide = (basis @ each[cube].ravel() for each in wide)
            gains = (
                1.0 * (guide**2 > wariness * variance) if pilot is None else guide**2 / (guide**2 + wariness * variance)
            )
            gains[0] = 1
            weight = 1 if keeps_light else 1 / (gains @ gains)
            sums[cube] += weight * (basis.T @ (gains * terms)).reshape(8, 8, 8)
            weights[cube] += weight
    return sums[8:-8, 8:-8, 8:-8] / weights[8:-8, 8:-8, 8:-8]


def denoised(volume, sigma):
    """With preset=fast, of noise that is white and the same at every level."""
    offsets = [(5 * grid % 8, 3 * grid % 8, grid) for grid in range(8)]
    pilot = _shrunk(volume, None, sigma**2, 9, offsets, False)
    result = _shrunk(volume, pilot, sigma**2, 0.6, offsets, True)
    return result + _shrunk(volume - result, None, sigma**2, np.inf, offsets, True)
