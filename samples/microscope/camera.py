#!/usr/bin/env python3
"""A simulated 16-bit camera: writes raw gray16le frames of drifting, blinking cells to standard output.

Like a real one it keeps its own pace once the reader is running, and drops frames when its buffer is full.
"""

import argparse
import contextlib
import fcntl
import itertools
import queue
import signal
import sys
import threading
import time

import numpy as np

GAIN, OFFSET, READ_NOISE = 2.2, 100, 3.0
DISTINCT_FRAMES = 16  # Drawing photons is slower than a fast camera, so these repeat.
BUFFER_FRAMES = 16
WARM_UP_FRAMES = 3  # These wait for the reader to start.


def render(width: int, height: int) -> list[bytes]:
    random = np.random.default_rng(1)
    count = max(width * height // 4000, 3)
    columns, rows = random.uniform(0, width, count), random.uniform(0, height, count)
    radii, phases = random.uniform(3, 10, count), random.uniform(0, 2 * np.pi, count)
    frames = []
    for turn in np.linspace(0, 2 * np.pi, DISTINCT_FRAMES, endpoint=False):
        across = np.exp(-0.5 * ((np.arange(width)[:, None] - columns - 3 * np.cos(turn)) / radii) ** 2)
        down = np.exp(-0.5 * ((np.arange(height)[:, None] - rows - 3 * np.sin(turn)) / radii) ** 2)
        photons = random.poisson(3 + (down * (20 + 10 * np.sin(turn + phases))) @ across.T)
        frames.append(np.rint(random.normal(GAIN * photons + OFFSET, READ_NOISE)).astype("<u2").tobytes())
    return frames


def send(buffer: queue.Queue[bytes]) -> None:
    while True:
        sys.stdout.buffer.write(buffer.get())
        sys.stdout.buffer.flush()
        buffer.task_done()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="512x512")
    parser.add_argument("--rate", type=float, default=10, help="frames a second")
    parser.add_argument("--frames", type=int, help="default: no end")
    arguments = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    with contextlib.suppress(OSError):  # Output may be a file.
        fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, 1 << 20)

    frames = render(*map(int, arguments.size.split("x")))
    buffer: queue.Queue[bytes] = queue.Queue(BUFFER_FRAMES)
    threading.Thread(target=send, args=[buffer], daemon=True).start()
    taken = dropped = 0
    due = 0.0
    for frame in itertools.islice(itertools.cycle(frames), arguments.frames):
        if taken <= WARM_UP_FRAMES:
            buffer.join()
            due = time.monotonic()
        time.sleep(max(due - time.monotonic(), 0))
        due += 1 / arguments.rate
        taken += 1
        try:
            buffer.put_nowait(frame)
        except queue.Full:
            dropped += 1
    buffer.join()
    print(f"The camera took {taken} frames and dropped {dropped}", file=sys.stderr)


if __name__ == "__main__":
    main()
