"""The user's filters, and how far apart the frames are that they combine."""

import math
import re
from dataclasses import dataclass

from media import Failure

ONE_FILTER = re.compile(r"(?:[^,'\\]|\\.|'[^']*')+")
# Each of Quell's filters logs this when it is set up. A reach under 0 has no limit.
REPORT = re.compile(r"\[(\S+) @ .* In frames: .*reach=(-?\d+) step=(\d+)")
BY_FRAME_NUMBER = re.compile(r"[=:]\s*enable\s*=[^:]*\bn\b")
OTHER_FILTERS_FRAMES = 32  # FFmpeg's own do not say how far they look, and few look further.


@dataclass(frozen=True)
class Reach:
    """A chunk needs so many more frames at each end, and must start at a multiple of `step`."""

    frames: int = 0
    step: int = 1


def is_quell(one_filter: str) -> bool:
    return one_filter.lstrip().startswith("quell")


class Chain:
    def __init__(self, text: str) -> None:
        self.text, self.filters = text, ONE_FILTER.findall(text)
        self.reports: dict[str, Reach] = {}
        if any(is_quell(each) and re.search(r"[=:]\s*grain_table\s*=", each) for each in self.filters):
            raise Failure("grain_table needs one run over the whole video: each chunk would overwrite the table.")
        if any(BY_FRAME_NUMBER.search(each) for each in self.filters):
            raise Failure("Each chunk counts its frames from 0, so enable= must go by the time t, and not by n.")

    def on_device(self, device: int | None) -> str:
        def add_device(match: re.Match[str]) -> str:
            each = match[0].rstrip()
            return f"{each}{':' if '=' in each else '='}device={device}" if is_quell(each) else match[0]

        return self.text if device is None else ONE_FILTER.sub(add_device, self.text)

    def read_line(self, line: str) -> None:
        """Of the log of a run."""
        if report := REPORT.match(line):
            self.reports[report[1]] = Reach(int(report[2]), int(report[3]))

    def reach(self) -> Reach:
        """Once a run has been made."""
        reports = self.reports.values()
        if len(reports) < sum(map(is_quell, self.filters)):
            raise Failure("The filter did not report its reach. Each host needs this version of Quell.")
        if any(report.frames < 0 for report in reports):
            raise Failure(
                "With estimate=first, each chunk would measure other noise. Give estimate=every, or a number."
            )
        least = 0 if all(map(is_quell, self.filters)) else OTHER_FILTERS_FRAMES
        return Reach(max(sum(report.frames for report in reports), least), math.lcm(*(each.step for each in reports)))
