#!/usr/bin/env python3
"""Denoises a live camera through pymmcore-plus, and prints the noise of each frame. Needs Quell's Python package.

With no CONFIG the camera is Micro-Manager's demo one. `pip install mm-test-adapters`, or `mmcore install`, brings it.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymmcore_plus import CMMCorePlus

import quell


def open_camera(config: Path | None) -> Any:
    core = CMMCorePlus()
    if config:
        core.loadSystemConfiguration(config)
    else:
        core.loadDevice("Camera", "DemoCamera", "DCam")
        core.initializeDevice("Camera")
        core.setCameraDevice("Camera")
        core.setProperty("Camera", "PixelType", "16bit")
        core.setProperty("Camera", "Mode", "Noise")
    return core


def newest_frames(core: Any) -> Iterator[NDArray[Any]]:
    """Skips the frames that came while the last was being filtered, so that a slow device does not lag."""
    core.startContinuousSequenceAcquisition(0)
    try:
        while core.isSequenceRunning():
            if waiting := core.getRemainingImageCount():
                for _ in range(waiting - 1):
                    core.popNextImage()
                yield core.popNextImage()
            else:
                time.sleep(0.001)
    finally:
        core.stopSequenceAcquisition()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", type=Path, help="a Micro-Manager configuration file")
    parser.add_argument("--frames", type=int, default=100, help="how many to denoise (default: 100)")
    parser.add_argument("--save", type=Path, help="an .npz file for the last frame, raw and denoised")
    arguments = parser.parse_args()
    core = open_camera(arguments.config)
    with quell.Denoiser() as denoiser:
        denoiser(core.snap())  # Builds the kernels before the camera runs.
        for number, raw in zip(range(arguments.frames), newest_frames(core), strict=False):
            clean = denoiser(raw)  # Show or analyse it here.
            print(f"Frame {number}: noise {np.mean(denoiser.noise['sigma']):.2f}, mean {clean.mean():.2f}")
            if arguments.save and number == arguments.frames - 1:
                np.savez(arguments.save, raw=raw, clean=clean)


if __name__ == "__main__":
    main()
