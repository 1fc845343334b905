"""Scores denoisers by PSNR on the pictures in samples/, with noise of several kinds added."""

import argparse
import shlex
import tempfile
from pathlib import Path

import numpy as np
from harness import LAUNCHER, RAW, ROOT, Harness, psnr

QUELL = ["quell=preset=fast", "quell", "quell=preset=best"]
# Each peer gets the best of these strengths, for each row by itself. They are multiples of the noise's deviation.
PEERS = {
    "nlmeans": lambda sigma: [f"nlmeans=s={np.clip(sigma * k, 1, 30):.2f}" for k in (0.5, 0.6, 0.7, 0.8, 0.95, 1.2)],
    "fftdnoiz": lambda sigma: [
        f"fftdnoiz=sigma={min(sigma * k, 100):.2f}:prev={n}:next={n}" for k in (1, 1.5, 2, 3, 4, 6) for n in (0, 1)
    ],
    "hqdn3d": lambda sigma: [
        f"hqdn3d={sigma * k:.2f}:0:{sigma * t:.2f}" for k in (0.5, 1, 2, 3) for t in (0.5, 1.5, 3)
    ],
}


def white(sigma):
    return lambda clean, random: clean + sigma * random.standard_normal(clean.shape)


def coarse(sigma):
    """Neighbours correlate by 0.5, as after demosaicing or scaling."""

    def add(clean, random):
        noise = random.standard_normal(clean.shape)
        for axis in (1, 2):
            noise = (noise + np.roll(noise, 1, axis)) / np.sqrt(2)
        return clean + sigma * noise

    return add


def photons(at_white):
    return lambda clean, random: random.poisson(clean * (at_white / 255)) * (255 / at_white)


CITY = ("city.mkv", 360, 202)
CASES = [
    ("still, deviation 25", ("camera.png", 512, 512), white(25)),
    ("still, 40 photons at white", ("cell.png", 550, 660), photons(40)),
    ("video, deviation 20", CITY, white(20)),
    ("video, deviation 5", CITY, white(5)),
    ("video, correlated, deviation 10", CITY, coarse(10)),
]


def score_case(harness, picture, add_noise):
    """The PSNR of the noisy clip, of each peer at its best, and of Quell's presets."""
    name, width, height = picture
    grey = [*RAW, "-pix_fmt", "gray"]

    def frames(arguments):
        return np.frombuffer(harness.run(arguments, [*grey, "-"]).stdout, np.uint8).reshape(-1, height, width)

    clean = frames(["-i", str(ROOT / "samples" / name), "-frames:v", "9"]).astype(float)
    noisy = np.clip(np.rint(add_noise(clean, np.random.default_rng(1))), 0, 255)
    path = harness.folder / "noisy.raw"
    noisy.astype(np.uint8).tofile(path)

    def score(graph):
        return psnr(frames([*grey, "-s", f"{width}x{height}", "-i", str(path), "-vf", graph]), clean)

    sigma = np.std(noisy - clean)
    return [psnr(noisy, clean), *(max(map(score, graphs(sigma))) for graphs in PEERS.values()), *map(score, QUELL)]


def main():
    parser = argparse.ArgumentParser(prog="tools/quality", description=__doc__)
    parser.add_argument("--ffmpeg", type=shlex.split, default=LAUNCHER, help="the command that has the filters")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(arguments.ffmpeg, None, Path(folder))
        print(f"{'PSNR in dB':<32}" + "".join(f"{name:>10}" for name in ["noisy", *PEERS, "fast", "balanced", "best"]))
        for label, picture, add_noise in CASES:
            scores = score_case(harness, picture, add_noise)
            print(f"{label:<32}" + "".join(f"{score:10.2f}" for score in scores), flush=True)


if __name__ == "__main__":
    main()
