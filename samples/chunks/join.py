"""Puts the chunks and the input's other streams into one file."""

import subprocess
from pathlib import Path

from . import QUIET, Failure
from .plan import Chunk, Plan
from .video import probe


def mux(plan: Plan, files: dict[Chunk, Path], maps: list[str], options: list[str], output: Path) -> str | None:
    """Returns ffmpeg's messages if it fails. The input is its file 0, and the chunks are file 1."""
    lines = []
    for chunk, path in files.items():
        lines.append(f"file {path.name}\n")
        if chunk.end < len(plan.video.times):
            lines.append(f"duration {plan.microseconds(chunk.end) - plan.microseconds(chunk.first)}us\n")
    listing = next(iter(files.values())).with_name("list")
    listing.write_text("".join(lines))
    chunks = ["-itsoffset", f"{plan.microseconds(0)}us", "-f", "concat", "-i", str(listing)]
    streams = ["-map", "1:v", *maps, "-map_metadata:s:v:0", "0:s:V:0", "-c", "copy", *options]
    command = ["ffmpeg", *QUIET, *plan.video.as_input(), *chunks, *streams, "-y", str(output)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return done.stderr if done.returncode else None


def join(plan: Plan, files: dict[Chunk, Path], options: list[str], output: Path) -> None:
    if (messages := mux(plan, files, ["-map", "0", "-map", "-0:V:0"], options, output)) is not None:
        raise Failure(f"{messages}The output could not be written.")


def try_joining(plan: Plan, sample: dict[Chunk, Path], options: list[str], output: Path) -> None:
    """Joins a sample of the video with all of the other streams. If that fails, names those at fault."""
    try:
        join(plan, sample, options, output)
    except Failure:
        if (messages := mux(plan, sample, [], [], output)) is not None:
            raise Failure(
                f"{messages}A {output.suffix} file cannot take this video. Choose another --encoder."
            ) from None
        video = probe(plan.video.path, "stream=index", "-select_streams", "V:0")["streams"][0]["index"]
        refused = [
            stream
            for stream in probe(plan.video.path, "stream=index,codec_type,codec_name,codec_tag_string")["streams"]
            if stream["index"] != video and mux(plan, sample, ["-map", f"0:{stream['index']}"], options, output)
        ]
        if not refused or mux(plan, sample, [], options, output):
            raise
        names = " or ".join(
            f"stream {each['index']} ({each.get('codec_type')}, {each.get('codec_name', each['codec_tag_string'])})"
            for each in refused
        )
        drops = " ".join(f"-map -0:{each['index']}" for each in refused)
        raise Failure(
            f"A {output.suffix} file cannot take {names}. Choose another container, convert with an option such as"
            f" --streams='-c:s srt', or leave out what it refuses with --streams='{drops}'."
        ) from None
