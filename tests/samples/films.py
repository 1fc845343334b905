"""Short films as users have them, and ways to compare what becomes of them."""

import json
import subprocess
import sys
from fractions import Fraction

from support import SAMPLES, SampleTest, ffmpeg, run

FAST = "quell=preset=fast"
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "12", "-x264-params", "b-adapt=0"]
SOUND = ["-f", "lavfi", "-i", "sine", "-shortest"]


def noisy_video(frames, size="96x64", rate="25", more="null"):
    return ["-f", "lavfi", "-i", f"testsrc2=s={size}:r={rate},trim=end_frame={frames},noise=alls=12:allf=t,{more}"]


def pictures(*arguments):
    """The checksum of each frame."""
    lines = ffmpeg(*arguments, "-an", "-fps_mode", "passthrough", "-f", "framecrc", "-").splitlines()
    return [line.split(b",")[5] for line in lines if not line.startswith(b"#")]


def probe(path, entries, *options):
    return json.loads(run("ffprobe", "-v", "error", *options, "-show_entries", entries, "-of", "json", path))


def times(path, stream="v"):
    """In seconds, exactly."""
    facts = probe(path, "stream=time_base:packet=pts", "-select_streams", stream)
    return sorted(packet["pts"] * Fraction(facts["streams"][0]["time_base"]) for packet in facts["packets"])


class FilmTest(SampleTest):
    def film(self, name, *arguments):
        ffmpeg(*arguments, self.folder / name)
        return self.folder / name

    def spliced(self, *parts):
        """A transport stream of parts that were recorded one after the other."""
        path = self.folder / "spliced.ts"
        path.write_bytes(b"".join(ffmpeg(*part, "-f", "mpegts", "-") for part in parts))
        return path

    def changing_size(self, *sizes, frames=10):
        starts = [["-output_ts_offset", 1 + index * frames / 25] for index in range(len(sizes))]
        return self.spliced(*(noisy_video(frames, size) + X264 + at for size, at in zip(sizes, starts, strict=True)))

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())


class ChunksTest(FilmTest):
    def command(self, source, *options, name="out.mkv"):
        words = [sys.executable, SAMPLES / "denoise-chunks", source, self.folder / name, "--filter", FAST, *options]
        return list(map(str, words))

    def chunked(self, source, *options, name="out.mkv", **process_options):
        before = self.names()
        run(*self.command(source, *options, name=name), **process_options)
        self.assertEqual(self.names(), sorted([*before, name]))
        return self.folder / name

    def refusal(self, source, *options, name="out.mkv", **process_options):
        """What a run says that fails before the work, and leaves nothing behind."""
        before = self.names()
        command = self.command(source, *options, name=name)
        done = subprocess.run(command, capture_output=True, text=True, check=False, **process_options)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertNotRegex(done.stderr, "Traceback|Filtering")
        self.assertEqual(self.names(), before)
        return done.stderr

    def assert_as_one_run(self, source, graph, *options):
        result = self.chunked(source, "--filter", graph, *options)
        whole = self.film("whole.mkv", "-i", source, "-vf", graph, "-fps_mode", "passthrough", "-c:v", "ffv1")
        self.assertEqual(pictures("-i", result), pictures("-i", whole))
        return result
