"""Adds a camera's noise to a sample clip, compresses and denoises it, and writes pictures of before and after."""

import argparse
import tempfile
from pathlib import Path

from harness import LAUNCHER, ROOT, Harness
from quality import CASES, make_case

# The others have the strengths that suit this clip best.
FILTERS = ["quell", "quell_nlmeans=s=5", "nlmeans=s=5"]


def write_comparison(harness, noisy, folder):
    graph = f"split[before][noisy];[noisy]{FILTERS[0]}[after];[before][after]hstack,scale=iw*2:ih*2:flags=neighbor"
    source = [*noisy.arguments(), "-filter_complex", graph, "-y"]
    picture, video = folder / "before-after.png", folder / "before-after.mkv"
    harness.run(source, ["-ss", "0.16", "-frames:v", "1", "-update", "1", str(picture)])
    harness.run(["-stream_loop", "5", *source], ["-c:v", "ffv1", str(video)])
    print(f"\nNoisy on the left, denoised on the right:\n  {picture}\n  {video}")


def main():
    argparse.ArgumentParser(prog="tools/demo", description=__doc__).parse_args()
    folder = ROOT / "build/demo"
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        harness = Harness(LAUNCHER, None, Path(scratch))
        noisy, truth = make_case(harness, *CASES[0][1:])
        print(f"\nsamples/city.mkv, 360x202, with a camera's noise, after x264. Quell runs on {harness.device}.\n")
        print(f"{'':<24}{'PSNR, dB':>10}{'frames/s':>10}\n{'the compressed clip':<24}{noisy.psnr(truth):10.2f}")
        for graph in FILTERS:
            quality = noisy.filtered(graph).psnr(truth)
            print(f"{graph:<24}{quality:10.2f}{1000 / harness.milliseconds(noisy, graph):10.1f}", flush=True)
        write_comparison(harness, noisy, folder)


if __name__ == "__main__":
    main()
