"""Compiles the default kernels for Intel's and AMD's GPUs, and fails if one keeps values in scratch memory.

spills.py QUELL_RECORD
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INTEL, AMD = "0x8086", "0x1002"
DEVICE_LIBRARIES = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
# More live values than any GPU has registers, to show that each compiler's report is understood.
SPILLING = """
kernel void spilling(global volatile float *data) {
    float held[600];
    _Pragma("unroll") for (int i = 0; i < 600; i++) held[i] = data[get_global_id(0) + i];
    _Pragma("unroll") for (int i = 0; i < 600; i++) data[get_global_id(0) + i] = held[599 - i];
}
"""


def output_of(command, folder=None):
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stdout}")
    return done.stdout


def intel_spills(device, source, options):
    """The binary's own description is read, as the compiler does not warn of arrays that it keeps in memory."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["ocloc", "compile", "-device", device, "--format", "zebin", "-file", source]
        output_of([*command, "-options", " ".join(options)], folder)
        (binary,) = Path(folder).glob("*.bin")
        kernels = binary.read_text("latin-1").split("\n  - name:")[1:]
    pattern = r"type: +(?:scratch|global)\s+usage: +\w+\s+size: +(\d+)"
    return [(kernel.split()[0], size) for kernel in kernels for size in re.findall(pattern, kernel)]


def amd_spills(device, source, options):
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={device}", f"--rocm-device-lib-path={DEVICE_LIBRARIES}"]
    assembly = output_of(["clang-15", *target, *options, "-O3", "-S", "-o", "-", source])
    kernels = re.findall(r"\.private_segment_fixed_size: +(\d+).*?\.symbol: +(\w+)\.kd", assembly, re.DOTALL)
    return [(kernel, size) for size, kernel in kernels if size != "0"]


TARGETS = [
    (INTEL, "skl", intel_spills),
    (INTEL, "tgllp", intel_spills),
    (AMD, "gfx906", amd_spills),
    (AMD, "gfx1030", amd_spills),
]


def count_spills(device, find_spills, programs):
    def check(source):
        spills = find_spills(device, source, source.with_suffix(".options").read_text().split())
        for kernel, size in spills:
            print(f"{device}: {source.stem}: {kernel} has {size} bytes of scratch memory", flush=True)
        return len(spills)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return sum(pool.map(check, programs))


def main(recorder):
    failed = False
    with tempfile.TemporaryDirectory() as name:
        planted = Path(name, "spilling.cl")
        planted.write_text(SPILLING)
        for vendor, device, find_spills in TARGETS:
            if not find_spills(device, planted, ["-cl-std=CL1.2"]):
                sys.exit(f"{device}: a planted spill was not reported")
            folder = Path(name, vendor)
            if not folder.exists():
                folder.mkdir()
                output_of([recorder, vendor, folder])
            programs = sorted(folder.glob("*.cl"))
            spills = count_spills(device, find_spills, programs)
            print(f"{device}: {len(programs)} programs, {spills} kernels spill", flush=True)
            failed |= spills > 0 or not programs
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
