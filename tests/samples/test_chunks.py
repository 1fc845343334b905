import sys

from support import SAMPLES, SampleTest, ffmpeg, run

CHECKSUMS = ["-fps_mode", "passthrough", "-enc_time_base", "1/1000", "-f", "framecrc", "-"]


def frames(*arguments):
    """The time and the checksum of each frame."""
    lines = [line.split(b",") for line in ffmpeg(*arguments, "-an", *CHECKSUMS).splitlines() if b"#" not in line]
    return [(int(fields[2]), fields[5]) for fields in lines]


class Chunks(SampleTest):
    def test_chunks_decode_to_the_bytes_and_times_of_one_run(self):
        source, result = self.folder / "in.mkv", self.folder / "out.mkv"
        # Noise that changes, reordered frames, a variable rate, and long enough for the later chunks to seek.
        video = "testsrc2=s=96x64:r=4:d=40,noise=alls=12:allf=t,noise=alls=20:allf=t:enable='between(n,70,110)'"
        video += ",settb=1/1000,setpts=PTS+40*mod(N\\,3)"
        encoding = ["-fps_mode", "passthrough", "-enc_time_base:v", "1/1000", "-crf", "8", "-g", "25", "-c:a", "flac"]
        ffmpeg("-f", "lavfi", "-i", video, "-f", "lavfi", "-i", "sine=d=40", *encoding, source)

        options = ["--frames", "45", "--jobs", "2", "--devices", "0", "--filter", "quell=preset=best:live=1"]
        run(sys.executable, SAMPLES / "denoise-chunks", source, result, *options)
        expected = frames("-i", source, "-vf", "quell=preset=best:live=1:device=0")
        self.assertEqual(len(expected), 160)
        self.assertEqual(frames("-i", result), expected)
        self.assertEqual(*(ffmpeg("-i", each, "-vn", "-f", "md5", "-") for each in (source, result)))

    def test_a_failed_job_leaves_no_output(self):
        command = [SAMPLES / "denoise-chunks", SAMPLES / "city.mkv", self.folder / "out.mkv", "--filter", "quell=-1"]
        with self.assertRaisesRegex(AssertionError, "out of range"):
            run(sys.executable, *command)
        self.assertEqual(list(self.folder.iterdir()), [])
