"""Runs ffmpeg and ffprobe, so that their errors reach the user and neither outlives the script."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import Failure
from .progress import Progress

LAUNCHER = Path(__file__).resolve().parents[2] / "build/quell"
QUELL = str(LAUNCHER) if LAUNCHER.exists() else "quell"
# The options that make ffmpeg write what a Log reads.
LOGGING = ["-nostdin", "-nostats", "-hide_banner", "-v", "repeat+level+verbose", "-progress", "pipe:2"]

LEVEL = re.compile(r"\[(verbose|info|warning|error|fatal|panic)\] ")
ADDRESS = re.compile(r" @ 0x[0-9a-f]+")
PROGRESS = re.compile(r"(\w+)=\s*(\S*)$")
MAPPING = re.compile(r"\[info\] +Stream #(\d+):(\d+) -> #0:\d+ \((.*)")
# FFmpeg 5.1 exits with 0 after this, as when the disk fills.
UNFINISHED = re.compile("Error writing trailer|Error closing file")
MOST_MESSAGES = 20


def tied(command: list[str], signal: str = "KILL") -> list[str]:
    """The command, made to get a signal when the script ends, even if that is killed."""
    return ["setpriv", "--pdeathsig", signal, "--", *command]


@dataclass
class Log:
    """What one run of ffmpeg says."""

    progress: Progress | None = None
    frames: int = 0
    # How each stream is converted, by the numbers of its input and of the stream in that. In the output's order.
    mapping: list[tuple[int, int, str]] = field(default_factory=list)
    errors: dict[str, None] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)  # From the launcher, a shell or an encoder's library.
    is_unfinished: bool = False

    def read(self, line: str) -> None:
        if level := LEVEL.search(line):
            if level[1] in ("error", "fatal", "panic"):
                self.is_unfinished |= bool(UNFINISHED.search(line))
                self.errors[ADDRESS.sub("", line.replace(level[0], "", 1))] = None
            elif stream := MAPPING.match(line):
                self.mapping.append((int(stream[1]), int(stream[2]), stream[3]))
        elif not (report := PROGRESS.match(line)):
            self.others = [*self.others[-MOST_MESSAGES:], line]
        elif report[1] == "frame":
            if self.progress:
                self.progress.add(int(report[2]) - self.frames)
            self.frames = int(report[2])

    def conclude(self, status: int, failure: str) -> None:
        """Raises `failure` after ffmpeg's errors, or shows those that ffmpeg has got over."""
        errors = list(self.errors)[-MOST_MESSAGES:]
        if status or self.is_unfinished:
            raise Failure("".join([*self.others, *errors, failure]))
        if errors:
            print("".join(errors), end="", file=sys.stderr)


def ffmpeg(
    arguments: list[str],
    failure: str,
    progress: Progress | None = None,
    folder: Path | None = None,
    watch: Callable[[str], None] = lambda _line: None,
    program: tuple[str, ...] = ("ffmpeg",),
) -> Log:
    """`watch` is shown each line of the log."""
    log, command = Log(progress), tied([*program, *LOGGING, *arguments])
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace", cwd=folder) as process:
        try:
            for line in process.stderr or ():
                log.read(line)
                watch(line)
            process.wait()
        finally:
            process.kill()
    log.conclude(process.returncode, failure)
    return log


def probe(path: Path, entries: str, *options: str) -> Any:
    """ffprobe's findings, with its warnings and errors under "messages"."""
    command = ["ffprobe", "-v", "warning", *options, "-show_entries", entries, "-of", "json", str(path)]
    done = subprocess.run(tied(command), capture_output=True, text=True, errors="replace", check=False)
    messages = ADDRESS.sub("", done.stderr)
    if done.returncode:
        raise Failure(messages.strip())
    return json.loads(done.stdout) | {"messages": messages}
