"""Makes chunks with GNU parallel, on each device of each host."""

import contextlib
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from media import Failure
from media.programs import LOGGING, QUELL, Log, tied
from media.progress import Progress

from .plan import Chunk, Plan

THIS_HOST = ":"
# Takes a folder and a command. The muxer needs a file to seek in; one without a name is gone however the job ends.
# It holds no braces, which parallel would replace.
JOB = 'file=$(mktemp -p "$1") && exec 3<>"$file" && rm "$file" && shift && "$@" -y /dev/fd/3 && cat /dev/fd/3'
SECONDS_BETWEEN_SIGNALS = 0.5


@dataclass(frozen=True)
class Slot:
    """A place for one job at a time. parallel's own slots belong to no host, so they cannot share out its devices."""

    host: str
    device: int | None


def find_slots(sshlogin: str | None, devices: list[int] | None, jobs: int) -> list[Slot]:
    hosts = [THIS_HOST]
    if sshlogin:
        command = ["parallel", "--nonall", "--tag", "--sshlogin", sshlogin, "echo", "answers"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
        hosts = sorted(re.findall(r"^(.+)\tanswers$", done.stdout, re.MULTILINE))
        if done.returncode or not hosts:
            raise Failure(f"Not every host of --sshlogin {sshlogin} can be reached.")
    choices: list[int | None] = [*devices] if devices else [None]
    return [Slot(host, device) for _ in range(jobs) for device in choices for host in hosts]


class Jobs:
    def __init__(self, plan: Plan, slots: list[Slot], scratch: Path) -> None:
        self.plan, self.slots, self.scratch = plan, slots, scratch
        self.running: set[subprocess.Popen[str]] = set()
        self.stopped = False
        self.lock = threading.Lock()

    def make(self, files: dict[Chunk, Path], progress: Progress) -> None:
        """A file gets its name once it is whole and checked. No job outlives this call."""
        free: SimpleQueue[Slot] = SimpleQueue()
        for slot in self.slots:
            free.put(slot)

        def make_one(chunk: Chunk) -> None:
            slot, part = free.get(), self.scratch / f"part-{files[chunk].name}"
            try:
                self.run(chunk, slot, part, progress)
                self.plan.check(chunk, part)
                part.rename(files[chunk])
            finally:
                part.unlink(missing_ok=True)
                free.put(slot)

        with ThreadPoolExecutor(len(self.slots)) as pool:
            try:
                for job in as_completed([pool.submit(make_one, chunk) for chunk in files]):
                    job.result()
            except BaseException:
                self.stop()
                pool.shutdown(cancel_futures=True)
                raise

    def stop(self) -> None:
        with self.lock:
            self.stopped = True
            running = list(self.running)
        # parallel ignores the signal while it starts up, so it may need another.
        while running := [process for process in running if process.poll() is None]:
            for process in running:
                process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                running[0].wait(SECONDS_BETWEEN_SIGNALS)

    def run(self, chunk: Chunk, slot: Slot, path: Path, progress: Progress) -> None:
        is_local = slot.host == THIS_HOST
        quell = QUELL if is_local else "quell"
        words = ["sh", "-c", JOB, "job", str(path.parent) if is_local else ".", quell, "ffmpeg", *LOGGING]
        words += self.plan.options(chunk, slot.device)
        # Users' text reaches parallel as data, which it quotes.
        command = ["parallel", "--null", "--ungroup", "-N", str(len(words)), "--sshlogin", f"1/{slot.host}", "exec {}"]
        with self.lock, path.open("wb") as file:
            if self.stopped:
                raise Failure("Stopped.")
            # In a session of its own, Ctrl-C reaches it only through stop(), with a signal on which it ends its job.
            process = subprocess.Popen(
                tied(command, "TERM"),
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=subprocess.PIPE,
                text=True,
                errors="surrogateescape",
                start_new_session=True,
            )
            self.running.add(process)
        log = Log(progress)
        with process:
            assert process.stdin and process.stderr
            process.stdin.write("\0".join(words))
            process.stdin.close()
            for line in process.stderr:
                log.read(line)
                self.plan.chain.read_line(line)
        with self.lock:
            self.running.remove(process)
        place = "" if is_local else f" on {slot.host}"
        log.conclude(process.returncode, f"The chunk from frame {chunk.first} failed{place}.")
