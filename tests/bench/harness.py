"""Runs filters through ffmpeg on noisy footage, and times them."""

import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = [str(ROOT / "build/quell"), "ffmpeg"]
FRAMES = 8
NOISE = 12  # The deviation, on a scale of 0 to 255.
RAW = ["-f", "rawvideo"]


class Unavailable(Exception):
    """ffmpeg could not run a filter."""


@dataclass(frozen=True)
class Clip:
    path: Path
    pix_fmt: str
    width: int
    height: int
    depth: int
    clean: np.ndarray  # The first frame before the noise, on a scale of 0 to 255.
    noisy: np.ndarray  # And with it.

    def arguments(self):
        return [*RAW, "-pix_fmt", self.pix_fmt, "-s", f"{self.width}x{self.height}", "-i", str(self.path)]

    def device_format(self):
        """FFmpeg's OpenCL frames hold 10 bits only as P010."""
        return "p010le" if self.depth == 10 else self.pix_fmt

    def upload(self):
        return f"format={self.device_format()},hwupload"

    def first_plane(self, samples):
        return samples[: self.width * self.height].reshape(self.height, self.width)

    def decode(self, data):
        return np.frombuffer(data, np.uint8 if self.depth == 8 else "<u2") * (255 / (2**self.depth - 1))


class Harness:
    def __init__(self, ffmpeg, footage, folder):
        self.ffmpeg = [*ffmpeg, "-hide_banner", "-nostdin", "-nostats"]
        self.footage = footage
        self.folder = folder
        log = self.run(["-f", "lavfi", "-i", "color=s=16x16:d=0.04", "-vf", "quell_nlmeans=5", "-v", "verbose"]).stderr
        self.device = re.search(r"frames\) on (.*)", log.decode())[1].strip()
        self.on_gpu = b"kernel=cpu" not in log
        self.version = subprocess.check_output([*ffmpeg, "-version"], text=True).split()[2]

    def run(self, arguments, output=("-f", "null", "-")):
        done = subprocess.run([*self.ffmpeg, *arguments, *output], capture_output=True, check=False)
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines()
            raise Unavailable(next((line for line in lines if re.search("No such|[Ff]ailed|Error", line)), lines[-1]))
        return done

    def clip(self, pix_fmt, width=1920, height=1080, depth=8):
        """The footage at this size with noise added. Every depth has the same 8-bit picture."""
        eight_bit = "gray" if pix_fmt.startswith("gray") else "yuv420p"
        source = ["-i", str(self.footage), "-frames:v", str(FRAMES), "-vf", f"scale={width}:{height}"]
        clean = np.frombuffer(self.run(source, [*RAW, "-pix_fmt", eight_bit, "-"]).stdout, np.uint8)
        noisy = np.random.default_rng(1).standard_normal(clean.size, np.float32) * NOISE + clean
        noisy = np.clip(np.rint(noisy), 0, 255)
        samples = np.rint(noisy * ((2**depth - 1) / 255)).astype(np.uint8 if depth == 8 else "<u2")
        first = slice(clean.size // FRAMES)
        clean, noisy = clean[first].astype(float), noisy[first].astype(float)
        path = self.folder / f"{pix_fmt}-{width}x{height}.raw"
        samples.tofile(path)
        return Clip(path, pix_fmt, width, height, depth, clean, noisy)

    def hardware(self, api):
        """Arguments that open the device that Quell uses, through "opencl", "vulkan" or "cuda"; none without."""
        name = self.device.split(",")[0]
        choice = {"opencl": f",device_name={name}", "vulkan": name, "cuda": "0"}
        return ["-init_hw_device", f"{api}=device:{choice[api]}", "-filter_hw_device", "device"] if api else []

    def first_frame(self, clip, graph, api=None):
        """On a scale of 0 to 255."""
        if api:
            graph = f"{clip.upload()},{graph},hwdownload,format={clip.device_format()}"
        arguments = [*self.hardware(api), *clip.arguments(), "-frames:v", "1", "-vf", graph]
        return clip.decode(self.run(arguments, [*RAW, "-pix_fmt", clip.pix_fmt, "-"]).stdout)

    @contextmanager
    def looping(self, clip, graph, api=None):
        """An endless ffmpeg that prints its progress. With an api, frames are uploaded once and stay on the device."""
        # Looped in memory: reading raw video from a file would be slower than the filters.
        graph = f"{clip.upload() if api else 'null'},loop=-1:{FRAMES - 1},{graph}"
        arguments = [*self.hardware(api), *clip.arguments(), "-vf", graph]
        watched = ["-v", "error", "-fps_mode", "passthrough", "-progress", "-", "-stats_period", "0.02"]
        with subprocess.Popen([*self.ffmpeg, *arguments, *watched, "-f", "null", "-"], stdout=subprocess.PIPE) as child:
            try:
                yield child
            finally:
                child.kill()

    def milliseconds(self, clip, graph, api=None):
        """For each frame, once running."""
        with self.looping(clip, graph, api) as child:
            return steady_pace(child.stdout)

    def seconds_to_first_frame(self, clip, graph):
        times = []
        for _ in range(3):
            start = time.perf_counter()
            self.run([*clip.arguments(), "-vf", f"trim=end_frame=1,{graph}"])
            times.append(time.perf_counter() - start)
        return sorted(times)[1]

    def device_bytes(self, clip, graph, api=None):
        graph = f"{clip.upload()},{graph}" if api else graph
        log = self.run([*self.hardware(api), *clip.arguments(), "-frames:v", "1", "-vf", graph, "-v", "verbose"]).stderr
        return int(re.search(rb"Device memory: (\d+)", log)[1])


def psnr(result, clean, peak=255):
    return 10 * np.log10(peak**2 / np.mean((result - clean) ** 2))


def is_warm(seconds, frames):
    """A CPU first touches the memory for earlier frames during a dozen of them. Slow filters hardly notice that."""
    return seconds >= (0.3 if frames >= 12 else 4)


def steady_pace(progress, seconds=1.5, frames=3):
    """Milliseconds a frame, from the moments at which ffmpeg's progress report shows a new count."""
    marks = []
    for line in progress:
        if not line.startswith(b"frame=") or int(line[6:]) <= (marks[-1][1] if marks else 0):
            continue
        marks.append((time.perf_counter(), int(line[6:])))
        start = next((mark for mark in marks if is_warm(mark[0] - marks[0][0], mark[1])), marks[-1])
        elapsed, count = marks[-1][0] - start[0], marks[-1][1] - start[1]
        if elapsed >= seconds and count >= frames:
            return 1000 * elapsed / count
    raise Unavailable("ffmpeg stopped early")
