"""What denoise-chunks and denoise-av1 share: running ffmpeg, reading the input, and the one way to write an output."""


class Failure(Exception):
    """Ends the run with a message for the user."""
