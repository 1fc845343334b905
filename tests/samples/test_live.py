import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from support import LAUNCHER, SAMPLES, SampleTest, ffmpeg, filtered, noisy, run

FRAMES = 40
SIZE, FRAME_BYTES = "256x192", 2 * 256 * 192


class Live(SampleTest):
    def start(self, viewer, rate=20):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = {
            **os.environ,
            "PATH": path,
            "SIZE": SIZE,
            "RATE": str(rate),
            "VIEWER": viewer,
            "FOLDER": str(self.folder),
        }
        command = [SAMPLES / "microscope/live", self.folder, "--frames", str(FRAMES)]
        return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE)

    def assert_recorded(self, pipeline):
        log = pipeline.communicate(timeout=60)[1]
        self.assertEqual(pipeline.returncode, 0, log)
        self.assertIn(b"dropped 0", log)
        camera = run(sys.executable, SAMPLES / "microscope/camera.py", "--size", SIZE, "--frames", FRAMES, "--rate", 50)
        self.assertTrue(ffmpeg("-i", self.folder / "raw.nut", "-f", "rawvideo", "-") == camera)

    def test_a_closed_viewer_costs_the_recording_nothing(self):
        self.assert_recorded(self.start("head -c 1000 >/dev/null"))

    def test_a_stalled_viewer_costs_the_recording_nothing(self):
        whole = f'[ "$(stat -c %s "$FOLDER/raw.nut" 2>/dev/null || echo 0)" -gt {FRAMES * FRAME_BYTES} ]'
        self.assert_recorded(self.start(f"until {whole}; do sleep 0.1; done"))

    def test_the_noise_log_has_the_frame_numbers_of_the_recording(self):
        filtered(noisy(2, 192, 256), "quell=live=1")  # Compiles the kernels.
        half = f'[ "$(stat -c %s "$FOLDER/raw.nut" 2>/dev/null || echo 0)" -gt {FRAMES * FRAME_BYTES * 2 // 3} ]'
        self.assert_recorded(self.start(f"until {half}; do sleep 0.1; done; cat >/dev/null", rate=10))
        numbers = np.array(re.findall(r"frame:(\d+)", (self.folder / "noise.txt").read_text()), int)
        self.assertGreater(np.diff(numbers).min(), 0)
        self.assertLess(numbers.size, FRAMES - 8)
        self.assertIn(numbers[-1], range(FRAMES - 5, FRAMES))

    def test_a_typed_strength_reaches_the_preview_and_the_noise_is_logged(self):
        filtered(noisy(2, 192, 256), "quell=live=1")  # Compiles the kernels.
        pipeline = self.start('cat >"$FOLDER/preview.nut"', rate=6)  # The preview has to start in time.
        noise = self.folder / "noise.txt"
        while pipeline.poll() is None and not (noise.exists() and noise.read_bytes().count(b"frame:") > 1):
            time.sleep(0.02)
        pipeline.stdin.write(b"0\n")
        pipeline.stdin.flush()
        self.assert_recorded(pipeline)

        gains = np.array(re.findall(r"gain\.0=(.*)", noise.read_text()), float)
        self.assertAlmostEqual(np.median(gains), 2.2, delta=0.4)
        preview = ffmpeg("-i", self.folder / "preview.nut", "-f", "rawvideo", "-pix_fmt", "gray", "-")
        preview = np.frombuffer(preview, np.uint8).reshape(-1, 192, 256).astype(float)
        self.assertGreater(np.ptp(preview[1]), 200)
        self.assertGreater(np.diff(preview[-1]).std(), 2 * np.diff(preview[1]).std())

    def test_each_frame_leaves_before_the_next_arrives(self):
        raw = ["-f", "rawvideo", "-pix_fmt", "gray16le"]
        source = [
            "-v",
            "error",
            "-probesize",
            "32",
            "-analyzeduration",
            "0",
            "-threads",
            "1",
            *raw,
            "-s",
            SIZE,
            "-i",
            "-",
        ]
        command = [
            "timeout",
            "-s",
            "KILL",
            "60",
            LAUNCHER,
            "ffmpeg",
            *source,
            "-vf",
            "quell=live=1",
            "-threads",
            "1",
            *raw,
            "-",
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            for frame in noisy(4, 192, 256):
                child.stdin.write(frame.tobytes())
                child.stdin.flush()
                self.assertEqual(len(child.stdout.read(FRAME_BYTES)), FRAME_BYTES)
