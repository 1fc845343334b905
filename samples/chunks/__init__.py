"""The parts of denoise-chunks."""
