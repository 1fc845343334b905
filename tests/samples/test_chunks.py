"""One case of each kind. tests/slow has more."""

import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from films import FAST, SOUND, X264, ChunksTest, noisy_video, pictures, probe, times
from mishaps import is_running
from support import LAUNCHER, SAMPLES, ffmpeg

sys.path.append(str(SAMPLES))

from chunks.chain import Chain, Reach
from chunks.plan import Chunk, Plan
from media.video import Video


class Overlap(unittest.TestCase):
    def reach(self, graph):
        chain = Chain(graph)
        command = [LAUNCHER, "ffmpeg", "-v", "level+verbose", *noisy_video(1), "-vf", graph, "-f", "null", "-"]
        for line in subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines():
            chain.read_line(line)
        return chain.reach()

    def middle_chunk(self, reach, sizes):
        video = Video(Path("in.mkv"), "matroska", 0, 0, times=list(range(3000)), sizes=sizes)
        return Plan(video, Chain("quell"), [], Path("out.mkv")).chunks(1000, reach)[1]

    def test_it_is_what_the_filters_report(self):
        self.assertEqual(self.reach(FAST), Reach(32, 1))
        self.assertEqual(self.reach(f"{FAST}:span=2*12"), Reach(80, 24))
        self.assertEqual(self.reach(f"quell_nlmeans=p=3:r=3:prev=2,{FAST}"), Reach(34, 1))

    def test_span_widens_it_and_the_filter_starts_at_a_multiple_of_span(self):
        self.assertEqual(self.middle_chunk(Reach(32, 1), {0: "96x64"}), Chunk(968, 1000, 2000, 2032))
        self.assertEqual(self.middle_chunk(Reach(80, 24), {0: "96x64"}), Chunk(38 * 24, 1000, 2000, 2080))

    def test_the_multiples_count_from_a_change_of_size(self):
        self.assertEqual(self.middle_chunk(Reach(80, 24), {0: "96x64", 500: "64x48"}).lead, 500 + 17 * 24)


class Chunks(ChunksTest):
    def test_chunks_decode_to_the_bytes_and_times_of_one_run(self):
        source = self.folder / "in.mkv"
        # Noise that changes, reordered frames, a variable rate, and long enough for the later chunks to seek.
        video = "testsrc2=s=96x64:r=4:d=40,noise=alls=12:allf=t,noise=alls=20:allf=t:enable='between(n,70,110)'"
        video += ",settb=1/1000,setpts=PTS+40*mod(N\\,3)"
        encoding = ["-fps_mode", "passthrough", "-enc_time_base:v", "1/1000", "-crf", "8", "-g", "25", "-c:a", "flac"]
        ffmpeg("-f", "lavfi", "-i", video, "-f", "lavfi", "-i", "sine=d=40", *encoding, source)

        options = ["--frames", "45", "--jobs", "2", "--devices", "0", "--filter", "quell=preset=best:live=1"]
        result = self.chunked(source, *options)
        expected = pictures("-i", source, "-vf", "quell=preset=best:live=1:device=0")
        self.assertEqual(len(expected), 160)
        self.assertEqual(pictures("-i", result), expected)
        self.assertEqual(times(result), times(source))
        self.assertEqual(*(ffmpeg("-i", each, "-vn", "-f", "md5", "-") for each in (source, result)))

    def test_a_failed_job_leaves_no_output(self):
        self.assertIn("out of range", self.refusal(SAMPLES / "city.mkv", "--filter", "quell=-1"))

    def test_a_last_chunk_of_two_frames_keeps_its_times(self):
        source = self.film("in.mkv", *noisy_video(22), *X264)
        self.assertEqual(times(self.chunked(source, "--frames", 20, "--encoder=-c:v libx264")), times(source))

    def test_enable_counts_from_the_start_of_a_late_transport_stream(self):
        source = self.film("in.ts", *noisy_video(20), *X264, "-output_ts_offset", 5000)
        result = self.assert_as_one_run(source, f"{FAST}:enable='between(t,0.3,0.5)'", "--frames", 10)
        pairs = zip(pictures("-i", source), pictures("-i", result), strict=True)
        self.assertEqual([number for number, (old, new) in enumerate(pairs) if old != new], [8, 9, 10, 11, 12])

    def test_streams_that_the_container_refuses_are_named_before_the_work(self):
        (self.folder / "words.srt").write_text("1\n00:00:00,000 --> 00:00:00,200\nHello\n")
        others = ["-i", self.folder / "words.srt", "-c:s", "mov_text", "-timecode", "01:00:00:00"]
        source = self.film("in.mp4", *noisy_video(8), *others, *X264)
        self.assertRegex(self.refusal(source), r"stream 1 \(subtitle, mov_text\) or stream 2 \(data, tmcd\).*-map -0:2")
        streams = probe(self.chunked(source, "--streams=-c:s srt -map -0:2"), "stream=codec_name")["streams"]
        self.assertEqual([stream["codec_name"] for stream in streams], ["ffv1", "subrip"])

    def test_a_size_that_changes_is_scaled_to_the_first(self):
        source = self.changing_size("96x64", "128x96", frames=36)
        expected = pictures("-reinit_filter", 0, "-i", source, "-vf", f"{FAST},scale=96:64")
        self.assertEqual(len(expected), 72)
        self.assertEqual(pictures("-i", self.chunked(source, "--frames", 70)), expected)

    def test_avi_with_b_frames_in_one_long_gop(self):
        source = self.film("in.avi", *noisy_video(50), *SOUND, *X264, "-g", 1000)
        self.assertEqual(len(times(self.assert_as_one_run(source, FAST, "--frames", 40))), 50)


class Hosts(ChunksTest):
    """Hosts a and b are this one, behind an ssh that only runs the command, out of the reach of its own signals."""

    def setUp(self):
        super().setUp()
        self.source = self.film("in.mkv", *noisy_video(16), *X264)
        self.expected = pictures("-i", self.source, "-vf", FAST)
        self.home = self.folder / "home"
        self.home.mkdir()
        self.jobs = self.home / "jobs"
        self.jobs.touch()

    def hosts(self, before_chunk):
        """`before_chunk` is run by each job but the trial, which is the first."""
        programs = {
            # sshd sets SHELL, and parallel runs a job with it.
            "ssh": """
                export HOST=$1 SHELL=/bin/sh; shift; [ "$1" != -- ] || shift
                cd "$FOLDER"; setsid sh -c "$*"; exit $? """,
            "quell": f"""
                echo "$HOST $(echo "$*" | grep -o 'device=.') $$" >>jobs
                [ "$(wc -l <jobs)" = 1 ] || {{ {before_chunk}; }}
                for word; do shift; set -- "$@" "$(echo "$word" | sed 's/:device=.//')"; done
                exec "$LAUNCHER" "$@" """,
        }
        for name, text in programs.items():
            (self.home / name).write_text(f"#!/bin/sh\n{text}\n")
            (self.home / name).chmod(0o755)
        # PATH cannot hold the colon in the folder's name.
        variables = {"PATH": f".:{os.environ['PATH']}", "FOLDER": str(self.home), "LAUNCHER": str(LAUNCHER)}
        # As under cron or in a container, the script itself has no SHELL.
        inherited = {name: value for name, value in os.environ.items() if name != "SHELL"}
        return {"env": inherited | variables, "cwd": self.home}

    def started(self):
        return [line.split() for line in self.jobs.read_text().splitlines()[1:]]

    def test_every_device_of_every_host_is_busy_at_once(self):
        wait_for_all = "timeout 60 sh -c 'until [ \"$(wc -l <jobs)\" = 5 ]; do sleep 0.1; done' || exit"
        options = ["--frames", 4, "--devices", 0, 1, "--sshlogin", "a,b"]
        result = self.chunked(self.source, *options, **self.hosts(wait_for_all))
        places = sorted(job[:2] for job in self.started())
        self.assertEqual(places, [[host, f"device={device}"] for host in "ab" for device in (0, 1)])
        self.assertEqual(pictures("-i", result), self.expected)

    def test_ctrl_c_leaves_only_finished_chunks_and_the_same_command_carries_on(self):
        options = ["--frames", 8, "--sshlogin", "a"]
        hosts = self.hosts('[ "$(wc -l <jobs)" = 2 ] || exec sleep 60')
        command = self.command(self.source, *options)
        # A job in the background ignores the signal, and its children would too.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **hosts) as process:
            while len(self.started()) < 2 and process.poll() is None:
                time.sleep(0.05)
            os.killpg(process.pid, signal.SIGINT)
            messages = process.communicate(timeout=30)[1]
        self.assertEqual(process.returncode, 130, messages)
        self.assertNotIn("Traceback", messages)
        self.assertFalse(is_running(self.started()[1][-1]))
        self.assertEqual(self.names(), ["home", "in.mkv", "out.mkv.chunks"])
        self.assertEqual(sorted(os.listdir(self.folder / "out.mkv.chunks")), ["chunk-0.mkv", "recipe.json"])
        self.assertEqual(sorted(os.listdir(self.home)), ["jobs", "quell", "ssh"])

        self.assertIn("another --filter", self.refusal(self.source, *options, "--filter", "quell=2", **hosts))
        self.jobs.write_text("")
        done = subprocess.run(command, capture_output=True, text=True, check=True, **self.hosts("true"))
        self.assertRegex(done.stderr, "Filtering: 8 of 16 frames\n(.*\n)*Filtering: 16 of 16 frames")
        self.assertEqual(len(self.started()), 1)
        self.assertEqual(self.names(), ["home", "in.mkv", "out.mkv"])
        self.assertEqual(pictures("-i", self.folder / "out.mkv"), self.expected)
