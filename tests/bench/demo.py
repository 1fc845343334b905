"""Adds noise to a sample clip, denoises it, and writes a before-and-after picture and video."""

import argparse
import tempfile
from pathlib import Path

from harness import LAUNCHER, ROOT, Harness, psnr

# Non-local means has the strength that suits this clip best.
FILTERS = ["quell", "quell_nlmeans=s=8", "nlmeans=s=8"]


def write_comparison(harness, clip, folder):
    graph = f"split[before][noisy];[noisy]{FILTERS[0]}[after];[before][after]hstack,scale=iw*2:ih*2:flags=neighbor"
    source = [*clip.arguments(), "-filter_complex", graph, "-y"]
    picture, video = folder / "before-after.png", folder / "before-after.mkv"
    harness.run(source, ["-ss", "0.16", "-frames:v", "1", "-update", "1", str(picture)])
    harness.run(["-stream_loop", "5", *source], ["-c:v", "ffv1", str(video)])
    print(f"\nNoisy on the left, denoised on the right:\n  {picture}\n  {video}")


def main():
    argparse.ArgumentParser(prog="tools/demo", description=__doc__).parse_args()
    folder = ROOT / "build/demo"
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        harness = Harness(LAUNCHER, ROOT / "samples/city.mkv", Path(scratch))
        clip = harness.clip("yuv420p", 360, 202)
        print(f"\nsamples/city.mkv, 360x202, with noise added. Quell runs on {harness.device}.\n")
        print(f"{'':<24}{'PSNR, dB':>10}{'frames/s':>10}\n{'the noisy clip':<24}{psnr(clip.noisy, clip.clean):10.2f}")
        for graph in FILTERS:
            quality = psnr(harness.first_frame(clip, graph), clip.clean)
            print(f"{graph:<24}{quality:10.2f}{1000 / harness.milliseconds(clip, graph):10.1f}", flush=True)
        write_comparison(harness, clip, folder)


if __name__ == "__main__":
    main()
