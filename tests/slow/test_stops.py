"""A full disk, SIGTERM and SIGKILL at each stage of denoise-chunks and denoise-av1."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "samples"))

from mishaps import AV1_STAGES, CHUNK_STAGES, FULL_DISK, SIGNAL, MishapTest

CHUNKS_BEFORE = {"filtering": 1, "joining": 2, "verifying": 2}


def mishaps(stages):
    for name, stage in stages.items():
        yield name, stage, SIGNAL.format("TERM")
        if name not in ("reading", "verifying"):  # These write nothing.
            yield name, stage, FULL_DISK.format(0)
        yield name, stage, SIGNAL.format("KILL")


class Stops(MishapTest):
    def test_chunks_leave_no_output_and_carry_on(self):
        for name, stage, mishap in mishaps(CHUNK_STAGES):
            with self.subTest(name, mishap=mishap):
                self.fails(self.chunks, stage, mishap)
                self.assertEqual(len(self.kept_chunks()), CHUNKS_BEFORE.get(name, 0))
                if "KILL" in mishap or name in CHUNKS_BEFORE:
                    said = self.assert_carries_on(self.chunks)
                    self.assertIn(f"Filtering: {4 * CHUNKS_BEFORE.get(name, 0)} of 8 frames\n", said)
                self.assertEqual(self.names(), ["in.mkv"])

    def test_av1_leaves_no_output_and_can_start_again(self):
        for name, stage, mishap in mishaps(AV1_STAGES):
            with self.subTest(name, mishap=mishap):
                self.fails(self.av1, stage, mishap)
                self.assertEqual(self.names(), ["in.mkv", "out.mkv.work"] if "KILL" in mishap else ["in.mkv"])
        self.assert_carries_on(self.av1)
