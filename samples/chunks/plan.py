"""Which frames each chunk needs, and the ffmpeg options that make it."""

import bisect
import math
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from . import QUIET, Failure
from .video import Video, probe

REACH = 32  # Without span, no frame's result depends on one further away.
MOST_REORDERED = 16  # Containers seek by the time of decoding, which is up to so many frames before that of showing.
# Matroska takes any codec, but counts in milliseconds. Chunks for a container with a finer clock are in that container.
MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".ts": "mpegts", ".mts": "mpegts", ".m2ts": "mpegts"}
ONE_FILTER = re.compile(r"(?:[^,'\\]|\\.|'[^']*')+")


class Chain:
    """The user's filters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.overlap, self.period = 0, 1
        for each in filter(self.is_quell, ONE_FILTER.findall(text)):
            options = dict(re.findall(r"[=:]\s*(\w+)\s*=([^:]*)", each))
            if "grain_table" in options:
                raise Failure("grain_table needs one run over the whole video: each chunk would overwrite the table.")
            span = options.get("span", "0").strip("' ")
            if not span.isdecimal():
                raise Failure(
                    f"span is {span}. Give it as a plain number, as the overlap of the chunks follows from it."
                )
            self.overlap += 2 * int(span) + REACH
            self.period = math.lcm(self.period, int(span) or 1)
        self.overlap = self.overlap or REACH

    @staticmethod
    def is_quell(one_filter: str) -> bool:
        return one_filter.lstrip().startswith("quell")

    def on_device(self, device: int | None) -> str:
        def add_device(match: re.Match[str]) -> str:
            each = match[0].rstrip()
            return f"{each}{':' if '=' in each else '='}device={device}" if self.is_quell(each) else match[0]

        return self.text if device is None else ONE_FILTER.sub(add_device, self.text)


@dataclass(frozen=True)
class Chunk:
    """Frames `first` up to `end` are kept, of those from `lead` up to `stop` that are filtered."""

    lead: int
    first: int
    end: int
    stop: int

    def __len__(self) -> int:
        return self.end - self.first


class Plan:
    def __init__(self, video: Video, chain: Chain, encoder: list[str], frames: int, output: Path) -> None:
        self.video, self.chain, self.encoder = video, chain, encoder
        self.suffix = output.suffix.lower() if output.suffix.lower() in MUXERS else ".mkv"
        self.muxer = MUXERS.get(self.suffix, "matroska")
        count = len(video.times)
        self.chunks = [
            Chunk(self.lead(first), first, min(first + frames, count), min(first + frames + chain.overlap, count))
            for first in range(0, count, frames)
        ]

    def lead(self, first: int) -> int:
        """With span, the filter must start in step with one run's, which starts afresh at each change of size."""
        lead = max(first - self.chain.overlap, 0)
        restart = max(frame for frame in self.video.sizes if frame <= lead)
        return lead - (lead - restart) % self.chain.period

    def seek_frame(self, chunk: Chunk) -> int:
        """Where decoding starts. A frame may need the key frame before its own, if that only begins a refresh."""
        earlier_keys = bisect.bisect_right(self.video.keys, chunk.lead)
        if self.video.start is None or earlier_keys < 2:
            return 0
        return max(self.video.keys[earlier_keys - 2] - MOST_REORDERED, 0)

    def microseconds(self, frame: int) -> int:
        """A frame's time, rounded as the chunks' container rounds it."""
        unit = 1000 if self.muxer == "matroska" else 1
        return unit * math.floor(self.video.seconds(frame) * 10**6 / unit + Fraction(1, 2))

    def options(self, chunk: Chunk, device: int | None) -> list[str]:
        """All of ffmpeg's, but for the output's name."""
        video = self.video
        seek_frame = self.seek_frame(chunk)
        seek = ["-noaccurate_seek", "-ss", f"{float(video.seconds(seek_frame)):f}"] if seek_frame else []
        # The second trim counts frames, so that the check of the times also shows whether the filter had them all.
        graph = [
            f"trim=start_pts={video.times[chunk.lead]}:end_pts={video.times[chunk.stop - 1] + 1}",
            self.chain.on_device(device),
            f"trim=start_frame={chunk.first - chunk.lead}:end_frame={chunk.end - chunk.lead}",
        ]
        if len(video.sizes) > 1:
            graph.append(f"scale=size={video.sizes[0]}")
        # A chunk starts at 0, because ffmpeg cannot tell where one of a few frames starts, and then takes that for 0.
        timing = ["-fps_mode", "passthrough", "-enc_time_base", str(video.tick)]
        timing += ["-output_ts_offset", f"{-self.microseconds(chunk.first)}us"]
        if len(chunk) < 3:
            # Too few to reorder. x265 then takes the times of decoding from memory that it never set.
            timing += ["-bsf:v", "setts=ts=PTS"]
        source = [
            *seek,
            "-reinit_filter",
            "0",
            *video.as_input(),
            "-map",
            "0:V:0",
            "-map_chapters",
            "-1",
            "-map_metadata",
            "-1",
        ]
        return [*QUIET, *source, "-vf", ",".join(graph), *timing, *self.encoder, "-f", self.muxer]

    def fault(self, path: Path, first: int, end: int, start: Fraction | None = None) -> str | None:
        """How the video in a file differs from those frames of the input. Without `start`, it may start anywhere."""
        facts = probe(path, "stream=time_base:packet=pts", "-select_streams", "V:0")
        stamps = [packet.get("pts") for packet in facts.get("packets", [])]
        if len(stamps) != end - first:
            return f"has {len(stamps)} frames, not {end - first}"
        if None in stamps:
            return None
        tick = Fraction(facts["streams"][0]["time_base"])
        times = sorted(stamp * tick for stamp in stamps)
        shift = self.video.seconds(first) - (times[0] if start is None else start)
        rounding = max(tick, Fraction(1, 1000))
        for frame, time in enumerate(times, first):
            if abs(time + shift - self.video.seconds(frame)) > rounding:
                return f"has frame {frame} at {float(time + shift):.3f} s, not {float(self.video.seconds(frame)):.3f} s"
        return None

    def check(self, chunk: Chunk, path: Path) -> None:
        """A transport stream starts its clock where it likes."""
        if fault := self.fault(path, chunk.first, chunk.end, None if self.muxer == "mpegts" else Fraction(0)):
            raise Failure(
                f"The chunk from frame {chunk.first} {fault}. Either the filter or the encoder changes the frames'"
                " number or times, or the input is damaged and decodes otherwise after a seek."
            )

    def is_damaged(self, chunk: Chunk, path: Path) -> bool:
        """A power cut can leave a file with its name but without its end."""
        try:
            self.check(chunk, path)
        except Failure:
            return True
        return False
