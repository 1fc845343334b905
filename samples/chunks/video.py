"""What is in the input.

Its video is decoded once for this. Packets do not tell: a recording may open with some that cannot be decoded,
a frame may take two, AVI gives them no times, and none says that the size has changed.
"""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from . import Failure
from .progress import Progress

FRAME = re.compile(r"\] n: *\d+ +pts: *(\S+) .* fmt:(\S+) .* s:(\d+x\d+) .*iskey:(\d)")
TIME_BASE = re.compile(r"config in time_base: (\d+/\d+)")
ERROR = re.compile(r"\[(error|fatal)\] ")
MPEG_STREAMS = ("mpegts", "mpeg")
LONGEST_GAP = 10  # Seconds. ffmpeg takes a longer one in an MPEG stream for a jump of the clock, and closes it.


def probe(path: Path, entries: str, *options: str) -> Any:
    command = ["ffprobe", "-v", "error", *options, "-show_entries", entries, "-of", "json", str(path)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Failure(done.stderr.strip())
    return json.loads(done.stdout)


@dataclass
class Video:
    path: Path
    container: str
    start: float | None  # Seconds on the file's own clock. A raw stream has no clock, and cannot seek.
    is_rotated: bool
    tick: Fraction = Fraction(1)
    times: list[int] = field(default_factory=list)  # Of each frame, in ticks, as filters see them in one run.
    keys: list[int] = field(default_factory=list)  # The numbers of the key frames.
    sizes: dict[int, str] = field(default_factory=dict)  # By the number of the frame from which each holds.

    def seconds(self, frame: int) -> Fraction:
        return self.times[frame] * self.tick

    def as_input(self) -> list[str]:
        """Options with which ffmpeg counts time from the start of the file, wherever it seeks to."""
        # Were this exactly the start, FFmpeg 5.1 would move it to that of the streams in use. A microsecond is no tick.
        nudge = 1e-6 if self.container in MPEG_STREAMS else 0
        return ["-copyts", "-itsoffset", f"{nudge - (self.start or 0):f}", "-i", str(self.path)]

    def read_frames(self) -> None:
        command = ["ffmpeg", "-nostdin", "-nostats", "-v", "repeat+level+info", "-skip_loop_filter", "all"]
        # showinfo is to see the frames as they are stored.
        command += ["-noautorotate", *self.as_input(), "-map", "0:V:0", "-vf", "showinfo=checksum=0", "-noautoscale"]
        command += ["-fps_mode", "passthrough", "-f", "null", "-"]
        errors, first_format = [], None
        with (
            Progress("Reading") as progress,
            subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as ffmpeg,
        ):
            try:
                for line in ffmpeg.stderr or ():
                    if frame := FRAME.search(line):
                        first_format = first_format or frame[2]
                        if frame[2] != first_format:
                            raise Failure(
                                f"The pixel format changes from {first_format} to {frame[2]} at frame"
                                f" {len(self.times)}, so the chunks would not fit together. Filter it in one run."
                            )
                        self.add_frame(frame[1], frame[3], is_key=frame[4] == "1")
                        progress.add(1)
                    elif time_base := TIME_BASE.search(line):
                        self.tick = Fraction(time_base[1])
                    elif ERROR.search(line):
                        errors.append(line)
                ffmpeg.wait()
            finally:
                ffmpeg.kill()
        if ffmpeg.returncode or not self.times:
            raise Failure("".join(errors[-5:]) + f"The video of {self.path} cannot be decoded.")

    def add_frame(self, time: str, size: str, is_key: bool) -> None:
        number = len(self.times)
        if time == "NOPTS":
            raise Failure(f"Frame {number} has no timestamp, so chunks cannot be cut by time. Filter it in one run.")
        self.times.append(int(time))
        if number:
            self.check_step(number)
        if is_key:
            self.keys.append(number)
        if size != next(reversed(self.sizes.values()), None):
            self.sizes[number] = size
        if self.is_rotated and len(self.sizes) > 1:
            raise Failure(
                f"The size changes at frame {number} of a video that is stored rotated. Filter it in one run."
            )

    def check_step(self, number: int) -> None:
        before, after = self.seconds(number - 1), self.seconds(number)
        is_mpeg = self.container in MPEG_STREAMS
        if after > before and not (is_mpeg and after - before > LONGEST_GAP):
            return
        cause = f"The clock goes from {float(before):.3f} s to {float(after):.3f} s at frame {number}"
        mend = f"ffmpeg -fflags +genpts -i {shlex.quote(str(self.path))} -map 0:V -map '0:a?' -c copy mended.mkv"
        advice = f"Mend it first with: {mend}" if is_mpeg else "Filter it in one run."
        raise Failure(f"{cause}, so chunks cannot be cut by time. {advice}")


def read_video(path: Path) -> Video:
    facts = probe(path, "format=format_name,start_time:stream_side_data=rotation", "-select_streams", "V:0")
    if not facts["streams"]:
        raise Failure(f"{path} has no video.")
    start = facts["format"].get("start_time")
    is_rotated = any(data.get("rotation") for data in facts["streams"][0].get("side_data_list", []))
    video = Video(path, facts["format"]["format_name"], None if start is None else float(start), is_rotated)
    video.read_frames()
    return video
