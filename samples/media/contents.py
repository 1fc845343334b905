"""The streams, tags and chapters of a file, from one pass over its packets."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .programs import probe

MPEG_STREAMS = ("mpegts", "mpeg")
CUT_OFF = re.compile(r".*(File ended prematurely|partial file).*")
SHORT_PACKET = re.compile(r".*Packet corrupt.*")
# Tags that tell how a file or a stream was stored, and that the next muxer replaces.
BOOKKEEPING = re.compile(
    r"(encoder|software|duration|bps|number_of_(frames|bytes)|_statistics_\w+|source_id)(-\w+)?"
    r"|major_brand|minor_version|compatible_brands|handler_name|vendor_id|variant_bitrate|alpha_mode",
    re.IGNORECASE,
)


def own_tags(facts: Any) -> dict[str, str]:
    tags = facts.get("tags", {}).items()
    return {key: value for key, value in tags if value not in ("", "und") and not BOOKKEEPING.fullmatch(key)}


@dataclass(frozen=True)
class Stream:
    index: int
    kind: str  # ffprobe's codec_type, or "cover".
    codec: str
    packets: int
    tags: dict[str, str]
    dispositions: list[str]

    @staticmethod
    def of(facts: Any) -> "Stream":
        dispositions = [name for name, is_set in facts["disposition"].items() if is_set]
        kind = "cover" if "attached_pic" in dispositions else facts.get("codec_type", "unknown")
        is_named = facts.get("codec_name", "bin_data") != "bin_data"
        codec = facts["codec_name" if is_named else "codec_tag_string"]
        return Stream(facts["index"], kind, codec, int(facts.get("nb_read_packets", 0)), own_tags(facts), dispositions)

    def __str__(self) -> str:
        return f"stream {self.index} ({self.kind}, {self.codec})"


@dataclass(frozen=True)
class Contents:
    path: Path
    container: str
    streams: list[Stream]
    tags: dict[str, str]
    chapters: int
    cut: str | None  # What ffprobe says of a file that ends too early.

    @staticmethod
    def of(path: Path) -> "Contents":
        facts = probe(path, "format:stream:chapter=id", "-count_packets")
        container, chapters = facts["format"]["format_name"], len(facts.get("chapters", []))
        # MP4 holds its chapters in a track of text, which the muxer writes anew.
        streams = [Stream.of(each) for each in facts.get("streams", [])]
        streams = [each for each in streams if not (chapters and (each.kind, each.codec) == ("data", "text"))]
        cut = CUT_OFF.search(facts["messages"])
        if not cut and container not in MPEG_STREAMS:  # A broadcast may end anywhere, and lose packets on its way.
            cut = SHORT_PACKET.search(facts["messages"])
        return Contents(path, container, streams, own_tags(facts["format"]), chapters, cut[0] if cut else None)

    def of_kind(self, kind: str) -> list[Stream]:
        return [stream for stream in self.streams if stream.kind == kind]
