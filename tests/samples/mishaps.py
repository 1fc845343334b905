"""Runs a script with ffmpeg, ffprobe and parallel behind stand-ins, which make one of their runs go wrong."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from films import FAST, SOUND, X264, FilmTest, noisy_video, pictures
from support import SAMPLES

STAND_IN = """#!/bin/sh
real() {{ {program} "$@"; }}
case "{name} $*" in $STAGE)
    echo >>"$NOTES/runs"
    [ "$(wc -l <"$NOTES/runs")" != "$RUN" ] || {{ echo $$ >"$NOTES/victim"; eval "$MISHAP"; }}
esac
exec {program} "$@"
"""
# Writes then fail as on a full disk. The limit is in blocks of 512 bytes.
FULL_DISK = "trap '' XFSZ; ulimit -f {}"
# After the work of the stage, when its file looks most finished.
SIGNAL = 'real "$@"; kill -{} "$(cat "$NOTES/script")"; exec sleep 60'

# Each is a pattern for the command line, and which of the runs that match it.
CHUNK_STAGES = {
    "reading": ("*showinfo*", 1),
    "trying": ("ffmpeg*/dev/fd/3", 1),
    "rehearsing": ("*concat*", 1),
    "filtering": ("ffmpeg*/dev/fd/3", 3),
    "joining": ("*concat*", 2),
    "verifying": ("*count_packets*", 3),
}
AV1_STAGES = {
    "reading": ("*showinfo*", 1),
    "rehearsing": ("*end_frame=1*", 1),
    "measuring": ("*grain_table*", 1),
    "encoding": ("*film-grain-table*", 1),
    "verifying": ("*count_packets*", 3),
}


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class MishapTest(FilmTest):
    def setUp(self):
        super().setUp()
        self.source, self.output = self.film("in.mkv", *noisy_video(8), *SOUND, *X264), self.folder / "out.mkv"
        self.original = self.source.read_bytes()
        self.chunks = [SAMPLES / "denoise-chunks", self.source, self.output, "--filter", FAST, "--frames", "4"]
        self.av1 = [SAMPLES / "denoise-av1", self.source, self.output, "--options", "preset=fast"]
        self.av1.append("--encoder=-cpu-used 8 -crf 4")

    def fails(self, command, stage, mishap):
        """The script's messages. It must have failed, left the input whole, and left nothing running."""
        with tempfile.TemporaryDirectory() as folder:  # PATH cannot hold the colon in the name of the test's own.
            notes = Path(folder)
            for name in "ffmpeg", "ffprobe", "parallel":
                (notes / name).write_text(STAND_IN.format(name=name, program=shutil.which(name)))
                (notes / name).chmod(0o755)
            variables = {"PATH": f"{folder}:{os.environ['PATH']}", "NOTES": folder, "OUTPUT": str(self.output)}
            variables |= {"STAGE": stage[0], "RUN": str(stage[1]), "MISHAP": mishap}
            # A job in the background ignores SIGINT, and under nohup SIGHUP.
            start = ["env", "--default-signal", "sh", "-c", 'echo $$ >"$NOTES/script"; exec "$@"', "sh"]
            words = [*start, sys.executable, *command]
            done = subprocess.run(words, capture_output=True, text=True, env=os.environ | variables, timeout=300)
            self.assertTrue((notes / "victim").exists(), f"The stage was not reached: {done.stderr}")
            victim, deadline = int((notes / "victim").read_text()), time.monotonic() + 30
        while is_running(victim) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertFalse(is_running(victim))
        self.assertNotEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        self.assertEqual(self.source.read_bytes(), self.original)
        return done.stderr

    def kept_chunks(self):
        return sorted(path.name for path in self.folder.glob("out.mkv.chunks/chunk-*"))

    def assert_carries_on(self, command):
        """Returns the messages."""
        self.assertFalse(self.output.exists())
        done = subprocess.run([sys.executable, *command], capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(self.names(), ["in.mkv", "out.mkv"])
        self.assertEqual(len(pictures("-i", self.output)), 8)
        self.output.unlink()
        return done.stderr
