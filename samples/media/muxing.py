"""Writes the new video and all else that the input holds to one file, and verifies that they are there."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from . import Failure
from .contents import Contents, Stream
from .output import Output
from .programs import Log, ffmpeg
from .progress import Progress

MATROSKA, MP4 = "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2"  # As ffprobe names them.


@dataclass(frozen=True)
class Feed:
    """How ffmpeg comes by the new video."""

    inputs: list[str]  # The user's file is the first.
    stream: str
    options: list[str] = field(default_factory=list)  # The user's come after these, and win.
    last_options: list[str] = field(default_factory=list)
    program: tuple[str, ...] = ("ffmpeg",)


def spelling(key: str) -> str:
    """Matroska writes a tag's name in capitals, and without spaces."""
    return re.sub(r"\W", "_", key.lower())


class Muxing:
    """`options` are the user's for ffmpeg, who gave them as `flag`."""

    def __init__(self, source: Contents, output: Output, options: list[str], flag: str, may_drop_tags: bool) -> None:
        self.source, self.output, self.options, self.flag = source, output, options, flag
        self.may_drop_tags = may_drop_tags or any(option.startswith("-map_metadata") for option in options)
        self.video = source.of_kind("video")[0]
        self.others = [stream for stream in source.streams if stream != self.video]
        self.extras: list[str] = []  # Options that the container needs to keep everything.
        self.rehearsed = source
        self.file = output.scratch / "result" / f"part{output.path.suffix}"

    def run(self, feed: Feed, others: list[Stream], options: list[str], progress: Progress | None = None) -> Log:
        shutil.rmtree(self.file.parent, ignore_errors=True)
        self.file.parent.mkdir()
        arguments = [*feed.inputs, "-map", feed.stream]
        arguments += [word for stream in others for word in ("-map", f"0:{stream.index}")]
        # With -map_metadata for one stream, ffmpeg would drop the tags of the others.
        if not any(option.startswith("-map_metadata") for option in options):
            arguments += ["-map_metadata", "0"]
            arguments += [word for tag in self.video.tags.items() for word in ("-metadata:s:v:0", "=".join(tag))]
        arguments += ["-disposition:v:0", "+".join(self.video.dispositions) or "0", "-c", "copy", *feed.options]
        arguments += [*self.extras, *options, *feed.last_options, str(self.file)]
        failure = "The output could not be written."
        return ffmpeg(arguments, failure, progress, self.output.scratch, program=feed.program)

    def read_back(self) -> Contents:
        if list(self.file.parent.iterdir()) != [self.file]:
            raise Failure(f"A {self.file.suffix} output is not one file. Choose another container.")
        written = Contents.of(self.file)
        if written.cut or not written.of_kind("video"):
            raise Failure(f"The output was not written whole: {written.cut or 'it has no video'}")
        return written

    def rehearse(self, feed: Feed) -> Log:
        """Writes a sample of the video with all of the other streams. Refuses a job that would lose something."""
        try:
            log = self.run(feed, self.others, self.options)
        except Failure as failure:
            raise self.diagnosis(feed, failure) from None
        by_index = {stream.index: stream for stream in self.others}
        kept = [by_index[index] for file, index, _ in log.mapping if file == 0 and index in by_index]
        written = self.read_back()
        covers = [stream for stream in kept if stream.kind == "cover"]
        if covers and written.container == MATROSKA:
            self.attach(covers)
        elif written.container == MP4 and not covers and self.lost_names(self.source.tags, written.tags):
            self.extras = ["-movflags", "+use_metadata_tags"]  # Holds any tag, but no cover.
        if self.extras:
            self.run(feed, self.others, self.options)
            written = self.read_back()
        self.require_all(kept, written)
        self.rehearsed = written
        shutil.rmtree(self.file.parent)
        return log

    def attach(self, covers: list[Stream]) -> None:
        """ffmpeg reads a cover as a video stream, and would write it to Matroska as a track of one frame."""
        for cover in covers:
            name, kind = f"cover-{cover.index}", cover.codec.replace("mjpeg", "jpeg")
            picture = ["-map", f"0:{cover.index}", "-c", "copy", "-f", "rawvideo", name]
            ffmpeg(["-i", str(self.source.path), *picture], f"{cover} cannot be read.", folder=self.output.scratch)
            tags = {"mimetype": f"image/{kind}", **cover.tags}
            tags["filename"] = tags.pop("filename", f"cover.{kind}")  # Last, as the others find the stream by it.
            self.extras += ["-attach", name]
            self.extras += [word for tag in tags.items() for word in (f"-metadata:s:m:filename:{name}", "=".join(tag))]
        self.others = [stream for stream in self.others if stream not in covers]

    def lost_names(self, tags: dict[str, str], written: dict[str, str], exempt: tuple[str, ...] = ()) -> list[str]:
        pairs = zip(self.options, self.options[1:], strict=False)
        edited = [value.partition("=")[0] for option, value in pairs if option.startswith("-metadata")]
        known = set(map(spelling, [*written, *edited, *exempt]))
        return [key for key in tags if spelling(key) not in known]

    def require_all(self, kept: list[Stream], written: Contents) -> None:
        lost_tags = [f"the tag {key}" for key in self.lost_names(self.source.tags, written.tags)]
        if written.chapters < self.source.chapters and "-map_chapters" not in self.options:
            lost_tags.append("the chapters")
        # MP4 has a track's title where FFmpeg 5.1 does not look. Its muxer takes the time from the file's tag.
        exempt = ("creation_time", *(["title", "filename", "mimetype"] if written.container == MP4 else []))
        lost_streams, unmatched = [], list(written.streams)
        for stream in [self.video, *kept]:
            if twin := next((each for each in unmatched if each.kind == stream.kind), None):
                unmatched.remove(twin)
                names = self.lost_names(stream.tags, twin.tags, exempt)
                lost_tags += [f"the tag {key} of stream {stream.index}" for key in names]
            else:
                lost_streams.append(stream)
        if lost_streams:
            raise self.refusal(lost_streams)
        if lost_tags and not self.may_drop_tags:
            raise Failure(
                f"A {self.file.suffix} file cannot hold {' or '.join(lost_tags)}. Choose another container, such as"
                " .mkv, or give --drop-tags."
            )

    def fails(self, feed: Feed, others: list[Stream]) -> bool:
        try:
            self.run(feed, others, self.options)
        except Failure:
            return True
        return False

    def diagnosis(self, feed: Feed, failure: Failure) -> Failure:
        """Names the streams that make the muxing fail."""
        if "No space left" in str(failure):
            return failure
        if self.fails(feed, []):
            return Failure(f"{failure} A {self.file.suffix} file cannot take this video, or an option is wrong.")
        refused = [stream for stream in self.others if self.fails(feed, [stream])]
        return Failure(f"{failure} {self.refusal(refused)}") if refused else failure

    def refusal(self, streams: list[Stream]) -> Failure:
        drops = " ".join(f"-map -0:{stream.index}" for stream in streams)
        return Failure(
            f"A {self.file.suffix} file cannot take {' or '.join(map(str, streams))}. Choose another container, convert"
            f" with an option such as {self.flag}='-c:s srt', or leave out what it refuses with {self.flag}='{drops}'."
        )

    def write(self, feed: Feed, frames: int | None, progress: Progress | None = None) -> Path:
        """Returns a file with so many frames, or else with all that were encoded, and the rehearsal's streams."""
        log = self.run(feed, self.others, self.options, progress)
        written = self.read_back()
        found, wanted = written.of_kind("video")[0].packets, log.frames if frames is None else frames
        if found != wanted:
            raise Failure(f"The output was not written whole: it has {found} frames, not {wanted}.")
        packets = {(stream.index, stream.kind): stream.packets for stream in written.streams}
        for stream in self.rehearsed.streams:
            if packets.get((stream.index, stream.kind), -1) < stream.packets:
                raise Failure(f"The output was not written whole: its {stream} is short or missing.")
        return self.file
