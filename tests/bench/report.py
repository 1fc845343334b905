"""Prints the benchmark's tables."""

from harness import Unavailable


class Report:
    def __init__(self, harness):
        self.harness = harness
        self.wrong = False

    def time(self, label, clip, graph, check, api=None, base=None):
        """Prints one row, with its ratio to the time `base`, and returns its time."""
        try:
            fault = check(self.harness.first_frame(clip, graph, api), clip)
            milliseconds = None if fault else self.harness.milliseconds(clip, graph, api)
        except Unavailable as error:
            self.wrong |= "quell" in graph
            print(f"{label:<48} not available: {error}", flush=True)
            return None
        if fault:
            self.wrong |= "quell" in graph
            print(f"{label:<48} not timed: its output {fault}", flush=True)
        else:
            self.row(label, milliseconds, base)
        return milliseconds

    @staticmethod
    def row(label, milliseconds, base):
        ratio = f"{milliseconds / base:10.2f}" if base else ""
        print(f"{label:<48}{milliseconds:10.3f}{1000 / milliseconds:10.1f}{ratio}", flush=True)


def heading(title):
    print(f"\n{title:<48}{'ms':>10}{'frames/s':>10}{'x first':>10}")


def report_start(harness, clip, graph):
    start = harness.seconds_to_first_frame(clip, graph) - harness.seconds_to_first_frame(clip, "null")
    print(f"Start to first frame, more than without the filter: {start:.2f} s")
