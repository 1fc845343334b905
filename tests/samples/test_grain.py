"""grain_table through libaom and dav1d. tests/slow has segments, and more kinds of grain."""

import sys

import numpy as np
from films import FAST, SOUND, FilmTest, times
from grains import QUICK_AV1, Video, difference, rms, segments
from support import SAMPLES, ffmpeg, run


class GrainTest(FilmTest):
    def encoded(self, source, *before, graph=FAST):
        """Both passes. Leaves the table in the folder."""
        whole = [*before, "-i", source, "-fps_mode", "passthrough"]
        ffmpeg(*whole, "-vf", graph.replace("quell=", "quell=grain_table=table:"), "-f", "null", "-", cwd=self.folder)
        table = ["-aom-params", "film-grain-table=table"]
        ffmpeg(*whole, "-vf", graph, *QUICK_AV1, *table, "-y", "av1.mkv", cwd=self.folder)
        return self.folder / "av1.mkv"

    def assert_grain_is_rebuilt(self, video, source, result, graph=FAST):
        clean = video.read("-i", source, "-vf", graph)
        removed = video.figures(difference(video.read("-i", source), clean), clean)
        rebuilt = video.figures(video.rebuilt(result), clean)
        for name, deviation in removed[0].items():
            self.assertGreater(deviation, 0.5, name)
            self.assertAlmostEqual(rebuilt[0][name] / deviation, 1, delta=0.15, msg=name)
        for name, correlation in removed[1].items():
            self.assertAlmostEqual(rebuilt[1][name], correlation, delta=0.1, msg=name)


class Grain(GrainTest):
    video = Video("yuv420p", 192, 128)

    def test_the_sample_rebuilds_fine_grain_and_keeps_the_sound_and_the_times(self):
        uneven = ["-vf", "settb=1/1000,setpts=PTS+7*eq(N\\,5)", "-fps_mode", "passthrough", "-enc_time_base", "1/1000"]
        picture = self.video.write(self.folder / "picture.mkv", self.video.with_grain(self.video.ramp(8)), *uneven)
        source, result = self.film("in.mkv", "-i", picture, *SOUND, "-c:v", "copy"), self.folder / "out.mkv"
        options = ["--options", "preset=fast", "--encoder=-cpu-used 8 -aom-params tune=psnr"]
        run(sys.executable, SAMPLES / "denoise-av1", source, result, *options, "--table", self.folder / "table")
        self.assertEqual(self.names(), ["in.mkv", "out.mkv", "picture.mkv", "table"])
        self.assertEqual(len(segments(self.folder / "table")), 1)
        self.assert_grain_is_rebuilt(self.video, source, result)
        self.assertEqual(*(ffmpeg("-i", each, "-vn", "-f", "md5", "-") for each in (source, result)))
        self.assertEqual(times(result), times(source))

    def test_coarse_grain_is_rebuilt(self):
        source = self.video.write(self.folder / "in.mkv", self.video.with_grain(self.video.ramp(8), (0.8, 0.8)))
        self.assert_grain_is_rebuilt(self.video, source, self.encoded(source))

    def test_clean_black_bars_get_no_grain_though_the_shadows_are_as_dark(self):
        above_and_below, beside = (slice(None), np.r_[:16, 112:128]), (..., np.r_[:8, 184:192])
        for black, bars in (16, above_and_below), (0, beside):
            with self.subTest(black):
                clean = self.video.ramp(6)
                clean[0] = np.maximum(clean[0] - 60, black + 1)
                is_bar = np.zeros(clean[0].shape, bool)
                is_bar[bars] = True
                masks = [is_bar, *[self.video.under(is_bar) > 0] * 2]
                planes = map(np.where, masks, (black, 110, 140), self.video.with_grain(clean))
                source = self.video.write(self.folder / "in.mkv", list(planes))
                rebuilt = self.video.rebuilt(self.encoded(source))
                for grain, mask in zip(rebuilt, masks, strict=True):
                    self.assertLess(rms(grain[mask]), 0.5)
                removed = difference(self.video.read("-i", source), self.video.read("-i", source, "-vf", FAST))[0]
                lit = ~is_bar & (clean[0] > 40)
                self.assertAlmostEqual(rms(rebuilt[0][lit]) / rms(removed[lit]), 1, delta=0.15)

    def test_a_path_that_cannot_be_written_is_an_error_at_the_start(self):
        graph = "quell=grain_table=absent/table,showinfo"
        with self.assertRaisesRegex(AssertionError, "Cannot write the grain table 'absent/table': No such") as failure:
            ffmpeg("-v", "info", "-i", SAMPLES / "city.mkv", "-vf", graph, "-f", "null", "-", cwd=self.folder)
        self.assertNotIn("pts_time", str(failure.exception))
