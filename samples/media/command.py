"""The command line that the scripts have in common, and how they end."""

import argparse
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from . import Failure

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
VIDEO_FILTER_OPTION = re.compile(r"-/?(vf|lavfi|filter_complex(_script)?|filter(_script)?(:[^a].*)?)")


def absolute(name: str) -> Path:
    """ffmpeg would take a relative name with a colon for a URL, and one with a dash for an option."""
    return Path(name).absolute()


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("input", type=absolute)
    parser.add_argument("output", type=absolute)
    parser.add_argument("--drop-tags", action="store_true", help="go on if the output cannot hold a tag or chapters")
    return parser


def refuse_filters(encoder: list[str], advice: str) -> None:
    """Of two filter graphs for a stream, ffmpeg keeps only the last."""
    if option := next(filter(VIDEO_FILTER_OPTION.fullmatch, encoder), None):
        raise Failure(f"{option} in --encoder would take the place of the denoiser. {advice}")


def stop(number: int, _: object) -> None:
    # A second Ctrl-C must not cut the tidying short. SIG_IGN would pass on to a job that is just starting.
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: None)
    raise SystemExit(128 + number)


def run_command(work: Callable[[], None]) -> None:
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)
    try:
        work()
    except (Failure, OSError) as error:
        sys.exit(str(error))
