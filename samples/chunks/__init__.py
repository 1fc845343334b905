"""The parts of denoise-chunks."""

QUIET = ["-nostdin", "-v", "error"]


class Failure(Exception):
    """Ends the run with a message for the user."""
