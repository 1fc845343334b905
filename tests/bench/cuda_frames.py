"""The benchmark of CUDA frames: their time and the host's work beside other frames, and memory over a long run."""

import os
import subprocess
from pathlib import Path

from denoisers import denoises
from harness import Unavailable
from report import heading


def run_until(child, count):
    """The first count of frames that ffmpeg reports from `count` on."""
    for line in child.stdout:
        if line.startswith(b"frame=") and int(line[6:]) >= count:
            return int(line[6:])
    raise Unavailable("ffmpeg stopped early")


def host_usage(child):
    """Seconds of CPU time in all threads, and resident MiB."""
    fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def device_mebibytes():
    return int(
        subprocess.check_output(["nvidia-smi", "-i", "0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"])
    )


def report_usage(harness, label, clip, graph, api, frames):
    marks = []
    with harness.looping(clip, graph, api) as child:
        for count in (500, 500 + frames):
            marks.append((run_until(child, count), *host_usage(child), device_mebibytes()))
    frames, seconds, host, device = (end - start for start, end in zip(*marks, strict=True))
    print(f"{label:<48}{frames:10}{1000 * seconds / frames:10.2f}{host:+10.1f}{device:+10}", flush=True)


def cuda(harness, report):
    if b"cuda" not in harness.run(["-hwaccels"], []).stdout or not harness.device.startswith("NVIDIA"):
        print("\nCUDA frames are not timed: this ffmpeg or this device has no CUDA")
        return
    clip = harness.clip("yuv420p")
    rows = (
        ("OpenCL frames", "quell", "opencl", 2000),
        ("CUDA frames", "quell", "cuda", 20_000),
        ("CUDA frames, async_depth=2", "quell=async_depth=2", "cuda", 2000),
        ("Software frames", "quell", None, 2000),
        ("CUDA frames, by way of the host", "hwdownload,format=yuv420p,quell,hwupload", "cuda", 2000),
    )
    heading("quell, 1080p yuv420p")
    times = []
    for label, graph, api, _ in rows:
        times.append(report.time(label, clip, graph, denoises, api, times[0] if times else None))
    print(f"\n{'CPU time for each frame, and growth in MiB':<48}{'frames':>10}{'CPU ms':>10}{'host':>10}{'device':>10}")
    for (label, graph, api, frames), time in zip(rows, times, strict=True):
        if time:
            report_usage(harness, label, clip, graph, api, frames)
