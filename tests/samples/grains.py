"""Clips with known grain, and statistics of the grain that is removed from them and rebuilt."""

import re

import numpy as np
from support import ffmpeg

QUICK_AV1 = ["-c:v", "libaom-av1", "-cpu-used", "8", "-crf", "30"]
AREAS = {"dark": (0, 80), "middle": (80, 160), "bright": (160, 256)}


class Video:
    """Frames as three arrays of (time, row, column), in the code values of 8 bits."""

    def __init__(self, pix_fmt, width, height):
        self.pix_fmt, self.width, self.height = pix_fmt, width, height
        self.unit = 4 if "10" in pix_fmt else 1
        self.type = np.dtype("<u2" if self.unit > 1 else "u1")
        self.down, self.across = (2 if "420" in pix_fmt else 1), (1 if "444" in pix_fmt else 2)

    def read(self, *arguments):
        data = ffmpeg(*arguments, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", self.pix_fmt, "-")
        colour = (self.height // self.down, self.width // self.across)
        sizes = np.cumsum([self.width * self.height, np.prod(colour), np.prod(colour)])
        y, u, v = np.split(np.frombuffer(data, self.type).reshape(-1, sizes[-1]) / self.unit, sizes[:2], axis=1)
        return [y.reshape(-1, self.height, self.width), u.reshape(-1, *colour), v.reshape(-1, *colour)]

    def write(self, path, planes, *options):
        samples = np.hstack([plane.reshape(len(plane), -1) for plane in planes])
        data = np.rint(samples.clip(0, 255) * self.unit).astype(self.type).tobytes()
        raw = ["-f", "rawvideo", "-pix_fmt", self.pix_fmt, "-s", f"{self.width}x{self.height}"]
        ffmpeg(*raw, "-i", "-", "-c:v", "ffv1", *options, "-y", path, input=data)
        return path

    def ramp(self, frames):
        luma = np.broadcast_to(np.linspace(30, 220, self.width), (frames, self.height, self.width))
        return [luma, *(np.full_like(self.under(luma), level) for level in (110, 140))]

    def under(self, luma):
        """The means of the luma under each sample of colour."""
        return luma.reshape(len(luma), -1, self.down, self.width // self.across, self.across).mean((2, 4))

    def with_grain(self, planes, blurs=(0, 0), strength=1, likeness=0.6):
        """Grain that peaks in the lower mid-tones, as a camera's does. V's has `likeness` with the luma's."""
        random = np.random.default_rng(1)
        y, u, v = (blurred_noise(random, plane.shape, blurs[index > 0]) for index, plane in enumerate(planes))
        deviation = strength * np.interp(planes[0], [0, 70, 255], [4, 8, 2.5])
        v = np.sqrt(1 - likeness**2) * v + likeness * self.under(y) / self.under(y).std()
        return [
            planes[0] + y * deviation,
            *(p + n * self.under(deviation) / 2 for p, n in ((planes[1], u), (planes[2], v))),
        ]

    def rebuilt(self, path):
        """The grain that dav1d adds."""
        shown, bare = (
            self.read("-c:v", "libdav1d", *more, "-i", path) for more in ([], ["-export_side_data", "film_grain"])
        )
        return difference(shown, bare)

    def figures(self, noise, clean):
        """The deviations and the correlations of some noise, by name."""
        deviations, correlations = {}, {"V with Y": correlation(noise[2], self.under(noise[0]))}
        for name, plane, level in zip("YUV", noise, [clean[0], *[self.under(clean[0])] * 2], strict=True):
            for area, (low, high) in AREAS.items():
                deviations[f"{name} {area}"] = rms(plane[(level >= low) & (level < high)])
            correlations[f"{name} across"] = correlation(plane[:, :, 1:], plane[:, :, :-1])
            correlations[f"{name} down"] = correlation(plane[:, 1:], plane[:, :-1])
        return deviations, correlations


def blurred_noise(random, shape, blur):
    """Of deviation 1, after a Gaussian blur of so many samples."""
    squares = np.fft.fftfreq(shape[1])[:, None] ** 2 + np.fft.fftfreq(shape[2]) ** 2
    noise = np.fft.ifft2(np.fft.fft2(random.normal(size=shape)) * np.exp(-2 * (np.pi * blur) ** 2 * squares)).real
    return noise / noise.std()


def difference(planes, others):
    return [plane - other for plane, other in zip(planes, others, strict=True)]


def rms(values):
    return np.sqrt(np.mean(values**2))


def correlation(a, b):
    return np.mean(a * b) / max(rms(a) * rms(b), 1e-9)


def segments(table):
    """The start and the end of each that has grain, in seconds."""
    entries = re.findall(r"^E (\d+) (\d+) 1 ", table.read_text(), re.MULTILINE)
    return [(int(start) / 1e7, int(end) / 1e7) for start, end in entries]
