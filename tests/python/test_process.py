"""Threads, signals, forks and a missing driver. Needs NumPy alone."""

import os
import signal
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support import FolderTest, noisy, python, same

import quell

FORK = """
import os, numpy, quell
denoiser = quell.Denoiser()
result = denoiser(numpy.zeros((40, 48), "u2"))
if os.fork() == 0:
    try:
        quell.denoise(result)
    except quell.DeviceError as error:
        print(error)
else:
    os.wait()
"""


class Process(FolderTest):
    def test_threads_get_their_own_results_and_errors(self):
        def work(seed):
            with self.assertRaisesRegex(ValueError, f"strength is -{seed},"):
                quell.denoise(noisy(40, 48), strength=-seed)
            return quell.denoise(noisy(4, 40, 48, seed=seed))

        with ThreadPoolExecutor(4) as pool:
            same(np.array(list(pool.map(work, range(1, 9)))), np.array([work(seed) for seed in range(1, 9)]))

    def test_ctrl_c_from_another_thread_abandons_a_long_frame(self):
        """That the other thread runs at all shows that the GIL is free."""
        picture, frames_done = noisy(2048, 2048), []
        quell.nlmeans(picture[:8, :8], r=1001, p=3)
        timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.addCleanup(timer.cancel)
        timer.start()
        with self.assertRaises(KeyboardInterrupt):
            quell.nlmeans(picture, r=1001, p=3, progress=lambda done, _: frames_done.append(done))
        self.assertNotIn(1, frames_done)
        self.assertTrue(np.isfinite(quell.bilateral(picture[:40, :48])).all())

    @unittest.skipUnless(hasattr(os, "fork"), "Windows does not fork")
    def test_a_forked_process_is_told_what_to_do_and_both_end_cleanly(self):
        done = python("-W", "ignore", "-c", FORK)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("spawn", done.stdout)

    @unittest.skipIf(sys.platform == "win32", "Its loader finds the drivers in the registry")
    def test_without_a_driver_the_error_says_what_to_install(self):
        no_driver = {"OCL_ICD_VENDORS": str(self.folder), "OCL_ICD_FILENAMES": ""}
        done = python("-c", "import quell; quell.denoise([[1]])", **no_driver)
        self.assertRegex(done.stderr, "DeviceError: No OpenCL device.*(pocl-opencl-icd|nvidia.icd)")

    def test_importing_it_loads_no_extra(self):
        done = python("-c", "import sys, quell; quell.devices(); print(*sys.modules)")
        self.assertIn("numpy", done.stdout.split(), sys.executable)
        self.assertFalse({"dask", "napari", "tifffile", "tqdm"} & set(done.stdout.split()))
