"""The kinds of video that cannot be cut into chunks and put together again."""

import shlex

from media import Failure
from media.contents import MPEG_STREAMS
from media.video import Video

LONGEST_GAP = 10  # Seconds. ffmpeg takes a longer one in an MPEG stream for a jump of the clock, and closes it.
IN_ONE_RUN = "Filter it in one run."


def require_steady_clock(video: Video) -> None:
    if video.untimed:
        raise Failure(f"Frame {video.untimed[0]} has no timestamp, so chunks cannot be cut by time. {IN_ONE_RUN}")
    is_mpeg = video.container in MPEG_STREAMS
    for number in range(1, len(video.times)):
        before, after = video.seconds(number - 1), video.seconds(number)
        if after <= before or (is_mpeg and after - before > LONGEST_GAP):
            cause = f"The clock goes from {float(before):.3f} s to {float(after):.3f} s at frame {number}"
            mend = f"ffmpeg -fflags +genpts -i {shlex.quote(str(video.path))} -map 0:V -map '0:a?' -c copy mended.mkv"
            advice = f"Mend it first with: {mend}" if is_mpeg else IN_ONE_RUN
            raise Failure(f"{cause}, so chunks cannot be cut by time. {advice}")


def require_cuttable(video: Video) -> None:
    if len(video.formats) > 1:
        frame, later = list(video.formats.items())[1]
        raise Failure(
            f"The pixel format changes from {video.formats[0]} to {later} at frame {frame}, so the chunks would not fit"
            f" together. {IN_ONE_RUN}"
        )
    if video.rotation and len(video.sizes) > 1:
        raise Failure(
            f"The size changes at frame {list(video.sizes)[1]} of a video that is stored rotated. {IN_ONE_RUN}"
        )
    require_steady_clock(video)
