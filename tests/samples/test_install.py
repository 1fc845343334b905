import os
import shlex

import numpy as np
from support import LAUNCHER, ROOT, SAMPLES, SampleTest, filtered, noisy, run


class Programs(SampleTest):
    def compiled(self, source, *packages, **options):
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", *packages, **options).decode())
        run("cc", "-Wall", "-Wextra", "-Werror", source, *flags, "-o", self.folder / "program")
        return self.folder / "program"

    def test_the_program_on_libavfilter_gives_ffmpegs_bytes(self):
        frames = noisy(4, 40, 48)
        program = self.compiled(SAMPLES / "filtergraph.c", "libavfilter", "libavutil")
        self.assertTrue(run(LAUNCHER, program, 48, 40, "quell", input=frames.tobytes()) == filtered(frames).tobytes())

    def test_an_installation_works_from_anywhere_and_outlives_an_update_within_the_series(self):
        stage = ROOT / "build/stage"
        run("rm", "-rf", stage)
        run("meson", "install", "-C", ROOT / "build/core", "--destdir", stage)
        quell = next(stage.glob("**/bin/quell"))
        self.assertTrue(any(stage.glob("**/man1/quell.1")))
        self.assertIn(b"[default]", run(quell, "devices", cwd="/"))
        self.assertIn(b"quell_deconvolve", run(quell, "ffmpeg", "-filters", cwd="/"))

        frames = noisy(4, 40, 48)
        search = {"PKG_CONFIG_PATH": str(next(stage.glob("**/pkgconfig"))), "PKG_CONFIG_SYSROOT_DIR": str(stage)}
        program = self.compiled(next(stage.glob("**/denoise.c")), "quell", env={**os.environ, **search})
        result = np.frombuffer(run(quell, program, 48, 40, input=frames.tobytes()), "<u2")
        np.testing.assert_array_equal(result, filtered(frames).ravel())

        record = next(stage.glob("**/ffmpeg-version"))
        series = ".".join(record.read_text().split("-")[0].split(".")[:2])
        record.write_text(f"{series}.0-older\n")
        self.assertIn(b"quell_deconvolve", run(quell, "ffmpeg", "-filters"))
        record.write_text("4.4.1\n")
        with self.assertRaisesRegex(AssertionError, "built for FFmpeg 4.4.1"):
            run(quell, "ffmpeg", "-filters")
