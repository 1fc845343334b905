"""Trains models side by side, each for about the same share of the time. tools/train runs this."""

import argparse
import functools
import itertools
import math
import multiprocessing
import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import torch
from examples import FRAMES, KEPT, Examples, make_examples
from learner import Learner
from model import MODELS, OFFSETS, Cascade
from motion import FLOW_CELL
from scenes import Stills

import weights

ROUND_SECONDS = 0.75  # Of steps, after which a batch of examples is made.
WARMING_STEPS = 300
RATE_TO_GO_ON = 0.4  # Of that for a new model.
SHELF_SHARES = {"video": 7, "film": 3, "still": 2}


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

    def fullness(self) -> float:
        return len(self.filled) / len(self.room)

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


def make_shelves(arguments: argparse.Namespace, store: Examples, pool: Executor) -> dict[str, Shelf]:
    """One for each subject of the models."""
    with arguments.device:
        stills = Stills(arguments.pictures, min(arguments.examples // 20 + 2, 64), arguments.ffmpeg, FRAMES)
    shares = {MODELS[name].subject: SHELF_SHARES[MODELS[name].subject] for name in arguments.models}
    ends = [arguments.examples * end // sum(shares.values()) for end in itertools.accumulate(shares.values())]
    at_once = min(arguments.examples // 16 + 1, 32)
    return {
        subject: Shelf(store, range(*room), make_examples(subject, stills, at_once, arguments.ffmpeg, pool))
        for subject, room in zip(shares, itertools.pairwise([0, *ends]), strict=True)
    }


def emptiest(shelves: dict[str, Shelf]) -> Shelf:
    return min(shelves.values(), key=Shelf.fullness)


class Course:
    """One model's training."""

    def __init__(self, name: str, arguments: argparse.Namespace, store: Examples) -> None:
        torch.backends.cudnn.benchmark = True
        torch._dynamo.config.recompile_limit = 32
        fuse = functools.partial(torch.compile, dynamic=False, disable=not arguments.compile)
        with arguments.device:
            self.learner = Learner(Cascade(MODELS[name], fuse), store, arguments.batch, arguments.side)
        self.name, self.rate, self.steps = name, arguments.rate, 0
        if arguments.start and weights.path_of(arguments.start, name).exists():
            weights.load(self.learner.cascade, weights.path_of(arguments.start, name))
            self.rate *= RATE_TO_GO_ON
        self.steps_in_round = math.ceil(ROUND_SECONDS / len(arguments.models) / self.learner.warm_up())

    def begin_round(self, progress: float, shelves: dict[str, Shelf]) -> None:
        """The rate rises over the first steps, stays, and falls to 0 at the end."""
        self.learner.wait()
        self.steps += self.steps_in_round
        rate = self.rate * min(self.steps / WARMING_STEPS, 1) * min((1 - progress) / 0.8, 1)
        self.learner.aim(rate, shelves[MODELS[self.name].subject].filled)

    def save(self, folder: Path) -> None:
        self.learner.wait()
        print(f"  {self.name}: {self.steps} steps, loss {float(self.learner.loss):.4f}", flush=True)
        weights.save(self.learner.cascade, weights.path_of(folder, self.name))


def fill_compiler_cache(name: str, arguments: argparse.Namespace) -> None:
    """In a process of its own, while the first examples are made."""
    Course(name, arguments, allocate(1, arguments.device))


def train(courses: list[Course], shelves: dict[str, Shelf], end: float, folder: Path) -> None:
    """Until the time `end`."""
    start, reported = time.monotonic(), 0
    turns = [(step / each.steps_in_round, each.learner) for each in courses for step in range(each.steps_in_round)]
    turns.sort(key=lambda turn: turn[0])
    while reported < 10:
        progress = min((time.monotonic() - start) / max(end - start, 1), 1)
        for course in courses:
            course.begin_round(progress, shelves)
        for _, learner in turns:
            learner.step()
        emptiest(shelves).add()
        if progress * 10 >= reported + 1:
            reported = int(progress * 10)
            print(f"{time.monotonic() - start:.0f} s, {sum(len(each.filled) for each in shelves.values())} clips")
            for course in courses:
                course.save(folder)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/train", description=__doc__)
    parser.add_argument("--pictures", type=Path, required=True, help="the folder that pictures.py has filled")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the weights")
    parser.add_argument("--start", type=Path, help="a folder of weights to go on from")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS), help="default: all")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="one with libx264, libx265 and libvpx")
    parser.add_argument("--seconds", type=float, default=2400, help="for all of the work")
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
    spawning = multiprocessing.get_context("spawn")
    compiling = [spawning.Process(target=fill_compiler_cache, args=(name, arguments)) for name in arguments.models]
    for process in compiling:
        process.start()
    random.seed(arguments.seed)
    torch.manual_seed(arguments.seed)
    store, pool = allocate(arguments.examples, arguments.device), ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    shelves = make_shelves(arguments, store, pool)
    print(f"Read the pictures in {time.monotonic() - start:.0f} s", flush=True)
    while any(each.is_alive() for each in compiling) or emptiest(shelves).fullness() < 0.1:
        if not emptiest(shelves).add():
            break
    print(f"Made the first clips by {time.monotonic() - start:.0f} s", flush=True)
    courses = [Course(name, arguments, store) for name in arguments.models]
    print(f"Compiled by {time.monotonic() - start:.0f} s", flush=True)
    train(courses, shelves, start + arguments.seconds, arguments.output)
    pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
