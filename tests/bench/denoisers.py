"""The benchmarks of quell and quell_nlmeans."""

import os

import numpy as np
from harness import psnr
from report import heading, report_start


def matches(expected, tolerance):
    def check(result, _clip):
        difference = np.abs(result - expected).max()
        return None if difference <= tolerance else f"differs from nlmeans by {difference:.2f}"

    return check


def denoises(result, clip):
    """For filters that have no formula to hold them to."""
    gain = psnr(result, clip.clean) - psnr(clip.noisy, clip.clean)
    return None if gain > 3 else f"gains only {gain:.1f} dB"


def nlmeans(harness, report):
    clip = harness.clip("yuv420p")
    quell = "quell_nlmeans=s=10"
    expected = harness.first_frame(clip, "nlmeans=s=10")
    exact = matches(expected, 1)
    api = "opencl" if harness.on_gpu else None

    heading("1080p yuv420p, p=7, r=15" + (", on the device" if api else ""))
    base = report.time("quell_nlmeans", clip, quell, exact, api)
    if harness.on_gpu:
        report.time("nlmeans_opencl", clip, "nlmeans_opencl=s=10", denoises, "opencl", base)
        for parallel in (8, 16, 32, 64):
            report.time(
                f"nlmeans_vulkan=t={parallel}", clip, f"nlmeans_vulkan=s=10:t={parallel}", denoises, "vulkan", base
            )
    report.time(
        f"nlmeans, software frames, {len(os.sched_getaffinity(0))} cores", clip, "nlmeans=s=10", exact, None, base
    )

    # Deeper output is not rounded to 8 bits, and its input is rounded once more.
    close = matches(expected, 1.5)
    deep = harness.clip("yuv420p16le", depth=16)
    report.time("quell_nlmeans, 16 bits", deep, quell, close, api, base)
    ten = harness.clip("yuv420p10le", depth=10)
    report.time("quell_nlmeans, 10 bits", ten, quell, close, api, base)
    large = harness.clip("yuv420p", 3840, 2160)
    report.time("quell_nlmeans, 2160p", large, quell, matches(harness.first_frame(large, "nlmeans=s=10"), 1), api, base)
    report.time("quell_nlmeans=r=7:prev=2:next=2", clip, f"{quell}:r=7:prev=2:next=2", denoises, api, base)
    if harness.on_gpu:
        report.time("quell_nlmeans=kernel=gpu", clip, f"{quell}:kernel=gpu", exact, api, base)
    report.time("quell_nlmeans=kernel=integral", clip, f"{quell}:kernel=integral", exact, api, base)
    wide = matches(harness.first_frame(clip, "nlmeans=s=30:p=51"), 1)
    report.time("quell_nlmeans=p=51", clip, "quell_nlmeans=s=30:p=51", wide, api, base)
    if harness.on_gpu:
        report.time("quell_nlmeans, software frames in and out", clip, quell, exact, None, base)
        report.time("the same, async_depth=3", clip, f"{quell}:async_depth=3", exact, None, base)

    report_start(harness, clip, quell)
    frames = [harness.device_bytes(clip, quell, each) / clip.clean.size for each in (None, "opencl")]
    print("Device memory, in frames: {:.2f} for software frames, {:.2f} beside OpenCL frames".format(*frames))


def quell(harness, report):
    clip = harness.clip("yuv420p")
    api = "opencl" if harness.on_gpu else None
    heading("1080p yuv420p, no options" + (", on the device" if api else ""))
    base = report.time("quell", clip, "quell", denoises, api)
    for graph in ("quell=preset=fast", "quell=method=classic", "quell=preset=best", "quell=repair=1"):
        report.time(graph, clip, graph, denoises, api, base)
    if harness.on_gpu:
        report.time("quell, 2160p", harness.clip("yuv420p", 3840, 2160), "quell", denoises, api, base)
        report.time("quell without tensor cores, kernel=gpu", clip, "quell=kernel=gpu", denoises, api, base)
        report.time("quell, software frames in and out", clip, "quell", denoises, None, base)
        report.time("the same, async_depth=3", clip, "quell=async_depth=3", denoises, None, base)
    else:
        report.time("nlmeans", clip, "nlmeans=s=10", denoises, None, base)
    report_start(harness, clip, "quell")


def span(harness, report):
    side = 2048 if harness.on_gpu else 512
    clip = harness.clip("gray16le", side, side, depth=16)
    heading(f"{side}x{side} gray16, software frames")
    base = report.time("quell", clip, "quell", denoises)
    for options in ("span=16", "span=32", "span=128", "live=1", "live=1:span=32"):
        report.time(f"quell={options}", clip, f"quell={options}", denoises, None, base)
    for graph in ("quell", "quell=span=32", "quell=span=128", "quell=live=1:span=32"):
        print(f"Device memory of {graph}: {harness.device_bytes(clip, graph) / 2**20:.0f} MiB")
