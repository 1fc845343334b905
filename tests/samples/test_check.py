import os
import subprocess
import tempfile
import unittest

from support import LAUNCHER, run

FILTERS = {"quell", "quell_nlmeans", "quell_bilateral", "quell_convolve", "quell_deconvolve", "quell_bandpass"}

# A driver that reports success, and loses 32 bytes in the middle of each large block that is read back.
WRONG_DRIVER = """
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void *to,
                           cl_uint waits, const cl_event *events, cl_event *done) {
    __typeof__(clEnqueueReadBuffer) *real = dlsym(RTLD_NEXT, "clEnqueueReadBuffer");
    const cl_int status = real(queue, buffer, CL_TRUE, offset, size, to, waits, events, done);
    if (size > 4096)
        memset((char *)to + size / 2, 0, 32);
    return status;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint waits, const cl_event *events, cl_event *done, cl_int *status) {
    __typeof__(clEnqueueMapBuffer) *real = dlsym(RTLD_NEXT, "clEnqueueMapBuffer");
    char *mapped = real(queue, buffer, CL_TRUE, flags, offset, size, waits, events, done, status);
    if (flags == CL_MAP_READ && size > 4096)
        memset(mapped + size / 2, 0, 32);
    return mapped;
}
"""


def check(*arguments, **variables):
    result = subprocess.run([LAUNCHER, "check", *arguments], capture_output=True, text=True, env=os.environ | variables)
    return result, [line.split() for line in result.stdout.splitlines()[2:]]


class Check(unittest.TestCase):
    def test_every_filter_passes_and_is_timed(self):
        result, rows = check()
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertEqual({row[0].split("=")[0] for row in rows}, FILTERS)
        for _, verdict, _, speed in rows:
            self.assertEqual(verdict, "pass")
            self.assertGreater(float(speed), 0)

    def test_every_filter_fails_on_a_driver_that_is_wrong_without_an_error(self):
        with tempfile.TemporaryDirectory() as folder:
            driver = f"{folder}/driver.so"
            run("cc", "-shared", "-fPIC", "-xc", "-", "-o", driver, input=WRONG_DRIVER.encode())
            result, rows = check(LD_PRELOAD=driver)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual({row[0].split("=")[0] for row in rows}, FILTERS)
        self.assertEqual({row[1] for row in rows}, {"FAIL"})

    def test_an_unknown_device_is_named(self):
        result, rows = check("abacus")
        self.assertEqual((result.returncode, rows), (1, []))
        self.assertIn("abacus", result.stderr)
