"""Times the installed Python package. The part nlmeans needs scikit-image, and memory the extra tiff."""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import quell


@functools.cache
def scene(side):
    """The mean of a camera with a gain of 2 and a black level of 100, and its deviation."""
    wave = np.sin(np.arange(side, dtype=np.float32) / 9)
    photons = 30 + 20 * np.outer(wave, wave)
    return 2 * photons + 100, 2 * np.sqrt(photons)


def exposure(number, side):
    """Each has noise of its own: noise that repeats within the span would count as signal."""
    mean, deviation = scene(side)
    samples = np.random.default_rng(number).standard_normal((side, side), np.float32)
    samples *= deviation
    samples += mean
    return np.rint(samples, out=samples).astype(np.uint16)


def recording(count, side):
    stack = np.empty((count, side, side), np.uint16)
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # Drawing the noise is slower than a GPU removes it.
        list(pool.map(lambda number: np.copyto(stack[number], exposure(number, side)), range(count)))
    return stack


def seconds(work, repeats=1):
    """The least of some runs, and the last one's result."""
    times = []
    for _ in range(repeats):
        result = None  # Freed outside the timing.
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def check(result, raw):
    """A timing counts only if the noise is gone."""
    truth, _ = scene(raw.shape[-1])
    if not (result - truth).std() < (raw - truth).std() / 2:
        sys.exit("The result is wrong")


def frames(device):
    side, count = (2048, 200) if device.is_gpu else (256, 80)
    stack = recording(count, side)
    print(f"{count} frames of {side}x{side} uint16, to float32")

    def report(name, taken, last):
        check(last, stack[-1])
        print(f"  {name:<34}{count / taken:7.0f} frames a second, {taken / live:.2f} times the Denoiser's time")

    def feed(frames):
        for frame in frames:
            result = denoiser(frame)
        return result

    with quell.Denoiser() as denoiser:
        live, last = seconds(lambda: feed(stack), 2)
    report("Denoiser", live, last)
    for name, options in ("denoise, span=0", {"span": 0}), ("denoise", {}):
        result = None
        # A virtual machine is slow to hand out memory for the first time, and the first run also builds kernels.
        taken, result = seconds(functools.partial(quell.denoise, stack, **options), 2)
        report(name, taken, result[-1])
    report("denoise, into memory used before", seconds(lambda: quell.denoise(stack, out=result))[0], result[-1])


def streams(_device):
    stack = recording(200, 64)
    one, result = seconds(lambda: quell.denoise(stack), 3)
    check(result[-1], stack[-1])
    many, result = seconds(lambda: quell.denoise(stack.reshape(20, 10, 64, 64), axes="CTYX"), 3)
    check(result[-1, -1], stack[-1])
    print(f"200 frames of 64x64: {one:.2f} s as one stream, {many:.2f} s as 20, which is {many / one:.2f} times that")


def nlmeans(_device):
    from skimage.restoration import denoise_nl_means

    picture = exposure(0, 512).astype(np.float32)
    truth, _ = scene(512)
    ours, result = seconds(lambda: quell.nlmeans(picture, h=14, p=7, r=15), 3)
    check(result, picture)
    theirs, peer = seconds(lambda: denoise_nl_means(picture, 7, 7, h=14, preserve_range=True), 3)
    print("Non-local means on 512x512, patch 7, window 15")
    print(f"  quell.nlmeans  {1000 * ours:7.1f} ms, error {(result - truth).std():.2f}")
    print(
        f"  scikit-image   {1000 * theirs:7.1f} ms, error {(peer - truth).std():.2f}, {theirs / ours:.1f} times as long"
    )


def memory(_device):
    import tifffile

    def peak_mebibytes(count):
        with tempfile.TemporaryDirectory() as folder:
            pages = (exposure(number, 512) for number in range(count))
            tifffile.imwrite(Path(folder, "raw.tif"), pages, shape=(count, 512, 512), dtype=np.uint16)
            command = [sys.executable, "-m", "quell.tiff", Path(folder, "raw.tif"), "-o", Path(folder, "clean.tif")]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
                usage = os.wait4(child.pid, 0)[2]
            check(tifffile.imread(Path(folder, "clean.tif"), key=count - 1), exposure(count - 1, 512))
            return usage.ru_maxrss / 1024

    peak_mebibytes(70)  # Fills the driver's kernel cache.
    short, long = peak_mebibytes(100), peak_mebibytes(1000)
    print(
        f"quell-tiff on 512x512: {short:.0f} MiB for 100 frames, {long:.0f} MiB for 1000, {long / short:.2f} times that"
    )


def main():
    parts = {part.__name__: part for part in (memory, frames, streams, nlmeans)}  # A child inherits a larger peak.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    chosen = parser.parse_args().parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"There is no part {min(unknown)}")
    device = next(device for device in quell.devices() if device.is_default)
    print(f"Quell {quell.__version__} on {device.name}")
    for name, part in parts.items():
        if name in chosen or not chosen:
            part(device)


if __name__ == "__main__":
    main()
