"""How far the work has come, on standard error."""

import sys
import threading
import time
from datetime import timedelta

SECONDS_BETWEEN_LINES = 0.5 if sys.stderr.isatty() else 30


class Progress:
    """A count of frames: one line that is redrawn on a terminal, and a line now and then in a log."""

    def __init__(self, task: str, total: int = 0, done: int = 0) -> None:
        self.task, self.total, self.done, self.done_before = task, total, done, done
        self.started = self.shown = time.monotonic()
        self.lock = threading.Lock()

    def __enter__(self) -> "Progress":
        self.show()
        return self

    def __exit__(self, *_: object) -> None:
        self.show(last=True)

    def add(self, frames: int) -> None:
        with self.lock:
            self.done += frames
            if time.monotonic() - self.shown >= SECONDS_BETWEEN_LINES:
                self.show()

    def show(self, last: bool = False) -> None:
        self.shown = time.monotonic()
        line = f"{self.task}: {self.done} of {self.total} frames" if self.total else f"{self.task}: {self.done} frames"
        if self.done > self.done_before:
            rate = (self.done - self.done_before) / (self.shown - self.started)
            line += f", {rate:.1f} a second"
            if self.done < self.total:
                line += f", {timedelta(seconds=round((self.total - self.done) / rate))} left"
        if sys.stderr.isatty():
            print(f"\r{line}\033[K", end="\n" if last else "", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)
