"""What is in the input.

Its video is decoded once for this. Packets do not tell: a recording may open with some that cannot be decoded,
a frame may take two, AVI gives them no times, and none says that the size has changed.
"""

import re
import shlex
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from . import Failure
from .contents import MPEG_STREAMS, Contents
from .programs import ffmpeg, probe
from .progress import Progress

FRAME = re.compile(r"\] n: *\d+ +pts: *(\S+) .* fmt:(\S+) .* s:(\d+x\d+) .*iskey:(\d)")
TIME_BASE = re.compile(r"config in time_base: (\d+/\d+)")


@dataclass
class Video:
    path: Path
    container: str
    start: float | None  # Seconds on the file's own clock. A raw stream has no clock, and cannot seek.
    rotation: int  # In degrees, by which ffmpeg turns the frames before it filters them.
    tick: Fraction = Fraction(1)
    times: list[int] = field(default_factory=list)  # Of each frame, in ticks, as filters see them in one run.
    untimed: list[int] = field(default_factory=list)  # The numbers of the frames that have no time.
    keys: list[int] = field(default_factory=list)  # The numbers of the key frames.
    # These two are by the number of the frame from which each holds.
    sizes: dict[int, str] = field(default_factory=dict)
    formats: dict[int, str] = field(default_factory=dict)

    @property
    def shown_size(self) -> str:
        """Of the first frame."""
        width, height = self.sizes[0].split("x")
        return f"{height}x{width}" if self.rotation % 180 == 90 else self.sizes[0]

    def seconds(self, frame: int) -> Fraction:
        return self.times[frame] * self.tick

    def as_input(self) -> list[str]:
        """Options with which ffmpeg counts time from the start of the file, wherever it seeks to."""
        # Were this exactly the start, FFmpeg 5.1 would move it to that of the streams in use. A microsecond is no tick.
        nudge = 1e-6 if self.container in MPEG_STREAMS else 0
        return ["-copyts", "-itsoffset", f"{nudge - (self.start or 0):f}", "-i", str(self.path)]

    def read_frames(self) -> None:
        # showinfo is to see the frames as they are stored.
        arguments = ["-skip_loop_filter", "all", "-noautorotate", *self.as_input(), "-map", "0:V:0"]
        arguments += ["-vf", "showinfo=checksum=0", "-noautoscale", "-fps_mode", "passthrough"]
        # The null muxer complains of frames that share a time, unless it gets other times.
        arguments += ["-bsf:v", "setts=ts=N", "-f", "null", "-"]
        failure = f"The video of {self.path} cannot be decoded."
        with Progress("Reading") as progress:
            ffmpeg(arguments, failure, progress, watch=self.read_line)
        if not self.times:
            raise Failure(failure)

    def read_line(self, line: str) -> None:
        if time_base := TIME_BASE.search(line):
            self.tick = Fraction(time_base[1])
        elif frame := FRAME.search(line):
            time, pixel_format, size, is_key = frame.groups()
            number = len(self.times)
            self.times.append(0 if time == "NOPTS" else int(time))
            if time == "NOPTS":
                self.untimed.append(number)
            if is_key == "1":
                self.keys.append(number)
            for changes, value in (self.sizes, size), (self.formats, pixel_format):
                if value != next(reversed(changes.values()), None):
                    changes[number] = value


def read_input(path: Path) -> tuple[Contents, Video]:
    if path.exists() and not path.is_file():
        raise Failure(f"{path} is not a file. The input is read several times.")
    contents = Contents.of(path)
    if not contents.of_kind("video"):
        raise Failure(f"{path} has no video.")
    if contents.cut:
        raise Failure(
            f"{contents.cut}\n{path} is cut off or damaged. To denoise what is there, first copy it with:"
            f" ffmpeg -i {shlex.quote(str(path))} -map 0 -c copy mended.mkv"
        )
    facts = probe(path, "format=start_time:stream_side_data=rotation", "-select_streams", "V:0")
    start = facts["format"].get("start_time")
    rotation = sum(data.get("rotation", 0) for data in facts["streams"][0].get("side_data_list", []))
    video = Video(path, contents.container, None if start is None else float(start), rotation)
    video.read_frames()
    return contents, video
