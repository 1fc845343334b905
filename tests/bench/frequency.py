"""The benchmark of the frequency-domain filters."""

import numpy as np
from report import heading

SIDE = 33
DEVIATION = 2.5
MARGIN = 128


def with_kernel(graph, size=f"{SIDE}x{SIDE}", pix_fmt="gray16le", peak=65535):
    """Feeds a two-input filter with a Gaussian."""
    bell = f"'{peak}*exp(-(pow(X-floor(W/2),2)+pow(Y-floor(H/2),2))/{2 * DEVIATION**2})'"
    return f"null[frame];color=s={size}:d=0.04,format={pix_fmt},geq={bell}[kernel];[frame][kernel]{graph}"


def blur(f):
    return np.exp(-2 * (np.pi * DEVIATION * f) ** 2)


def apply(gain, padded):
    frequency = np.hypot(np.fft.fftfreq(padded.shape[0])[:, None], np.fft.rfftfreq(padded.shape[1]))
    return np.fft.irfft2(np.fft.rfft2(padded) * gain(frequency), padded.shape)


def convolved(padded):
    return apply(blur, padded)


def wiener(padded):
    return apply(lambda f: 1.01 * blur(f) / (blur(f) ** 2 + 0.01), padded)


def bandpass(padded):
    band = apply(lambda f: (1 - np.exp(-((80 * f) ** 2))) * np.exp(-((6 * f) ** 2)), padded)
    return band + padded[MARGIN:-MARGIN, MARGIN:-MARGIN].mean()


def richardson_lucy(padded):
    estimate = np.ones_like(padded)
    for _ in range(10):
        estimate *= convolved(padded / convolved(estimate))
    return estimate


def follows(formula):
    """Checks the first plane, to 1 in 1000 of its range and the rounding."""

    def check(result, clip):
        expected = formula(np.pad(clip.first_plane(clip.noisy), MARGIN, "symmetric"))[MARGIN:-MARGIN, MARGIN:-MARGIN]
        difference = np.abs(clip.first_plane(result) - np.clip(expected, 0, 255)).max()
        allowed = 0.255 + 0.5 * 255 / (2**clip.depth - 1)
        return None if difference <= allowed else f"differs from the formula by {difference:.2f}"

    return check


def is_smoother(result, clip):
    def roughness(samples):
        return np.diff(clip.first_plane(samples)).std()

    return None if roughness(result) < roughness(clip.noisy) / 2 else "is not blurred"


def frequency(harness, report):
    api = "opencl" if harness.on_gpu else None
    camera = harness.clip("gray16le", 2048, 2048, depth=16)
    heading(f"2048x2048 gray16, {SIDE}x{SIDE} kernel" + (", on the device" if api else ""))
    base = report.time("quell_convolve", camera, with_kernel("quell_convolve"), follows(convolved), api)
    report.time("quell_deconvolve", camera, with_kernel("quell_deconvolve"), follows(wiener), api, base)
    report.time("quell_bandpass", camera, "quell_bandpass", follows(bandpass), api, base)
    lucy = with_kernel("quell_deconvolve=method=rl")
    report.time("quell_deconvolve=method=rl", camera, lucy, follows(richardson_lucy), api, base)

    clip = harness.clip("yuv420p")
    heading("1080p yuv420p, software frames")
    peer = with_kernel("convolve=impulse=first", "1920x1080", "yuv420p", 255)
    for _ in range(1 if harness.on_gpu else 3):  # A shared CPU changes its speed.
        base = report.time("quell_convolve", clip, with_kernel("quell_convolve"), follows(convolved))
        report.time("convolve", clip, peer, is_smoother, None, base)
