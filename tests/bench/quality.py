"""Scores denoisers by PSNR on the pictures in samples/, with noise of several kinds, and by the bits that they save."""

import argparse
import shlex
import tempfile
from pathlib import Path

import numpy as np
from events import print_events
from footage import Footage
from harness import LAUNCHER, Harness
from noises import camera, coarse, photons, white

QUELL = {"fast": "quell=preset=fast", "classic": "quell=method=classic", "quell": "quell", "best": "quell=preset=best"}
# Each peer gets the best of these strengths, for each row by itself. They are multiples of the noise's deviation.
PEERS = {
    "nlmeans": lambda sigma: [
        f"nlmeans=s={np.clip(sigma * k, 1, 30):.2f}" for k in (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.95, 1.2)
    ],
    "fftdnoiz": lambda sigma: [
        f"fftdnoiz=sigma={min(sigma * k, 100):.2f}:prev={n}:next={n}" for k in (0.5, 1, 1.5, 2, 3, 4, 6) for n in (0, 1)
    ],
    "hqdn3d": lambda sigma: [
        f"hqdn3d={sigma * k:.2f}:{sigma * k:.2f}:{sigma * t:.2f}" for k in (0.2, 0.5, 1, 2, 3) for t in (0.5, 1.5, 3)
    ],
}

CITY = ("city.mkv", "yuv420p", 360, 202)
# A slow pan over a still, so that parts of the picture are smooth.
PAN = ("camera.png", "yuv420p", 448, 320, "loop=15:1,crop=448:320:2*n:40")
CASES = [
    ("city, camera, x264 CRF 23", CITY, camera(8), ("libx264", 23)),
    ("city, camera, x265 CRF 24", CITY, camera(8), ("libx265", 24)),
    ("pan, camera, x264 CRF 23", PAN, camera(8), ("libx264", 23)),
    ("city, camera", CITY, camera(8), None),
    ("city, white 20", CITY, white(20), None),
    ("city, white 5", CITY, white(5), None),
    ("city, correlated 10", CITY, coarse(10), None),
    ("city as RGB, white 20", ("city.mkv", "gbrp", 360, 202), white(20), None),
    ("grey still, white 25", ("camera.png", "gray", 512, 512), white(25), None),
    ("grey still, 40 photons at white", ("cell.png", "gray", 550, 660), photons(40), None),
]


def best_graph(graphs, noisy, truth):
    """The peer's strength that suits this clip, and its PSNR."""
    sigma = np.std(noisy.frames - truth.frames.astype(float))
    return max(((graph, noisy.filtered(graph).psnr(truth)) for graph in graphs(sigma)), key=lambda pair: pair[1])


def make_case(harness, picture, add_noise, encoder):
    truth = Footage.load(harness, *picture)
    noisy = truth.with_noise(add_noise)
    return noisy.encoded(*encoder)[0] if encoder else noisy, truth


def print_scores(harness):
    print(f"{'PSNR in dB':<32}" + "".join(f"{name:>10}" for name in ["noisy", *PEERS, *QUELL]))
    for label, *case in CASES:
        noisy, truth = make_case(harness, *case)
        peers = [best_graph(graphs, noisy, truth)[1] for graphs in PEERS.values()]
        scores = [noisy.psnr(truth), *peers, *(noisy.filtered(graph).psnr(truth) for graph in QUELL.values())]
        print(f"{label:<32}" + "".join(f"{score:10.2f}" for score in scores), flush=True)


def rate_curve(footage, truth):
    """The PSNR after x264 at falling CRF, as long as it rises, and the logarithm of the size."""
    points = []
    for crf in range(36, 15, -2):
        decoded, size = footage.encoded("libx264", crf)
        if not points or decoded.psnr(truth) > points[-1][0]:
            points.append((decoded.psnr(truth), np.log(size)))
    return np.transpose(points)


def print_savings(harness):
    """Each rival is encoded at CRF 23. Quell's result is then encoded at the rate that gives the same PSNR."""
    print(f"\n{'Bits that quell saves, against':<32}{'no filter':>10}{'hqdn3d':>10}")
    for label, *case in CASES[:4]:
        noisy, truth = make_case(harness, *case)
        scores, log_sizes = rate_curve(noisy.filtered("quell"), truth)
        savings = []
        for rival in (noisy, noisy.filtered(best_graph(PEERS["hqdn3d"], noisy, truth)[0])):
            decoded, size = rival.encoded("libx264", 23)
            savings.append(1 - np.exp(np.interp(decoded.psnr(truth), scores, log_sizes, right=np.nan)) / size)
        print(f"{label:<32}" + "".join(f"{saving:10.0%}" for saving in savings), flush=True)


def main():
    suites = {"scores": print_scores, "savings": print_savings, "events": print_events}
    parser = argparse.ArgumentParser(prog="tools/quality", description=__doc__)
    parser.add_argument("--ffmpeg", type=shlex.split, default=LAUNCHER, help="the command that has the filters")
    parser.add_argument("--suite", action="append", choices=suites, help="default: all")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(arguments.ffmpeg, None, Path(folder))
        for suite in arguments.suite or suites:
            suites[suite](harness)


if __name__ == "__main__":
    main()
