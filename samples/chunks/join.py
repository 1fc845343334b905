"""The chunks as one video stream."""

import os
from pathlib import Path

from media.muxing import Feed

from .plan import Chunk, Plan


def joined(plan: Plan, files: dict[Chunk, Path], scratch: Path) -> Feed:
    lines = []
    for chunk, path in files.items():
        lines.append(f"file {os.path.relpath(path, scratch)}\n")
        if chunk.end < len(plan.video.times):
            lines.append(f"duration {plan.microseconds(chunk.end) - plan.microseconds(chunk.first)}us\n")
    (scratch / "list").write_text("".join(lines))
    # ffmpeg runs in the scratch folder. It reads a list's own path as a URL, which would end at a ? or a #.
    chunks = ["-itsoffset", f"{plan.microseconds(0)}us", "-f", "concat", "-safe", "0", "-i", "list"]
    return Feed([*plan.video.as_input(), *chunks], "1:v")
