"""The guide's commands for a size that changes midway, through a real encoder."""

import re
import shlex

from films import X264, FilmTest, noisy_video, pictures
from support import ROOT, ffmpeg

SIZES = ["96x64", "160x120", "64x48"]
LOSSLESS = ["-c:v", "libx264", "-qp", 0, "-preset", "ultrafast"]


class SizeChange(FilmTest):
    def setUp(self):
        super().setUp()
        self.source = self.changing_size(*SIZES, frames=6)
        guide = (ROOT / "docs/video.md").read_text().replace("\\\n", "").replace("1920:1080", "96:64")
        self.advice = [
            shlex.split(line) for line in re.findall(r"quell ffmpeg (.*-reinit_filter 0 .*) output.mkv", guide)
        ]

    def follow(self, advice):
        arguments = [self.source if word == "input.ts" else word for word in advice]
        return pictures("-i", self.film("out.mkv", *arguments, *LOSSLESS))

    def parts(self):
        """Each size as a film of its own."""
        for index, size in enumerate(SIZES):
            yield self.film(f"{index}.mkv", *noisy_video(6, size), *X264)

    def test_software_frames_are_filtered_at_their_own_size(self):
        expected = [picture for part in self.parts() for picture in pictures("-i", part, "-vf", "quell,scale=96:64")]
        self.assertEqual(len(expected), 18)
        self.assertEqual(self.follow(self.advice[0]), expected)

    def test_opencl_frames_are_filtered_at_one_size(self):
        raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
        scaled = self.folder / "scaled"
        scaled.write_bytes(b"".join(ffmpeg("-i", part, "-vf", "scale=96:64", *raw, "-") for part in self.parts()))
        expected = pictures(*raw, "-s", "96x64", "-i", scaled, "-vf", "quell")
        self.assertEqual(len(expected), 18)
        self.assertIn("hwupload", shlex.join(self.advice[1]))
        self.assertEqual(self.follow(self.advice[1]), expected)
