"""Full disks, signals, and names that are taken. tests/slow has each at every stage."""

import subprocess
import sys

from mishaps import AV1_STAGES, CHUNK_STAGES, FULL_DISK, SIGNAL, MishapTest

APPEAR = 'echo mine >"$OUTPUT"'


class Chunks(MishapTest):
    def test_a_disk_that_fills_while_joining_is_an_error_and_the_chunks_stay(self):
        said = self.fails(self.chunks, CHUNK_STAGES["joining"], FULL_DISK.format(16))
        self.assertIn("File too large", said)
        self.assertEqual(self.kept_chunks(), ["chunk-0.mkv", "chunk-4.mkv"])
        self.assertNotIn("Filtering: 0 of", self.assert_carries_on(self.chunks))

    def test_a_muxing_that_loses_something_with_no_word_is_found_out(self):
        with_option = 'for word; do shift; [ "$word" != -disposition:v:0 ] || set -- "$@" {}; set -- "$@" "$word"; done'
        for option, cause in ("-bsf:v noise=drop=gt\\(n\\\\,5\\)", "6 frames, not 8"), ("-an", "audio.*missing"):
            self.assertRegex(self.fails(self.chunks, CHUNK_STAGES["joining"], with_option.format(option)), cause)
            self.assertEqual(self.names(), ["in.mkv", "out.mkv.chunks"])

    def test_ctrl_c_as_a_job_starts_stops_it(self):
        deaf_at_first = 'trap "" TERM; kill -INT "$(cat "$NOTES/script")"; sleep 0.3; trap - TERM; exec sleep 600'
        self.fails(self.chunks, ("parallel*", 2), deaf_at_first)
        self.assertEqual(self.names(), ["in.mkv"])

    def test_an_output_that_appears_is_left_alone(self):
        self.assertIn("has appeared", self.fails(self.chunks, CHUNK_STAGES["verifying"], APPEAR))
        self.assertEqual(self.output.read_text(), "mine\n")
        self.assertEqual(len(self.kept_chunks()), 2)


class Av1(MishapTest):
    def refusal(self, *options):
        before = {name: (self.folder / name).is_file() and (self.folder / name).read_bytes() for name in self.names()}
        done = subprocess.run([sys.executable, *self.av1, *options], capture_output=True, text=True, cwd=self.folder)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertNotRegex(done.stderr, "Traceback|Measuring")
        after = {name: (self.folder / name).is_file() and (self.folder / name).read_bytes() for name in self.names()}
        self.assertEqual(after, before)
        return done.stderr

    def test_a_disk_that_fills_while_encoding_is_an_error(self):
        # PoCL writes files too, so the limit is 2 MiB, and the sound takes more.
        options = ["--encoder=-cpu-used 8 -c:a pcm_f64le -ar 1500000", "--table", self.folder / "table"]
        said = self.fails([*self.av1, *options], AV1_STAGES["encoding"], FULL_DISK.format(4096))
        self.assertIn("File too large", said)
        self.assertEqual(self.names(), ["in.mkv"])

    def test_a_hangup_leaves_nothing(self):
        self.fails(self.av1, AV1_STAGES["measuring"], SIGNAL.format("HUP"))
        self.assertEqual(self.names(), ["in.mkv"])

    def test_an_output_that_appears_is_left_alone_and_the_result_is_kept(self):
        self.assertIn("The result is", self.fails(self.av1, AV1_STAGES["encoding"], APPEAR))
        self.assertEqual(self.output.read_text(), "mine\n")
        self.assertGreater((self.folder / "out.mkv.work/out.mkv").stat().st_size, 1000)

    def test_the_table_replaces_no_other_file(self):
        (self.folder / "notes").write_text("Mine")
        (self.folder / "link").symlink_to("in.mkv")
        for name in "in.mkv", "notes", "link", ".":
            self.assertIn("is not a grain table", self.refusal("--table", name))
        self.assertIn("names the output", self.refusal("--table", "./out.mkv"))
        self.assertIn("--table keeps", self.refusal("--options", "grain_table=notes"))

    def test_an_output_that_is_a_dead_link_is_taken(self):
        self.output.symlink_to("nowhere")
        self.assertIn("exists already", self.refusal())

    def test_options_that_would_drop_the_denoiser_or_the_grain_are_refused(self):
        for option in "-vf", "-filter:v:0", "-lavfi":
            self.assertIn("take the place of the denoiser", self.refusal(f"--encoder={option} setsar=1"))
        for option in "-c:v libsvtav1", "-vcodec libx264":
            self.assertIn("another encoder than libaom-av1", self.refusal(f"--encoder={option}"))
        self.assertIn("shift the frames", self.refusal("--encoder=-ss 0.1"))

    def test_alpha_is_refused(self):
        for name, codec in ("alpha.mkv", "ffv1"), ("alpha.webm", "libvpx-vp9"):
            self.av1[1] = self.film(name, "-i", self.source, "-an", "-pix_fmt", "yuva420p", "-c:v", codec)
            self.assertIn("has alpha", self.refusal())
