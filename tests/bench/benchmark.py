"""Times Quell beside the FFmpeg filters that do the same job. A time is shown only after the output was checked."""

import argparse
import shlex
import tempfile
from pathlib import Path

from bilateral import bilateral
from cuda_frames import cuda
from denoisers import nlmeans, quell, span
from frequency import frequency
from harness import LAUNCHER, ROOT, Harness
from live import live
from report import Report

SUITES = {
    "quell": quell,
    "cuda": cuda,
    "span": span,
    "nlmeans": nlmeans,
    "bilateral": bilateral,
    "frequency": frequency,
    "live": live,
}


def main():
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    parser.add_argument("--ffmpeg", type=shlex.split, default=LAUNCHER, help="the command that has the filters")
    parser.add_argument("--footage", type=Path, default=ROOT / "samples/city.mkv", help="a clip of 8 frames or more")
    parser.add_argument("--suite", action="append", choices=SUITES, help="default: all")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(arguments.ffmpeg, arguments.footage, Path(folder))
        print(f"{harness.device}, FFmpeg {harness.version}")
        report = Report(harness)
        for suite in arguments.suite or SUITES:
            SUITES[suite](harness, report)
    raise SystemExit(report.wrong)


if __name__ == "__main__":
    main()
