"""How much of a brief event in photon counts comes through the denoiser."""

import numpy as np
from harness import RAW

SIDE, FRAMES, ONSETS = 128, 80, (20, 40, 60)
GROUND = 10  # Photons in each sample.
PHOTONS = (25, 50, 100, 200, 400)  # In the event, in each of its frames.
GRAPHS = ("quell", "quell=span=32", "quell=span=32:live=1")


def spots(width):
    """Sixteen Gaussian spots of one photon each."""
    profile = np.exp(-0.5 * ((np.arange(SIDE) % 32 - 15.7) / width) ** 2) / (width * np.sqrt(2 * np.pi))
    return np.outer(profile, profile)


def shares_kept(harness, width, length, photons):
    """For each graph: the spots' fitted brightness in their first frame, over that in the input."""
    shape = spots(width)
    truth = np.full((FRAMES, SIDE, SIDE), float(GROUND))
    for onset in ONSETS:
        truth[onset : onset + length] += photons * shape
    counts = np.random.default_rng(1).poisson(truth).astype("<f4")
    path = harness.folder / "events.raw"
    counts.tofile(path)

    def brightness(frames):
        return ((frames[list(ONSETS)] - GROUND) * shape).sum()

    def filtered(graph):
        source = [*RAW, "-pix_fmt", "grayf32le", "-s", f"{SIDE}x{SIDE}", "-i", str(path), "-vf", graph]
        return np.frombuffer(harness.run(source, [*RAW, "-"]).stdout, "<f4").reshape(counts.shape)

    return [brightness(filtered(graph)) / brightness(counts) for graph in GRAPHS]


def print_events(harness):
    print(f"\nPercent kept on a ground of {GROUND} photons, by {' / '.join(GRAPHS)}")
    print(f"{'Deviation, frames':<20}" + "".join(f"{f'{photons} photons':>16}" for photons in PHOTONS))
    for width in (1, 2, 4):
        for length in (1, 4):
            shares = (shares_kept(harness, width, length, photons) for photons in PHOTONS)
            cells = (" / ".join(f"{100 * share:.0f}" for share in each) for each in shares)
            print(f"{f'{width}, {length}':<20}" + "".join(f"{cell:>16}" for cell in cells), flush=True)
