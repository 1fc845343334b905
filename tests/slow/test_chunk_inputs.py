"""denoise-chunks on the other inputs of each kind that tests/samples has one of."""

import os
import re
import shlex
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "samples"))

from films import FAST, SOUND, X264, ChunksTest, noisy_video, pictures, probe, times
from support import run

VARIABLE_RATE = ["-fps_mode", "passthrough", "-enc_time_base:v", "1/1000"]
SEEKS = ["--frames", 70]  # With key frames 12 apart, the second chunk seeks.
BY_TIME = f"{FAST}:enable='between(t,2.5,3.1)'"


class Times(ChunksTest):
    def test_short_chunks_keep_their_times_with_each_encoder_and_container(self):
        source = self.film("in.mp4", *noisy_video(9, rate="30000/1001"), *X264)
        for encoder, name, frames in [
            ("libx264", "a.mp4", 8),
            ("libx264", "b.mov", 7),
            ("libx264", "c.ts", 4),
            ("libx265", "d.mp4", 6),
        ]:
            with self.subTest(name):
                result = times(self.chunked(source, "--frames", frames, f"--encoder=-c:v {encoder}", name=name))
                start = result[0] if name.endswith(".ts") else 0
                self.assertEqual([time - start for time in result], times(source))

    def test_chunks_too_short_for_x265_to_set_its_times_of_decoding(self):
        source = self.film("in.mp4", *noisy_video(8), *X264)
        dirty_heap = {**os.environ, "MALLOC_PERTURB_": "165"}
        for frames in 6, 7:
            with self.subTest(frames):
                options = ["--frames", frames, "--encoder=-c:v libx265"]
                result = self.chunked(source, *options, name=f"{frames}.mp4", env=dirty_heap)
                self.assertEqual(times(result), times(source))

    def test_a_variable_rate_with_reordered_frames(self):
        uneven = "settb=1/1000,setpts=PTS+500*floor(N/6)"
        source = self.film("in.mkv", *noisy_video(13, more=uneven), *X264, *VARIABLE_RATE)
        for name in "out.mkv", "out.mp4":
            with self.subTest(name):
                result = self.chunked(source, "--frames", 5, f"--encoder={shlex.join(X264)}", name=name)
                self.assertEqual(times(result), times(source))


class LateStarts(ChunksTest):
    def recording(self, name, start):
        """Its picture starts half a second after its sound."""
        video = noisy_video(100, more="setpts=PTS+12")
        return self.film(name, *video, *SOUND, *X264, "-g", 12, "-fps_mode", "passthrough", "-output_ts_offset", start)

    def check(self, source):
        result = self.assert_as_one_run(source, BY_TIME, *SEEKS)
        self.assertNotEqual(pictures("-i", result), pictures("-i", source))
        delays = [float(times(each)[0] - times(each, "a")[0]) for each in (source, result)]
        self.assertAlmostEqual(*delays, delta=0.001)  # Matroska's unit.

    def test_a_transport_stream(self):
        self.check(self.recording("in.ts", 5000))

    def test_a_transport_stream_whose_clock_wraps(self):
        self.check(self.recording("in.ts", 2**33 // 90000 - 2))

    def test_matroska(self):
        self.check(self.recording("in.mkv", 5000))

    def test_a_recording_that_opens_in_the_middle_of_an_open_gop(self):
        source = self.film("in.ts", *noisy_video(110), "-c:v", "mpeg2video", "-q", 2, "-bf", 2, "-g", 12)
        source.write_bytes(source.read_bytes()[188 * 40 :])
        result = self.assert_as_one_run(source, FAST, *SEEKS)
        self.assertLess(len(times(result)), len(times(source)))

    def test_a_clock_that_jumps_is_named_and_the_advice_mends_it(self):
        for second_start in 0, 100:
            with self.subTest(second_start):
                part = noisy_video(10) + X264
                source = self.spliced([*part, "-output_ts_offset", 20], [*part, "-output_ts_offset", second_start])
                advice = re.search("at frame 10.*Mend it first with: (.*)", self.refusal(source))
                run(*shlex.split(advice[1]), "-y", cwd=self.folder)
                result = self.chunked(self.folder / "mended.mkv", "--frames", 15, name=f"{second_start}.mkv")
                self.assertEqual(pictures("-i", result), pictures("-i", source, "-vf", FAST))


class Inputs(ChunksTest):
    def test_avi_with_b_frames_seeks(self):
        source = self.film("in.avi", *noisy_video(100), "-c:v", "mpeg4", "-q", 2, "-bf", 2, "-g", 12)
        self.assert_as_one_run(source, FAST, *SEEKS)

    def test_a_raw_stream(self):
        self.assert_as_one_run(self.film("in.h264", *noisy_video(100), *X264, "-g", 12), FAST, *SEEKS)

    def test_a_stream_that_refreshes_in_place_of_key_frames(self):
        source = self.film("in.ts", *noisy_video(100), *X264, "-g", 12, "-intra-refresh", 1)
        self.assert_as_one_run(source, FAST, *SEEKS)

    def test_a_phones_rotated_video(self):
        upright = self.film("upright.mp4", *noisy_video(8), *X264)
        source = self.folder / "in.mp4"
        # A quarter turn, in the matrix of the track's header.
        data = bytearray(upright.read_bytes())
        matrix = data.rindex(b"tkhd") + 44
        data[matrix : matrix + 20] = b"".join(n.to_bytes(4, "big", signed=True) for n in (0, 65536, 0, -65536, 0))
        source.write_bytes(data)
        result = self.assert_as_one_run(source, FAST, "--frames", 5)
        self.assertEqual(probe(result, "stream=width")["streams"][0]["width"], 64)

    def test_depth_tags_and_chapters_are_kept(self):
        (self.folder / "tags").write_text(";FFMETADATA1\ntitle=Film\n[CHAPTER]\nTIMEBASE=1/25\nSTART=2\nEND=6\n")
        tags = ["-color_trc", "smpte2084", "-color_primaries", "bt2020", "-metadata:s:v", "language=fin"]
        video = noisy_video(8, more="format=yuv420p10le,setsar=4/3")
        source = self.film("in.mkv", *video, "-i", self.folder / "tags", "-map_metadata", 1, *tags, "-c:v", "ffv1")
        entries = "stream=pix_fmt,color_transfer,color_primaries,sample_aspect_ratio,r_frame_rate:stream_tags=language"
        entries += ":format=duration:format_tags=title:chapter=start_time,end_time"
        self.assertEqual(probe(self.chunked(source, "--frames", 5), entries), probe(source, entries))

    def test_span_widens_the_overlap_and_keeps_the_filter_in_step(self):
        source = self.film("in.mkv", *noisy_video(170), *X264, "-g", 12)
        self.assert_as_one_run(source, f"{FAST}:span=24", "--frames", 115)

    def test_span_starts_afresh_where_the_size_changes(self):
        source, graph = self.changing_size("64x48", "96x64", "96x64", "96x64", frames=25), f"{FAST}:span=6"
        expected = pictures("-reinit_filter", 0, "-i", source, "-vf", f"{graph},scale=64:48")
        self.assertEqual(pictures("-i", self.chunked(source, "--filter", graph, "--frames", 85)), expected)

    def test_what_cannot_work_is_named(self):
        source = self.film("in.mkv", *noisy_video(8), *X264)
        deeper = [*noisy_video(4, more="format=yuv420p10le"), *X264, "-output_ts_offset", 2]
        (self.folder / "empty.mkv").touch()
        for cause, path, *options in [
            ("No such file", self.folder / "absent.mkv"),
            ("Invalid data", self.folder / "empty.mkv"),
            ("has no video", self.film("sound.flac", *SOUND, "-t", 1)),
            ("from yuv420p to yuv420p10le at frame 4", self.spliced(noisy_video(4) + X264, deeper)),
            ("grain_table needs one run", source, "--filter", "quell=grain_table=grain.tbl"),
            ("Give estimate=every", source, "--filter", "quell_nlmeans=h=auto:p=3:r=3"),
            ("go by the time t", source, "--filter", "quell=enable='gte(n,4)'"),
            ("Unknown encoder", source, "--encoder=-c:v none"),
            ("has frame 0 at 0.100 s", source, "--encoder=-c:v ffv1 -bsf:v setts=ts=PTS+100"),
            ("take the place of the denoiser", source, "--encoder=-vf trim=end_frame=2"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refusal(path, *options))
        self.assertIn("A .webm file cannot take this video", self.refusal(source, name="out.webm"))
