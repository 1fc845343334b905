"""Both scripts keep all that the input holds beside its video, or refuse the job first."""

import sys

from films import SOUND, X264, ChunksTest, noisy_video, pictures, probe, times
from support import SAMPLES, run

FACTS = "stream=codec_type:stream_tags=language,title,filename,mimetype:stream_disposition=default,forced,attached_pic"
FACTS += ":format_tags=title,creation_time,camera"


class Streams(ChunksTest):
    def av1(self, source, *options, name="av1.mkv"):
        quick = ["--options", "preset=fast", "--encoder=-cpu-used 8"]
        run(sys.executable, SAMPLES / "denoise-av1", source, self.folder / name, *quick, *options)
        return self.folder / name

    def facts(self, path):
        facts = probe(path, FACTS)
        return sorted(map(str, facts["streams"])), facts["format"]

    def test_tags_a_font_a_cover_and_a_second_video_stream_are_kept(self):
        (self.folder / "words.srt").write_text("1\n00:00:00,000 --> 00:00:00,200\nHello\n")
        (self.folder / "font.ttf").write_bytes(b"\0\1\0\0 letters")
        cover = self.film("cover.jpg", *noisy_video(1))
        inputs = [*noisy_video(6), "-f", "lavfi", "-i", "sine=d=0.3", "-i", self.folder / "words.srt", *noisy_video(3)]
        options = "-map 0 -map 1 -map 2 -map 2 -map 3 -disposition:v:1 0 -disposition:s:0 0 -disposition:s:1 forced"
        options += " -metadata:s:v:0 title=Picture -metadata:s:a language=fin -metadata:s:a title=Puhe=ääni"
        options += " -metadata:s:s:0 language=swe -metadata:s:s:1 title=Signs -metadata creation_time=2020-02-02T10:00Z"
        options += " -metadata:s:t:0 mimetype=font/ttf -metadata:s:t:1 mimetype=image/jpeg -metadata title=Film"
        source = self.film("in.mkv", *inputs, "-attach", self.folder / "font.ttf", "-attach", cover, *options.split())
        for result in self.chunked(source, "--frames", 4), self.av1(source):
            with self.subTest(result.name):
                self.assertEqual(self.facts(result), self.facts(source))
                self.assertIn(cover.read_bytes(), result.read_bytes())
                self.assertEqual(*(pictures("-i", each, "-map", "0:V:1") for each in (result, source)))

    def test_mp4_keeps_its_cover_or_a_cameras_own_tags(self):
        cover = ["-i", self.film("cover.png", *noisy_video(1)), "-map", 0, "-map", 1, "-c:v:1", "copy"]
        with_cover = self.film("cover.mp4", *noisy_video(4), *cover, "-disposition:v:1", "attached_pic")
        self.assertEqual(self.facts(self.av1(with_cover, name="av1.mp4")), self.facts(with_cover))
        tagged = self.film("in.mp4", *noisy_video(4), "-metadata", "camera=X", "-movflags", "use_metadata_tags")
        result = self.chunked(tagged, "--encoder=-c:v libx264", name="out.mp4")
        self.assertEqual(self.facts(result), self.facts(tagged))

    def test_av1_keeps_a_cameras_timecode(self):
        source = self.film("in.mov", *noisy_video(4), "-timecode", "01:00:00:00")
        streams = probe(self.av1(source, name="av1.mp4"), "stream_tags=timecode")["streams"]
        self.assertEqual([stream["tags"]["timecode"] for stream in streams], ["01:00:00:00"] * 2)

    def test_tags_that_the_container_cannot_hold_are_named_and_may_be_dropped(self):
        source = self.film("in.mkv", *noisy_video(4), *SOUND, "-c:a", "mp2", "-metadata:s:a", "title=Speech")
        options = ["--encoder=-c:v libx264"]
        self.assertRegex(self.refusal(source, *options, name="out.ts"), "tag title of stream 1.*--drop-tags")
        self.assertEqual(len(times(self.chunked(source, *options, "--drop-tags", name="out.ts"))), 4)

    def test_an_input_that_is_cut_off_is_refused(self):
        for name, *options in ["in.mkv"], ["in.mp4", "-movflags", "faststart"], ["in.avi"]:
            with self.subTest(name):
                source = self.film(name, *noisy_video(12), *X264, *options)
                source.write_bytes(source.read_bytes()[:-5000])
                self.assertIn("is cut off", self.refusal(source))
                with self.assertRaisesRegex(AssertionError, "is cut off"):
                    self.av1(source)

    def test_av1_keeps_the_times_of_a_long_film_on_a_fine_clock(self):
        for scale, rate in (10**7, "1/12"), (10**6, "1/120"):  # libaom fails once it has 35 frames and 2^32 ticks.
            with self.subTest(scale):
                clock = ["-bf", 0, "-video_track_timescale", scale]
                source = self.film(f"{scale}.mp4", *noisy_video(40, "32x32", rate), *clock)
                self.assertEqual(times(self.av1(source, name=f"{scale}.mkv")), times(source))

    def test_av1_takes_options_for_the_sound_and_for_a_short_trial(self):
        source = self.film("in.mkv", *noisy_video(8), *SOUND)
        result = self.av1(source, "--encoder=-cpu-used 8 -c:a libopus -filter:a volume=2 -t 0.2", name="av1.webm")
        self.assertEqual(
            [each["codec_name"] for each in probe(result, "stream=codec_name")["streams"]], ["av1", "opus"]
        )
        self.assertEqual(len(times(result)), 5)
