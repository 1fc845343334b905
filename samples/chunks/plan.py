"""Which frames each chunk needs, and the ffmpeg options that make it."""

import bisect
import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from media import Failure
from media.programs import probe
from media.video import Video

from .chain import Chain, Reach

MOST_REORDERED = 16  # Containers seek by the time of decoding, which is up to so many frames before that of showing.
# Matroska takes any codec, but counts in milliseconds. Chunks for a container with a finer clock are in that container.
MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".ts": "mpegts", ".mts": "mpegts", ".m2ts": "mpegts"}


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
    def __init__(self, video: Video, chain: Chain, encoder: list[str], output: Path) -> None:
        self.video, self.chain, self.encoder = video, chain, encoder
        self.suffix = output.suffix.lower() if output.suffix.lower() in MUXERS else ".mkv"
        self.muxer = MUXERS.get(self.suffix, "matroska")

    def chunks(self, frames: int, reach: Reach) -> list[Chunk]:
        count = len(self.video.times)
        return [
            Chunk(self.lead(first, reach), first, min(first + frames, count), min(first + frames + reach.frames, count))
            for first in range(0, count, frames)
        ]

    def lead(self, first: int, reach: Reach) -> int:
        """With span, the filter must start in step with one run's, which starts afresh at each change of size."""
        lead = max(first - reach.frames, 0)
        restart = max(frame for frame in self.video.sizes if frame <= lead)
        return lead - (lead - restart) % reach.step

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
        """All of ffmpeg's, but for its log and the output's name."""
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
        return [*source, "-vf", ",".join(graph), *timing, *self.encoder, "-f", self.muxer]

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
