"""Trains the models of all presets together, then goes on to those that repair film. tools/train runs this."""

import argparse
import functools
import multiprocessing
import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from examples import FRAMES, KEPT, KINDS, REPAIR_KINDS, Examples, make_examples
from learner import Learner
from model import OFFSETS, Cascade
from motion import FLOW_CELL
from scenes import Stills

import weights

STEPS_AT_ONCE = 75
WARMING_STEPS = 300


def allocate(count: int, device: torch.device) -> Examples:
    with device:
        return Examples(
            torch.zeros(count, FRAMES, 7, KEPT, KEPT, dtype=torch.short),
            torch.zeros(count, FRAMES, len(OFFSETS), 3, KEPT // FLOW_CELL, KEPT // FLOW_CELL, dtype=torch.half),
            torch.zeros(count, FRAMES, dtype=torch.long),
            torch.ones(count, 5),
        )


class Shelf:
    """A part of the store, which fills while the training runs."""

    def __init__(self, store: Examples, room: range, source: Iterator[Examples | None]) -> None:
        self.store, self.room, self.source, self.filled = store, room, source, room[:0]

    def add(self) -> bool:
        """Whether there was room."""
        if self.filled == self.room:
            return False
        with self.store.facts.device:
            batch = next(self.source)
        if batch is None:
            time.sleep(0.01)
            return True
        places = self.room[len(self.filled) :][: len(batch.facts)]
        for stored, part in zip(self.store, batch, strict=True):
            stored[places.start : places.stop] = part[: len(places)]
        self.filled = range(self.room.start, places.stop)
        return True


def make_learner(arguments: argparse.Namespace, store: Examples) -> Learner:
    torch.backends.cudnn.benchmark = True
    torch._dynamo.config.recompile_limit = 16
    with arguments.device:
        cascade = Cascade(functools.partial(torch.compile, dynamic=False, disable=not arguments.compile))
        learner = Learner(cascade, store, arguments.batch, arguments.side)
    if arguments.start:
        weights.load(cascade, arguments.start, repairs=False)
    learner.warm_up()
    return learner


def fill_compiler_cache(arguments: argparse.Namespace) -> None:
    """In a process of its own, while the first examples are made."""
    make_learner(arguments, allocate(1, arguments.device))


def train(learner: Learner, shelves: list[Shelf], end: float, rate: float, folder: Path, repairs: bool) -> None:
    """On the first shelf. The rate rises over the first steps, stays, and falls to 0 at the time `end`."""
    start, step, reported = time.monotonic(), 0, 0
    while reported < 10:
        progress = min((time.monotonic() - start) / max(end - start, 1), 1)
        step += STEPS_AT_ONCE
        learner.run(
            STEPS_AT_ONCE, rate * min(step / WARMING_STEPS, 1) * min((1 - progress) / 0.8, 1), shelves[0].filled
        )
        any(shelf.add() for shelf in shelves)
        if progress * 10 >= reported + 1:
            reported = int(progress * 10)
            learner.run(0, 0, shelves[0].filled)
            losses = " ".join(f"{loss:.4f}" for loss in learner.losses.tolist())
            print(
                f"{time.monotonic() - start:.0f} s, {step} steps, {len(shelves[0].filled)} clips: {losses}", flush=True
            )
            weights.save(learner.cascade, folder, repairs)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/train", description=__doc__)
    parser.add_argument("--pictures", type=Path, required=True, help="the folder that pictures.py has filled")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the weights")
    parser.add_argument("--start", type=Path, help="a folder of weights to go on from")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="one with libx264, libx265 and libvpx")
    parser.add_argument("--seconds", type=float, default=1200, help="for all of the work")
    parser.add_argument(
        "--repair-seconds", type=float, default=200, help="the last part of that; 0 leaves those models out"
    )
    parser.add_argument("--examples", type=int, default=9000, help="each takes 7.6 MB of the device's memory")
    parser.add_argument("--batch", type=int, default=10, help="clips in a step")
    parser.add_argument("--side", type=int, default=112, help="of their crops; a multiple of 16")
    parser.add_argument("--rate", type=float, default=0.003)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=True, help="use torch.compile")
    return parser.parse_args()


def main() -> None:
    start, arguments = time.monotonic(), parse_arguments()
    compiling = multiprocessing.get_context("spawn").Process(target=fill_compiler_cache, args=(arguments,))
    compiling.start()
    random.seed(arguments.seed)
    torch.manual_seed(arguments.seed)
    with arguments.device:
        stills = Stills(arguments.pictures, min(arguments.examples // 20 + 2, 64), arguments.ffmpeg, FRAMES)
    store, pool = allocate(arguments.examples, arguments.device), ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    middle, at_once = (
        arguments.examples * (7 if arguments.repair_seconds else 10) // 10,
        min(arguments.examples // 16 + 1, 32),
    )
    noise, repair = (
        Shelf(store, room, make_examples(kinds, stills, at_once, arguments.ffmpeg, pool))
        for kinds, room in ((KINDS, range(middle)), (REPAIR_KINDS, range(middle, arguments.examples)))
    )
    print(f"Read the pictures in {time.monotonic() - start:.0f} s", flush=True)
    while (compiling.is_alive() or len(noise.filled) < middle // 10) and noise.add():
        pass
    print(f"Made {len(noise.filled)} clips by {time.monotonic() - start:.0f} s", flush=True)
    learner, end = make_learner(arguments, store), start + arguments.seconds
    print(f"Compiled by {time.monotonic() - start:.0f} s", flush=True)
    train(learner, [noise, repair], end - arguments.repair_seconds, arguments.rate, arguments.output, repairs=False)
    while len(repair.filled) < len(repair.room) // 10 and arguments.repair_seconds:
        repair.add()
    if arguments.repair_seconds:
        if arguments.start:
            weights.load(learner.cascade, arguments.start, repairs=True)
        train(learner, [repair], end, arguments.rate, arguments.output, repairs=True)
    pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
