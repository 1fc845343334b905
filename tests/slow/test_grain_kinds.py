"""grain_table on more kinds of grain and formats, with several segments, and when the run is cut short."""

import signal
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "samples"))

import numpy as np
import test_grain
from films import FAST, pictures
from grains import QUICK_AV1, Video, difference, rms, segments
from support import LAUNCHER, ROOT, SAMPLES, ffmpeg


class Kinds(test_grain.GrainTest):
    def check(self, pix_fmt, blurs, graph=FAST, **grain):
        video = Video(pix_fmt, 192, 128)
        source = video.write(self.folder / "in.mkv", video.with_grain(video.ramp(12), blurs, **grain))
        self.assert_grain_is_rebuilt(video, source, self.encoded(source, graph=graph), graph)

    def test_very_coarse_grain_in_10_bits(self):
        self.check("yuv420p10le", (1.5, 1.5), graph=f"{FAST}:strength=3")

    def test_strong_fine_grain_with_blotches_of_colour(self):
        # AV1's largest weight cannot tie blotches much more closely than this to fine luma.
        self.check("yuv420p", (0, 1.5), strength=2, likeness=0.3)

    def test_coarse_colour_that_follows_the_luma_keeps_its_texture(self):
        self.check("yuv420p", (1.2, 1.2), graph=f"{FAST}:sigma=30")

    def test_faint_grain_in_8_bits(self):
        self.check("yuv420p", (0.6, 0.6), strength=0.45)

    def test_422(self):
        self.check("yuv422p", (0.6, 0))

    def test_444_with_some_noise_kept(self):
        self.check("yuv444p", (0, 0.6), graph=f"{FAST}:keep=0.3")

    def test_fields_with_span(self):
        self.check("yuv420p", (0.8, 0.8), graph=f"{FAST}:interlaced=1:span=4")

    def test_a_picture_too_large_to_be_measured_whole(self):
        video = Video("yuv420p", 512, 384)
        source = video.write(self.folder / "in.mkv", video.with_grain(video.ramp(4), (0.6, 0.6)))
        self.assert_grain_is_rebuilt(video, source, self.encoded(source))
        self.assertEqual(len(segments(self.folder / "table")), 1)

    def test_a_real_picture_with_the_network(self):
        video, graph = Video("yuv420p", 360, 202), "quell=method=learned"
        city = video.read("-i", SAMPLES / "city.mkv", "-frames:v", 8)
        source = video.write(self.folder / "in.mkv", video.with_grain(city, (0.6, 0.6)))
        self.assert_grain_is_rebuilt(video, source, self.encoded(source, graph=graph), graph)

    def test_grain_does_not_pulse_with_an_encoders_frame_types(self):
        self.encoded(ROOT / "tests/data/tripod-x264.mkv", graph="quell=method=learned")
        self.assertEqual(len(segments(self.folder / "table")), 1)


class Segments(test_grain.GrainTest):
    video = Video("yuv420p", 192, 128)

    def test_each_frame_gets_its_own_segments_grain_on_a_late_and_uneven_clock(self):
        ramp = self.video.ramp(8)
        parts = [
            self.video.with_grain(ramp),
            ramp,
            self.video.with_grain([plane[..., ::-1] for plane in ramp], strength=0.5),
        ]
        timing = ["-vf", "settb=1/1000,setpts=PTS+500+400*gte(N\\,5)", "-fps_mode", "passthrough"]
        source = self.video.write(self.folder / "in.mkv", list(map(np.vstack, zip(*parts, strict=True))), *timing)
        graph = f"{FAST}:enable='not(eq(n,3))'"
        removed = difference(self.video.read("-i", source), self.video.read("-i", source, "-vf", graph))[0]
        rebuilt = self.video.rebuilt(self.encoded(source, "-copyts", graph=graph))[0]
        self.assertEqual([number for number, frame in enumerate(rebuilt) if not frame.any()], [3, *range(8, 16)])
        for part in slice(0, 3), slice(4, 8), slice(16, 24):
            self.assertAlmostEqual(rms(rebuilt[part]) / rms(removed[part]), 1, delta=0.15)

    def test_clean_footage_gets_a_table_that_adds_nothing(self):
        result = self.encoded(self.video.write(self.folder / "in.mkv", self.video.ramp(3)))
        self.assertEqual(segments(self.folder / "table"), [])
        self.assertEqual(pictures("-i", result), pictures("-export_side_data", "film_grain", "-i", result))

    def test_one_table_spans_a_change_of_size(self):
        source = self.changing_size("96x64", "128x96", frames=5)
        self.encoded(source, "-reinit_filter", 0, graph=f"{FAST},scale=96:64")
        self.assertEqual([start for start, _ in segments(self.folder / "table")], [0, 0.18])


class Interruptions(test_grain.GrainTest):
    def test_a_run_that_is_stopped_or_killed_leaves_a_table_that_libaom_takes(self):
        table, video = self.folder / "table", Video("yuv420p", 96, 64)
        endless = ["-f", "lavfi", "-i", "color=gray:s=96x64,noise=alls=12:allf=t"]
        command = [LAUNCHER, "ffmpeg", "-v", "error", *endless, "-vf", f"{FAST}:grain_table=table", "-f", "null", "-"]
        for stop in signal.SIGINT, signal.SIGKILL:
            with self.subTest(stop), subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd=self.folder) as process:
                deadline = time.monotonic() + 120
                while not (table.exists() and segments(table)) and time.monotonic() < deadline:
                    time.sleep(0.05)
                process.send_signal(stop)
                process.wait()
                with_table = ["-aom-params", "film-grain-table=table", "-y", "av1.mkv"]
                ffmpeg(*endless, "-frames:v", 1, *QUICK_AV1, *with_table, cwd=self.folder)
                self.assertGreater(video.rebuilt(self.folder / "av1.mkv")[0].std(), 3)
                table.unlink()
