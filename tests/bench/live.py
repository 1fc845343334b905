"""The benchmark of a live stream: how long frames take through the denoiser, and whether the camera drops any."""

import re
import subprocess
import sys

import numpy as np
from harness import RAW, ROOT


def stream(harness, denoiser, size, rate, frames):
    """What the camera says, and the milliseconds that each frame spent in the filter."""
    camera = [sys.executable, ROOT / "samples/microscope/camera.py", "--size", size, "--rate", rate, "--frames", frames]
    source = ["-probesize", "32", "-analyzeduration", "0", "-threads", "1", *RAW, "-pix_fmt", "gray16le", "-s", size]
    graph = ["-vf", f"bench=start,{denoiser},bench=stop", "-fps_mode", "passthrough"]
    # Without "repeat", ffmpeg logs two equal times as one.
    command = [*harness.ffmpeg, "-v", "repeat+info", *source, "-i", "pipe:0", *graph, "-f", "null", "-"]
    with subprocess.Popen(map(str, camera), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        log = subprocess.run(command, stdin=child.stdout, capture_output=True, check=True)
        summary = child.stderr.read().strip()
    return summary, 1000 * np.array(re.findall(rb"\] t:([\d.]+)", log.stderr), float)


def live(harness, report):
    for denoiser in ("quell=live=1", "quell=live=1:span=32"):
        time_stream(harness, report, denoiser)


def time_stream(harness, report, denoiser):
    side, rate, frames = (2048, 100, 1000) if harness.on_gpu else (256, 20, 100)
    size = f"{side}x{side}"
    stream(
        harness, denoiser, size, rate, 8
    )  # Fills the driver's kernel cache: the camera does not wait for a compiler.
    summary, times = stream(harness, denoiser, size, rate, frames)
    print(f"\n{denoiser}, {size} gray16 from a camera at {rate} frames a second\n{summary}")
    print(f"Lost: {frames - times.size} of {frames}")
    print("Through the filter: median {:.2f} ms, 99% within {:.2f} ms".format(*np.percentile(times, [50, 99])))
    print(f"The slowest, frame {times.argmax()}, took {times.max():.2f} ms")
    report.wrong |= times.size == 0
