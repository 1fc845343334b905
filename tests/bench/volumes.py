"""Times the filters of volumes, from the host and back. Peers that are not installed are left out."""

import argparse
import importlib.util
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import quell

STEPS = 10
OPTICS = {"aperture": 1.4, "wavelength": 0.52, "voxel_size": (0.2, 0.1, 0.1)}


def recording(shape):
    """The mean of a camera with a gain of 2 and a black level of 100, and one stack from it."""
    z, y, x = (
        np.sin(np.arange(side, dtype=np.float32) / period) for side, period in zip(shape, (3, 5, 5), strict=True)
    )
    truth, stack = np.empty(shape, np.float32), np.empty(shape, np.uint16)

    def expose(index):
        photons = 30 + 20 * z[index] * np.outer(y, x)
        truth[index] = 2 * photons + 100
        noise = np.random.default_rng(index).standard_normal(shape[1:], np.float32)
        stack[index] = np.rint(truth[index] + 2 * np.sqrt(photons) * noise)

    with ThreadPoolExecutor() as pool:
        list(pool.map(expose, range(shape[0])))
    return truth, stack


def timed(name, work, runs=3):
    """The least time of some runs, and the result. The first builds kernels and plans."""
    times = []
    for _ in range(runs):
        result = None  # Freed outside the timing.
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    print(f"  {name}: {min(times):.3f} s (first call {times[0]:.2f} s)", flush=True)
    return min(times), result


def check(result, expected, most):
    """A timing counts only if the result is right."""
    if not (error := (result[::3, ::5, ::5] - expected[::3, ::5, ::5].astype(np.float32)).std()) < most:
        sys.exit(f"The result is wrong, by {error}")


def in_cupy(stack, psf):
    """The same steps, on a mirrored canvas with no more margin than the PSF's reach."""
    import cupy as cp
    from scipy.fft import next_fast_len

    sides = [next_fast_len(side + own - 1, real=True) for side, own in zip(stack.shape, psf.shape, strict=True)]
    margins = [
        (own // 2, whole - side - own // 2) for whole, side, own in zip(sides, stack.shape, psf.shape, strict=True)
    ]
    observed = cp.pad(cp.asarray(stack), margins, "symmetric").astype(cp.float32)
    placed = cp.zeros_like(observed)
    placed[tuple(map(slice, psf.shape))] = cp.asarray(psf)
    there = cp.fft.rfftn(cp.roll(placed, [-(own // 2) for own in psf.shape], (0, 1, 2)))
    back, estimate, ahead = there.conj(), observed, observed
    go_on = cp.ElementwiseKernel(
        "T now, T last, T momentum",
        "T next",
        "T rise = momentum * (now - last); next = rise < 0 ? now * now / (now - rise) : now + rise",
    )
    for step in range(STEPS):
        ratio = observed / cp.fft.irfftn(cp.fft.rfftn(ahead) * there, sides)
        last, estimate = estimate, ahead * cp.fft.irfftn(cp.fft.rfftn(ratio) * back, sides)
        ahead = go_on(estimate, last, np.float32(step / (step + 3)))
    inside = tuple(slice(before, before + side) for (before, _), side in zip(margins, stack.shape, strict=True))
    return cp.rint(estimate[inside]).astype(cp.uint16).get()


def speed(shape, device, peers):
    truth, stack = recording(shape)
    psf, noise = quell.psf(**OPTICS), (stack[::3, ::5] - truth[::3, ::5]).std()
    print(f"A stack of {shape} uint16, and a widefield PSF of {psf.shape}")
    options = {"axes": "ZYX", "dtype": np.uint16, "device": device}
    denoising, clean = timed("denoise", lambda: quell.denoise(stack, **options))
    timed("Richardson-Lucy, 1 step", lambda: quell.deconvolve(stack, psf, method="rl", iterations=1, **options))
    lucy, sharp = timed(
        f"{STEPS} steps", lambda: quell.deconvolve(stack, psf, method="rl", iterations=STEPS, **options)
    )
    if "cupy" in peers:
        check(sharp, timed("the same steps in CuPy", lambda: in_cupy(stack, psf), 2)[1], noise / 3)
    else:
        corner = quell.deconvolve(stack[:, :160, :160], psf, method="rl", iterations=STEPS, **options)
        check(sharp[:, :64, :64], corner[:, :64, :64], 1)
    check(clean, truth, noise / 3)
    if "skimage" in peers:
        from skimage.restoration import richardson_lucy

        theirs, _ = timed("scikit-image", lambda: richardson_lucy(stack.astype(np.float32), psf, STEPS, clip=False), 1)
        print(f"    {theirs / lucy:.1f} times as long")
    if "bm4d" in peers:
        from bm4d import bm4d

        small = stack[:32, :64, :64]
        theirs, _ = timed(f"bm4d on {small.shape}", lambda: bm4d(small, noise), 1)
        print(f"    {theirs / small.size / (denoising / stack.size):.0f} times as long for each voxel")


def growth(shape, device):
    """With the device's memory capped at 2 GiB."""
    psf, times = quell.psf(**OPTICS), []
    options = {"axes": "ZYX", "dtype": np.uint16, "device": device, "memory": 2048}
    for size in shape, (shape[0], 2 * shape[1], 5 * shape[2]):
        stack = recording(size)[1]
        print(f"A stack of {size}")
        filters = {
            "denoise": quell.denoise,
            "deconvolve": lambda own, **more: quell.deconvolve(own, psf, method="rl", **more),
        }
        times.append(
            [timed(name, lambda work=work, stack=stack: work(stack, **options), 2)[0] for name, work in filters.items()]
        )
    print("Ten times the voxels take {:.1f} and {:.1f} times as long".format(*np.divide(times[1], times[0])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("part", nargs="?", choices=["speed", "growth"], default="speed")
    parser.add_argument("--device")
    parser.add_argument(
        "--shape", type=int, nargs=3, metavar="SIDE", help="default: 64 1024 1024 on a GPU, else 64 256 256"
    )
    arguments = parser.parse_args()
    is_gpu = arguments.device != "cpu" and any(device.is_gpu for device in quell.devices())
    shape = tuple(arguments.shape or ((64, 1024, 1024) if is_gpu else (64, 256, 256)))
    peers = [name for name in (["cupy"] if is_gpu else ["skimage", "bm4d"]) if importlib.util.find_spec(name)]
    if arguments.part == "speed":
        speed(shape, arguments.device, [] if arguments.alone else peers)
    else:
        growth(shape, arguments.device)


if __name__ == "__main__":
    main()
