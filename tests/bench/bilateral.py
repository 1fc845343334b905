"""The benchmark of quell_bilateral, with OpenCV's filter as the peer on a CPU."""

import time

import numpy as np
from harness import psnr
from report import heading


def follows_formula(sigma_s, sigma_r, radius):
    """Checks the top left corner of the first plane."""

    def check(result, clip, side=96):
        padded = np.pad(clip.first_plane(clip.noisy), radius, "edge")
        centre = padded[radius : radius + side, radius : radius + side]
        weights = total = 0
        for down, right in np.ndindex(2 * radius + 1, 2 * radius + 1):
            neighbour = padded[down : down + side, right : right + side]
            distance = np.hypot(down - radius, right - radius)
            weight = np.exp(-((distance / sigma_s) ** 2 + ((neighbour - centre) / (255 * sigma_r)) ** 2) / 2)
            weights, total = weights + weight, total + weight * neighbour
        difference = np.abs(clip.first_plane(result)[:side, :side] - total / weights).max()
        return None if difference <= 0.51 else f"differs from the formula by {difference:.2f}"

    return check


def is_near(exact):
    def check(result, _clip):
        closeness = psnr(result, exact)
        print(f"  the next row is {closeness:.1f} dB from the exact result")
        return None if closeness >= 42 else "is too far from that"

    return check


def opencv_milliseconds(clip):
    import cv2  # Only this row needs it.

    samples = clip.noisy.astype(np.uint8)
    planes = [clip.first_plane(samples), *samples[clip.width * clip.height :].reshape(2, clip.height // 2, -1)]
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for plane in planes:
            cv2.bilateralFilter(plane, 19, 25.5, 3, borderType=cv2.BORDER_REPLICATE)
        times.append(1000 * (time.perf_counter() - start))
    return np.median(times)


def bilateral(harness, report):
    clip = harness.clip("yuv420p")
    api = "opencl" if harness.on_gpu else None
    heading("1080p yuv420p, sigmaR=0.1" + (", on the device" if api else ""))
    nine, check = "quell_bilateral=3:0.1:radius=9", follows_formula(3, 0.1, 9)
    base = report.time("quell_bilateral, radius 9", clip, nine, check, api)
    for kernel in ("tile", "direct") if harness.on_gpu else ("slide", "tile", "direct"):
        report.time(f"the same, kernel={kernel}", clip, f"{nine}:kernel={kernel}", check, api, base)
    if not harness.on_gpu:
        report.row("OpenCV's bilateralFilter, diameter 19", opencv_milliseconds(clip), base)
    report.time("quell_bilateral, sigmaS=8", clip, "quell_bilateral=8:0.1", follows_formula(8, 0.1, 24), api, base)
    for sigma_s in (8, 16, 32) if harness.on_gpu else (8, 16):
        graph = f"quell_bilateral={sigma_s}:0.1"
        near = is_near(harness.first_frame(clip, graph))
        report.time(f"method=fast, sigmaS={sigma_s}", clip, f"{graph}:method=fast", near, api, base)
