"""What comes through the denoiser of events and of cells' responses in photon counts, and what it invents."""

import numpy as np
from harness import RAW

GRAPHS = ("quell", "quell=span=32", "quell=span=32:live=1")
GROUND = 10  # Photons in each sample.
PHOTONS = (25, 50, 100, 200, 400)  # In a spot, in each of its frames.
ONSETS = [20, 40, 60]
# The cells' radius and pitch in samples, their photons in each sample, their response, and whether all are busy.
CELLS = {
    "Apart, 12 across": (6, 24, 5, 0.3),
    "Apart, 3 across": (1.5, 12, 2, 1.0),
    "Touching, 12 across": (6, 12, 5, 0.3),
    "Touching and bright": (6, 12, 20, 0.3),
    "Touching, 8 across": (4, 8, 10, 0.3),
    "The same, all busy": (4, 8, 10, 0.3, True),
    "Touching, 20 across": (10, 20, 3, 0.3),
}


def filtered(harness, truth, more=0):
    """Counts for the truth and for `more` light, and what each graph makes of them."""
    counts = (np.random.default_rng(1).poisson(truth) + np.random.default_rng(4).poisson(more)).astype("<f4")
    path = harness.folder / "events.raw"
    counts.tofile(path)
    source = [*RAW, "-pix_fmt", "grayf32le", "-s", f"{truth.shape[2]}x{truth.shape[1]}", "-i", str(path), "-vf"]
    outputs = (harness.run([*source, graph], [*RAW, "-"]).stdout for graph in GRAPHS)
    return counts, [np.frombuffer(output, "<f4").reshape(counts.shape) for output in outputs]


def spots_kept(harness, width, length):
    """For each of PHOTONS and each graph: the spots' fitted brightness in their first frame, over that in the input."""
    profile = np.exp(-0.5 * ((np.arange(32) - 15.7) / width) ** 2) / (width * np.sqrt(2 * np.pi))
    shape = np.tile(np.outer(profile, profile), (4, len(PHOTONS)))
    truth = np.full((80, *shape.shape), float(GROUND))
    for onset in ONSETS:
        truth[onset : onset + length] += np.repeat(PHOTONS, 32) * shape
    counts, results = filtered(harness, truth)

    def brightness(frames):
        return ((frames[ONSETS] - GROUND) * shape).sum((0, 1)).reshape(-1, 32).sum(1)

    return np.transpose([brightness(result) / brightness(counts) for result in results])


def responses(harness, radius, pitch, photons, rise, busy=False):
    """A third of the cells answer five stimuli, and if the others are `busy`, those fire as often at random.

    For each graph: the share that shows in those, and in the others.
    """
    offsets = np.arange(120) % pitch - (pitch - 1) // 2
    inside = np.hypot(offsets[:, None], offsets) <= radius
    numbers = np.arange(120)[:, None] // pitch * 120 + np.arange(120) // pitch
    answers = inside & (np.random.default_rng(2).permutation(120 * 120)[numbers] % 3 == 0)
    age = np.arange(160) - np.arange(15, 160, 30)[:, None]
    response = rise * photons * np.where(age >= 0, np.exp(-np.abs(age) / 6), 0).sum(0)
    shifts = np.random.default_rng(3).integers(160, size=120 * 120)[numbers] * ~answers
    activity = response[(np.arange(160)[:, None, None] + shifts) % 160]
    resting = 1 + (photons - 1) * inside + activity * (busy & inside & ~answers)
    # The same photons with and without the answers, so that their noise is no part of the figures.
    without, before = filtered(harness, resting)
    counts, after = filtered(harness, resting, activity * answers)
    response -= response.mean()
    whole = np.tensordot(response, counts - without, 1)[answers].mean()
    sizes = [np.tensordot(response, one - other, 1) / whole for one, other in zip(after, before, strict=True)]
    return [size[answers].mean() for size in sizes], [size[inside & ~answers].mean() for size in sizes]


def false_spots(harness):
    """For each graph, in a million samples: peaks of 2.5 deviations of the input's noise at the size of a spot."""

    def blurred(frames):
        for axis in 1, 1, 1, 1, 2, 2, 2, 2:
            frames = (frames + np.roll(frames, 1, axis)) / 2
        return np.abs(frames - GROUND)

    def count(sizes, limit):
        around = np.max([np.roll(sizes, step, axis) for step in (1, -1) for axis in (1, 2)], 0)
        return np.sum((sizes > limit) & (sizes > around)) * 1e6 / sizes.size

    counts, results = filtered(harness, np.full((80, 224, 224), GROUND))
    limit = 2.5 * np.sqrt(np.mean(blurred(counts) ** 2))
    return [count(blurred(result), limit) for result in results]


def print_row(label, cells):
    texts = (" / ".join(f"{round(100 * share)}" for share in shares) for shares in cells)
    print(f"{label:<22}" + "".join(f"{text:>18}" for text in texts), flush=True)


def print_events(harness):
    print(f"\nPercent kept on a ground of {GROUND} photons, by {' / '.join(GRAPHS)}")
    print(f"{'Deviation, frames':<22}" + "".join(f"{f'{photons} photons':>18}" for photons in PHOTONS))
    for width in (1, 2, 4):
        for length in (1, 4):
            print_row(f"{width}, {length}", spots_kept(harness, width, length))
    print(f"\n{'Cells':<22}{'Percent kept':>18}{'In silent cells':>18}")
    for label, cells in CELLS.items():
        print_row(label, responses(harness, *cells))
    print("\nFalse spots in a million samples:", " / ".join(f"{rate:.1f}" for rate in false_spots(harness)))
