"""Trains the networks of both presets side by side, and writes their weights. tools/train runs this."""

import argparse
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from examples import TARGET_CHANNELS, make_examples
from features import CROP, Extractor
from learner import Learner
from model import DESIGNS, Design, Network
from scenes import Stills
from torch import Tensor


def fill(arguments: argparse.Namespace, designs: list[Design]) -> list[Tensor]:
    """The examples for each design, which stay on the device."""
    start, count, threads = time.monotonic(), arguments.examples, len(os.sched_getaffinity(0))
    stills = Stills(arguments.pictures, min(count // 20 + 2, 96))
    stores = [torch.empty(count, CROP, CROP, each.features + TARGET_CHANNELS, dtype=torch.half) for each in designs]
    filled = [0] * len(designs)
    pool = ThreadPoolExecutor(threads)
    extract = Extractor(arguments.features, min(threads, 8))
    for batches in make_examples(stills, extract, designs, min(count // 2, 768), arguments.ffmpeg, pool):
        for index, batch in enumerate(batches):
            part = batch[: count - filled[index]]
            stores[index][filled[index] : filled[index] + len(part)] = part
            filled[index] += len(part)
        if min(filled) == count or time.monotonic() - start > arguments.seconds / 3:
            break
    pool.shutdown(cancel_futures=True)
    torch.cuda.empty_cache()
    print(f"{min(filled)} examples in {time.monotonic() - start:.0f} s", flush=True)
    return [store[:size] for store, size in zip(stores, filled, strict=True)]


def train(learners: dict[str, Learner], seconds: float, rate: float, folder: Path) -> None:
    """The rate rises over the first steps, stays, and falls to 0 at the end of the time."""
    start, step, reported = time.monotonic(), 0, 0
    while reported < 10:
        progress = min((time.monotonic() - start) / seconds, 1)
        for learner in learners.values():
            learner.step(rate * min(step / 200, 1) * min((1 - progress) / 0.8, 1))
        step += 1
        is_due = progress * 10 >= reported + 1
        if torch.cuda.is_available() and (step % 50 == 0 or is_due):
            torch.cuda.synchronize()
        if is_due:
            reported = int(progress * 10)
            print(step, *(f"{name} {float(each.loss):.4f}" for name, each in learners.items()), flush=True)
            for name, learner in learners.items():
                learner.network.save(folder / f"{name}.safetensors")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/train", description=__doc__)
    parser.add_argument("--pictures", type=Path, required=True, help="the folder that pictures.py has filled")
    parser.add_argument("--features", type=Path, required=True, help="the module built from features.cpp")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the weights")
    parser.add_argument("--start", type=Path, help="a folder of weights to go on from")
    parser.add_argument("--preset", action="append", choices=DESIGNS, help="default: all")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="one with libx264, libx265 and libvpx")
    parser.add_argument("--seconds", type=float, default=900, help="for all of the work")
    parser.add_argument("--examples", type=int, default=24000, help="each takes 2.5 MB of the device's memory")
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--rate", type=float, default=0.004)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random.seed(arguments.seed)
    torch.manual_seed(arguments.seed)
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    return arguments


def main() -> None:
    start, arguments = time.monotonic(), parse_arguments()
    designs = {name: DESIGNS[name] for name in arguments.preset or DESIGNS}
    learners = {}
    for (name, design), examples in zip(designs.items(), fill(arguments, list(designs.values())), strict=True):
        network = Network(design)
        if arguments.start:
            network.load(arguments.start / f"{name}.safetensors")
        learners[name] = Learner(network, examples, arguments.batch)
    train(learners, max(arguments.seconds - (time.monotonic() - start), 1), arguments.rate, arguments.output)


if __name__ == "__main__":
    main()
